"""Queues of worker jobs for chunks."""

import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from headwater.components.chunk import Chunk, ChunkState, ChunkTable
from headwater.world.runtime.workers import Job, Workers
from headwater.world.streaming.chunk_tree import set_state

T = TypeVar("T")

QUEUE_LENGTH = 24
"""The most jobs that a system has in flight. With few, the nearest chunks never wait long."""
_BUDGET = 0.001  # seconds of a tick in which a system may apply finished jobs


def finished_jobs(jobs: dict[Chunk, Job[T]]) -> Iterator[tuple[Chunk, Job[T]]]:
    """Remove and yield finished jobs while the budget lasts, and cancel those of despawned chunks."""
    deadline = time.perf_counter() + _BUDGET
    for chunk, job in list(jobs.items()):
        if chunk.row == 0:
            del jobs[chunk]
            if job not in jobs.values():  # siblings may share it
                job.cancel()
        elif job.done():
            yield chunk, jobs.pop(chunk)
            if time.perf_counter() > deadline:
                return


class JobQueue:
    """One system's jobs. Chunks enter in the state `waiting`, and stay in `working` until they are done."""

    def __init__(self, waiting: ChunkState, working: ChunkState) -> None:
        self._waiting, self._working = waiting, working
        self._jobs: dict[Chunk, Job[Any]] = {}

    def finished(self, workers: Workers) -> Iterator[tuple[Chunk, Any]]:
        """Yield chunks and their results while the budget lasts. A chunk whose job failed is retried."""
        for chunk, job in finished_jobs(self._jobs):
            if chunk.table.columns.state[chunk.row] != self._working.value:  # another system has done it
                continue
            if job.exception():
                set_state(chunk.table, chunk.row, ChunkState.FAILED)
            if not workers.failed(job, partial(_retry, chunk)):
                yield chunk, job.result()

    def next_rows(self, table: ChunkTable, can_begin: Callable[[int], bool] | None = None) -> list[int]:
        """Return the nearest waiting rows that there is room for. Siblings go together, as they are shown."""
        columns = table.columns
        rows = np.flatnonzero(columns.state == self._waiting.value)
        if not rows.size:
            return []
        order = np.lexsort((columns.distance[rows], columns.distance[columns.parent[rows]]))
        room = QUEUE_LENGTH - len(self._jobs)
        if can_begin:
            return list(itertools.islice(filter(can_begin, rows[order].tolist()), max(room, 0)))
        return rows[order[:room]].tolist()  # type: ignore[no-any-return]

    def submit(self, workers: Workers, chunks: list[Chunk], work: Callable[[], object]) -> None:
        job = workers.submit(work)
        for chunk in chunks:
            self._jobs[chunk] = job
            set_state(chunk.table, chunk.row, self._working)


def _retry(chunk: Chunk) -> None:
    if chunk.table.columns.state[chunk.row] == ChunkState.FAILED.value:
        set_state(chunk.table, chunk.row, ChunkState.WANTED)
