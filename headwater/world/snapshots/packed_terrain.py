"""A terrain, with its plan and its edits, packed for another process to open. It has no entities."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from headwater.world.assembly.builder import load_plugins
from headwater.world.assembly.discovery import built_in
from headwater.world.editing.editor import Editor
from headwater.world.snapshots.blueprint import pack_blueprint, unpack_blueprint
from headwater.world.snapshots.edits import pack_edit_shapes, unpack_edits
from headwater.world.snapshots.provinces import ProvinceArchive
from headwater.world.state import WorldState
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.disk_cache import digest
from headwater.world.terrain.pipeline import TerrainPipeline
from headwater.world.terrain.terrain import Terrain

_CACHE_BYTES = 2**26
_TEXT = {"unicode_errors": "surrogatepass"}


@dataclass(frozen=True)
class PackedTerrain:
    data: bytes
    identity: bytes  # the same for the same land, whatever its recipe is called
    plugins: tuple[Any, ...]
    assets: Path


def pack_terrain(state: WorldState) -> PackedTerrain:
    terrain, registry = state.terrain, state.registry
    edits = dict(sorted(state.editor.edits.items()))
    shapes = {number: edit.thing for number, edit in edits.items()}
    document = {
        "land": pack_blueprint(terrain.parts[Blueprint], registry, shapes.values()),
        "edits": {
            "things": pack_edit_shapes(shapes, registry),
            "readings": [edit.readings.astype("<f8").tobytes() for edit in edits.values()],
            "done": [],
            "undone": [],
            "next": max(edits, default=0) + 1,
        },
        "removed_props": terrain.planter.removed.ids.astype("<i8").tobytes(),
    }
    passing = {
        "name": "",
        **({"variants": {}} if terrain.provider.provinces else {}),
    }  # they grow as it is walked
    nameless = document | {"land": document["land"] | passing}  # type: ignore[operator]
    plugins = tuple(plugin for name, plugin in registry.plugins.items() if name not in built_in())
    return PackedTerrain(
        msgpack.packb(document, **_TEXT),
        digest(msgpack.packb(nameless, **_TEXT)),
        plugins,
        registry.assets.folder,
    )


def unpack_terrain(packed: PackedTerrain) -> Terrain:
    document, registry = msgpack.unpackb(packed.data, **_TEXT), load_plugins(packed.plugins, packed.assets)
    archive = ProvinceArchive()
    terrain = Terrain.detached(
        TerrainPipeline(unpack_blueprint(document["land"], registry, archive)[0]), _CACHE_BYTES
    )
    editor = Editor(terrain, terrain.entities, registry)
    editor.terrain.planter.removed.ids = np.frombuffer(document["removed_props"], "<i8").astype(np.int64)
    unpack_edits(document["edits"], editor, registry)
    return editor.terrain
