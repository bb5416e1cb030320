"""The decorators that compile hot loops.

No kernel uses `fastmath` or `parallel`: the first makes results differ by CPU, and the second can abort
the process when two threads enter it.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from headwater.world.runtime.numba_internals.cache import use_compile_cache
from headwater.world.runtime.numba_internals.compiler import compiler_options
from headwater.world.runtime.numba_internals.dispatch import use_listed_signatures

F = TypeVar("F", bound=Callable[..., Any])

# numba widens to 64 bits at every step, which halves the vector width, unless the result is cast back.
f32 = cast(Callable[[Any], float], np.float32)
i32 = cast(Callable[[Any], int], np.int32)
u32 = cast(Callable[[Any], int], np.uint32)
i64 = cast(Callable[[Any], int], np.int64)

_jit = functools.partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True, **compiler_options())


@intrinsic  # type: ignore[untyped-decorator]
def use_widest_vectors(_: Any = None) -> Any:
    """Let LLVM use 512-bit vectors in the calling routine. On Intel's cores it otherwise stops at 256."""

    def mark(context: Any, builder: Any, *_: Any) -> Any:
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')  # llvmlite has no name for it
        return context.get_dummy_value()

    return numba.void(), mark


@intrinsic  # type: ignore[untyped-decorator]
def trailing_zeros(_: Any, word: Any = None) -> Any:
    """Return the index of an integer's lowest set bit."""

    def count(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return word(word), count


@intrinsic  # type: ignore[untyped-decorator]
def release_gil_if(_: Any, is_long: Any = None) -> Any:
    """Let other threads run in a `brief_kernel` that has much to do. Give the result to `acquire_gil`.

    Nothing between the two may raise an error, so allocate first.
    """

    def release(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        thread = cgutils.alloca_once_value(builder, context.get_constant_null(numba.types.voidptr))
        with builder.if_then(arguments[0]):
            builder.store(context.get_python_api(builder).save_thread(), thread)
        return builder.load(thread)

    return numba.types.voidptr(numba.boolean), release


@intrinsic  # type: ignore[untyped-decorator]
def acquire_gil(_: Any, thread: Any = None) -> Any:
    def restore(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        with builder.if_then(cgutils.is_not_null(builder, arguments[0])):
            context.get_python_api(builder).restore_thread(arguments[0])
        return context.get_dummy_value()

    return numba.void(thread), restore


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, so workers run it in parallel."""
    return _cached(function, nogil=True)


def brief_kernel(function: F) -> F:
    """Compile a `kernel` for microseconds of work. It keeps the GIL, since reacquiring it can take 5 ms."""
    return _cached(function, nogil=False)


def routine(function: F) -> F:
    """Compile a function that only kernels call. It has no reference counting, so it cannot allocate."""
    return _internal(function, _nrt=False)


def inline(function: F) -> F:
    """Compile a small `routine` that is always inlined, so that the loop round it can vectorise."""
    return _internal(function, _nrt=False, forceinline=True)


def allocating(function: F) -> F:
    """Compile a `routine` that may allocate and return arrays."""
    return _internal(function, _nrt=True)


def _internal(function: F, **options: bool) -> F:
    return cast(F, _jit(no_cpython_wrapper=True, **options)(function))


def _cached(function: F, nogil: bool) -> F:
    compiled = _jit(nogil=nogil)(function)
    use_compile_cache(compiled)
    use_listed_signatures(compiled)
    return cast(F, compiled)
