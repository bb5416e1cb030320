"""Where compiled kernels are kept, and how they are loaded again."""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_PACKAGE_PARENT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"\n(?:from|import) (headwater[\w.]*)")
_KEEP_SECONDS = 30 * 24 * 3600
_KNOWN_NUMBA = (0, 68)  # the version whose insides `_QuickCache` was written against


def keep_compiled(compiled: Any, module: str) -> None:
    # numba reads its cache folder once, here. It is put back so that a game's own kernels are unaffected.
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(module))
    try:
        with contextlib.suppress(RuntimeError):  # nowhere is writable: compile on every run
            if numba.version_info.short == _KNOWN_NUMBA:
                compiled._cache = _QuickCache(compiled.py_func)
            else:
                compiled.enable_caching()
    finally:
        numba.config.CACHE_DIR = previous


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own sets up the whole compiler and parses each kernel's bitcode, a second's work in all.

    Running machine code needs neither.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        codegen, found = context.codegen(), None
        with self._guard_against_spurious_io_errors():
            found = self._cache_file.load(self._index_key(signature, codegen))
        if found is None:
            context.refresh()
            return None
        (name, kind, (machine_code, bitcode)), function, *rest = found
        rtsys.initialize(context)
        codegen._engine._defined_symbols |= {function.llvm_func_name, function.llvm_cpython_wrapper_name}
        result = self._impl.rebuild(context, ((name, kind, (machine_code, _no_bitcode())), function, *rest))
        result.library._get_module_for_linking = functools.cache(
            functools.partial(llvm.parse_bitcode, bitcode)
        )
        return result


@functools.cache
def _no_bitcode() -> bytes:
    return llvm.parse_assembly("").as_bitcode()  # type: ignore[no-any-return]


@functools.cache
def _cache_folder(module: str) -> Path:
    """A folder named for the module's source and all it imports, since numba misses changes to callees."""
    seen, pending = {module}, [module]
    while pending:
        found = _imports(pending.pop()) - seen
        seen |= found
        pending.extend(found)
    digest = hashlib.sha256(b"".join(_digest(name) for name in sorted(seen))).hexdigest()[:16]
    root = Path(os.environ.get("HEADWATER_CACHE") or platformdirs.user_cache_dir("headwater")) / "kernels"
    folder = root / f"{module}-{digest}"
    with contextlib.suppress(OSError):
        if not folder.exists():
            for other in root.glob(f"{module}-*"):
                if time.time() - other.stat().st_mtime > _KEEP_SECONDS:
                    shutil.rmtree(other)
    return folder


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
