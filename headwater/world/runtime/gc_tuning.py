"""Put off the garbage collector's full passes during work that makes many objects."""

import contextlib
import gc
import threading
from collections.abc import Iterator

_YOUNG_OBJECTS, _NEVER = 50_000, 10**6

_lock = threading.Lock()
_users = 0
_thresholds = gc.get_threshold()


@contextlib.contextmanager
def gc_young_only() -> Iterator[None]:
    """Collect only young objects. Uses may overlap, on any threads: the last to end restores the settings."""
    global _users, _thresholds
    with _lock:
        if not _users:
            _thresholds = gc.get_threshold()
            gc.set_threshold(_thresholds[0] and _YOUNG_OBJECTS, _NEVER, _NEVER)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                gc.set_threshold(*_thresholds)
