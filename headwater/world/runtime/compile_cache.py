"""The on-disk cache of compiled kernels.

numba's own cache misses a change to a callee, stops at a damaged file, and has an index that two processes
can write at once. Here each overload is one file, named for all that it depends on, with a checksum.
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
from typing import Any

import platformdirs

from headwater.world.runtime.files import replacing

_PACKAGE_PARENT = Path(__file__).parents[3]
_IMPORT = re.compile(rb"\n *(?:from (headwater[\w.]*) import (\([^)]*|.*)|import (headwater[\w.]*))")
_KEEP_SECONDS = 30 * 24 * 3600
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def entry_path(function: Callable[..., Any], key: object) -> Path:
    """Return the file for one overload of a function. `key` is everything else that it depends on."""
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    return _cache_folder(function.__module__) / f"{function.__name__}-{digest}.bin"


def read_entry(path: Path) -> bytes:
    """Return what `write_entry` stored, or raise an `OSError` if it is missing or damaged."""
    data = path.read_bytes()
    if hashlib.sha256(data[_CHECKSUM_BYTES:]).digest() != data[:_CHECKSUM_BYTES]:
        raise OSError(f"{path} is damaged")
    return data[_CHECKSUM_BYTES:]


def write_entry(path: Path, data: bytes) -> None:
    _drop_old_versions(path.parent)
    with replacing(path) as file:
        file.write(hashlib.sha256(data).digest() + data)


def has_compiled(module: str) -> bool:
    return _cache_folder(module).exists()


@functools.cache
def _cache_folder(module: str) -> Path:
    """Return a folder whose name is a hash of the module's source and of all that it imports."""
    seen, pending = {module}, [module]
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


@functools.cache
def _source(module: str) -> bytes:
    path = _PACKAGE_PARENT.joinpath(*module.split("."))
    for candidate in (path.with_suffix(".py"), path / "__init__.py"):
        if candidate.is_file():
            return candidate.read_bytes()
    return b""
