"""A terrain, with its plan and its edits, packed for another process to open. It has no entities."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgpack
import numpy as np

from headwater.world.editing.editor import Editor
from headwater.world.entities import Entities
from headwater.world.land.cache import SurfaceCache
from headwater.world.land.disk import digest
from headwater.world.land.source import GroundSource
from headwater.world.land.stages import Land
from headwater.world.plugging.assembly import load_plugins
from headwater.world.plugging.discovery import built_in
from headwater.world.snapshots.edits import pack_things, unpack_edits
from headwater.world.snapshots.land import pack_land, unpack_land
from headwater.world.terrain import Terrain

if TYPE_CHECKING:
    from headwater.world.world import World

_CACHE = 2**26  # bytes
_TEXT = {"unicode_errors": "surrogatepass"}


@dataclass(frozen=True)
class Parcel:
    data: bytes
    identity: bytes  # the same for the same land, whatever its recipe is called
    plugins: tuple[Any, ...]


def pack_terrain(world: "World") -> Parcel:
    terrain, registry, edits = (
        world.terrain,
        world.registry,
        dict(sorted(world.resource(Editor).edits.items())),
    )
    things = {number: edit.thing for number, edit in edits.items()}
    document = {
        "land": pack_land(terrain.source.land.blueprint, registry, things.values()),
        "edits": {
            "things": pack_things(things, registry),
            "readings": [edit.readings.astype("<f8").tobytes() for edit in edits.values()],
            "done": [],
            "undone": [],
            "next": max(edits, default=0) + 1,
        },
        "removed_props": terrain.planter.removals.ids.astype("<i8").tobytes(),
    }
    nameless = document | {"land": document["land"] | {"name": ""}}  # type: ignore[operator]
    plugins = tuple(plugin for name, plugin in registry.plugins.items() if name not in built_in())
    return Parcel(msgpack.packb(document, **_TEXT), digest(msgpack.packb(nameless, **_TEXT)), plugins)


def unpack_terrain(parcel: Parcel) -> Terrain:
    document, registry, entities = (
        msgpack.unpackb(parcel.data, **_TEXT),
        load_plugins(parcel.plugins),
        Entities(),
    )
    entities.close()
    land = Land(unpack_land(document["land"], registry)[0])
    editor = Editor(Terrain(GroundSource(land, SurfaceCache(_CACHE)), entities), entities, registry)
    editor.terrain.planter.removals.ids = np.frombuffer(document["removed_props"], "<i8").astype(np.int64)
    unpack_edits(document["edits"], editor, registry)
    return editor.terrain
