"""Have workers solve provinces, so that no tick waits for one."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from headwater.world.ecs.entities import Entities
from headwater.world.gameplay.residents import tiles_under, watchers
from headwater.world.runtime.workers import Job, Workers
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.provinces.province import Province
from headwater.world.terrain.territory import Key

_REACH = 330.0  # metres from a watcher, within which a step or a listener may read the land
_CACHE_KEPT = 0.25  # of the caches of ground, to make room for a solve
_CORNERS = _REACH * np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])


class ProvinceJobs:
    """The resource that queues provinces. They go one at a time, since each takes much memory and the GIL."""

    def __init__(self, provider: ChunkProvider, workers: Workers) -> None:
        self._provider, self._workers = provider, workers
        self._jobs: dict[Key, Job[Province]] = {}
        self._failed: set[Key] = set()
        self._held: dict[str, object] = {}
        self.waiting = False
        """Whether the last `check_watchers` found that a step would have to wait."""

    def request(self, keys: Iterable[Key]) -> dict[Key, Province | None]:
        """Return those provinces, with None for any that is not in memory. It is solved if there is room."""
        provinces, workers = self._provider.provinces, self._workers
        assert provinces
        found = {key: provinces.peek(key) for key in keys}
        for key in [key for key, job in self._jobs.items() if job.done()]:
            if (job := self._jobs.pop(key)).exception():
                self._failed.add(key)
                workers.failed(job, partial(self._failed.discard, key))
        for key, province in found.items():
            if not (province or self._jobs or key in self._failed):
                self._jobs[key] = workers.submit(partial(self._solve, key))
        return found

    def hold(self, purpose: str, keys: Iterable[Key]) -> bool:
        """Request provinces, and keep them until the next call for that purpose. Return if all are solved."""
        self._held[purpose] = found = self.request(keys)
        return all(found.values())

    def release(self, purpose: str) -> None:
        self._held.pop(purpose, None)

    def check_watchers(self, entities: Entities) -> None:
        """Request the provinces that the next step will need, and set `waiting`."""
        if (provinces := self._provider.provinces) and self._workers.count:
            layout, places = provinces.layout, np.concatenate(watchers(entities))[:, None, ::2] + _CORNERS
            tiles = tiles_under(places.reshape(-1, 2), layout.tile_size)
            keys = {key for tile in tiles for key in layout.keys_of_tile(tile)}
            self.waiting = not self.hold("watchers", sorted(keys))

    def sketch_round_start(self) -> None:
        """Have a worker make the horizon that will be seen first, while the first province is solved."""
        if (provinces := self._provider.provinces) and self._workers.count:
            (i, j), steps = provinces.layout.first, (0, -1, 1)
            self._workers.submit(partial(provinces.horizons, [(i + a, j + b) for a in steps for b in steps]))

    def _solve(self, key: Key) -> Province:
        provinces, planners = self._provider.provinces, self._provider.parts[Blueprint].planners
        assert provinces and planners
        for cache in (self._provider.cache, self._provider.derived):
            cache.shrink(_CACHE_KEPT)
        planners.archive.prepare(province := provinces.get(key))
        return province
