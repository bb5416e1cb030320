"""Keep the chunk table, the chunk entities and their jobs in step."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.chunk import Block, Chunk, ChunkColumns, ChunkTable, Stage
from headwater.components.surface import Surface
from headwater.world.kernels import brief_kernel
from headwater.world.workers import Job, Workers
from headwater.world.world import World

T = TypeVar("T")

QUEUE_LENGTH = 24
"""Jobs in flight for each stage. It is short so that the nearest chunks are never far from the front."""
BUDGET = 0.001
"""Seconds of a tick in which a stage may apply finished jobs."""
_OVERHANG = 2.0  # cells by which a chunk's triangles may reach past its square


def spawn_chunk(world: World, block: Block, parent: int = 0) -> None:
    """Add a wanted chunk under the row `parent`, unless it lies outside the world."""
    table, grid = world.resource(ChunkTable), world.terrain.source.grid
    region = grid.clip(grid.square(block))
    if region is None:
        return
    if not table.free:
        rows = len(table.columns.stage)
        grown: Iterator[Any] = zip(table.columns, ChunkColumns.zeros(rows), strict=True)
        table.columns = ChunkColumns(*(np.concatenate(pair) for pair in grown))
        table.free = list(range(2 * rows - 1, rows - 1, -1))
    row, columns = table.free.pop(), table.columns
    columns.level[row], columns.parent[row], columns.children[row] = block.level, parent, 0
    columns.box[row] = (
        region[0],
        columns.box[parent, 1],
        region[1],
        region[2],
        columns.box[parent, 4],
        region[3],
    )
    columns.distance[row] = columns.distance[parent]
    columns.planted[row], columns.awaited[row], columns.stale[row] = -1, False, False
    columns.children[parent] += 1
    table.chunks[row], table.rows[block] = Chunk(block, region, table, row), row
    table.entities[row] = world.entities.spawn((table.chunks[row],), derived=True)
    set_stage(table, row, Stage.WANTED)


def despawn_chunk(world: World, row: int) -> None:
    """Remove a chunk and all beneath it. Their jobs are cancelled when their stage next runs."""
    table = world.resource(ChunkTable)
    chunk, columns = table.chunks.pop(row), table.columns
    if columns.children[row]:
        for block in chunk.block.children():
            if block in table.rows:
                despawn_chunk(world, table.rows[block])
    world.despawn(table.entities.pop(row))
    del table.rows[chunk.block]
    columns.children[columns.parent[row]] -= 1
    columns.split[row] = columns.shown[row] = columns.visible[row] = False
    set_stage(table, row, Stage.UNUSED)
    table.free.append(row)
    chunk.row = 0


def set_stage(table: ChunkTable, row: int, stage: Stage) -> None:
    table.columns.stage[row] = stage.value
    table.version += 1


def finish_chunk(world: World, row: int, surface: Surface) -> None:
    table = world.resource(ChunkTable)
    world.add(table.entities[row], surface)
    table.columns.box[row, 1], table.columns.box[row, 4] = surface.low, surface.high
    table.columns.relief[row] = surface.relief
    set_stage(table, row, Stage.READY)


@brief_kernel
def drawn_boxes(chunks: ChunkColumns, cell_size: float) -> Float64Array:
    """Round all that is drawn of each chunk's ground, skirts included."""
    boxes = chunks.box.copy()
    for row in range(len(boxes)):
        margin = _OVERHANG * cell_size * (1 << chunks.level[row])
        for axis in (0, 2):
            boxes[row, axis], boxes[row, axis + 3] = boxes[row, axis] - margin, boxes[row, axis + 3] + margin
        boxes[row, 1] = min(boxes[row, 1], chunks.skirt_floor[row])
    return boxes


def finished_jobs(jobs: dict[Chunk, Job[T]]) -> Iterator[tuple[Chunk, Job[T]]]:
    """Take out the jobs that are done, while the budget lasts. Those of despawned chunks are cancelled."""
    deadline = time.perf_counter() + BUDGET
    for chunk, job in list(jobs.items()):
        if chunk.row == 0:
            jobs.pop(chunk).cancel()
        elif job.done():
            yield chunk, jobs.pop(chunk)
            if time.perf_counter() > deadline:
                return


def _want_again(chunk: Chunk) -> None:
    if chunk.row:
        set_stage(chunk.table, chunk.row, Stage.WANTED)


class JobQueue:
    """The jobs of one stage: chunks go in at the stage `waiting`, and stay at `working` until done."""

    def __init__(self, waiting: Stage, working: Stage) -> None:
        self._waiting, self._working = waiting, working
        self.jobs: dict[Chunk, Job[Any]] = {}

    def finished(self, world: World) -> Iterator[tuple[int, Any]]:
        """Rows and their results, while the budget lasts. A chunk whose job failed will begin again."""
        table, workers = world.resource(ChunkTable), world.resource(Workers)
        for chunk, job in finished_jobs(self.jobs):
            if job.exception():
                set_stage(table, chunk.row, Stage.FAILED)
            if not workers.failed(job, partial(_want_again, chunk)):
                yield chunk.row, job.result()

    def next_rows(self, table: ChunkTable) -> list[int]:
        """As many waiting rows as there is room for. Siblings go together, since they are shown together."""
        columns = table.columns
        rows = np.flatnonzero(columns.stage == self._waiting.value)
        if not rows.size:
            return []
        order = np.lexsort((columns.distance[rows], columns.distance[columns.parent[rows]]))
        return rows[order[: QUEUE_LENGTH - len(self.jobs)]].tolist()  # type: ignore[no-any-return]

    def submit(self, world: World, rows: list[int], job: Callable[[], object]) -> None:
        """Only siblings may share a job, since they are despawned together."""
        table, future = world.resource(ChunkTable), world.resource(Workers).submit(job)
        for row in rows:
            self.jobs[table.chunks[row]] = future
            set_stage(table, row, self._working)
