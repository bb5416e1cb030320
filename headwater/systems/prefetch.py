"""Prefetch. Reads walkers; has workers cache the ground ahead of them, so that they seldom build it."""

from concurrent.futures import Future
from functools import partial

from headwater.components.chunk import Block
from headwater.components.surface import TriangleIndex
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.workers import Workers
from headwater.world.world import World

_LOOK_AHEAD = (0.25, 0.6)  # seconds
_MARGIN = 4.0  # metres
_MOST_JOBS = 8


class Prefetch:
    def __init__(self) -> None:
        self._jobs: dict[Block, Future[TriangleIndex]] = {}

    def __call__(self, world: World, dt: float) -> None:
        if not dt:
            return
        source = world.terrain.source
        # A failure is not reported here: the walker meets it again, if it does go there.
        self._jobs = {block: job for block, job in self._jobs.items() if not job.done()}
        for _, transform, walker in world.query(Transform, Walker):
            (x, _, z), (vx, _, vz) = transform.position.tolist(), walker.velocity
            for seconds in _LOOK_AHEAD if vx or vz else ():
                at_x, at_z = x + vx * seconds, z + vz * seconds
                for block in source.grid.blocks(
                    (at_x - _MARGIN, at_z - _MARGIN, at_x + _MARGIN, at_z + _MARGIN)
                ):
                    if len(self._jobs) < _MOST_JOBS and block not in self._jobs and not source.cached(block):
                        self._jobs[block] = world.resource(Workers).submit(partial(source.index, block))
