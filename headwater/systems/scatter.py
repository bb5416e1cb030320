"""Scatter. Has workers place the props of each chunk that has a `Surface`; adds its `Plants`.

A chunk gets the rules that can be seen from as near as it is, and more as a viewer comes closer. It is
`awaited`, and so not shown, until it has its first.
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

_EARLY = 1.25  # times its reach away, a rule is placed


class ScatterSystem:
    def __init__(self) -> None:
        self._jobs: dict[Chunk, Job[Plants]] = {}
        self._grounds: dict[Chunk, Surface] = {}  # that each job plants on

    def __call__(self, world: World, dt: float) -> None:
        table, planter = world.resource(ChunkTable), world.terrain.planter
        if not planter.scatterer.groups:
            return
        columns = table.columns
        for chunk, job in finished_jobs(self._jobs):
            if self._grounds[chunk] is not world.try_get(table.entities[chunk.row], Surface):
                table.version += 1  # an edit has replaced the ground that they stand on
                continue
            columns.awaited[chunk.row] = False
            columns.plantings[chunk.row] += 1
            table.version += 1
            if not world.resource(Workers).failed(job, partial(_plant_again, chunk)):
                world.add(table.entities[chunk.row], job.result())
        self._grounds = {chunk: self._grounds[chunk] for chunk in self._jobs}
        plants = max((viewer.plants for viewer in plant_viewers(world.state.entities)), default=0.0)
        if not plants:
            columns.awaited[:] &= columns.planted >= 0
            return
        reaches = np.array([-_EARLY * plants * group.reach for group in planter.scatterer.far])
        wanted = np.searchsorted(reaches, -columns.distance)
        rows = np.flatnonzero((wanted > columns.planted) & (columns.state == ChunkState.READY.value))
        columns.awaited[rows] |= (columns.planted[rows] < 0) & ~columns.shown[rows]
        for row in rows[np.argsort(columns.distance[columns.parent[rows]], kind="stable")].tolist():
            chunk, entity = table.chunks[row], table.entities[row]
            if len(self._jobs) >= QUEUE_LENGTH:
                break
            if chunk not in self._jobs:
                columns.planted[row], surface = wanted[row], world.get(entity, Surface)
                work = partial(
                    planter.plants, chunk.block, surface, wanted[row], world.try_get(entity, Plants)
                )
                self._jobs[chunk], self._grounds[chunk] = world.resource(Workers).submit(work), surface


def _plant_again(chunk: Chunk) -> None:
    chunk.table.columns.planted[chunk.row] = -1
