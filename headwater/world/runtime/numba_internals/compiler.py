"""numba's compiler, changed in how kernels box their results, and to do less work for the same code."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import llvmlite.binding as llvm

from headwater.world.runtime import numba_internals
from headwater.world.runtime.gc_tuning import gc_young_only
from headwater.world.runtime.numba_internals.boxing import boxing_without_python

_WRAPPERS = "_ZN7cpython", "cfunc."  # how the functions that Python and C call are named
_RUNTIME = "NRT_"  # numba removes needless reference counting by these functions' names
_ENVIRONMENT = "_ZN08NumbaEnv"


def compiler_options() -> dict[str, Any]:
    """Return the arguments that have `numba.njit` use this compiler, if it can."""
    try:
        return {"pipeline_class": _pipeline_class()} if numba_internals.CAN_BOX else {}
    except ImportError:
        return {}


def _pipeline_class() -> type:
    from numba.core.compiler import Compiler

    class Pipeline(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            lean = (
                _lean(self.state.targetctx) if numba_internals.IS_TESTED_VERSION else contextlib.nullcontext()
            )
            with boxing_without_python(), lean:
                return super().compile_extra(function)

    return Pipeline


@contextlib.contextmanager
def _lean(context: Any) -> Iterator[None]:
    """Leave out work that does not change the result. numba's lock is held, so only kernels are affected."""
    from numba.core.compiler import Flags

    codegen = context.codegen()
    if "_library_class" in vars(codegen):  # within another kernel
        yield
        return
    # numba compiles the likes of `np.empty` again for each set of its caller's flags, though only these
    # reach them. Its hash of the flags is also a constant.
    Flags.__hash__ = lambda flags: hash(_inherited(flags)[:-1])  # the last cannot be hashed
    Flags.__eq__ = lambda flags, other: isinstance(other, Flags) and _inherited(flags) == _inherited(other)
    codegen._library_class = _library_class(type(codegen)._library_class)
    try:
        with gc_young_only():
            yield
    finally:
        del Flags.__hash__, Flags.__eq__, codegen._library_class


def _inherited(flags: Any) -> tuple[object, ...]:
    return flags.nrt, flags.forceinline, flags.error_model, flags.fastmath


@functools.cache
def _library_class(base: Any) -> type:
    class Library(base):  # type: ignore[misc]
        """A library that is optimised and made into machine code only if Python can call it.

        numba does that for every routine, and again in each of its callers.
        """

        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = self._codegen._data_layout
            for function in module.functions:
                if function.name.startswith(_WRAPPERS):  # it only calls into Python, once for each argument
                    function.add_function_attribute("optnone")
                    function.add_function_attribute("noinline")
                elif not function.is_declaration and not function.name.startswith(_RUNTIME):
                    passes, builder = self._codegen._function_pass_manager()
                    passes.run(function, builder)

        def finalize(self) -> None:
            self._own = {function.name for function in self.get_defined_functions()}
            if self.name == "nrt" or any(name.startswith(_WRAPPERS) for name in self._own):
                super().finalize()
                return
            for library in dict.fromkeys(self._linking_libraries):
                self._final_module.link_in(library._get_module_for_linking(), preserve=True)
            self._finalize_dynamic_globals()
            self._define_environments()
            self._finalized = True

        def _optimize_final_module(self) -> None:
            for function in self.get_defined_functions():
                if function.name not in self._own and not function.name.startswith(_RUNTIME):
                    # LLVM may now change its arguments, and the engine would link others to it by its name.
                    function.linkage, function.name = "internal", f"{function.name}.own"
            super()._optimize_final_module()

        def _define_environments(self) -> None:
            """Give the engine the variables that numba goes on to set."""
            engine, names = self._codegen._engine, (each.name for each in self._final_module.global_variables)
            new = [
                name for name in names if name.startswith(_ENVIRONMENT) and not engine.is_symbol_defined(name)
            ]
            if new:
                engine.add_module(
                    llvm.parse_assembly("".join(f'@"{n}" = common global ptr null\n' for n in new))
                )
                engine.finalize_object()

    return Library
