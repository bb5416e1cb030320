"""The on-disk cache of compiled kernels.

numba's own cache misses a change to a callee, stops at a damaged file, and has an index that two processes
can write at once. Here each overload is one file, named for all that it depends on, with a checksum.
"""

import contextlib
import functools
import hashlib
import os
import platform
import re
import shutil
import sys
import time
import zlib
from pathlib import Path

import llvmlite.binding as llvm
import numba
import numpy as np
import platformdirs

from headwater.world.runtime.files import replacing
from headwater.world.runtime.signatures import Signature

Cpu = tuple[str, str]  # LLVM's name for it, and its features

_PACKAGE_PARENT = Path(__file__).parents[3]
_IMPORT = re.compile(rb"\n *(?:from (headwater[\w.]*) import (\([^)]*|.*)|import (headwater[\w.]*))")
_KEEP_SECONDS = 30 * 24 * 3600
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")

BUNDLED = _PACKAGE_PARENT / "headwater/kernels"
"""Where a packed game has its kernels. They are compiled for `PORTABLE_CPU`."""
PORTABLE_CPU: Cpu = ("x86-64-v3", "-bmi,-bmi2,-f16c,-fma,-lzcnt,-movbe") if _IS_X86 else ("generic", "")
"""On x86-64, any CPU with AVX2."""


def entry_name(signature: Signature, cpu: Cpu) -> str:
    """Return the path, within a cache, of a kernel's machine code."""
    versions = numba.__version__, np.__version__, sys.implementation.cache_tag, llvm.get_process_triple()
    key = signature.arguments, cpu, versions, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    return f"{_folder_name(signature.module)}/{signature.name}-{digest}.bin"


def is_compiled(signature: Signature) -> bool:
    return any(map(os.path.exists, _entry_paths(signature)))


def read_entry(signature: Signature) -> bytes:
    """Return what `write_entry` stored, or raise an `OSError` if it is missing or damaged."""
    for path in _entry_paths(signature):
        with contextlib.suppress(OSError, zlib.error):  # zlib checks the length and the checksum
            return zlib.decompress(path.read_bytes())
    raise OSError(f"{signature.name} is not in the cache")


def write_entry(signature: Signature, data: bytes) -> None:
    path = _entry_paths(signature)[0]
    _drop_old_versions(path.parent)
    with replacing(path) as file:
        file.write(zlib.compress(data))


def user_cache() -> Path:
    return Path(os.environ.get("HEADWATER_CACHE") or platformdirs.user_cache_dir("headwater")) / "kernels"


def _entry_paths(signature: Signature) -> list[Path]:
    return [folder / entry_name(signature, cpu) for folder, cpu in _caches()]


@functools.cache
def _caches() -> list[tuple[Path, Cpu]]:
    """Return each cache whose code can run here. The first is the one that is written."""
    from numba.core.registry import cpu_target

    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    has_bundled = BUNDLED.is_dir() and (not _IS_X86 or "+avx2" in features.split(","))
    return [(user_cache(), (name, features)), *([(BUNDLED, PORTABLE_CPU)] if has_bundled else [])]


@functools.cache
def _folder_name(module: str) -> str:
    """Return a name that has a hash of the module's source and of all that it imports."""
    seen, pending = {module}, [module]
    while pending:
        found = _imports(pending.pop()) - seen
        seen |= found
        pending.extend(found)
    digest = hashlib.sha256(b"".join(_digest(name) for name in sorted(seen))).hexdigest()[:16]
    return f"{module.removeprefix('headwater.')}-{digest}"


def _drop_old_versions(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for other in () if folder.exists() else folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*"):
            if time.time() - other.stat().st_mtime > _KEEP_SECONDS:
                shutil.rmtree(other)


@functools.cache
def _imports(module: str) -> set[str]:
    """Return the modules of Headwater that a module imports. Parsing them all would slow each start."""
    found = set()
    for parent, names, whole in _IMPORT.findall(b"\n" + _source(module)):
        found.add(package := (parent or whole).decode())
        if _is_package(package):  # the names may be modules
            found.update(f"{package}.{name}" for name in re.findall(r"\w+", names.decode()))
    return found


@functools.cache
def _is_package(module: str) -> bool:
    return _PACKAGE_PARENT.joinpath(*module.split(".")).is_dir()


@functools.cache
def _digest(module: str) -> bytes:
    return hashlib.sha256(_source(module)).digest()


def _source(module: str) -> bytes:
    path = _PACKAGE_PARENT.joinpath(*module.split("."))
    for candidate in (path.with_suffix(".py"), path / "__init__.py"):
        if candidate.is_file():
            return candidate.read_bytes()
    return b""
