"""The C library's heap."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def give_back_free_memory() -> None:
    """glibc keeps the holes between live arrays, in a heap for each thread: over 100 MB on a long walk."""
    if _trim:
        _trim(ctypes.c_size_t(0))
