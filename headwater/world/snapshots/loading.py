"""Make a world from a snapshot. Only installed plugins and the caller's are run."""

import bisect
import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from headwater.arrays import vector
from headwater.components.events import Started
from headwater.errors import HeadwaterError, HeadwaterWarning, cause_of, number, whole_number
from headwater.world.assembly.builder import as_plugin_list, load_plugins
from headwater.world.assembly.discovery import PluginSource, find, installed
from headwater.world.assembly.registry import Registry
from headwater.world.ecs.random_streams import RandomStreams
from headwater.world.gameplay.input import Input
from headwater.world.recipes.dataclass_tables import from_table
from headwater.world.runtime.array_codec import expect
from headwater.world.snapshots import container
from headwater.world.snapshots.assets import unpack_assets
from headwater.world.snapshots.blueprint import unpack_blueprint
from headwater.world.snapshots.classes import copy_into
from headwater.world.snapshots.edits import unpack_edits
from headwater.world.snapshots.entities import nested_classes, unpack_entities
from headwater.world.snapshots.fingerprint import check_fingerprint
from headwater.world.snapshots.provinces import ProvinceArchive
from headwater.world.snapshots.tables import ids_of, instances_of
from headwater.world.snapshots.values import Codec, check_depth
from headwater.world.state import UnclaimedData, WorldState
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.queries.start import StartPoint


@contextlib.contextmanager
def load_errors(path: object) -> Iterator[None]:
    """Report any error as a failure to load `path`.

    If a document's checksums are right and it still causes an unexpected error, Headwater did not write it.
    """
    try:
        yield
    except HeadwaterError as error:
        raise HeadwaterError(f"cannot load {path}: {error}") from error
    except Exception as error:
        cause = cause_of(error).partition("\n")[0]
        raise HeadwaterError(f"cannot load {path}: it is malformed ({cause:.200})") from error


def load_state(
    file: container.SnapshotFile,
    plugins: Iterable[PluginSource],
    assets: Path,
    begin: Callable[[Registry, Blueprint], WorldState],
    check_ground: bool,
) -> WorldState:
    """Read a snapshot into the state that `begin` makes from its blueprint."""
    passed = [find(plugin) for plugin in as_plugin_list(plugins)]
    with load_errors(name := container.name_of(file)):
        document = container.read(file, (archive := ProvinceArchive()).add)
        names = [expect(each, str) for each in expect(document["plugins"], list)]
        registry = _load_registry(names, passed, assets)
        blueprint, missing_meshes = unpack_blueprint(document["land"], registry, archive)
        state = begin(registry, blueprint)
        try:
            _restore_ground(state, document)
            unpack_edits(document["edits"], state.editor, registry)
            if check_ground and document["fingerprint"] is not None:
                check_fingerprint(state.terrain, document["fingerprint"])
            unclaimed = state.registry.resource(UnclaimedData)
            unclaimed.plugins = names
            _restore_simulation(state, document)
            _restore_residents(state, document)
            unpack_entities(document, state.entities, registry, unclaimed)
            missing_meshes.extend(unpack_assets(document.get("assets", {}), state))
            _restore_events(state, document)
            _restore_resources(state, document)  # last, since it changes objects that plugins may hold
        except BaseException:
            state.close()
            raise
    if isinstance(file, Path):
        state.editor.note_snapshot(file)
    state.schedule.events.emit(Started(loaded=True))
    _warn_of_missing(name, unclaimed, missing_meshes)
    return state


def _load_registry(names: list[str], passed: list[tuple[str, Any]], assets: Path) -> Registry:
    """Load the plugins in the saved order, since that is the order of their systems."""
    others, ordered = list(passed), []
    for name in names:
        if match := next((each for each in others if each[0] == name.partition("#")[0]), None):
            others.remove(match)
            ordered.append(match[1])
        elif name in installed():
            ordered.append(name)
    return load_plugins([*ordered, *(function for _, function in others)], assets)


def _restore_ground(state: WorldState, document: dict[str, Any]) -> None:
    state.removed_props.ids = np.unique(np.frombuffer(expect(document["removed_props"], bytes), "<i8"))
    if document["start"] is not None:
        x, y, z, yaw = vector("start", document["start"], 4).tolist()
        state.terrain.start_point = StartPoint((x, y, z), yaw)


def _restore_simulation(state: WorldState, document: dict[str, Any]) -> None:
    clock, actions = state.clock, state.registry.resource(Input)
    clock.steps = whole_number("steps", document["steps"], 0, 2**62)
    clock.owed = number("owed", document["owed"], -1, 1)
    state.paused = expect(document["paused"], bool)
    for held in expect(
        document["held"], list
    ):  # a key's action; or a player, an action and perhaps a strength
        holder, (action, *strength) = (
            (actions.keyed, [held]) if type(held) is str else (actions.player(held[0]).down, held[1:])
        )
        if action in actions.keys:
            holder[action] = number("a strength", (*strength, 1.0)[0], 0, 1)
    for name, saved in expect(document["streams"], dict).items():
        state.registry.resource(RandomStreams).named(name).bit_generator.state = Codec().decode(saved)


def _restore_residents(state: WorldState, document: dict[str, Any]) -> None:
    if provinces := state.terrain.provider.provinces:
        residents, packed = state.editor.residents, document["residents"]
        for i, j in expect(packed["awake"], list):
            if [i, j] not in (name for name, _, _ in document["records"]):
                raise ValueError("a province is awake, but not stored")
            residents.wake(state.terrain, provinces.get((i, j)))
        residents.gone, residents.stripped = (
            {expect(e, int) for e in packed[k]} for k in ("gone", "stripped")
        )


def _new_plugins(registry: Registry, document: dict[str, Any]) -> set[str]:
    """Return the plugins that the snapshot knows neither by name nor by any of their data."""
    names = {table["name"] for table in (*document["components"], *document["resources"])}
    saved = *registry.components.values(), *registry.saved_resources.values()
    with_data = {each.plugin for each in saved if each.name in names}
    return set(registry.plugins) - {*document["plugins"], *with_data}


def _restore_events(state: WorldState, document: dict[str, Any]) -> None:
    """Emit the saved events. An absent plugin's are dropped, since it has no systems to read them."""
    registry, events = state.registry, dict[int, Any]()
    for table in expect(document["events"], list):
        if saved := registry.events.get(table["name"]):
            instances = instances_of(table, saved, nested_classes(registry.components))
            events.update(zip(ids_of(table), instances, strict=True))
    positions, new_plugins = sorted(events), _new_plugins(registry, document)
    restarted = bool(new_plugins) and not any(type(event) is Started for event in events.values())
    if restarted:  # the other systems begin reading after this one
        state.schedule.events.emit(Started(loaded=False))
    for position in positions:
        state.schedule.events.emit(events[position])
    state.schedule.events.end_tick()
    for system in state.schedule.systems:
        read = bisect.bisect_left(positions, expect(document["events_read"].get(system.name, 0), int))
        system.events_read = 0 if system.plugin in new_plugins else restarted + read


def _restore_resources(state: WorldState, document: dict[str, Any]) -> None:
    registry, loaded = state.registry, {}
    for table in expect(document["resources"], list):
        if len(ids_of(table)) != 1:
            raise ValueError("a resource does not have exactly one row")
        if saved := registry.saved_resources.get(table["name"]):
            (loaded[saved.cls],) = instances_of(table, saved, nested_classes(registry.components))
        else:
            check_depth(table)
            state.registry.resource(UnclaimedData).resources.append(table)
    for name, cls in registry.settings.items():
        if cls not in loaded:
            loaded[cls] = from_table(cls, {}, f"settings.{name}")
    for cls, resource in loaded.items():
        if cls in registry.resources and not isinstance(resource, tuple):
            copy_into(registry.resources[cls], resource)
        else:
            registry.resources[cls] = resource


def _warn_of_missing(path: str, unclaimed: UnclaimedData, meshes: list[str]) -> None:
    names: dict[str, set[str]] = {}
    for table in (*unclaimed.components, *unclaimed.resources):
        if "class" not in table:
            names.setdefault(table["plugin"], set()).add(table["name"])
    messages = [
        f"{path} holds {', '.join(sorted(own))} of plugin {plugin!r}, which is absent or no longer "
        "registers that. It is kept, and will be saved again. To use it, name the plugin."
        for plugin, own in names.items()
    ]
    if meshes:
        messages.append(
            f"{path} uses meshes that no plugin has, or files that the asset folder lacks, "
            f"so boxes and silence stand in: {', '.join(meshes)}"
        )
    for message in messages:
        warnings.warn(message, HeadwaterWarning, stacklevel=4)
