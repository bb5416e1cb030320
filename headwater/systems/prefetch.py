"""The `prefetch` system. It reads walkers, and has workers cache the ground and obstacles ahead of them."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import partial

from headwater.arrays import Region
from headwater.components.chunk import Block
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.runtime.workers import Workers
from headwater.world.terrain.chunks.planter import Planter
from headwater.world.world import World

_LOOK_AHEAD = (0.25, 0.6)  # seconds
_MARGIN = 6.0  # metres
_SQUARE = 24.0  # metres; landmarks are fetched when a walker enters a new square
_MAX_JOBS = 8


class PrefetchSystem:
    def __init__(self) -> None:
        self._jobs: dict[Hashable, Future[object]] = {}
        self._squares: set[tuple[float, float]] = set()  # those that hold a moving walker

    def __call__(self, world: World, dt: float) -> None:
        if not dt:
            return
        planter = world.terrain.planter
        # A failure is not reported here: the walker meets it again, if it does go there.
        self._jobs = {key: job for key, job in self._jobs.items() if not job.done()}
        before, self._squares = self._squares, set()
        for _, transform, walker in world.query(Transform, Walker):
            (x, _, z), (vx, _, vz) = transform.position.tolist(), walker.velocity
            if vx or vz:
                self._squares.add((x // _SQUARE, z // _SQUARE))
            for seconds in _LOOK_AHEAD if vx or vz else ():
                at_x, at_z = x + vx * seconds, z + vz * seconds
                ahead = at_x - _MARGIN, at_z - _MARGIN, at_x + _MARGIN, at_z + _MARGIN
                for block, work in _uncached(planter, ahead):
                    self._start(world, block, partial(work, block))
        for i, j in self._squares - before:
            region = (i - 1) * _SQUARE, (j - 1) * _SQUARE, (i + 2) * _SQUARE, (j + 2) * _SQUARE
            for n, landmarks in enumerate(world.terrain.landmarks):
                if landmarks.within(region):
                    self._start(world, (region, n), partial(list, landmarks.near(region)))

    def _start(self, world: World, key: Hashable, job: Callable[[], object]) -> None:
        if len(self._jobs) < _MAX_JOBS and key not in self._jobs:
            self._jobs[key] = world.resource(Workers).submit(job)


def _uncached(planter: Planter, region: Region) -> list[tuple[Block, Callable[[Block], object]]]:
    provider = planter.provider
    if planter.widest:  # a tile's solids need its ground, so they fetch both
        tiles = planter.scatterer.tiles(region)
        return [(tile, planter.solids) for tile in tiles if not planter.has_solids(tile)]
    return [(block, provider.index) for block in provider.grid.blocks(region) if not provider.cached(block)]
