"""The names of keys, and the help that lists them."""

import difflib

from headwater.errors import HeadwaterError
from headwater.render.context import key
from headwater.world.input import Input
from headwater.world.world import World

BUTTONS = {1: "MOUSE_LEFT", 2: "MOUSE_MIDDLE", 4: "MOUSE_RIGHT"}  # by pyglet's numbers


def check_keys(actions: Input) -> None:
    known = [
        name.lstrip("_") for name, value in vars(key).items() if isinstance(value, int) and not name.islower()
    ]
    known.extend(BUTTONS.values())
    for action, keys in actions.keys.items():
        for name in keys:
            if name not in known:
                nearest = difflib.get_close_matches(name, known, 2)
                hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
                raise HeadwaterError(f"action {action!r}: unknown key {name!r}.{hint}")


def help_text(world: World, commands: dict[str, str], tools: bool) -> str:
    """`commands` says what each of the window's own keys does."""
    first = {
        action: keys[0].capitalize() if keys else "-" for action, keys in world.resource(Input).keys.items()
    }
    rows = [
        (" ".join(first[action] for action in ("forward", "left", "back", "right")), "walk"),
        ("Click", "look with the mouse"),
        (first["jump"], "jump, or fly up" if tools else "jump"),
        *([(first["descend"], "fly down")] if tools else []),
        (first["sprint"].replace("Lshift", "Shift"), "sprint"),
        *(
            (key, action)
            for action, key in first.items()
            if world.registry.owners.get(("action", action)) != "core"
        ),
        *((name.capitalize(), label) for name, label in commands.items()),
    ]
    cells, half = [f"{keys:<7} {label}" for keys, label in rows], (len(rows) + 1) // 2
    width = max(map(len, cells[:half])) + 3
    return "\n".join("".join(cell.ljust(width) for cell in cells[n::half]).rstrip() for n in range(half))
