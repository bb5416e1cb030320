"""Where compiled kernels are kept, and how they are loaded again.

numba's own cache misses a change to a callee, stops at a damaged file, and has an index that two processes
can write at once. Here each compiled form is one file, named for all that it depends on, with a checksum.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
import platformdirs

from headwater.world.files import replacing

IS_KNOWN_NUMBA = numba.version_info.short == (0, 68)
"""Whether this is the version that the shortcuts were written against. Any other is used as it comes."""

_PIPELINE = "headwater.world.compiling"
_PACKAGE_PARENT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"\n(?:from|import) (headwater[\w.]*)")
_KEEP_SECONDS = 30 * 24 * 3600
_SEAL = hashlib.sha256().digest_size


class CompileCache:
    """One kernel's compiled forms, in the place of its dispatcher's own cache.

    Where none can be written, or numba's internals are not what is expected, it is compiled on every run.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name, self._folder = function.__name__, _cache_folder(function.__module__)
        self.cache_path = str(self._folder)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            from numba.core.compiler import CompileResult

            data = self._path(signature, context.codegen()).read_bytes()
            if hashlib.sha256(data[_SEAL:]).digest() == data[:_SEAL]:
                parts = pickle.loads(data[_SEAL:])
                if IS_KNOWN_NUMBA:
                    return _revive_quickly(context, *parts)
                context.refresh()
                return CompileResult._rebuild(context, *parts)
        context.refresh()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            from numba.core import serialize

            if result.library.has_dynamic_globals:  # it holds addresses of this process
                return
            data, path = serialize.dumps(result._reduce()), self._path(signature, result.codegen)
            _drop_old_versions(path.parent)
            with replacing(path) as file:
                file.write(hashlib.sha256(data).digest() + data)

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = (
            signature,
            codegen.magic_tuple(),
            numba.__version__,
            np.__version__,
            sys.implementation.cache_tag,
        )
        digest = hashlib.sha256(repr((key, numba.config.BOUNDSCHECK)).encode()).hexdigest()[:24]
        return self._folder / f"{self._name}-{digest}.bin"


def has_compiled(module: str) -> bool:
    return _cache_folder(module).exists()


def _revive_quickly(context: Any, library: Any, function: Any, *rest: Any) -> Any:
    """numba would set up the whole compiler and parse the bitcode, a second's work for all kernels.

    Running machine code needs neither.
    """
    from numba.core.compiler import CompileResult
    from numba.core.runtime import rtsys

    name, kind, (machine_code, bitcode) = library
    rtsys.initialize(context)
    context.codegen()._engine._defined_symbols |= {
        function.llvm_func_name,
        function.llvm_cpython_wrapper_name,
    }
    result = CompileResult._rebuild(context, (name, kind, (machine_code, _no_bitcode())), function, *rest)
    result.library._get_module_for_linking = functools.cache(functools.partial(llvm.parse_bitcode, bitcode))
    return result


@functools.cache
def _no_bitcode() -> bytes:
    return llvm.parse_assembly("").as_bitcode()  # type: ignore[no-any-return]


@functools.cache
def _cache_folder(module: str) -> Path:
    """A folder named for the module's source and all that it imports."""
    seen, pending = {module, _PIPELINE}, [module, _PIPELINE]
    while pending:
        found = _imports(pending.pop()) - seen
        seen |= found
        pending.extend(found)
    digest = hashlib.sha256(b"".join(_digest(name) for name in sorted(seen))).hexdigest()[:16]
    root = Path(os.environ.get("HEADWATER_CACHE") or platformdirs.user_cache_dir("headwater")) / "kernels"
    return root / f"{module}-{digest}"


def _drop_old_versions(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for other in () if folder.exists() else folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*"):
            if time.time() - other.stat().st_mtime > _KEEP_SECONDS:
                shutil.rmtree(other)


@functools.cache
def _imports(module: str) -> set[str]:
    return {name.decode() for name in _IMPORT.findall(b"\n" + _source(module))}


@functools.cache
def _digest(module: str) -> bytes:
    return hashlib.sha256(_source(module)).digest()


@functools.cache
def _source(module: str) -> bytes:
    path = _PACKAGE_PARENT.joinpath(*module.split("."))
    for candidate in (path.with_suffix(".py"), path / "__init__.py"):
        if candidate.is_file():
            return candidate.read_bytes()
    return b""
