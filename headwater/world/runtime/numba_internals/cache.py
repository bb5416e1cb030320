"""Keep a kernel's machine code in Headwater's compile cache."""

import contextlib
import functools
import pickle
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

            parts = pickle.loads(read_entry(signature := self._signature(types)))
            if numba_internals.IS_TESTED_VERSION:
                return _load_without_compiler(context, signature, *parts)
            context.refresh()
            return CompileResult._rebuild(context, *parts)
        progress.report(progress.COMPILING)
        context.refresh()
        return None

    def save_overload(self, types: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            from numba.core import serialize

            if not result.library.has_dynamic_globals:  # or it would hold addresses of this process
                *parts, environments = result._replace(type_annotation="")._reduce()
                used = tuple(each for each in environments if each.consts)  # each would import its module
                write_entry(self._signature(types), serialize.dumps((*parts, used)))


def _load_without_compiler(
    context: Any, signature: Signature, library: Any, function: Any, *rest: Any
) -> Any:
    """Load a kernel's machine code. numba would first set up its whole compiler, and parse the bitcode."""
    from numba.core.compiler import CompileResult
    from numba.core.runtime import rtsys

    name, kind, (machine_code, _) = library
    rtsys.initialize(context)
    symbols = {function.llvm_func_name, function.llvm_cpython_wrapper_name}
    context.codegen()._engine._defined_symbols |= symbols
    result = CompileResult._rebuild(context, (name, kind, (machine_code, _no_bitcode())), function, *rest)
    result.library._get_module_for_linking = functools.cache(functools.partial(_module_of, signature))
    return result


def _module_of(signature: Signature) -> Any:
    """Read a kernel's bitcode again. Only compiling another that calls it needs that."""
    _, _, (_, bitcode) = pickle.loads(read_entry(signature))[0]
    return llvm.parse_bitcode(bitcode)


@functools.cache
def _no_bitcode() -> bytes:
    return llvm.parse_assembly("").as_bitcode()  # type: ignore[no-any-return]
