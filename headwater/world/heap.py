"""The C library's heap."""

import ctypes
import mmap
import os
import sys
import threading
import time
from pathlib import Path

_SLACK = 24 * 2**20  # bytes that the process may grow by before the heap is tidied
_PATIENCE = 5  # times that, on the main thread
_REST = 0.1  # seconds between one look at the process's size and the next
_SIZES = Path("/proc/self/statm")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE = 2**20  # bytes

_libc = ctypes.CDLL(None) if sys.platform == "linux" else None
_trim = getattr(_libc, "malloc_trim", None)


def keep_large_blocks_apart() -> None:
    """glibc would raise these limits to 32 and 64 MB, and `malloc_trim` spares the top of a thread's heap.

    They hold for the whole process, so it is done only where we draw, and not if the user has tuned malloc.
    """
    tuned = "glibc.malloc" in os.environ.get("GLIBC_TUNABLES", "") or any(
        f"MALLOC_{name}_THRESHOLD_" in os.environ for name in ("MMAP", "TRIM")
    )
    if _libc and _trim and not tuned:
        _libc.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        _libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE)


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
