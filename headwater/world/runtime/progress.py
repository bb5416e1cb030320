"""Say what slow work is being done, to whatever shows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

COMPILING = "Compiling for this computer, which is done once"
STREAMING = "Building the ground"
Listener = Callable[[str, float | None], None]

_listeners: list[Listener] = []


def report(step: str, done: float | None = None) -> None:
    """Tell the listeners of a step, and what share of it is done. One may raise, to cancel the work."""
    for listener in _listeners.copy():
        listener(step, done)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Hear of each step, on the thread that does it."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
