"""Typed events. Each system reads each event exactly once, whatever its phase or its order."""

import bisect
import operator
from typing import Any, TypeVar

T = TypeVar("T")
_NUMBER = operator.itemgetter(0)


class EventLog:
    """The recent events of each class, numbered in the order of emission."""

    def __init__(self) -> None:
        self.count = 0  # events are numbered as they are emitted
        self.window: tuple[int, int] | None = None  # the numbers that the running system may read
        self._tick_start = 0
        self._events: dict[type, list[tuple[int, Any]]] = {}
        self._tick_end = 0

    def emit(self, event: object) -> None:
        self._events.setdefault(type(event), []).append((self.count, event))
        self.count += 1

    def read(self, kind: type[T]) -> list[T]:
        first, last = self.window or (self._tick_start, self.count)
        events = self._events.get(kind, [])
        start, stop = (bisect.bisect_left(events, number, key=_NUMBER) for number in (first, last))
        return [event for _, event in events[start:stop]]

    def begin_tick(self, oldest_unread: int) -> None:
        """Drop old events. Code outside systems now reads those since the end of the previous tick."""
        self._tick_start = self._tick_end
        keep = min(oldest_unread, self._tick_start)
        for events in self._events.values():
            del events[: bisect.bisect_left(events, keep, key=_NUMBER)]

    def since(self, first: int) -> list[tuple[int, Any]]:
        """Return (number, event) for each event from number `first` on, in order."""
        kept = (entry for events in self._events.values() for entry in events if entry[0] >= first)
        return sorted(kept, key=_NUMBER)

    def end_tick(self) -> None:
        self._tick_end = self.count
