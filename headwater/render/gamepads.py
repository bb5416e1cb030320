"""Gamepads, as named keys that may be pressed only part of the way."""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import pyglet

from headwater.render.context import HEADLESS

_BUTTONS = {name: f"PAD_{name.upper()}" for name in ("a", "b", "x", "y", "back", "start")}
_BUTTONS |= {
    side + part: f"PAD_{side}_{part}".upper()
    for side in ("left", "right")
    for part in ("shoulder", "stick", "trigger")
}
_WAYS = "RIGHT", "LEFT", "UP", "DOWN"
PAD_KEYS = (
    *_BUTTONS.values(),
    *(f"{stem}_{way}" for stem in ("PAD", "PAD_LEFT_STICK", "PAD_RIGHT_STICK") for way in _WAYS),
)
_DEAD_ZONE = 0.2


class Gamepads:
    """The connected pads, numbered from 0. `report` is given a pad's number, a key and its strength."""

    def __init__(self, report: Callable[[int, str, float], None]) -> None:
        self._report, self._pads = report, dict[int, Any]()
        self._strengths: dict[tuple[int, str], float] = {}
        self._manager: Any = None
        with contextlib.suppress(ImportError, OSError):  # a container may have no input devices at all
            self._manager = None if HEADLESS else pyglet.input.ControllerManager()
        if self._manager is None:
            return
        self._manager.push_handlers(on_connect=self._connect, on_disconnect=self._disconnect)
        for pad in self._manager.get_controllers():
            self._connect(pad)

    def looks(self) -> dict[int, tuple[float, float]]:
        """Return how far each pad's right stick is pushed to the left, and up."""

        def pushed(number: int, way: str, other: str) -> float:
            return sum(
                sign * self._strengths.get((number, f"PAD_RIGHT_STICK_{each}"), 0.0)
                for sign, each in ((1, way), (-1, other))
            )

        return {n: (pushed(n, "LEFT", "RIGHT"), pushed(n, "UP", "DOWN")) for n in self._pads}

    def close(self) -> None:
        self._report = lambda *_: None
        for pad in list(self._pads.values()):
            self._disconnect(pad)
        if self._manager:
            self._manager.pop_handlers()

    def _connect(self, pad: Any) -> None:
        try:
            pad.open()
        except (OSError, pyglet.input.base.DeviceException):  # it has gone again, or is another program's
            return
        self._pads[number := min(set(range(len(self._pads) + 1)) - self._pads.keys())] = pad
        pad.push_handlers(
            on_button_press=lambda _, name: self._set(number, _BUTTONS.get(name), 1.0),
            on_button_release=lambda _, name: self._set(number, _BUTTONS.get(name), 0.0),
            on_trigger_motion=lambda _, name, value: self._set(number, _BUTTONS.get(name), _live(value)),
            on_stick_motion=lambda _, name, way: self._push(number, _BUTTONS[name], pad, way),
            on_dpad_motion=partial(self._push, number, "PAD"),
        )

    def _disconnect(self, pad: Any) -> None:
        for number in [number for number, each in self._pads.items() if each is pad]:
            for name in PAD_KEYS:
                self._set(number, name, 0.0)
            self._pads.pop(number).pop_handlers()
            pad.close()

    def _push(self, number: int, stem: str, _: object, way: Any) -> None:
        scale = _live(length := math.hypot(way.x, way.y)) / max(length, 1e-9)
        for name, part in zip(_WAYS, (way.x, -way.x, way.y, -way.y), strict=True):
            self._set(number, f"{stem}_{name}", max(part * scale, 0.0))

    def _set(self, number: int, name: str | None, strength: float) -> None:
        if name and strength != self._strengths.get((number, name), 0.0):
            self._strengths[number, name] = strength
            self._report(number, name, strength)


def _live(value: float) -> float:
    return min(max((value - _DEAD_ZONE) / (1 - _DEAD_ZONE), 0.0), 1.0)
