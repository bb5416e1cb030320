"""Make the state of a world, from a recipe or from a snapshot."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from headwater.components.chunk import ChunkTable
from headwater.components.events import Started
from headwater.components.hud import Hud
from headwater.components.plants import GrassTable
from headwater.errors import HeadwaterError, number, whole_number
from headwater.world.assembly.builder import blueprint_of, load_plugins
from headwater.world.assembly.discovery import PluginSource
from headwater.world.assembly.planning import planned_pipeline
from headwater.world.assembly.provinces import with_new_planners
from headwater.world.assembly.registry import Registry
from headwater.world.ecs.entities import Entities
from headwater.world.ecs.events import EventLog
from headwater.world.ecs.random_streams import RandomStreams
from headwater.world.ecs.schedule import Clock, Schedule
from headwater.world.editing.editor import Editor
from headwater.world.gameplay.animation.attachments import Attachments
from headwater.world.gameplay.animation.playback import Playback
from headwater.world.gameplay.input import Input
from headwater.world.gameplay.sight import Neighbours
from headwater.world.importers.direct import recipe_for
from headwater.world.recipes.recipe import PathLike, Recipe
from headwater.world.recipes.source_files import SourceFiles
from headwater.world.runtime.lru_cache import LruCache
from headwater.world.runtime.seeds import Seed, as_seed
from headwater.world.runtime.workers import Workers
from headwater.world.snapshots.cache_keys import disk_cache_for
from headwater.world.snapshots.container import SnapshotFile
from headwater.world.snapshots.loading import load_state
from headwater.world.snapshots.provinces import ProvinceArchive
from headwater.world.state import MachineLimits, UnclaimedData, WorldState
from headwater.world.streaming.chunk_tree import chunk_observer
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.scatter.removed_props import RemovedProps
from headwater.world.terrain.stages.shapes import ShapeEntities
from headwater.world.terrain.stages.water import WaterEntities
from headwater.world.terrain.terrain import Terrain

_MAX_DEFAULT_WORKERS = 4  # more mostly wait for the GIL


def new_state(
    limits: MachineLimits, recipe: Recipe | PathLike, seed: Seed | None, plugins: Iterable[PluginSource]
) -> WorldState:
    """Return the state of a new world, planned from a recipe."""
    sources = SourceFiles()
    sources.add_recipe(recipe)
    with sources.recording():
        registry = load_plugins(plugins, limits.assets)
        seeded = Recipe(recipe_for(recipe), **({} if seed is None else {"seed": as_seed(seed)}))
        blueprint = blueprint_of(seeded, registry)
        if blueprint.settings.provinces:
            (archive := ProvinceArchive()).registry = registry
            blueprint = with_new_planners(blueprint, registry, archive)
        state = bare_state(limits, sources, registry, blueprint)
    state.schedule.events.emit(Started(loaded=False))
    return state


def loaded_state(
    limits: MachineLimits, file: SnapshotFile, plugins: Iterable[PluginSource], check_ground: bool
) -> WorldState:
    """Return the state that a snapshot holds."""
    sources = SourceFiles()
    if isinstance(file, Path):
        sources.add(file, snapshot=True)
    with sources.recording():
        return load_state(file, plugins, limits.assets, partial(bare_state, limits, sources), check_ground)


def bare_state(
    limits: MachineLimits, sources: SourceFiles, registry: Registry, blueprint: Blueprint
) -> WorldState:
    """Return a state with a blueprint's terrain and its entities, but nothing that a game has added."""
    registry.seal()
    default = min(max((os.cpu_count() or 1) - 1, 2), _MAX_DEFAULT_WORKERS)
    workers = Workers(whole_number("workers", default if limits.workers is None else limits.workers, 0, 256))
    provider = _provider(limits, registry, blueprint)
    chunks = ChunkTable(len(blueprint.layer_colors))
    removed = RemovedProps()
    entities = Entities(chunk_observer(chunks, provider.grid))
    editor = Editor(Terrain(provider, entities, removed), entities, registry)
    waters, shapes = provider.parts[WaterEntities].components, provider.parts[ShapeEntities]
    for entity, component in (waters | shapes.footprints | shapes.marks).items():
        entities.spawn_terrain_entity(entity, component)
    events, clock, streams = EventLog(), Clock(), RandomStreams(blueprint.settings.seed)
    resources: tuple[object, ...] = (
        clock,
        workers,
        chunks,
        GrassTable(),
        streams,
        UnclaimedData(),
        Neighbours(),
        editor,
        sources,
    )
    playback, actions = (
        Playback(entities, blueprint.catalogue),
        Input(registry.actions, registry.axes, events),
    )
    resources += (ProvinceJobs(provider, workers),)
    gameplay = actions, playback, Attachments(entities, playback)
    registry.resources.update({type(each): each for each in (*resources, *gameplay)})
    registry.resource(Hud).emit = events.emit
    sources.add_plugins(registry.plugins.values())
    schedule = Schedule(registry.systems.values(), events, entities)
    return WorldState(limits, registry, entities, schedule, clock, workers, editor, removed)


def _provider(limits: MachineLimits, registry: Registry, blueprint: Blueprint) -> ChunkProvider:
    cache = LruCache(int(number("cache_mb", limits.cache_mb, 0) * 2**20))
    pipeline, folder = planned_pipeline(blueprint, registry), limits.disk_cache
    if folder is None:
        return ChunkProvider(pipeline, cache)
    if not isinstance(folder, str | os.PathLike) or not str(folder):
        raise HeadwaterError(f"disk_cache is the path of a folder, not {folder!r:.80}")
    limit = int(number("disk_cache_mb", limits.disk_cache_mb, 0) * 2**20)
    disk_cache = disk_cache_for(pipeline.parts[Blueprint], registry, Path(folder), limit)
    return ChunkProvider(pipeline, cache, disk_cache)
