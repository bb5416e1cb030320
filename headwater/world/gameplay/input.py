"""Named input actions, fed by a window or by a test."""

from collections.abc import Mapping
from dataclasses import dataclass

from headwater.errors import HeadwaterError, number, unknown, whole_number
from headwater.world.ecs.events import EventLog
from headwater.world.gameplay.pointer import Pointer

MOST_PLAYERS = 65_536


@dataclass(frozen=True)
class Pressed:
    """The event of an action being pressed."""

    action: str
    player: int = 0


@dataclass(frozen=True)
class Turned:
    """The event of the view being turned, in degrees."""

    left: float
    up: float
    player: int = 0


@dataclass(frozen=True)
class Scrolled:
    """The event of the mouse's wheel being turned, in notches away from the player."""

    notches: float
    player: int = 0


class Input:
    """The input resource: which actions are held or were just pressed, and how far the view turned.

    An action is held while a script or a key holds it. The resource itself is player 0.
    """

    def __init__(
        self, keys: Mapping[str, tuple[str, ...]], axes: Mapping[str, tuple[str, str]], events: EventLog
    ) -> None:
        self.keys = dict(keys)  # each action's keys, by pyglet's names; change it to rebind
        self._events, self._index, self._axes = events, 0, axes
        self.pointer = Pointer()
        self.players = {0: self}
        self.down: dict[str, float] = {}  # the actions that `press` holds, and how far
        self.keyed: dict[str, float] = {}  # and those that the window's keys do

    def player(self, index: int) -> "Input":
        """Return the input that steers each `Player` of that index."""
        if (index := whole_number("a player's index", index, 0, MOST_PLAYERS - 1)) not in self.players:
            other = self.players[index] = Input({}, self._axes, self._events)
            other.keys, other.players, other._index = self.keys, self.players, index
        return self.players[index]

    def press(self, action: str, strength: float = 1.0) -> None:
        """Hold an action. A `strength` under 1 is a stick that is pushed only part of the way."""
        self._hold(action, self.down, number("strength", strength, 0, 1))

    def release(self, action: str) -> None:
        self.down.pop(self._checked(action), None)
        self.keyed.pop(action, None)

    def set_key(self, action: str, strength: float) -> None:
        """Hold or release an action for the window's keys, and leave it held if a script holds it."""
        self._hold(action, self.keyed, float(strength))

    def tap(self, action: str) -> None:
        """Press an action and release it at once."""
        self.press(action)
        self.release(action)

    def turn(self, left: float, up: float) -> None:
        """Turn the view by some degrees, as the mouse does."""
        self._events.emit(Turned(number("left", left), number("up", up), self._index))

    def scroll(self, notches: float) -> None:
        """Turn the wheel, as the mouse does."""
        self._events.emit(Scrolled(number("notches", notches), self._index))

    def axis(self, name: str) -> float:
        """Return an axis, from −1 to 1; or how far an action is held, from 0 to 1."""
        if not isinstance(name, str) or not (name in self._axes or name in self.keys):
            raise HeadwaterError(unknown("axis or action", name, [*self._axes, *self.keys]))
        if name in self._axes:
            return self._strength(self._axes[name][1]) - self._strength(self._axes[name][0])
        return self._strength(name)

    def wheel(self) -> float:
        """Return the notches that the wheel has turned forward since the calling system last ran."""
        return sum(each.notches for each in self._events.read(Scrolled) if each.player == self._index)

    def held(self, action: str) -> bool:
        return self._checked(action) in self.down or action in self.keyed

    def pressed(self, action: str) -> bool:
        """Return whether an action was pressed since the calling system last ran; one step sees each."""
        return Pressed(self._checked(action), self._index) in self._events.read(Pressed)

    def turned(self) -> tuple[float, float]:
        """Return the degrees turned left and up since the calling system last ran."""
        turns = [turn for turn in self._events.read(Turned) if turn.player == self._index]
        return sum(turn.left for turn in turns), sum(turn.up for turn in turns)

    def _strength(self, action: str) -> float:
        """A tap that began and ended between two frames still counts for one frame."""
        return max(self.down.get(action, 0.0), self.keyed.get(action, 0.0)) or float(self.pressed(action))

    def _hold(self, action: str, holder: dict[str, float], strength: float) -> None:
        if not self.held(action) and strength:
            self._events.emit(Pressed(action, self._index))
        holder[action] = strength
        if not strength:
            del holder[action]

    def _checked(self, action: str) -> str:
        if not isinstance(action, str) or action not in self.keys:
            raise HeadwaterError(unknown("action", action, self.keys))
        return action
