"""The `streaming` system. It reads viewers and `Chunk.split`, and spawns and despawns chunk entities."""

import numpy as np

from headwater.arrays import vector
from headwater.components.chunk import CHUNK_CELLS, COARSEST_LEVEL, Block, ChunkState, ChunkTable
from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.errors import number
from headwater.world.streaming.chunk_tree import despawn_children, spawn_chunk
from headwater.world.terrain.grid import Grid
from headwater.world.world import World

_MAX_ROOTS_AWAY = 12  # bounds the tree in an endless world, whatever a viewer asks for
_HYSTERESIS = 1.15  # roots are kept this much further out than they are wanted
_MAX_CHANGES = 16  # chunks split or merged in a tick


def streaming(world: World, dt: float) -> None:
    table, grid = world.resource(ChunkTable), world.terrain.provider.grid
    _update_roots(world, table, grid)
    columns = table.columns
    merged = ~columns.split & (columns.children > 0) & (columns.state != ChunkState.UNUSED.value)
    for row in np.flatnonzero(merged)[:_MAX_CHANGES].tolist():
        if row in table.chunks:
            despawn_children(world.state.entities, table, table.chunks[row].block)
    ready = columns.state == ChunkState.READY.value
    splitting = np.flatnonzero(columns.split & (columns.children < columns.quarters) & ready)
    for row in splitting[np.argsort(columns.distance[splitting])[:_MAX_CHANGES]].tolist():
        for block in table.chunks[row].block.children():
            if block not in table.rows:
                spawn_chunk(world.state.entities, grid, block)


def _update_roots(world: World, table: ChunkTable, grid: Grid) -> None:
    level = _root_level(grid)
    wanted: dict[Block, None] = {}
    kept: set[Block] = set()
    for _, transform, viewer in world.query(Transform, Viewer):
        x, _, z = vector("a viewer's position", transform.position, 3).tolist()
        farthest = _MAX_ROOTS_AWAY * CHUNK_CELLS * grid.spacing(level)
        near = min(number("Viewer.distance", viewer.distance, 1), farthest)
        far = near * _HYSTERESIS
        wanted |= dict.fromkeys(grid.blocks((x - near, z - near, x + near, z + near), level))
        kept.update(grid.blocks((x - far, z - far, x + far, z + far), level))
    roots = np.flatnonzero((table.columns.parent == 0) & (table.columns.state != ChunkState.UNUSED.value))
    for row in roots.tolist():
        if table.chunks[row].block not in kept:
            world.despawn(table.entities[row])
    for block in wanted:
        if block not in table.rows:
            spawn_chunk(world.state.entities, grid, block)


def _root_level(grid: Grid) -> int:
    """Return the level at which four chunks cover the world."""
    level = 0
    while level < COARSEST_LEVEL and CHUNK_CELLS * grid.spacing(level) < max(map(abs, grid.bounds)):
        level += 1
    return level
