"""The `revising` system. It has workers rebuild edited chunks, and replaces their `Surface` and `Plants`.

The old ground stays until all of a batch is ready, so that no crack opens between neighbours. A chunk that
is hidden by its children waits until it is needed again, unless it was made from a province's horizon.
"""

from functools import partial

import numpy as np

from headwater.components.chunk import Block, Chunk, ChunkState, ChunkTable
from headwater.components.plants import Plants
from headwater.components.surface import Surface
from headwater.world.editing.editor import Editor
from headwater.world.runtime.workers import Job, Workers
from headwater.world.terrain.chunks.planter import Planter
from headwater.world.terrain.edits.revision import PROVISIONAL, UNEDITED
from headwater.world.world import World

_BATCH = 48  # chunks


class RevisingSystem:
    def __init__(self) -> None:
        self._jobs: dict[Chunk, tuple[int, Job[tuple[Surface, Plants | None]]]] = {}

    def __call__(self, world: World, dt: float) -> None:
        table = world.resource(ChunkTable)
        if self._jobs and all(job.done() for _, job in self._jobs.values()):
            self._apply_batch(world, table)
        _mark_stale(world, table)
        columns = table.columns
        if self._jobs or not columns.stale.any():
            return
        due, terrain = columns.stale & (columns.state == ChunkState.READY.value), world.terrain
        needed = due & (columns.shown | ~columns.split)
        for row in np.flatnonzero(due & ~needed).tolist() if terrain.provider.provinces else ():
            needed[row] = table.surfaces[row].revision is PROVISIONAL
        rows = np.flatnonzero(needed)
        for row in rows[np.argsort(columns.distance[rows], kind="stable")].tolist():
            if len(self._jobs) == _BATCH:
                break
            chunk, groups, columns.stale[row] = table.chunks[row], int(columns.planted[row]), False
            revision = world.get(table.entities[row], Surface).revision or UNEDITED
            if revision.stamp != terrain.provider.edits.at(chunk.block).stamp:
                work = partial(_rebuilt, terrain.planter, chunk.block, groups)
                self._jobs[chunk] = groups, world.resource(Workers).submit(work)

    def _apply_batch(self, world: World, table: ChunkTable) -> None:
        table.revised += 1
        # Failures come last, since one is raised. Those after it wait for the next tick.
        for chunk in sorted(self._jobs, key=lambda chunk: self._jobs[chunk][1].exception() is not None):
            groups, job = self._jobs.pop(chunk)
            if (row := chunk.row) and not world.resource(Workers).failed(job, partial(_retry, chunk)):
                surface, plants = job.result()
                if row in table.surfaces and table.surfaces[row].revision is PROVISIONAL:
                    table.columns.split[row] = False  # so that `lod` chooses as if it had never been there
                world.add(table.entities[row], surface)
                if plants:
                    world.add(table.entities[row], plants)
                    table.columns.planted[row], table.columns.awaited[row] = groups, False


def _retry(chunk: Chunk) -> None:
    chunk.table.columns.stale[chunk.row] = True


def _mark_stale(world: World, table: ChunkTable) -> None:
    editor, columns = world.resource(Editor), table.columns
    touched, editor.touched = editor.touched, []
    if touched is None:
        columns.stale[:] = True
    for edit in touched or ():
        margins = np.take(world.terrain.provider.edits.margins, columns.level) + 1
        x0, z0, x1, z1 = edit.box
        gaps = np.maximum(columns.box[:, :3:2] - (x1, z1), (x0, z0) - columns.box[:, 3::2]).max(axis=1)
        columns.stale[:] |= gaps <= margins
    columns.stale[:] &= columns.state != ChunkState.UNUSED.value


def _rebuilt(planter: Planter, block: Block, groups: int) -> tuple[Surface, Plants | None]:
    surface = planter.provider.surface(block)
    return surface, planter.plants(block, surface, groups, None) if groups >= 0 else None
