"""The names of keys, and the help that lists them."""

import difflib
from collections.abc import Collection

from headwater.errors import HeadwaterError
from headwater.render.context import key
from headwater.world.gameplay.input import Input
from headwater.world.world import World

BUTTONS = {1: "MOUSE_LEFT", 2: "MOUSE_MIDDLE", 4: "MOUSE_RIGHT"}  # by pyglet's numbers
_SYMBOLS = {
    name.lstrip("_"): symbol
    for name, symbol in vars(key).items()
    if isinstance(symbol, int) and name == name.upper() and not name.startswith(("MOD_", "MOTION_"))
}
_WALKING = "forward", "left", "back", "right"


def key_name(symbol: int | None) -> str:
    """Return a key's canonical name, which is empty for a key with no symbol."""
    return "" if symbol is None else str(key.symbol_string(symbol)).lstrip("_")


_NAMES = {name: key_name(symbol) for name, symbol in _SYMBOLS.items()} | {b: b for b in BUTTONS.values()}


def bindings(actions: Input) -> dict[str, list[str]]:
    """Return each action's keys by their canonical names. A key may have aliases: RETURN is also ENTER."""
    return {action: _canonical_names(action, keys) for action, keys in actions.keys.items()}


def _canonical_names(action: str, keys: object) -> list[str]:
    found = []
    for given in keys if isinstance(keys, Collection) and not isinstance(keys, str) else [keys]:
        if not isinstance(given, str):
            raise HeadwaterError(f"action {action!r}: a key is a name, such as 'SPACE', not {given!r:.80}")
        name = given.upper().lstrip("_")
        if name not in _NAMES:
            nearest = difflib.get_close_matches(name, _NAMES, 2)
            hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
            raise HeadwaterError(f"action {action!r}: unknown key {given!r}.{hint}")
        found.append(_NAMES[name])
    return found


def help_text(world: World, commands: dict[str, str], tools: bool) -> str:
    """Return the help panel's text. `commands` says what each of the window's own keys does."""
    bound = bindings(world.resource(Input))
    first = {action: keys[0].capitalize() if keys else "-" for action, keys in bound.items()}
    owners = world.registry.owners
    rows = [
        (" ".join(first.get(action, "-") for action in _WALKING), "walk"),
        ("Click", "look with the mouse"),
        (first.get("jump", "-"), "jump, or fly up" if tools else "jump"),
        *([(first.get("descend", "-"), "fly down")] if tools else []),
        (first.get("sprint", "-").replace("Lshift", "Shift"), "sprint"),
        *((key, action) for action, key in first.items() if owners.get(("action", action)) != "core"),
        *((name.capitalize(), label) for name, label in commands.items()),
    ]
    cells, half = [f"{keys:<7} {label}" for keys, label in rows], (len(rows) + 1) // 2
    width = max(map(len, cells[:half])) + 3
    return "\n".join("".join(cell.ljust(width) for cell in cells[n::half]).rstrip() for n in range(half))
