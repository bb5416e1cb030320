"""The decorators that compile hot loops, and where the compiled code is kept.

No kernel uses `fastmath` or `parallel`: the first makes results differ by CPU, and the second can abort
the process when two threads enter it.
"""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

# numba widens to 64 bits at every step, which halves the vector width, unless the result is cast back.
f32 = cast(Callable[[Any], float], np.float32)
i32 = cast(Callable[[Any], int], np.int32)
u32 = cast(Callable[[Any], int], np.uint32)
i64 = cast(Callable[[Any], int], np.int64)

_PACKAGE_PARENT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^(?:from|import) (headwater[\w.]*)", re.MULTILINE)
_KEEP_SECONDS = 30 * 24 * 3600


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, so workers run it side by side."""
    return _cached(function, nogil=True)


def brief_kernel(function: F) -> F:
    """Like `kernel`, for microseconds of work. It keeps the GIL, since winning it back can take 5 ms."""
    return _cached(function, nogil=False)


def routine(function: F) -> F:
    """Compile a function that only kernels call. It counts no references, so it cannot make arrays."""
    return _internal(function, _nrt=False)


def inline(function: F) -> F:
    """A small `routine` that always melts into its caller, so that the loop round it can vectorise."""
    return _internal(function, _nrt=False, forceinline=True)


def allocating(function: F) -> F:
    """A `routine` that may make and return arrays."""
    return _internal(function, _nrt=True)


def _internal(function: F, **options: bool) -> F:
    jit = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    return cast(F, jit(function))


def _cached(function: F, nogil: bool) -> F:
    compiled = numba.njit(error_model="numpy", nogil=nogil, no_cfunc_wrapper=True)(function)
    # numba reads its cache folder once, here. It is put back so that a game's own kernels are unaffected.
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(function.__module__))
    try:
        with contextlib.suppress(RuntimeError):  # nowhere is writable: compile on every run
            compiled.enable_caching()
    finally:
        numba.config.CACHE_DIR = previous
    return cast(F, compiled)


@functools.cache
def _cache_folder(module: str) -> Path:
    """A folder named for the module's source and all it imports, since numba misses changes to callees."""
    seen, pending = {module}, [module]
    while pending:
        found = {name.decode() for name in _IMPORT.findall(_source(pending.pop()))} - seen
        seen |= found
        pending.extend(found)
    digest = hashlib.sha256(b"".join(_source(name) for name in sorted(seen))).hexdigest()[:16]
    root = Path(os.environ.get("HEADWATER_CACHE") or platformdirs.user_cache_dir("headwater")) / "kernels"
    folder = root / f"{module}-{digest}"
    with contextlib.suppress(OSError):
        if not folder.exists():
            for other in root.glob(f"{module}-*"):
                if time.time() - other.stat().st_mtime > _KEEP_SECONDS:
                    shutil.rmtree(other)
    return folder


@functools.cache
def _source(module: str) -> bytes:
    path = _PACKAGE_PARENT.joinpath(*module.split("."))
    for candidate in (path.with_suffix(".py"), path / "__init__.py"):
        if candidate.is_file():
            return candidate.read_bytes()
    return b""
