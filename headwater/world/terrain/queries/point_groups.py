"""Group points by the block that they lie in."""

import math
from collections.abc import Iterator

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.meshing.patch import CORNER_GRID

_INSET = 1 / CORNER_GRID  # the world's edge belongs to the block inside it


@inline
def block_along(value: float, offset: float, side: float, low: float, high: float) -> int:
    return math.floor((min(max(value, low + _INSET), high - _INSET) - offset) / side)


@brief_kernel
def _group(
    points: Float64Array, chosen: Int64Array, lattice: tuple[float, float, float], bounds: tuple[float, ...]
) -> tuple[Int64Array, Int64Array]:
    """Counting-sort `chosen` by a hash of their blocks. Return them, and a row (i, j, end) for each block."""
    side, offset_x, offset_z = lattice
    slots, in_world = 4, ((bounds[2] - bounds[0]) / side + 2) * ((bounds[3] - bounds[1]) / side + 2)
    while slots < 2 * min(chosen.size, in_world):
        slots *= 2
    table, blocks = np.zeros(slots, np.int32), np.empty((chosen.size, 3), np.int64)
    group_of, groups, last = np.empty(chosen.size, np.uint32), 0, (0, 0)
    for n in range(chosen.size):
        i = block_along(points[0, chosen[n]], offset_x, side, bounds[0], bounds[2])
        j = block_along(points[1, chosen[n]], offset_z, side, bounds[1], bounds[3])
        if n and (i, j) == last:  # as most points in rows are
            group_of[n] = group_of[n - 1]
            blocks[group_of[n], 2] += 1
            continue
        last, slot = (i, j), (i * 0x1E3779B1 + j * 0x05EBCA77) & (slots - 1)
        while table[slot] and (blocks[table[slot] - 1, 0] != i or blocks[table[slot] - 1, 1] != j):
            slot = (slot + 1) & (slots - 1)
        if not table[slot]:
            blocks[groups, 0], blocks[groups, 1], blocks[groups, 2] = i, j, 0
            groups += 1
            table[slot] = groups
        group_of[n] = table[slot] - 1
        blocks[group_of[n], 2] += 1
    start = 0
    for group in range(groups):
        blocks[group, 2], start = start, start + blocks[group, 2]
    order = np.empty(chosen.size, np.int64)
    for n in range(chosen.size):
        order[blocks[group_of[n], 2]] = chosen[n]
        blocks[group_of[n], 2] += 1
    return order, blocks[:groups]


def group_by_block(
    grid: Grid, points: Float64Array, chosen: Int64Array, size: int = CHUNK_CELLS
) -> Iterator[tuple[Block, Int64Array]]:
    """Yield each full-detail block, with the `chosen` columns of `points` (rows x, z) that lie in it."""
    order, blocks = _group(points, chosen, (grid.cell_size * size, grid.offset_x, grid.offset_z), grid.bounds)
    start = 0
    for i, j, end in blocks.tolist():
        yield Block(0, i, j, size), order[start:end]
        start = end


def cells_under(grid: Grid, points: Float64Array) -> Int64Array:
    """Return a row (i, j) for the cell of each column (x, z) of `points`."""
    inside = np.clip(points[:2].T, np.add(grid.bounds[:2], _INSET), np.subtract(grid.bounds[2:], _INSET))
    return np.floor((inside - (grid.offset_x, grid.offset_z)) / grid.cell_size).astype(np.int64, order="C")
