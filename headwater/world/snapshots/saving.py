"""Write a world's snapshot."""

import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from headwater.arrays import MAX_COORDINATE
from headwater.components.events import Started
from headwater.components.transform import Transform
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.ecs.random_streams import RandomStreams
from headwater.world.gameplay.input import Input
from headwater.world.gameplay.residents import Residents
from headwater.world.recipes.source_files import SourceFiles
from headwater.world.snapshots import container
from headwater.world.snapshots.assets import pack_assets
from headwater.world.snapshots.blueprint import archive_of, pack_blueprint
from headwater.world.snapshots.container import SnapshotFile, name_of
from headwater.world.snapshots.edits import every_edit, pack_edits
from headwater.world.snapshots.entities import nested_classes, pack_entities
from headwater.world.snapshots.fingerprint import take_fingerprint
from headwater.world.snapshots.provinces import ProvinceArchive
from headwater.world.snapshots.tables import Table, tables_of
from headwater.world.snapshots.values import Codec
from headwater.world.state import UnclaimedData, WorldState
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.shapes.shaper import Shaper


def save_state(state: WorldState, file: SnapshotFile) -> None:
    cautions: list[str] = []
    try:
        if isinstance(file, Path):
            state.registry.resource(SourceFiles).protect(file, snapshot=True)
        if archive := archive_of(state.terrain.parts[Blueprint]):
            _keep_provinces(state, archive)
        document = _document(state, cautions)
        if archive:
            document["records"] = archive.index()
        container.write(file, document, archive.records(document["records"]) if archive else ())
    except HeadwaterError as error:
        raise HeadwaterError(f"the world was not saved: {error}") from error
    if isinstance(file, Path):  # a file object may lead anywhere, so its edits still count as unsaved
        state.editor.saved_stamp = state.terrain.provider.edits.stamp
        state.editor.note_snapshot(file)
    for caution in cautions:
        warnings.warn(f"{name_of(file)} was saved, but {caution}", HeadwaterWarning, stacklevel=3)


def pack_gameplay(state: WorldState, cautions: list[str]) -> dict[str, Any]:
    """Return the keys of the document that say what has happened in a world since it was made."""
    registry = state.registry
    unclaimed, nested = registry.resource(UnclaimedData), nested_classes(registry.components)
    resources = list(unclaimed.resources)
    for saved in registry.saved_resources.values():
        resources += tables_of(saved, [0], [registry.resource(saved.cls)], nested)
    streams = registry.resource(RandomStreams).generators
    return {
        "edits": pack_edits(state.editor, registry),
        "removed_props": state.removed_props.ids.astype("<i8").tobytes(),
        "steps": state.clock.steps,
        "streams": {name: Codec().encode(stream.bit_generator.state) for name, stream in streams.items()},
        **pack_entities(state.entities, registry, unclaimed, cautions),
        "resources": resources,
        **(
            {"residents": _pack_residents(state.editor.residents)} if state.terrain.provider.provinces else {}
        ),
    }


def _pack_residents(residents: Residents) -> dict[str, Any]:
    awake = [list(key) for key in sorted(residents.awake)]
    return {"awake": awake, "gone": sorted(residents.gone), "stripped": sorted(residents.stripped)}


def _keep_provinces(state: WorldState, archive: ProvinceArchive) -> None:
    """Store the provinces that are awake, and those that have been seen and have an edit or an entity."""
    provinces = state.terrain.provider.provinces
    assert provinces
    layout, seen = provinces.layout, provinces.seen.copy()
    places = state.entities.join(Transform, local=False).read(0, "position")[:, ::2]
    places = np.unique(places[(np.abs(places) <= MAX_COORDINATE).all(axis=1)] // layout.tile_size, axis=0)
    boxes = np.reshape([edit.box for edit in every_edit(state.editor).values()], (-1, 4))
    boxes = np.vstack([boxes, state.terrain.parts[Shaper].table.rows["box"]])
    tiles = np.floor(boxes[np.isfinite(boxes).all(axis=1)] / layout.tile_size)
    spans = np.unique(np.vstack([np.tile(places, 2), tiles]), axis=0)
    for key in sorted(key for key in seen if key not in archive):
        if key in state.editor.residents.awake or layout.reaches(key, spans):
            archive.keep(provinces.get(key))


def _document(state: WorldState, cautions: list[str]) -> dict[str, Any]:
    registry, actions = state.registry, state.registry.resource(Input)
    edited = [edit.thing for edit in every_edit(state.editor).values()]
    blueprint = pack_blueprint(state.terrain.parts[Blueprint], registry, edited)
    pressed = sorted([index, *held] for index, each in actions.players.items() for held in each.down.items())
    return {
        "written_by": metadata.version("headwater"),
        "plugins": list(dict.fromkeys([*registry.resource(UnclaimedData).plugins, *registry.plugins])),
        "land": blueprint,
        "assets": pack_assets(state, cautions),
        **_pack_ground(state, bool(blueprint["calls"]), cautions),
        "owed": state.clock.owed,
        "paused": bool(state.paused),
        "held": [*sorted(actions.keyed), *pressed],
        **pack_gameplay(state, cautions),
        **_pack_events(state, cautions),
    }


def _pack_ground(state: WorldState, calls_plugins: bool, cautions: list[str]) -> dict[str, Any]:
    """Return the fingerprint and the start. A plugin that cannot build the ground must not stop a save."""
    sampled = (ids := state.entities.game_ids())[:: len(ids) // 1000 + 1]
    transforms = (state.entities.component(entity, Transform) for entity in sampled)
    positions = np.array([each.position for each in transforms if each]).reshape(-1, 3)
    edits = list(state.editor.edits.values())
    try:
        (x, y, z), yaw = (state.terrain.unedited or state.terrain).start_point
        fingerprint = take_fingerprint(
            state.terrain, positions, edits, calls_plugins, state.editor.residents.awake
        )
        return {"fingerprint": fingerprint, "start": [x, y, z, yaw]}
    except HeadwaterError as error:
        cautions.append(f"with no fingerprint of its ground: {error}")
        return {"fingerprint": None, "start": None}


def _pack_events(state: WorldState, cautions: list[str]) -> dict[str, Any]:
    """Return the events that some system has yet to read. A table's ids give their order of emission."""
    schedule, tables = state.schedule, list[Table]()
    unread = schedule.events.since(schedule.oldest_unread)
    waiting = [(n, event) for n, event in unread if not (type(event) is Started and event.loaded)]
    by_class = {saved.cls: saved for saved in state.registry.events.values()}
    if unsaved := sorted({type(event).__name__ for _, event in waiting if type(event) not in by_class}):
        names = ", ".join(unsaved)
        cautions.append(f"without its waiting events of {names}: register them with app.add_event")
    for kind, saved in by_class.items():
        if ids := [index for index, (_, event) in enumerate(waiting) if type(event) is kind]:
            events = [waiting[n][1] for n in ids]
            tables += tables_of(saved, ids, events, nested_classes(state.registry.components))
    numbers = [number for number, _ in waiting]
    read = {each.name: int(np.searchsorted(numbers, each.events_read)) for each in schedule.systems}
    return {"events": tables, "events_read": read}
