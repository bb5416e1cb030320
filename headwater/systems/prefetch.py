"""The `prefetch` system. It reads walkers, and has workers build the tiles of ground ahead of them."""

from concurrent.futures import Future
from functools import partial

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.gameplay.walking.tiles import Tile, Tiles, WalkingGround, build_tile, find_tile, tile_at
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.runtime.workers import Workers
from headwater.world.terrain.terrain import Terrain
from headwater.world.world import World

_LOOK_AHEAD = 0.4  # seconds
_MARGIN = 2.0  # metres, besides the widest boulder's radius
_MAX_JOBS = 32
_MOST_WALKERS = 256  # that are looked at in one tick; they take turns


class PrefetchSystem:
    def __init__(self) -> None:
        self._jobs: dict[tuple[int, int], tuple[Terrain, Future[Tile]]] = {}
        self._turn = 0

    def __call__(self, world: World, dt: float) -> None:
        join, workers = world.state.entities.join(Transform, Walker, local=False), world.resource(Workers)
        if not (dt and join.ids.size and workers.count) or world.waiting:
            return
        (ground := world.resource(WalkingGround)).begin(world.terrain)
        for place, (terrain, job) in list(self._jobs.items()):
            if job.done():  # a failure is not reported here: the walker meets it again, if it does go there
                del self._jobs[place]
                if not job.cancelled() and not job.exception():
                    ground.keep(job.result(), terrain)
        self._turn = self._turn + _MOST_WALKERS if self._turn + _MOST_WALKERS < join.ids.size else 0
        some = slice(self._turn, self._turn + _MOST_WALKERS)
        wanted = _lacking(ground.tiles, join.read(0, "position", some), join.read(1, "velocity", some))
        for i, j in wanted.tolist():
            if len(self._jobs) < _MAX_JOBS and (i, j) not in self._jobs:
                job = workers.submit(partial(build_tile, world.terrain, ground.block(i, j)))
                self._jobs[i, j] = world.terrain, job


@brief_kernel
def _lacking(tiles: Tiles, positions: Float64Array, velocities: Float64Array) -> Int64Array:
    """Return some of the tiles that are not resident, round where the walkers will soon be."""
    found, count, margin = np.empty((4 * _MAX_JOBS, 2), np.int64), 0, _MARGIN + tiles.widest
    for n in range(len(positions)):
        x = positions[n, 0] + velocities[n, 0] * _LOOK_AHEAD
        z = positions[n, 2] + velocities[n, 2] * _LOOK_AHEAD
        if (velocities[n, 0] or velocities[n, 2]) and abs(x) + abs(z) < 4e9:
            (west, north), (east, south) = (
                tile_at(tiles, x - margin, z - margin),
                tile_at(tiles, x + margin, z + margin),
            )
            for j in range(north, south + 1):
                for i in range(west, east + 1):
                    if not find_tile(tiles, i, j).used and count < len(found):
                        found[count, 0], found[count, 1], count = i, j, count + 1
    return found[:count]
