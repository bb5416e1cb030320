"""The `scatter` system. It has workers place props on each chunk's `Surface`, and adds its `Plants`.

A chunk gets the rules that are visible at its distance, and more as a viewer comes closer. It is `awaited`,
and so not shown, until it has its first.
"""

from functools import partial

import numpy as np

from headwater.components.chunk import Chunk, ChunkState, ChunkTable
from headwater.components.plants import Plants
from headwater.components.surface import Surface
from headwater.world.runtime.workers import Job, Workers
from headwater.world.streaming.jobs import QUEUE_LENGTH, finished_jobs
from headwater.world.streaming.viewers import plant_viewers
from headwater.world.world import World

_LEAD = 1.25  # a rule is placed from this many times its reach away


class ScatterSystem:
    def __init__(self) -> None:
        self._jobs: dict[Chunk, Job[Plants]] = {}
        self._surfaces: dict[Chunk, Surface] = {}  # the one that each job plants on

    def __call__(self, world: World, dt: float) -> None:
        table, planter = world.resource(ChunkTable), world.terrain.planter
        if not planter.scatterer.groups:
            return
        columns = table.columns
        for chunk, job in finished_jobs(self._jobs):
            if self._surfaces[chunk] is not world.try_get(table.entities[chunk.row], Surface):
                table.version += 1  # an edit has replaced the ground that they stand on
                continue
            columns.awaited[chunk.row] = False
            columns.plantings[chunk.row] += 1
            table.version += 1
            if not world.resource(Workers).failed(job, partial(_plant_again, chunk)):
                world.add(table.entities[chunk.row], job.result())
        self._surfaces = {chunk: self._surfaces[chunk] for chunk in self._jobs}
        plants = max((viewer.plants for viewer in plant_viewers(world.state.entities)), default=0.0)
        if not plants:
            columns.awaited[:] &= columns.planted >= 0
            return
        reaches = np.array([-_LEAD * plants * group.reach for group in planter.scatterer.far])
        wanted = np.searchsorted(reaches, -columns.distance)
        rows = np.flatnonzero((wanted > columns.planted) & (columns.state == ChunkState.READY.value))
        columns.awaited[rows] |= (columns.planted[rows] < 0) & ~columns.shown[rows]
        for row in rows[np.argsort(columns.distance[columns.parent[rows]], kind="stable")].tolist():
            chunk, entity = table.chunks[row], table.entities[row]
            if len(self._jobs) >= QUEUE_LENGTH:
                break
            if chunk not in self._jobs:
                columns.planted[row], surface = wanted[row], world.get(entity, Surface)
                old = world.try_get(entity, Plants)
                work = partial(planter.plants, chunk.block, surface, wanted[row], old)
                self._jobs[chunk], self._surfaces[chunk] = world.resource(Workers).submit(work), surface


def _plant_again(chunk: Chunk) -> None:
    chunk.table.columns.planted[chunk.row] = -1
