"""The `refinement` system. It has workers mesh each chunk's `Draft`, and adds its `Surface`."""

from functools import partial

from headwater.components.chunk import ChunkState, ChunkTable
from headwater.components.surface import Surface
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.jobs import JobQueue
from headwater.world.terrain.mesher import Draft
from headwater.world.world import World


class RefinementSystem:
    def __init__(self) -> None:
        self._queue = JobQueue(ChunkState.GENERATED, ChunkState.REFINING)

    def __call__(self, world: World, dt: float) -> None:
        table, workers = world.resource(ChunkTable), world.resource(Workers)
        for chunk, surface in self._queue.finished(workers):
            world.add(table.entities[chunk.row], surface)
        for row in self._queue.next_rows(table):
            entity, draft = table.entities[row], world.get(table.entities[row], Draft)
            if isinstance(draft.ground, Surface):
                world.add(entity, draft.ground)
            else:
                self._queue.submit(
                    workers, [table.chunks[row]], partial(world.terrain.provider.refine, draft)
                )
                world.remove(entity, Draft)
