"""Named input actions, fed by a window or by a test."""

from collections.abc import Mapping
from dataclasses import dataclass

from headwater.errors import HeadwaterError, number, unknown, whole_number
from headwater.world.ecs.events import EventLog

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


class Input:
    """The input resource: which actions are held or were just pressed, and how far the view turned.

    An action is held while a script or a key holds it. The resource itself is player 0.
    """

    def __init__(self, keys: Mapping[str, tuple[str, ...]], events: EventLog) -> None:
        self.keys = dict(keys)  # each action's keys, by pyglet's names; change it to rebind
        self._events, self._index = events, 0
        self.players = {0: self}
        self.down: set[str] = set()  # the actions that `press` holds
        self.keyed: set[str] = set()  # and those that the window's keys do

    def player(self, index: int) -> "Input":
        """Return the input that steers each `Player` of that index."""
        if (index := whole_number("a player's index", index, 0, MOST_PLAYERS - 1)) not in self.players:
            other = self.players[index] = Input({}, self._events)
            other.keys, other.players, other._index = self.keys, self.players, index
        return self.players[index]

    def press(self, action: str) -> None:
        self._hold(action, self.down)

    def release(self, action: str) -> None:
        self.down.discard(self._checked(action))
        self.keyed.discard(action)

    def set_key(self, action: str, is_down: bool) -> None:
        """Hold or release an action for the window's keys, and leave it held if a script holds it."""
        if is_down:
            self._hold(action, self.keyed)
        else:
            self.keyed.discard(action)

    def tap(self, action: str) -> None:
        """Press an action and release it at once."""
        self.press(action)
        self.release(action)

    def turn(self, left: float, up: float) -> None:
        """Turn the view by some degrees, as the mouse does."""
        self._events.emit(Turned(number("left", left), number("up", up), self._index))

    def held(self, action: str) -> bool:
        return self._checked(action) in self.down or action in self.keyed

    def pressed(self, action: str) -> bool:
        """Return whether an action was pressed since the calling system last ran; one step sees each."""
        return Pressed(self._checked(action), self._index) in self._events.read(Pressed)

    def turned(self) -> tuple[float, float]:
        """Return the degrees turned left and up since the calling system last ran."""
        turns = [turn for turn in self._events.read(Turned) if turn.player == self._index]
        return sum(turn.left for turn in turns), sum(turn.up for turn in turns)

    def _hold(self, action: str, holder: set[str]) -> None:
        if not self.held(action):
            self._events.emit(Pressed(action, self._index))
        holder.add(action)

    def _checked(self, action: str) -> str:
        if not isinstance(action, str) or action not in self.keys:
            raise HeadwaterError(unknown("action", action, self.keys))
        return action
