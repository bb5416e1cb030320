"""The names of keys, and the help that lists them."""

import difflib
from collections.abc import Collection
from typing import NamedTuple

from headwater.errors import HeadwaterError
from headwater.render.context import key
from headwater.render.gamepads import PAD_KEYS
from headwater.render.layout import SCAN_CODES, symbols_by_place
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


_PLACES = {f"PLACE_{letter}": letter for letter in SCAN_CODES}
_NAMES = {name: key_name(symbol) for name, symbol in _SYMBOLS.items()}
_NAMES |= {name: name for name in (*BUTTONS.values(), "WHEEL_UP", "WHEEL_DOWN", *PAD_KEYS, *_PLACES)}


class Layout(NamedTuple):
    """The name of the player's key at the place of each letter of a US keyboard, where that differs."""

    names: dict[str, str]

    @classmethod
    def of_machine(cls) -> "Layout":
        return cls({letter: key_name(symbol) for letter, symbol in symbols_by_place().items()})

    def at(self, letter: str) -> str:
        return self.names.get(letter, letter)

    def unless_moved(self, name: str, actions: Input) -> str:
        """Return a key's name; or, if an action has that key by its place, the key at its letter's place."""
        if name not in SCAN_CODES or self.at(name) == name:
            return name
        named = (each for action, keys in actions.keys.items() for each in canonical_names(action, keys))
        return (
            self.at(name) if name in {self.at(_PLACES[each]) for each in named if each in _PLACES} else name
        )


def bindings(actions: Input, layout: Layout | None = None) -> dict[str, list[str]]:
    """Return each action's keys by their canonical names. A key may have aliases: RETURN is also ENTER."""
    places = layout or Layout({})
    return {
        action: [
            places.at(_PLACES[name]) if name in _PLACES else places.unless_moved(name, actions)
            for name in canonical_names(action, keys)
        ]
        for action, keys in actions.keys.items()
    }


def key_label(name: str) -> str:
    name = name.replace("LSHIFT", "SHIFT").replace("_", " ").capitalize()
    return name[:-1] + name[-1].upper() if name[-2:-1] == " " else name


def canonical_names(action: str, keys: object) -> list[str]:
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


def help_text(world: World, bound: dict[str, list[str]], commands: dict[str, str], tools: bool) -> str:
    """Return the help panel's text. `commands` says what each of the window's own keys does."""
    first = {action: key_label(keys[0]) if keys else "-" for action, keys in bound.items()}
    owners = world.registry.owners
    rows = [
        (" ".join(first.get(action, "-") for action in _WALKING), "walk"),
        ("Click", "look with the mouse"),
        (first.get("jump", "-"), "jump, or fly up" if tools else "jump"),
        *([(first.get("descend", "-"), "fly down")] if tools else []),
        (first.get("sprint", "-"), "sprint"),
        *((key, action) for action, key in first.items() if owners.get(("action", action)) != "core"),
        *((key_label(name), label) for name, label in commands.items() if not name.startswith("PAD_")),
    ]
    cells, half = [f"{keys:<7} {label}" for keys, label in rows], (len(rows) + 1) // 2
    width = max(map(len, cells[:half])) + 3
    return "\n".join("".join(cell.ljust(width) for cell in cells[n::half]).rstrip() for n in range(half))
