"""The `generation` system. It has workers make the cells of new chunks, nearest first, and adds a `Draft`."""

from functools import partial

from headwater.components.chunk import Chunk, ChunkState, ChunkTable
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.jobs import QUEUE_LENGTH, JobQueue
from headwater.world.streaming.province_gate import ProvinceGate
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.terrain.mesher import Draft, Mesher
from headwater.world.world import World


class GenerationSystem:
    def __init__(self) -> None:
        self._queue = JobQueue(ChunkState.WANTED, ChunkState.GENERATING)
        self._gate = ProvinceGate()

    def __call__(self, world: World, dt: float) -> None:
        table, workers, provider = world.resource(ChunkTable), world.resource(Workers), world.terrain.provider
        for chunk, made in self._queue.finished(workers):
            world.add(table.entities[chunk.row], Draft.of(chunk.block, made[chunk.block]))
        if (table.columns.state == ChunkState.GENERATED.value).sum() > QUEUE_LENGTH:
            return  # drafts are large, so let refinement catch up
        batches: dict[tuple[int, bool], list[Chunk]] = {}
        gate = self._gate.begin(provider, table, world.resource(ProvinceJobs)) if provider.provinces else None
        for row in self._queue.next_rows(table, gate):
            if surface := provider.cached(block := (chunk := table.chunks[row]).block):
                world.add(table.entities[row], Draft.of(block, surface))  # refinement may be a plugin's
            else:  # a root, or a chunk that is slow to make, goes alone
                parent = int(table.columns.parent[row]) * provider.parts[Mesher].batches
                batches.setdefault((parent or -row, chunk in self._gate.provisional), []).append(chunk)
        for (_, is_provisional), chunks in batches.items():
            generate = provider.generate_provisional if is_provisional else provider.generate_all
            self._queue.submit(workers, chunks, partial(generate, [each.block for each in chunks]))
