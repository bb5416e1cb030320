"""Have workers solve provinces, so that no tick waits for one."""

from collections.abc import Iterable
from functools import partial

from headwater.world.runtime.workers import Job, Workers
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.provinces.province import Province
from headwater.world.terrain.territory import Key


class ProvinceJobs:
    """The resource that queues provinces. It leaves a worker free for chunks, if there are two."""

    def __init__(self, provider: ChunkProvider, workers: Workers) -> None:
        self._provider, self._workers = provider, workers
        self._jobs: dict[Key, Job[Province]] = {}
        self._failed: set[Key] = set()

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
            is_due = not (province or key in self._jobs or key in self._failed)
            if is_due and len(self._jobs) < max(workers.count - 1, 1):
                self._jobs[key] = workers.submit(partial(self._solve, key))
        return found

    def sketch_round_start(self) -> None:
        """Have a worker make the horizon that will be seen first, while the first province is solved."""
        if (provinces := self._provider.provinces) and self._workers.count:
            (i, j), steps = provinces.layout.first, (0, -1, 1)
            self._workers.submit(partial(provinces.horizons, [(i + a, j + b) for a in steps for b in steps]))

    def _solve(self, key: Key) -> Province:
        provinces, planners = self._provider.provinces, self._provider.parts[Blueprint].planners
        assert provinces and planners
        planners.archive.prepare(province := provinces.get(key))
        return province
