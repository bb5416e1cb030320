"""The World: entities, a schedule of systems, and the terrain that they live on."""

import os
import time
import warnings
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from headwater.components.chunk import ChunkTable
from headwater.components.events import Saved, Started
from headwater.components.hud import Hud
from headwater.components.plants import GrassTable
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import HeadwaterError, HeadwaterWarning, number, whole_number
from headwater.world.collector import without_collections
from headwater.world.editing.editor import Editor
from headwater.world.entities import FIRST_DERIVED_ID, Entities, require_class
from headwater.world.events import EventLog
from headwater.world.field_types import mistyped_field
from headwater.world.files import as_path
from headwater.world.heap import give_back_free_memory
from headwater.world.input import Input
from headwater.world.land.blueprint import Blueprint
from headwater.world.land.cache import SurfaceCache
from headwater.world.land.source import GroundSource
from headwater.world.play.sight import looked_at, neighbours
from headwater.world.play.streams import Streams
from headwater.world.plugging.assembly import blueprint_of, load_plugins
from headwater.world.plugging.discovery import PluginSource
from headwater.world.plugging.planning import planned_land
from headwater.world.plugging.registry import Registry
from headwater.world.queries.rays import SOLID, Hit
from headwater.world.recipes.recipe import DEFAULT_PRESET, PathLike, Recipe
from headwater.world.schedule import STEP, STEPS_PER_SECOND, STREAMING_PHASES, Clock, Schedule
from headwater.world.seeds import Seed, as_seed
from headwater.world.snapshots.identity import disk_cache_for
from headwater.world.snapshots.kept import Kept
from headwater.world.snapshots.loading import load_world
from headwater.world.snapshots.saving import save_world
from headwater.world.sources import SourceFiles
from headwater.world.terrain import Terrain
from headwater.world.water.entities import water_components
from headwater.world.workers import Workers

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")

_MOST_DEFAULT_WORKERS = 4  # more mostly wait for the GIL


class _Means(NamedTuple):
    """What a world may use. None of it changes what the world is."""

    workers: int | None
    cache_mb: float
    disk_cache: PathLike | None
    disk_cache_mb: float


class World:
    """A world made from a preset's name, a recipe's path or a `Recipe`.

    `seed` overrides the recipe's. `workers` threads stream the ground; with 0, only `settle` streams.
    Built ground is cached up to `cache_mb`, and up to `disk_cache_mb` in the folder `disk_cache` if there is
    one. Use it from one thread, and close it or use `with`.
    """

    def __init__(
        self,
        recipe: Recipe | PathLike = DEFAULT_PRESET,
        *,
        seed: Seed | None = None,
        plugins: Iterable[PluginSource] = (),
        workers: int | None = None,
        cache_mb: float = 32,
        disk_cache: PathLike | None = None,
        disk_cache_mb: float = 1024,
    ) -> None:
        sources, means = SourceFiles(), _Means(workers, cache_mb, disk_cache, disk_cache_mb)
        sources.add_recipe(recipe)
        with sources.recording():
            registry = load_plugins(plugins)
            seeded = Recipe(recipe, **({} if seed is None else {"seed": as_seed(seed)}))
            with without_collections():
                self._open(means, sources, registry, blueprint_of(seeded, registry))
        self.emit(Started(loaded=False))

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        plugins: Iterable[PluginSource] = (),
        workers: int | None = None,
        cache_mb: float = 32,
        disk_cache: PathLike | None = None,
        disk_cache_mb: float = 1024,
        check_ground: bool = True,
    ) -> Self:
        """Open a snapshot, with `plugins` and those of its own that are installed.

        If this build would make its ground differently, that is an error unless `check_ground` is off.
        """
        world, means = cls.__new__(cls), _Means(workers, cache_mb, disk_cache, disk_cache_mb)
        sources, path = SourceFiles(), as_path(path)
        sources.add(path, snapshot=True)
        with sources.recording():
            load_world(world, path, plugins, partial(world._open, means, sources), check_ground)
        return world

    def _open(self, means: _Means, sources: SourceFiles, registry: Registry, blueprint: Blueprint) -> None:
        self._means, workers, disk = means, means.workers, None
        registry.seal()
        if workers is None:
            workers = min(max((os.cpu_count() or 1) - 1, 2), _MOST_DEFAULT_WORKERS)
        cache = SurfaceCache(int(number("cache_mb", means.cache_mb, 0) * 2**20))
        self._workers, land = (
            Workers(whole_number("workers", workers, 0, 256)),
            planned_land(blueprint, registry),
        )
        if means.disk_cache is not None:
            if not isinstance(means.disk_cache, str | os.PathLike) or not str(means.disk_cache):
                raise HeadwaterError(f"disk_cache is the path of a folder, not {means.disk_cache!r:.80}")
            limit = int(number("disk_cache_mb", means.disk_cache_mb, 0) * 2**20)
            disk = disk_cache_for(land.blueprint, registry, Path(means.disk_cache), limit)
        self.registry, self.seed, self.paused, self.entities = (
            registry,
            blueprint.settings.seed,
            False,
            Entities(),
        )
        self._editor = Editor(
            Terrain(GroundSource(land, cache, disk), self.entities), self.entities, registry
        )
        waters = list(range(FIRST_DERIVED_ID, FIRST_DERIVED_ID + len(land.water.plan.waters)))
        components = water_components(land.water, land.relief, waters)
        for entity, component in (
            *zip(waters, components, strict=True),
            *land.footprints.items(),
            *land.marks.items(),
        ):
            self.entities.spawn_innate(entity, component)
        self._events, self._clock = EventLog(), Clock()
        self.schedule = Schedule(
            registry.systems.values(), self._events, partial(mistyped_field, self.entities)
        )
        actions = Input(registry.actions, self._events)
        own = self._clock, self._workers, ChunkTable(), GrassTable(), Streams(self.seed), Kept(), actions
        registry.resources.update({type(each): each for each in (*own, self._editor, sources)})
        sources.add_plugins(registry.plugins.values())
        self._running = False
        self._afterwards: list[Callable[[], None]] = []
        self._finalizer = weakref.finalize(self, _release, self._workers, self.entities, self.terrain.source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the workers, and free the cache. Entities and `terrain` can still be read."""
        self._finalizer()

    @property
    def terrain(self) -> Terrain:
        """The land as it is now. An edit makes a new one, so read it again after each."""
        return self._editor.terrain

    def edit(self, shape: object, *, undoable: bool = True) -> int:
        """Change the land with a shape or a brush. Returns an id for `revert`."""
        with self.resource(SourceFiles).recording():
            return self._editor.edit(shape, undoable)

    def stroke(self) -> AbstractContextManager[None]:
        """The edits made within `with world.stroke():` are one step for `undo` and `redo`."""
        return self._editor.stroke()

    def undo(self) -> bool:
        """Take back the last step. False if there is none."""
        return self._editor.undo()

    def redo(self) -> bool:
        """Make again the last step that was undone. False if there is none."""
        return self._editor.redo()

    def revert(self, edit: int) -> bool:
        """Remove that edit alone, for good. False if it is gone already."""
        return self._editor.revert(edit)

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self._clock.steps / STEPS_PER_SECOND

    def tick(self, dt: float = STEP) -> None:
        """Let `dt` seconds pass: read input, simulate in steps of 1/60 s, and stream without waiting."""
        dt = number("dt", dt, 0)
        with self._systems_running(), self._workers.holding():
            self.schedule.begin_tick()
            self.schedule.run("input", self, dt)
            for _ in range(0 if self.paused else self._clock.advance(dt)):
                self.entities.sweep()
                self.schedule.run("simulate", self, STEP)
                self._clock.steps += 1
            self._stream(dt)
            self._events.end_tick()
        while self._afterwards:
            self._afterwards.pop(0)()

    def save(self, path: PathLike) -> None:
        """Write a snapshot, whole or not at all. In a system it waits for the tick to end; see `Saved`."""
        if self._running:
            self._afterwards.append(partial(self._save_and_tell, as_path(path)))
        else:
            save_world(self, as_path(path))

    def restore(self, path: PathLike, *, check_ground: bool = True) -> None:
        """Become what a snapshot holds, with the same plugins. In a system, it waits for the tick to end.

        If the snapshot cannot be loaded nothing changes, and in a system the error is only a warning.
        """
        if self._running:
            self._afterwards.append(partial(self._restore_or_warn, as_path(path), check_ground))
            return
        plugins = self.registry.plugins.values()
        take_over(self, World.load(path, plugins=plugins, check_ground=check_ground, **self._means._asdict()))
        give_back_free_memory()

    def settle(self, timeout: float | None = None) -> bool:
        """Stream until nothing is pending, while simulated time stands still. False if it timed out."""
        deadline = time.monotonic() + (float("inf") if timeout is None else number("timeout", timeout, 0))
        table, quiet_passes = self.resource(ChunkTable), 0
        while quiet_passes < 2:  # what `lod` decides in one pass, `stream` acts on in the next
            version, busy = table.version, self._workers.pending
            with self._systems_running():
                self._stream(0.0)
            idle = not busy and not self._workers.pending and table.version == version
            quiet_passes = quiet_passes + 1 if idle else 0
            if not idle and time.monotonic() >= deadline:
                return False
            self._workers.wait(min(0.1, deadline - time.monotonic()))
        return True

    def spawn(self, *components: object) -> int:
        """Make an entity. Ids rise from 1, whatever streaming does."""
        return self.entities.spawn(components)

    def despawn(self, entity: int) -> None:
        """Remove an entity. It is safe to do twice, and inside a query."""
        self.entities.despawn(entity)

    def add(self, entity: int, *components: object) -> None:
        """Add components, replacing any of the same type."""
        self.entities.add(entity, components)

    def remove(self, entity: int, kind: type[A]) -> A | None:
        """Take a component off an entity, and return it if it was there."""
        return cast(A | None, self.entities.remove(entity, kind))

    def has(self, entity: int, *kinds: type) -> bool:
        """Whether the entity exists and has every one of `kinds`."""
        found = [self.entities.component(entity, kind) is not None for kind in kinds]
        return self.entities.exists(entity) and all(found)

    def try_get(self, entity: int, kind: type[A]) -> A | None:
        """An entity's component of this type, or None if it has none."""
        return self.entities.component(entity, kind)

    def get(self, entity: int, kind: type[A]) -> A:
        component = self.try_get(entity, kind)
        if component is None:
            fault = f"has no {kind.__name__}" if self.has(entity) else "was despawned, or never existed"
            raise HeadwaterError(f"entity {entity} {fault}; use try_get if that may be so")
        return component

    @overload
    def query(self, a: type[A], /) -> Iterator[tuple[int, A]]: ...
    @overload
    def query(self, a: type[A], b: type[B], /) -> Iterator[tuple[int, A, B]]: ...
    @overload
    def query(self, a: type[A], b: type[B], c: type[C], /) -> Iterator[tuple[int, A, B, C]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /
    ) -> Iterator[tuple[int, A, B, C, D]]: ...
    @overload
    def query(self, *kinds: type) -> Iterator[tuple[Any, ...]]: ...
    def query(self, *kinds: type) -> Iterator[tuple[Any, ...]]:
        """(entity, component, ...) for each entity that has all of `kinds`, in id order."""
        return self.entities.query(kinds)

    def resource(self, kind: type[A]) -> A:
        """The world's one object of this type."""
        return self.registry.resource(kind)

    def emit(self, event: object) -> None:
        """Announce an event, which is any object. Readers ask for it by its type."""
        if isinstance(event, type):
            raise HeadwaterError(f"{event.__name__} is a class: emit an event, such as {event.__name__}()")
        self._events.emit(event)

    def events(self, kind: type[A]) -> list[A]:
        """In a system, the events since it last ran. Outside one, those of the last tick and since."""
        return self._events.read(require_class(kind))

    def rng(self, name: str | None = None) -> np.random.Generator:
        """The random stream of that name, seeded and saved. In a system the name defaults to its plugin's."""
        return self.resource(Streams).named(self.schedule.running if name is None else name)

    def near(self, point: ArrayLike, radius: float, *kinds: type) -> list[tuple[Any, ...]]:
        """(entity, component, ...) for each entity with a `Transform` and `kinds` in reach, nearest first."""
        return neighbours(self.entities, point, radius, kinds)

    def pick(self, entity: int, reach: float = 5.0, include: Collection[str] = SOLID) -> Hit:
        """What is in the middle of an entity's view, within `reach` of its head."""
        camera = self.try_get(entity, Camera) or Camera()
        return looked_at(self.terrain, entity, self.get(entity, Transform), camera, reach, include)

    def remove_prop(self, prop: int) -> bool:
        """Take a scattered tree or rock away, by its id. False if it was gone already."""
        return self.terrain.planter.removals.set(prop, True)

    def restore_prop(self, prop: int) -> bool:
        """Put it back. False if it had not been removed."""
        return self.terrain.planter.removals.set(prop, False)

    @property
    def removed_props(self) -> list[int]:
        return self.terrain.planter.removals.ids.tolist()  # type: ignore[no-any-return]

    def _save_and_tell(self, path: Path) -> None:
        try:
            self.save(path)
            self.emit(Saved(str(path)))
        except HeadwaterError as error:
            self.emit(Saved(str(path), str(error)))
            self._warn(error)

    def _restore_or_warn(self, path: Path, check_ground: bool) -> None:
        try:
            self.restore(path, check_ground=check_ground)
        except HeadwaterError as error:
            self._warn(error)

    def _warn(self, error: HeadwaterError) -> None:
        self.resource(Hud).notify(str(error).partition("\n")[0])
        warnings.warn(str(error), HeadwaterWarning, stacklevel=4)

    def _stream(self, dt: float) -> None:
        self.entities.sweep()
        self._workers.retry_failed(dt)
        for phase in STREAMING_PHASES:
            self.schedule.run(phase, self, dt)

    @contextmanager
    def _systems_running(self) -> Iterator[None]:
        if not self._finalizer.alive:
            raise HeadwaterError("this world is closed")
        if self._running:
            raise HeadwaterError("tick and settle cannot be called from inside a system")
        self._running = True
        try:
            with self.entities.active():
                yield
        finally:
            self._running = False


def take_over(world: World, other: World) -> None:
    """Close `world` and give it all that `other` holds, which must not be used afterwards."""
    other.resource(Input).keys.update(world.resource(Input).keys)
    other.resource(SourceFiles).update(world.resource(SourceFiles))
    world.close()
    other._finalizer.detach()
    vars(world).update(vars(other))
    world._finalizer = weakref.finalize(world, _release, world._workers, world.entities, world.terrain.source)


def _release(workers: Workers, entities: Entities, source: GroundSource) -> None:
    workers.close()
    entities.close()
    source.cache.clear()
    source.derived.clear()
