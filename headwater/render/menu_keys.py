"""Work a `Hud`'s menus and buttons by keys and gamepads."""

from headwater.components.hud import Hud

_MOVES = {"UP": -1, "DOWN": 1, "TAB": 1}
_STEPS = {"LEFT": -1, "RIGHT": 1}
_ALIASES = {
    f"{stem}_{way}": way for stem in ("PAD", "PAD_LEFT_STICK") for way in ("UP", "DOWN", "LEFT", "RIGHT")
}
_CONFIRM, _BACK = ("ENTER", "NUM_ENTER", "PAD_A"), ("ESCAPE", "PAD_B")
_CYCLE = {"TAB": 1, "PAD_RIGHT": 1, "PAD_DOWN": 1, "PAD_LEFT": -1, "PAD_UP": -1}


def press_in_menu(hud: Hud, name: str) -> None:
    """Give a key to the open menu."""
    assert hud.focus
    (key, item), way = hud.focus, _ALIASES.get(name, name)
    if way in _MOVES:
        hud.move_focus(_MOVES[way])
    elif way in _STEPS or name in (*_CONFIRM, "SPACE"):
        hud.click(key, item, _STEPS.get(way, 0))
    elif name in _BACK:
        hud.click(key)


def press_among_buttons(hud: Hud, name: str, is_bound: bool) -> bool:
    """Return whether the buttons take a key. An action keeps its key until one of them has the focus."""
    if hud.focus and name in (*_CONFIRM, *_BACK):
        target, hud.focus = hud.focus, None
        if name in _CONFIRM:
            hud.click(*target)
    elif hud.targets and name in _CYCLE and not is_bound:
        hud.move_focus(_CYCLE[name])
    else:
        return False
    return True
