"""Named input actions, fed by a window or by a test."""

from collections.abc import Mapping
from dataclasses import dataclass

from headwater.errors import HeadwaterError, number, unknown
from headwater.world.ecs.events import EventLog


@dataclass(frozen=True)
class Pressed:
    """The event of an action being pressed."""

    action: str


@dataclass(frozen=True)
class Turned:
    """The event of the view being turned, in degrees."""

    left: float
    up: float


class Input:
    """The input resource: which actions are held or were just pressed, and how far the view turned."""

    def __init__(self, keys: Mapping[str, tuple[str, ...]], events: EventLog) -> None:
        self.keys = dict(keys)  # each action's keys, by pyglet's names; change it to rebind
        self._events = events
        self.down: set[str] = set()

    def press(self, action: str) -> None:
        if not self.held(action):
            self.down.add(action)
            self._events.emit(Pressed(action))

    def release(self, action: str) -> None:
        if self.held(action):
            self.down.remove(action)

    def tap(self, action: str) -> None:
        """Press an action and release it at once."""
        self.press(action)
        self.release(action)

    def turn(self, left: float, up: float) -> None:
        """Turn the view by some degrees, as the mouse does."""
        self._events.emit(Turned(number("left", left), number("up", up)))

    def held(self, action: str) -> bool:
        return self._checked(action) in self.down

    def pressed(self, action: str) -> bool:
        """Return whether an action was pressed since the calling system last ran; one step sees each."""
        return Pressed(self._checked(action)) in self._events.read(Pressed)

    def turned(self) -> tuple[float, float]:
        """Return the degrees turned left and up since the calling system last ran."""
        turns = self._events.read(Turned)
        return sum(turn.left for turn in turns), sum(turn.up for turn in turns)

    def _checked(self, action: str) -> str:
        if not isinstance(action, str) or action not in self.keys:
            raise HeadwaterError(unknown("action", action, self.keys))
        return action
