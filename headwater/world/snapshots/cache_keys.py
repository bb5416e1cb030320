"""The keys of the disk cache: hashes of all that decides a terrain and its edits, the same in every run."""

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
from headwater.world.snapshots.blueprint import archive_of, pack_blueprint
from headwater.world.snapshots.edits import pack_edit_shapes
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.disk_cache import DiskCache, digest
from headwater.world.terrain.edits.revision import Edit


def disk_cache_for(blueprint: Blueprint, registry: Registry, folder: Path, limit: int) -> DiskCache:
    """Return a blueprint's disk cache. Its key covers the engine's code, and plugins' nodes and shapes."""
    digests = weakref.WeakKeyDictionary[Edit, bytes]()

    def edit_digest(edit: Edit) -> bytes:
        if edit not in digests:
            try:
                packed = _packed(pack_edit_shapes({edit.id: edit.thing}, registry))
                digests[edit] = digest(packed, edit.readings.tobytes())
            except HeadwaterError:  # it cannot be saved, so it shares its key with no other edit
                digests[edit] = digest(str(edit.token).encode())
        return digests[edit]

    code = _sources([*registry.nodes.values(), *(saved.cls for saved in registry.shapes.values())])
    if archive := archive_of(blueprint):  # its provinces are stored, or still to be planned
        code += [archive.loaded.digest(), *_sources(registry.planners.values())]
    key = digest(_engine_digest(), *code, _packed(pack_blueprint(blueprint, registry, ())))
    return DiskCache(folder, limit, key, edit_digest)


def _packed(document: Any) -> bytes:
    return msgpack.packb(document, unicode_errors="surrogatepass")  # type: ignore[no-any-return]


@functools.cache
def _engine_digest() -> bytes:
    return digest(*(path.read_bytes() for path in sorted(Path(__file__).parents[2].rglob("*.py"))))


def _sources(definitions: Iterable[Any]) -> list[bytes]:
    found = set()
    for definition in definitions:
        with contextlib.suppress(OSError, TypeError):
            found.add(Path(inspect.getfile(definition)).read_bytes())
    return sorted(found)
