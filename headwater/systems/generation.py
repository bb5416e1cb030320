"""Generation. Has workers make the cells and corners of wanted chunks, nearest first; adds a `Draft`."""

from functools import partial

from headwater.components.chunk import ChunkTable, Stage
from headwater.components.surface import Surface
from headwater.world.chunk_tree import QUEUE_LENGTH, JobQueue, finish_chunk, set_stage
from headwater.world.world import World


class Generation:
    def __init__(self) -> None:
        self.queue = JobQueue(Stage.WANTED, Stage.GENERATING)

    def __call__(self, world: World, dt: float) -> None:
        table, source = world.resource(ChunkTable), world.terrain.source
        for row, made in self.queue.finished(table):
            if isinstance(made, Surface):
                finish_chunk(world, row, made)
            else:
                world.add(table.entities[row], made)
                set_stage(table, row, Stage.GENERATED)
        if (table.columns.stage == Stage.GENERATED.value).sum() > QUEUE_LENGTH:
            return  # drafts are large, so let refinement catch up
        for row in self.queue.next_rows(table):
            block = table.chunks[row].block
            if surface := source.cached(block):
                finish_chunk(world, row, surface)
            else:
                self.queue.submit(world, row, partial(source.generate, block))
