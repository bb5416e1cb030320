"""Have workers pause while a tick runs.

Each time that a tick's thread lets go of the GIL, as NumPy often does, a worker that is running Python keeps
it for up to 5 ms. So workers call `give_way` between the steps of their work.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LEAST_GAP = 1e-4  # seconds
_LONGEST_PAUSE = 0.02  # seconds; it must have a limit, since the tick may be waiting for that worker


class TickPriority:
    """The pauses of one pool's threads.

    None is longer than the gap before its tick, so a loop that does nothing but tick cannot starve them.
    """

    def __init__(self) -> None:
        self._until = self._last_end = self._gap = 0.0
        self._ended = threading.Event()

    def bind_thread(self) -> None:
        """Make `give_way` pause the calling thread for these ticks."""
        _THREAD.priority = self

    @contextmanager
    def ticking(self) -> Iterator[None]:
        self._ended, now = threading.Event(), time.perf_counter()
        self._gap = now - self._last_end
        self._until = now + min(self._gap, _LONGEST_PAUSE)
        try:
            yield
        finally:
            self._until, self._last_end = 0.0, time.perf_counter()
            self._ended.set()

    def let_workers_in(self) -> None:
        """Sleep for an instant if ticks leave no gap, or a worker might never win the GIL."""
        if self._gap < _LEAST_GAP:
            time.sleep(_LEAST_GAP / 10)
            self._last_end = time.perf_counter()

    def pause(self) -> None:
        if self._until and (left := self._until - time.perf_counter()) > 0:
            self._ended.wait(left)


class _Thread(threading.local):
    priority: TickPriority | None = None


_THREAD = _Thread()


def give_way() -> None:
    """On a worker, wait for any tick that is running to end."""
    if priority := _THREAD.priority:
        priority.pause()
