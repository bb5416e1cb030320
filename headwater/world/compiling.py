"""A leaner pipeline for numba, which shortens the first run and gives the same results.

It makes no machine code for routines, which are only ever linked into kernels. It leaves the order of LLVM's
passes alone: with fewer, compiling took a tenth less time, but some loops no longer vectorised.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from headwater.world.boxing import boxing_safely
from headwater.world.collector import without_collections


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """numba would set its passes up for each declaration too."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _Unplaced:
    """Stands in for the code generator, for a function that has no address."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, *_: Any) -> None:
        pass


class _RoutineLibrary(_KernelLibrary):
    @property
    def codegen(self) -> Any:
        return _Unplaced(self._codegen)

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Pipeline(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        kind = _RoutineLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with without_collections(), boxing_safely():
            return super().compile_extra(function)
