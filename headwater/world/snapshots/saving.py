"""Write a world's snapshot."""

import warnings
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from headwater.components.events import Started
from headwater.components.footprint import Footprint
from headwater.components.places import Plot, Road, Settlement
from headwater.components.transform import Transform
from headwater.components.water import Lake, River
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.collector import without_collections
from headwater.world.editing.editor import Editor
from headwater.world.entities import FIRST_STREAMED_ID
from headwater.world.input import Input
from headwater.world.play.streams import Streams
from headwater.world.plugging.registry import Registry
from headwater.world.schedule import Clock
from headwater.world.snapshots import container
from headwater.world.snapshots.arrays import pack_array
from headwater.world.snapshots.edits import every_edit, pack_edits
from headwater.world.snapshots.fingerprint import take_fingerprint
from headwater.world.snapshots.kept import Kept
from headwater.world.snapshots.land import pack_land
from headwater.world.snapshots.tables import Table, ids_of, only_rows, tables_of
from headwater.world.snapshots.values import Codec

if TYPE_CHECKING:
    from headwater.world.world import World

_OF_THE_LAND = River, Lake, Footprint, Road, Plot, Settlement  # they are made again from the blueprint


def save_world(world: "World", path: Path) -> None:
    cautions: list[str] = []
    try:
        with without_collections():
            container.write(path, _document(world, cautions))
    except HeadwaterError as error:
        raise HeadwaterError(f"the world was not saved: {error}") from error
    world.resource(Editor).saved_stamp = world.terrain.source.edits.stamp
    for caution in cautions:
        warnings.warn(f"{path} was saved, but {caution}", HeadwaterWarning, stacklevel=3)


def nestable(registry: Registry) -> dict[str, type]:
    """Any registered component may be held inside another, under its lasting name."""
    return {f"@{name}": saved.cls for name, saved in registry.components.items()}


def _document(world: "World", cautions: list[str]) -> dict[str, Any]:
    registry, kept, clock = world.registry, world.resource(Kept), world.resource(Clock)
    resources = list(kept.resources)
    for saved in registry.saved_resources.values():
        resources.extend(tables_of(saved, [0], [world.resource(saved.cls)], nestable(registry)))
    editor = world.resource(Editor)
    edited = [edit.thing for edit in every_edit(editor).values()]
    streams = world.resource(Streams).generators
    return {
        "written_by": metadata.version("headwater"),
        "plugins": list(dict.fromkeys([*kept.plugins, *registry.plugins])),
        "land": pack_land(world.terrain.source.land.blueprint, registry, edited),
        "edits": pack_edits(editor, registry),
        **_ground(world, cautions),
        "removed_props": world.terrain.planter.removals.ids.astype("<i8").tobytes(),
        "steps": clock.steps,
        "owed": clock.owed,
        "paused": bool(world.paused),
        "held": sorted(world.resource(Input).down),
        "streams": {name: Codec().encode(stream.bit_generator.state) for name, stream in streams.items()},
        "entities": np.array(world.entities.game_ids(), "<i8").tobytes(),
        "next_entity": world.entities.next_id,
        "components": [*_components(world, cautions), *_kept_components(world)],
        "resources": resources,
        **_events(world, cautions),
    }


def _ground(world: "World", cautions: list[str]) -> dict[str, Any]:
    """A plugin that can no longer build the ground must not stop the game from being saved."""
    positions = np.array([row[1].position for row in world.query(Transform)]).reshape(-1, 3)
    edits = [edit.box for edit in world.resource(Editor).edits.values()]
    try:
        (x, y, z), yaw = (world.terrain.unedited or world.terrain).outlook
        return {"fingerprint": take_fingerprint(world.terrain, positions, edits), "start": [x, y, z, yaw]}
    except HeadwaterError as error:
        cautions.append(f"with no fingerprint of its ground: {error}")
        return {"fingerprint": pack_array(np.zeros((0, 3))), "start": None}


def _components(world: "World", cautions: list[str]) -> Iterator[Table]:
    """Those of game entities, and any that a game has put on those of the land."""
    entities = world.entities
    by_class = {saved.cls: saved for saved in world.registry.components.values()}
    holders = dict(entities.holders(FIRST_STREAMED_ID))
    for kind, saved in by_class.items():
        if ids := holders.pop(kind, None):
            yield from tables_of(
                saved, ids, [entities.record(e)[kind] for e in ids], nestable(world.registry)
            )
    if unsaved := sorted(kind.__name__ for kind in holders if kind not in _OF_THE_LAND):
        cautions.append(
            f"without its components of {', '.join(unsaved)}: register them with app.add_component"
        )


def _kept_components(world: "World") -> Iterator[Table]:
    for table in world.resource(Kept).components:
        ids = ids_of(table)
        if rows := [row for row, entity in enumerate(ids) if world.entities.exists(entity)]:
            yield table if len(rows) == len(ids) else only_rows(table, rows)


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
            tables.extend(tables_of(saved, places, [waiting[n][1] for n in places], nestable(world.registry)))
    numbers = [number for number, _ in waiting]
    read = {each.name: int(np.searchsorted(numbers, each.events_read)) for each in schedule.systems}
    return {"events": tables, "events_read": read}
