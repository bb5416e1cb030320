"""The C library's heap."""

import ctypes
import mmap
import sys
import threading
import time
from pathlib import Path

_SLACK = 24 * 2**20  # bytes that the process may grow by before the heap is tidied
_PATIENCE = 5  # times that, on the main thread
_REST = 0.5  # seconds between one look at the process's size and the next
_SIZES = Path("/proc/self/statm")

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def give_back_free_memory() -> None:
    """glibc keeps the holes between live arrays, in a heap for each thread: over 100 MB on a long walk."""
    if _trim:
        _trim(ctypes.c_size_t(0))


def _resident() -> int:
    try:
        return int(_SIZES.read_bytes().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0


class Tidier:
    """Gives back free memory whenever the process has grown. Threads that race only tidy twice."""

    def __init__(self) -> None:
        self._least, self._next_look = 0, 0.0

    def __call__(self) -> None:
        if not _trim or (now := time.monotonic()) < self._next_look:
            return
        self._next_look, size = now + _REST, _resident()
        # Tidying takes milliseconds, so it is left to a worker, unless none comes.
        in_tick = threading.current_thread() is threading.main_thread()
        if size > self._least + _SLACK * (_PATIENCE if in_tick else 1):
            give_back_free_memory()
            self._least = _resident()
        self._least = min(self._least, size)


tidy_if_grown = Tidier()
