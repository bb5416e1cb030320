"""Everything that reaches into numba's private parts.

With a numba whose internals differ, kernels compile in its own way, and an unusable cache is skipped.
"""

import contextlib
import copy
import functools
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np

from headwater.world.runtime.compile_cache import entry_path, read_entry, write_entry

_IS_TESTED_VERSION = numba.version_info.short == (0, 68)
_CAN_BOX = numba.version_info.short <= (0, 68)  # boxing is the same back to the oldest supported version


def compiler_options() -> dict[str, Any]:
    """Return the arguments that have `numba.njit` use Headwater's pipeline, if it can."""
    try:
        return {"pipeline_class": _pipeline_class()} if _CAN_BOX else {}
    except ImportError:
        return {}


def use_compile_cache(dispatcher: Any) -> None:
    """Have a compiled function keep its machine code in Headwater's cache."""
    dispatcher._cache = _DispatcherCache(dispatcher.py_func)


class _DispatcherCache:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            from numba.core.compiler import CompileResult

            parts = pickle.loads(read_entry(self._path(signature, context.codegen())))
            if _IS_TESTED_VERSION:
                return _load_without_compiler(context, *parts)
            context.refresh()
            return CompileResult._rebuild(context, *parts)
        context.refresh()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            from numba.core import serialize

            if not result.library.has_dynamic_globals:  # or it would hold addresses of this process
                write_entry(self._path(signature, result.codegen), serialize.dumps(result._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = numba.__version__, np.__version__, sys.implementation.cache_tag
        key = signature, codegen.magic_tuple(), versions, numba.config.BOUNDSCHECK
        return entry_path(self._function, key)


def _load_without_compiler(context: Any, library: Any, function: Any, *rest: Any) -> Any:
    """Load a kernel's machine code. numba would first set up its whole compiler, and parse the bitcode."""
    from numba.core.compiler import CompileResult
    from numba.core.runtime import rtsys

    name, kind, (machine_code, bitcode) = library
    rtsys.initialize(context)
    symbols = {function.llvm_func_name, function.llvm_cpython_wrapper_name}
    context.codegen()._engine._defined_symbols |= symbols
    result = CompileResult._rebuild(context, (name, kind, (machine_code, _no_bitcode())), function, *rest)
    result.library._get_module_for_linking = functools.cache(functools.partial(llvm.parse_bitcode, bitcode))
    return result


@functools.cache
def _no_bitcode() -> bytes:
    return llvm.parse_assembly("").as_bitcode()  # type: ignore[no-any-return]


def _pipeline_class() -> type:
    """Return numba's compiler, changed only in how kernels box their results."""
    from numba.core.compiler import Compiler

    class Pipeline(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            with _boxing_without_python():
                return super().compile_extra(function)

    return Pipeline


@contextlib.contextmanager
def _boxing_without_python() -> Iterator[None]:
    """Make the kernels that are compiled in this block box their results without running any Python.

    numba looks up the class of each array, and builds each named tuple, in Python code whose errors it does
    not check. A Ctrl+C that arrived during the kernel is raised in that code, and crashes the process.
    """
    from numba.core import boxing, pythonapi, types

    def constant(value: object, context: Any) -> Any:
        return context.env_manager.read_const(context.env_manager.add_const(value))

    def box_array(kind: Any, value: Any, context: Any) -> Any:
        api = copy.copy(context.pyapi)
        api.serialize_object, api.unserialize = lambda cls: cls, lambda cls: constant(cls, context)
        return boxing.box_array(kind, value, context._replace(pyapi=api))

    def box_named_tuple(kind: Any, value: Any, context: Any) -> Any:
        cls, items = constant(kind.instance_class, context), boxing.box_tuple(kind, value, context)
        named = context.pyapi.call_method(items, "__new__", (cls, items))  # tuple's, which is written in C
        context.pyapi.decref(items)
        return named

    ours = {types.Array: box_array, types.NamedTuple: box_named_tuple, types.NamedUniTuple: box_named_tuple}  # type: ignore[attr-defined]
    boxers = pythonapi._boxers.functions
    theirs = {kind: boxers[kind] for kind in ours}
    boxers.update(ours)
    try:
        yield
    finally:
        boxers.update(theirs)
