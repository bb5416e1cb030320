"""Keep a kernel's machine code in Headwater's compile cache."""

import contextlib
import functools
import pickle
import zlib
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from headwater.world.runtime import numba_internals, progress
from headwater.world.runtime.compile_cache import read_entry, write_entry
from headwater.world.runtime.signatures import Signature, signature_of


def use_compile_cache(dispatcher: Any) -> None:
    """Have a compiled function keep its machine code in Headwater's cache."""
    dispatcher._cache = _DispatcherCache(dispatcher.py_func)


class _DispatcherCache:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._signature: Callable[[Any], Signature] = functools.partial(signature_of, function)

    def load_overload(self, types: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            from numba.core.compiler import CompileResult

            library, *parts = pickle.loads(read_entry(self._signature(types)))
            if numba_internals.IS_TESTED_VERSION:
                return _load_without_compiler(context, library, *parts)
            context.refresh()
            return CompileResult._rebuild(context, _with_bitcode(zlib.decompress, library), *parts)
        progress.report(progress.COMPILING)
        context.refresh()
        return None

    def save_overload(self, types: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            from numba.core import serialize

            if not result.library.has_dynamic_globals:  # or it would hold addresses of this process
                library, *parts, environments = result._replace(type_annotation="")._reduce()
                library = _with_bitcode(zlib.compress, library)  # since it stays in memory once loaded
                used = tuple(each for each in environments if each.consts)  # each would import its module
                write_entry(self._signature(types), serialize.dumps((library, *parts, used)))


def _with_bitcode(convert: Callable[[bytes], bytes], library: Any) -> Any:
    name, kind, (machine_code, bitcode) = library
    return name, kind, (machine_code, convert(bitcode))


def _load_without_compiler(context: Any, library: Any, function: Any, *rest: Any) -> Any:
    """Load a kernel's machine code. numba would first set up its whole compiler, and parse the bitcode."""
    from numba.core.compiler import CompileResult
    from numba.core.runtime import rtsys

    name, kind, (machine_code, bitcode) = library
    rtsys.initialize(context)
    symbols = {function.llvm_func_name, function.llvm_cpython_wrapper_name}
    context.codegen()._engine._defined_symbols |= symbols
    result = CompileResult._rebuild(context, (name, kind, (machine_code, _no_bitcode())), function, *rest)
    result.library._get_module_for_linking = functools.cache(functools.partial(_module_of, bitcode))
    return result


def _module_of(compressed_bitcode: bytes) -> Any:
    """Parse a kernel's bitcode. Only compiling another that calls it needs that."""
    return llvm.parse_bitcode(zlib.decompress(compressed_bitcode))


@functools.cache
def _no_bitcode() -> bytes:
    return llvm.parse_assembly("").as_bitcode()  # type: ignore[no-any-return]
