"""Which key of the player's keyboard lies where each letter does on a US one."""

import ctypes
import ctypes.util
import sys
from collections.abc import Iterator
from typing import Any

from headwater.render.context import HEADLESS, key

_ROWS = {16: "QWERTYUIOP", 30: "ASDFGHJKL", 44: "ZXCVBNM"}  # by the scan code of each one's first key
SCAN_CODES = {letter: first + n for first, row in _ROWS.items() for n, letter in enumerate(row)}
_X_OFFSET, _X_CORE_KEYBOARD = 8, 0x100
_SCAN_TO_KEY, _KEY_TO_CHARACTER = 1, 2


def symbols_by_place() -> dict[str, int]:
    """Return the symbol that pyglet reports for each letter's place. On macOS they go by place."""
    if sys.platform == "win32":
        return dict(_from_windows())
    return {} if HEADLESS or sys.platform == "darwin" else dict(_from_x())


def _known(character: int, code: int) -> int:
    """pyglet gives a key that it has no name for a symbol made from its code."""
    return character if key.symbol_string(character) != str(character) else int(key.user_key(code))


def _from_windows() -> Iterator[tuple[str, int]]:
    from pyglet.libs.win32.winkey import chmap, keymap

    translate = ctypes.windll.user32.MapVirtualKeyW  # type: ignore[attr-defined]
    for letter, scan in SCAN_CODES.items():
        code = translate(scan, _SCAN_TO_KEY)
        yield letter, keymap.get(code) or chmap.get(translate(code, _KEY_TO_CHARACTER)) or key.user_key(code)


def _from_x() -> Iterator[tuple[str, int]]:
    xlib: Any = ctypes.CDLL(ctypes.util.find_library("X11"))
    xlib.XOpenDisplay.restype, xlib.XkbKeycodeToKeysym.restype = ctypes.c_void_p, ctypes.c_ulong
    if display := ctypes.c_void_p(xlib.XOpenDisplay(None)):
        state = (ctypes.c_ubyte * 32)()  # its first byte is the layout in use
        xlib.XkbGetState(display, _X_CORE_KEYBOARD, state)
        for letter, scan in SCAN_CODES.items():
            code = scan + _X_OFFSET
            yield letter, _known(xlib.XkbKeycodeToKeysym(display, code, state[0], 0), code)
        xlib.XCloseDisplay(display)
