"""Generation. Has workers make the cells of wanted chunks, nearest first; adds a `Draft`."""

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
        for row, family in self.queue.finished(world):
            if isinstance(made := family[table.chunks[row].block], Surface):
                finish_chunk(world, row, made)
            else:
                world.add(table.entities[row], made)
                set_stage(table, row, Stage.GENERATED)
        if (table.columns.stage == Stage.GENERATED.value).sum() > QUEUE_LENGTH:
            return  # drafts are large, so let refinement catch up
        families: dict[int, list[int]] = {}
        for row in self.queue.next_rows(table):
            if surface := source.cached(table.chunks[row].block):
                finish_chunk(world, row, surface)
            else:  # a root, or a chunk that is slow to make, goes alone
                parent = int(table.columns.parent[row]) * source.land.is_lattice
                families.setdefault(parent or -row, []).append(row)
        for rows in families.values():
            self.queue.submit(
                world, rows, partial(source.generate_all, [table.chunks[row].block for row in rows])
            )
