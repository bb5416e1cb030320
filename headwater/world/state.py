"""Everything that a `World` holds."""

import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from headwater.world.assembly.registry import Registry
from headwater.world.ecs.entities import Entities
from headwater.world.ecs.schedule import Clock, Schedule
from headwater.world.editing.editor import Editor
from headwater.world.recipes.recipe import PathLike
from headwater.world.runtime.workers import Workers
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.scatter.removed_props import RemovedProps
from headwater.world.terrain.terrain import Terrain


class MachineLimits(NamedTuple):
    """The threads, memory, disk and folder that a world may use. A snapshot holds none of them."""

    workers: int | None
    cache_mb: float
    disk_cache: PathLike | None
    disk_cache_mb: float
    assets: Path


@dataclass
class UnclaimedData:
    """The resource that holds saved data that no plugin has claimed. The next save writes all of it back."""

    plugins: list[str] = field(default_factory=list)  # all that the snapshot named, in order
    components: list[dict[str, Any]] = field(default_factory=list)  # of absent plugins, and unnamed classes
    resources: list[dict[str, Any]] = field(default_factory=list)  # of absent plugins


@dataclass(eq=False)
class WorldState:
    """A world's whole state, which snapshots read and write. Restoring a world swaps it for another."""

    limits: MachineLimits
    registry: Registry  # it holds the resources too
    entities: Entities
    schedule: Schedule
    clock: Clock
    workers: Workers
    editor: Editor  # it holds the terrain
    removed_props: RemovedProps  # every version of the terrain reads these
    paused: bool = False

    def __post_init__(self) -> None:
        provider = self.terrain.provider
        self.close = weakref.finalize(self, _release, self.workers, self.entities, provider)

    @property
    def terrain(self) -> Terrain:
        return self.editor.terrain


def _release(workers: Workers, entities: Entities, provider: ChunkProvider) -> None:
    workers.close()
    entities.close()
    provider.clear()
