"""The `generation` system. It has workers make the cells of new chunks, nearest first, and adds a `Draft`."""

import functools
from collections.abc import Callable
from functools import partial

import numpy as np

from headwater.components.chunk import Chunk, ChunkState, ChunkTable
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.jobs import QUEUE_LENGTH, JobQueue
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.terrain.mesher import Draft, Mesher
from headwater.world.terrain.territory import Key
from headwater.world.world import World

_FAR = 1500.0  # metres


class GenerationSystem:
    def __init__(self) -> None:
        self._queue = JobQueue(ChunkState.WANTED, ChunkState.GENERATING)
        self._needs = dict[Chunk, tuple[Key, ...]]()  # of the chunks that are waiting

    def __call__(self, world: World, dt: float) -> None:
        table, workers, provider = world.resource(ChunkTable), world.resource(Workers), world.terrain.provider
        for chunk, made in self._queue.finished(workers):
            world.add(table.entities[chunk.row], Draft.of(chunk.block, made[chunk.block]))
        if (table.columns.state == ChunkState.GENERATED.value).sum() > QUEUE_LENGTH:
            return  # drafts are large, so let refinement catch up
        batches: dict[int, list[Chunk]] = {}
        for row in self._queue.next_rows(table, self._gate(world, table) if provider.provinces else None):
            if surface := provider.cached(block := table.chunks[row].block):
                world.add(table.entities[row], Draft.of(block, surface))  # refinement may be a plugin's
            else:  # a root, or a chunk that is slow to make, goes alone
                parent = int(table.columns.parent[row]) * provider.parts[Mesher].batches
                batches.setdefault(parent or -row, []).append(table.chunks[row])
        for chunks in batches.values():
            work = partial(provider.generate_all, [each.block for each in chunks])
            self._queue.submit(workers, chunks, work)

    def _gate(self, world: World, table: ChunkTable) -> Callable[[int], bool]:
        """Return a test of whether a row's provinces are solved, which asks for those that are not.

        Far parts of the horizon go a job at a time, or the ground underfoot would queue behind them all.
        """
        provider, jobs = world.terrain.provider, world.resource(ProvinceJobs)
        known, self._needs = self._needs, {}
        are_ready = functools.cache(lambda keys: all(jobs.request(keys).values()))

        columns = table.columns
        families = np.where(columns.parent > 0, columns.parent, np.arange(columns.parent.size))
        is_far = columns.distance[families] > _FAR
        is_far &= provider.grid.cell_size * 2.0**columns.level >= provider.pipeline.horizon_spacing
        begun = set(families[is_far & (columns.state == ChunkState.GENERATING.value)].tolist())

        def can_begin(row: int) -> bool:
            if is_far[row]:
                begun.update(() if begun else [families[row]])
                return families[row] in begun
            if (keys := known.get(chunk := table.chunks[row])) is None:
                keys = provider.provinces_for(chunk.block)
            self._needs[chunk] = keys
            return are_ready(keys)

        return can_begin
