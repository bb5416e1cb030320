"""Tune the garbage collector and the C heap for play. Both are process-wide, so only `run` does this."""

import contextlib
import ctypes
import gc
import mmap
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

_SLACK = 8 * 2**20  # bytes that the process may grow or shrink by before the heap is trimmed
_INTERVAL = 0.1  # seconds between checks of the process's size
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE = 2**20  # bytes


@contextlib.contextmanager
def gc_frozen() -> Iterator[None]:
    """Hide what exists now from the garbage collector, whose full pass would stall a frame."""
    ours = not gc.get_freeze_count()
    gc.freeze()
    try:
        yield
    finally:
        if ours:
            gc.unfreeze()


def collect_frozen_too() -> None:
    """Free a world that has been replaced. It has cycles, and may be among what `gc_frozen` hid."""
    was_frozen = gc.get_freeze_count()
    gc.unfreeze()
    gc.collect()
    if was_frozen:
        gc.freeze()


@contextlib.contextmanager
def heap_trimmed() -> Iterator[None]:
    """Have a thread give free memory back to the system whenever the process has grown or shrunk.

    glibc keeps the holes between live arrays, in a heap for each thread. Other C libraries are left alone.
    """
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    if libc is None or not hasattr(libc, "malloc_trim"):
        yield
        return
    if not any("glibc.malloc" in value or name.startswith("MALLOC_") for name, value in os.environ.items()):
        # glibc would raise these to 32 and 64 MB, and `malloc_trim` spares the top of a thread's heap.
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE)
    thread = threading.Thread(target=_keep_trimming, args=(libc, stop := threading.Event()), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _keep_trimming(libc: ctypes.CDLL, stop: threading.Event) -> None:
    baseline = 0
    with contextlib.suppress(OSError):  # there may be no /proc
        while not stop.wait(_INTERVAL):
            # Shrinking counts too: where large blocks were freed, small ones were as well.
            if abs(_resident_bytes() - baseline) > _SLACK:
                libc.malloc_trim(ctypes.c_size_t(0))
                baseline = _resident_bytes()


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
