"""The World: entities, a schedule of systems, and the terrain that they live on."""

import os
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar, cast, overload

from headwater.components.chunk import ChunkTable
from headwater.components.daylight import TimeOfDay
from headwater.components.plants import GrassTable
from headwater.errors import HeadwaterError, number, whole_number
from headwater.world.discovery import load_plugins
from headwater.world.entities import Entities
from headwater.world.events import EventLog
from headwater.world.input import Input
from headwater.world.land.cache import SurfaceCache
from headwater.world.land.source import GroundSource
from headwater.world.land.stages import Land
from headwater.world.recipes.recipe import DEFAULT_PRESET, PathLike, Recipe, resolve
from headwater.world.registry import Plugin
from headwater.world.schedule import STEP, STEPS_PER_SECOND, STREAMING_PHASES, Clock, Schedule
from headwater.world.seeds import Seed, as_seed
from headwater.world.terrain import Terrain
from headwater.world.water.entities import water_components
from headwater.world.workers import Workers

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")

_MOST_DEFAULT_WORKERS = 4  # more mostly wait for the GIL


class World:
    """A world made from a preset's name, a recipe's path or a `Recipe`.

    `seed` overrides the recipe's. `workers` threads stream the ground; with 0, only `settle` streams.
    Built ground is cached up to `cache_mb`. Use it from one thread, and close it or use `with`.
    """

    def __init__(
        self,
        recipe: Recipe | PathLike = DEFAULT_PRESET,
        *,
        seed: Seed | None = None,
        plugins: Iterable[Plugin | str] = (),
        workers: int | None = None,
        cache_mb: float = 160,
    ) -> None:
        if workers is None:
            workers = min(max((os.cpu_count() or 1) - 1, 2), _MOST_DEFAULT_WORKERS)
        cache = SurfaceCache(int(number("cache_mb", cache_mb, 0) * 2**20))
        registry = load_plugins(plugins)
        overrides = {} if seed is None else {"seed": as_seed(seed)}
        settings = resolve(Recipe(recipe, **overrides), registry.presets)
        self.seed = settings.seed
        land = Land(settings, registry.chosen_biomes(settings.biomes), registry.catalogue(settings))
        self.terrain = Terrain(GroundSource(land, cache))
        self.paused = False
        self.entities = Entities()
        waters = [self.entities.spawn((), derived=True) for _ in land.water.plan.waters]
        for entity, water in zip(waters, water_components(land, waters), strict=True):
            self.add(entity, water)
        self._events, self._clock = EventLog(), Clock()
        self._workers = Workers(whole_number("workers", workers, 0, 256))
        self.schedule = Schedule(registry.systems.values(), self._events)
        own = (
            self._clock,
            self._workers,
            ChunkTable(),
            GrassTable(),
            Input(registry.actions, self._events),
        )
        self._resources = {TimeOfDay: TimeOfDay(), **registry.resources, **{type(each): each for each in own}}
        self._running = False
        self._finalizer = weakref.finalize(self, _release, self._workers, self.entities, cache)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the workers, and free the cache. Entities and `terrain` can still be read."""
        self._finalizer()

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self._clock.steps / STEPS_PER_SECOND

    def tick(self, dt: float = STEP) -> None:
        """Let `dt` seconds pass: read input, simulate in steps of 1/60 s, and stream without waiting."""
        dt = number("dt", dt, 0)
        with self._systems_running():
            self.schedule.begin_tick()
            self.schedule.run("input", self, dt)
            for _ in range(0 if self.paused else self._clock.advance(dt)):
                self.entities.sweep()
                self.schedule.run("simulate", self, STEP)
                self._clock.steps += 1
            self._stream(dt)
            self._events.end_tick()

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
        return self.entities.exists(entity) and all(kind in self.entities.record(entity) for kind in kinds)

    def try_get(self, entity: int, kind: type[A]) -> A | None:
        return self.entities.record(entity).get(kind)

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
        if kind not in self._resources:
            raise HeadwaterError(f"there is no resource {kind!r}: a plugin adds it with app.add_resource")
        return cast(A, self._resources[kind])

    def emit(self, event: object) -> None:
        """Announce an event, which is any object. Readers ask for it by its type."""
        self._events.emit(event)

    def events(self, kind: type[A]) -> list[A]:
        """In a system, the events since it last ran. Outside one, those of the last tick and since."""
        return self._events.read(kind)

    def _stream(self, dt: float) -> None:
        self.entities.sweep()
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


def _release(workers: Workers, entities: Entities, cache: SurfaceCache) -> None:
    workers.close()
    entities.close()
    cache.clear()
