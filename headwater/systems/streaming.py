"""Streaming. Reads viewers and `Chunk.split`; spawns and despawns chunk entities."""

import numpy as np

from headwater.arrays import vector
from headwater.components.chunk import CHUNK_CELLS, COARSEST_LEVEL, Block, ChunkTable, Stage
from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.errors import number
from headwater.world.chunk_tree import despawn_chunk, spawn_chunk
from headwater.world.land.grid import Grid
from headwater.world.world import World

_MOST_ROOTS_AWAY = 12  # bounds the tree in an endless world, whatever a viewer asks for
_KEEP = 1.15  # roots are kept this much further out than they are wanted
_MOST_CHANGES = 16  # chunks split or merged in a tick


def streaming(world: World, dt: float) -> None:
    table = world.resource(ChunkTable)
    _update_roots(world, table)
    columns = table.columns
    merged = np.flatnonzero(~columns.split & (columns.children > 0) & (columns.stage != Stage.UNUSED.value))
    for row in merged[:_MOST_CHANGES].tolist():
        if row in table.chunks:
            for block in table.chunks[row].block.children():
                if block in table.rows:
                    despawn_chunk(world, table.rows[block])
    ready = columns.stage == Stage.READY.value
    opening = np.flatnonzero(columns.split & (columns.children == 0) & ready & (columns.level > 0))
    for row in opening[np.argsort(columns.distance[opening])[:_MOST_CHANGES]].tolist():
        for block in table.chunks[row].block.children():
            spawn_chunk(world, block, row)


def _update_roots(world: World, table: ChunkTable) -> None:
    grid = world.terrain.source.grid
    level = _root_level(grid)
    wanted: dict[Block, None] = {}
    kept: set[Block] = set()
    for _, transform, viewer in world.query(Transform, Viewer):
        x, _, z = vector("a viewer's position", transform.position, 3).tolist()
        farthest = _MOST_ROOTS_AWAY * CHUNK_CELLS * grid.spacing(level)
        near = min(number("Viewer.distance", viewer.distance, 1), farthest)
        far = near * _KEEP
        wanted |= dict.fromkeys(grid.blocks((x - near, z - near, x + near, z + near), level))
        kept.update(grid.blocks((x - far, z - far, x + far, z + far), level))
    roots = np.flatnonzero((table.columns.parent == 0) & (table.columns.stage != Stage.UNUSED.value))
    for row in roots.tolist():
        if table.chunks[row].block not in kept:
            despawn_chunk(world, row)
    for block in wanted:
        if block not in table.rows:
            spawn_chunk(world, block)


def _root_level(grid: Grid) -> int:
    """The level at which four chunks cover the world."""
    level = 0
    while level < COARSEST_LEVEL and CHUNK_CELLS * grid.spacing(level) < max(map(abs, grid.bounds)):
        level += 1
    return level
