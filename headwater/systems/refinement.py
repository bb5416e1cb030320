"""Refinement. Has workers turn each chunk's `Draft` into triangles and layers; adds its `Surface`."""

from functools import partial

from headwater.components.chunk import ChunkTable, Stage
from headwater.world.chunk_tree import JobQueue, finish_chunk
from headwater.world.land.stages import Draft
from headwater.world.world import World


class Refinement:
    def __init__(self) -> None:
        self.queue = JobQueue(Stage.GENERATED, Stage.REFINING)

    def __call__(self, world: World, dt: float) -> None:
        table = world.resource(ChunkTable)
        for row, surface in self.queue.finished(world):
            finish_chunk(world, row, surface)
        for row in self.queue.next_rows(table):
            draft = world.get(table.entities[row], Draft)
            world.remove(table.entities[row], Draft)
            self.queue.submit(world, [row], partial(world.terrain.source.refine, draft))
