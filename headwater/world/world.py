"""The World: entities, a schedule of systems, and the terrain that they live on."""

import gc
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Int64Array
from headwater.components.chunk import ChunkTable
from headwater.components.events import Saved
from headwater.components.hud import Hud
from headwater.components.packing import Packed
from headwater.components.sound import Ambience
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import HeadwaterError, HeadwaterWarning, number, whole_number
from headwater.world.assembly.assets import asset_folder
from headwater.world.assembly.discovery import PluginSource
from headwater.world.assembly.registry import Registry
from headwater.world.ecs.entities import absence_of, require_class
from headwater.world.ecs.random_streams import RandomStreams
from headwater.world.ecs.schedule import STEP, STEPS_PER_SECOND, STREAMING_PHASES
from headwater.world.gameplay.input import Input
from headwater.world.gameplay.sight import Neighbours, looked_at
from headwater.world.opening import loaded_state, new_state
from headwater.world.recipes.recipe import DEFAULT_PRESET, PathLike, Recipe
from headwater.world.recipes.settings import Settings
from headwater.world.recipes.source_files import SourceFiles
from headwater.world.runtime.seeds import Seed
from headwater.world.snapshots.checksum import checksum_of
from headwater.world.snapshots.classes import copy_into
from headwater.world.snapshots.container import SnapshotFile, as_snapshot_file, name_of
from headwater.world.snapshots.saving import save_state
from headwater.world.state import MachineLimits, WorldState
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.terrain.queries.rays import SOLID, Hit
from headwater.world.terrain.terrain import Terrain

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
_MOST_SPAWNED = 10_000_000


class World:
    """A world made from a preset's name, a recipe's path or a `Recipe`.

    `seed` overrides the recipe's. `workers` threads stream the ground; with 0, only `settle` streams.
    Built ground is cached up to `cache_mb`, and up to `disk_cache_mb` in the folder `disk_cache` if there is
    one. The paths of models and sounds start from `assets`. Use it from one thread, and close it or use
    `with`.
    """

    def __init__(
        self,
        recipe: Recipe | PathLike | WorldState = DEFAULT_PRESET,
        *,
        seed: Seed | None = None,
        plugins: Iterable[PluginSource] = (),
        workers: int | None = None,
        cache_mb: float = 32,
        disk_cache: PathLike | None = None,
        disk_cache_mb: float = 1024,
        assets: PathLike = ".",
    ) -> None:
        limits = MachineLimits(workers, cache_mb, disk_cache, disk_cache_mb, asset_folder(assets))
        self.state = recipe if isinstance(recipe, WorldState) else new_state(limits, recipe, seed, plugins)
        self._running = False
        self._deferred: list[Callable[[], None]] = []  # saves and restores that wait for the tick to end

    @classmethod
    def load(
        cls,
        path: PathLike | BinaryIO,
        *,
        plugins: Iterable[PluginSource] = (),
        workers: int | None = None,
        cache_mb: float = 32,
        disk_cache: PathLike | None = None,
        disk_cache_mb: float = 1024,
        assets: PathLike = ".",
        check_ground: bool = True,
    ) -> Self:
        """Open a snapshot, with `plugins` and those of its own that are installed.

        If this build would make its ground differently, that is an error unless `check_ground` is off.
        """
        limits = MachineLimits(workers, cache_mb, disk_cache, disk_cache_mb, asset_folder(assets))
        return cls(loaded_state(limits, as_snapshot_file(path, "read"), plugins, check_ground))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the workers, and free the cache. Entities and `terrain` can still be read."""
        self.state.close()

    @property
    def terrain(self) -> Terrain:
        """The current terrain. Each edit makes a new one, so read it again afterwards."""
        return self.state.editor.terrain

    @property
    def seed(self) -> Seed:
        return self.terrain.parts[Settings].seed

    @property
    def paused(self) -> bool:
        """While it is set, the `simulate` phase does not run."""
        return self.state.paused

    @paused.setter
    def paused(self, value: bool) -> None:
        """Whether the `simulate` phase is skipped."""
        self.state.paused = value

    @property
    def assets(self) -> Path:
        """The folder from which the paths of models and sounds start."""
        return self.state.limits.assets

    @property
    def registry(self) -> Registry:
        return self.state.registry

    def edit(self, shape: object, *, undoable: bool = True) -> int:
        """Change the land with a shape or a brush, and return an id for `revert`."""
        with self.resource(SourceFiles).recording():
            return self.state.editor.edit(shape, undoable)

    def stroke(self) -> AbstractContextManager[None]:
        """Group the edits made within `with world.stroke():` into one step for `undo` and `redo`."""
        return self.state.editor.stroke()

    def undo(self) -> bool:
        """Undo the last step. Return False if there is none."""
        return self.state.editor.undo()

    def redo(self) -> bool:
        """Redo the last step that was undone. Return False if there is none."""
        return self.state.editor.redo()

    def revert(self, edit: int) -> bool:
        """Remove one edit for good, and keep the others. Return False if it is gone already."""
        return self.state.editor.revert(edit)

    @property
    def time(self) -> float:
        """The simulated time in seconds."""
        return self.state.clock.steps / STEPS_PER_SECOND

    def tick(self, dt: float = STEP, *, wait: bool = True) -> None:
        """Let `dt` seconds pass: read input, simulate in steps of 1/60 s, and stream without waiting.

        A step solves any province that it needs. Without `wait`, it is left out until workers have done so.
        """
        dt = number("dt", dt, 0)
        with self._systems_running(), self.state.workers.deferring_jobs():
            self.state.schedule.begin_tick()
            self.state.schedule.run("input", self, dt)
            self._simulate(dt, wait)
            self._stream(dt)
            self.state.schedule.events.end_tick()
        while self._deferred:
            self._deferred.pop(0)()

    @property
    def waiting(self) -> bool:
        """Whether time stands still until a province is solved. Only `tick(wait=False)` makes it do so."""
        return self.resource(ProvinceJobs).waiting

    def save(self, path: PathLike | BinaryIO) -> None:
        """Write a snapshot to a path or a binary file. In a system, it waits, and then emits `Saved`."""
        if self._running:
            self._deferred.append(partial(self._save_and_emit, as_snapshot_file(path, "write")))
        else:
            save_state(self.state, as_snapshot_file(path, "write"))

    def restore(self, path: PathLike | BinaryIO, *, check_ground: bool = True) -> None:
        """Load a snapshot into this world, with the same plugins. In a system, it waits for the tick to end.

        If the snapshot cannot be loaded nothing changes, and in a system the error is only a warning.
        """
        if self._running:
            self._deferred.append(
                partial(self._restore_or_warn, as_snapshot_file(path, "read"), check_ground)
            )
            return
        plugins = self.state.registry.plugins.values()
        replace_state(
            self, loaded_state(self.state.limits, as_snapshot_file(path, "read"), plugins, check_ground)
        )

    def checksum(self) -> str:
        """Return a hash of the gameplay state, which is the same on peers that are in step."""
        return checksum_of(self.state)

    def settle(self, timeout: float | None = None) -> bool:
        """Stream until nothing is pending, with simulated time stopped. Return False on a timeout."""
        deadline = time.monotonic() + (float("inf") if timeout is None else number("timeout", timeout, 0))
        table, quiet_passes = self.resource(ChunkTable), 0
        while quiet_passes < 2:  # what `lod` decides in one pass, `streaming` acts on in the next
            version, busy = table.version, self.state.workers.pending
            with self._systems_running():
                if self.waiting:
                    self.resource(ProvinceJobs).check_watchers(self.state.entities)
                self._stream(0.0)
            idle = not busy and not self.state.workers.pending and table.version == version
            quiet_passes = quiet_passes + 1 if idle else 0
            if not idle and time.monotonic() >= deadline:
                return False
            self.state.workers.wait(min(0.1, deadline - time.monotonic()))
        return True

    def spawn(self, *components: object, local: bool = False) -> int:
        """Create an entity, and return its id. Ids rise from 1, whatever streaming does.

        A `local` one belongs to this machine alone: it is not saved or simulated, and shifts no other id.
        """
        return self.state.entities.spawn(components, local)

    def spawn_many(self, count: int, *components: object, local: bool = False) -> Int64Array:
        """Create `count` entities, each with its own copies of the components, and return their ids."""
        count = whole_number("count", count, 0, _MOST_SPAWNED)
        return np.array(self.state.entities.spawn_many(count, components, local), np.int64)

    def despawn(self, entity: int) -> None:
        """Remove an entity. It is safe to do twice, and inside a query."""
        self.state.entities.despawn(entity)
        self.state.editor.residents.despawn(entity)

    def add(self, entity: int, *components: object) -> None:
        """Add components, replacing any of the same type."""
        self.state.entities.add(entity, components)

    def remove(self, entity: int, kind: type[A]) -> A | None:
        """Take a component off an entity, and return it if it was there."""
        return cast(A | None, self.state.entities.remove(entity, kind))

    def has(self, entity: int, *kinds: type) -> bool:
        """Return whether the entity exists and has every one of `kinds`."""
        found = [self.state.entities.component(entity, kind) is not None for kind in kinds]
        return self.state.entities.exists(entity) and all(found)

    def try_get(self, entity: int, kind: type[A]) -> A | None:
        """Return an entity's component of this type, or None if it has none."""
        return self.state.entities.component(entity, kind)

    def get(self, entity: int, kind: type[A]) -> A:
        """Return an entity's component of this type. Raise `HeadwaterError` if it has none."""
        component = self.try_get(entity, kind)
        if component is None:
            fault = f"has no {kind.__name__}" if self.has(entity) else absence_of(entity)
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
        """Yield (entity, component, ...) for each entity that has all of `kinds`, in id order."""
        return self.state.entities.query(kinds)

    def arrays(self, *kinds: type) -> AbstractContextManager[tuple[Any, ...]]:
        """Open packed components as writable arrays: `with world.arrays(A, B) as (ids, a, b):`."""
        if not kinds:
            raise HeadwaterError("arrays takes one or more packed component classes, such as hw.Transform")
        for kind in kinds:
            if not issubclass(require_class(kind), Packed):
                raise HeadwaterError(f"{kind.__name__} has no arrays: put @hw.packed on it, or use query")
        return self.state.entities.join(*kinds).arrays()

    def resource(self, kind: type[A]) -> A:
        """Return the world's one object of this type."""
        return self.state.registry.resource(kind)

    def emit(self, event: object) -> None:
        """Emit an event, which may be any object. Readers ask for it by its type."""
        if isinstance(event, type):
            raise HeadwaterError(f"{event.__name__} is a class: emit an event, such as {event.__name__}()")
        self.state.schedule.events.emit(event)

    def events(self, kind: type[A]) -> list[A]:
        """Return the events since the calling system last ran; outside one, the last tick's and later."""
        return self.state.schedule.events.read(require_class(kind))

    def rng(self, name: str | None = None) -> np.random.Generator:
        """Return a named random stream, which is seeded and saved. A system's default is its plugin's."""
        return self.resource(RandomStreams).named(self.state.schedule.running if name is None else name)

    def near(self, point: ArrayLike, radius: float, *kinds: type) -> list[tuple[Any, ...]]:
        """Return (entity, component, ...) for each entity with `kinds` within `radius`, nearest first.

        Only entities with a `Transform` are found.
        """
        return self.resource(Neighbours).find(self.state.entities, point, radius, kinds)

    def pick(self, entity: int, reach: float = 5.0, include: Collection[str] = SOLID) -> Hit:
        """Return what is in the middle of an entity's view, within `reach` of its head."""
        camera = self.try_get(entity, Camera) or Camera()
        return looked_at(self.terrain, entity, self.get(entity, Transform), camera, reach, include)

    def remove_prop(self, prop: int) -> bool:
        """Remove a scattered tree or rock by its id. Return False if it was gone already."""
        return self.state.removed_props.set(prop, True)

    def restore_prop(self, prop: int) -> bool:
        """Put a removed prop back. Return False if it had not been removed."""
        return self.state.removed_props.set(prop, False)

    @property
    def removed_props(self) -> list[int]:
        return self.state.removed_props.ids.tolist()  # type: ignore[no-any-return]

    def _save_and_emit(self, path: SnapshotFile) -> None:
        try:
            self.save(path)
            self.emit(Saved(name_of(path)))
        except HeadwaterError as error:
            self.emit(Saved(name_of(path), str(error)))
            self._warn(error)

    def _restore_or_warn(self, path: SnapshotFile, check_ground: bool) -> None:
        try:
            self.restore(path, check_ground=check_ground)
        except HeadwaterError as error:
            self._warn(error)

    def _warn(self, error: HeadwaterError) -> None:
        self.resource(Hud).notify(str(error).partition("\n")[0])
        warnings.warn(str(error), HeadwaterWarning, stacklevel=4)

    def _simulate(self, dt: float, wait: bool) -> None:
        state, jobs = self.state, self.resource(ProvinceJobs)

        def can_step() -> bool:
            if wait:
                jobs.waiting = False
            else:
                jobs.check_watchers(state.entities)
            return not jobs.waiting

        for _ in range(state.clock.advance(dt) if can_step() and not self.paused else 0):
            state.entities.sweep()
            state.schedule.run("simulate", self, STEP)
            state.clock.steps += 1
            if not can_step():
                break

    def _stream(self, dt: float) -> None:
        self.state.entities.sweep()
        self.state.workers.retry_failed(dt)
        for phase in STREAMING_PHASES:
            self.state.schedule.run(phase, self, dt)

    @contextmanager
    def _systems_running(self) -> Iterator[None]:
        if not self.state.close.alive:
            raise HeadwaterError("this world is closed")
        if self._running:
            raise HeadwaterError("tick and settle cannot be called from inside a system")
        self._running = True
        try:
            with self.state.entities.active():
                yield
        finally:
            self._running = False


def replace_state(world: World, state: WorldState) -> None:
    """Close a world's state, and give it another. Its key bindings, volumes and source files carry over."""
    copy_into(state.registry.resource(Ambience), world.resource(Ambience))
    state.registry.resource(Input).pointer.free = world.resource(Input).pointer.free
    state.registry.resource(Input).keys.update(world.resource(Input).keys)
    state.registry.resource(SourceFiles).update(world.resource(SourceFiles))
    world.close()
    world.state = state
    gc.collect()  # the old state has cycles, and its ground would wait long for a full collection
