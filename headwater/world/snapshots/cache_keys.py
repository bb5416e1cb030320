"""Hashes of all that decides a land and its edits, the same in every run, to key a disk cache with."""

import contextlib
import functools
import inspect
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgpack

from headwater.errors import HeadwaterError
from headwater.world.assembly.registry import Registry
from headwater.world.snapshots.blueprint import pack_land
from headwater.world.snapshots.edits import pack_things
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.disk_cache import DiskCache, digest
from headwater.world.terrain.edits.revision import Edit


def disk_cache_for(blueprint: Blueprint, registry: Registry, folder: Path, limit: int) -> DiskCache:
    """The code counts too: the engine's, and the files that define plugins' nodes and shapes."""
    known = weakref.WeakKeyDictionary[Edit, bytes]()

    def of_edit(edit: Edit) -> bytes:
        if edit not in known:
            try:
                known[edit] = digest(
                    _packed(pack_things({edit.id: edit.thing}, registry)), edit.readings.tobytes()
                )
            except HeadwaterError:  # it cannot be saved, so it is like no other
                known[edit] = digest(str(edit.token).encode())
        return known[edit]

    code = _sources([*registry.nodes.values(), *(saved.cls for saved in registry.shapes.values())])
    return DiskCache(
        folder, limit, digest(_engine(), *code, _packed(pack_land(blueprint, registry, ()))), of_edit
    )


def _packed(document: Any) -> bytes:
    return msgpack.packb(document, unicode_errors="surrogatepass")  # type: ignore[no-any-return]


@functools.cache
def _engine() -> bytes:
    return digest(*(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))


def _sources(things: Iterable[Any]) -> list[bytes]:
    found = set()
    for thing in things:
        with contextlib.suppress(OSError, TypeError):
            found.add(Path(inspect.getfile(thing)).read_bytes())
    return sorted(found)
