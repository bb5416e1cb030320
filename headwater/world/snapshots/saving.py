"""Write a world's snapshot."""

import warnings
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from headwater.components.events import Started
from headwater.components.transform import Transform
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.collector import without_collections
from headwater.world.editing.editor import Editor
from headwater.world.input import Input
from headwater.world.play.streams import Streams
from headwater.world.schedule import Clock
from headwater.world.snapshots import container
from headwater.world.snapshots.edits import every_edit, pack_edits
from headwater.world.snapshots.entities import nestable, pack_entities
from headwater.world.snapshots.fingerprint import take_fingerprint
from headwater.world.snapshots.kept import Kept
from headwater.world.snapshots.land import pack_land
from headwater.world.snapshots.tables import Table, tables_of
from headwater.world.snapshots.values import Codec
from headwater.world.sources import SourceFiles

if TYPE_CHECKING:
    from headwater.world.world import World


def save_world(world: "World", path: Path) -> None:
    cautions: list[str] = []
    try:
        with without_collections():
            world.resource(SourceFiles).protect(path, snapshot=True)
            container.write(path, _document(world, cautions))
    except HeadwaterError as error:
        raise HeadwaterError(f"the world was not saved: {error}") from error
    world.resource(Editor).saved_stamp = world.terrain.source.edits.stamp
    world.resource(Editor).note_snapshot(path)
    for caution in cautions:
        warnings.warn(f"{path} was saved, but {caution}", HeadwaterWarning, stacklevel=3)


def _document(world: "World", cautions: list[str]) -> dict[str, Any]:
    registry, kept, clock = world.registry, world.resource(Kept), world.resource(Clock)
    resources = list(kept.resources)
    for saved in registry.saved_resources.values():
        resources.extend(tables_of(saved, [0], [world.resource(saved.cls)], nestable(registry.components)))
    editor = world.resource(Editor)
    edited = [edit.thing for edit in every_edit(editor).values()]
    streams = world.resource(Streams).generators
    land = pack_land(world.terrain.source.land.blueprint, registry, edited)
    return {
        "written_by": metadata.version("headwater"),
        "plugins": list(dict.fromkeys([*kept.plugins, *registry.plugins])),
        "land": land,
        "edits": pack_edits(editor, registry),
        **_ground(world, bool(land["calls"]), cautions),
        "removed_props": world.terrain.planter.removals.ids.astype("<i8").tobytes(),
        "steps": clock.steps,
        "owed": clock.owed,
        "paused": bool(world.paused),
        "held": sorted(world.resource(Input).down),
        "streams": {name: Codec().encode(stream.bit_generator.state) for name, stream in streams.items()},
        **pack_entities(world.entities, registry, kept, cautions),
        "resources": resources,
        **_events(world, cautions),
    }


def _ground(world: "World", calls_plugins: bool, cautions: list[str]) -> dict[str, Any]:
    """A plugin that can no longer build the ground must not stop the game from being saved."""
    positions = np.array([row[1].position for row in world.query(Transform)]).reshape(-1, 3)
    edits = list(world.resource(Editor).edits.values())
    try:
        (x, y, z), yaw = (world.terrain.unedited or world.terrain).outlook
        fingerprint = take_fingerprint(world.terrain, positions, edits, calls_plugins)
        return {"fingerprint": fingerprint, "start": [x, y, z, yaw]}
    except HeadwaterError as error:
        cautions.append(f"with no fingerprint of its ground: {error}")
        return {"fingerprint": None, "start": None}


def _events(world: "World", cautions: list[str]) -> dict[str, Any]:
    """Those that some system has yet to read. A table's ids are their places in the order of emitting."""
    schedule, tables = world.schedule, list[Table]()
    waiting = [
        entry
        for entry in schedule.events.since(schedule.oldest_unread)
        if not (type(entry[1]) is Started and entry[1].loaded)
    ]
    by_class = {saved.cls: saved for saved in world.registry.events.values()}
    if unsaved := sorted({type(event).__name__ for _, event in waiting if type(event) not in by_class}):
        cautions.append(
            f"without its waiting events of {', '.join(unsaved)}: register them with app.add_event"
        )
    for kind, saved in by_class.items():
        if places := [place for place, (_, event) in enumerate(waiting) if type(event) is kind]:
            tables.extend(
                tables_of(saved, places, [waiting[n][1] for n in places], nestable(world.registry.components))
            )
    numbers = [number for number, _ in waiting]
    read = {each.name: int(np.searchsorted(numbers, each.events_read)) for each in schedule.systems}
    return {"events": tables, "events_read": read}
