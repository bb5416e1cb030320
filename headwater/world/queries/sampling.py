"""The ground under points."""

import math

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.chunk import Block
from headwater.components.surface import TriangleIndex
from headwater.world.kernels import brief_kernel, routine
from headwater.world.land.source import GroundSource
from headwater.world.queries.grouping import by_block
from headwater.world.queries.triangles import bin_of, corners, floor_height, unit_normal

# A few points on unloaded ground mesh blocks this small. More than that many cost as much as the chunk.
_SMALL_BLOCK, _MOST_SMALL_BLOCKS = 4, 2
_HAIR = 1e-6  # metres: a point this near to a bin's border reads both bins
_ON_GROUND = 1e-4  # metres: a point this far under the ground still stands on it


@routine
def _floor_under(index: TriangleIndex, x: float, z: float, ceiling: float) -> tuple[float, int]:
    best, best_rank, found = -math.inf, -math.inf, -1
    across, down = x - index.corner_x, z - index.corner_z
    for row in range(bin_of(index, down - _HAIR), bin_of(index, down + _HAIR) + 1):
        first = index.first[row * index.bins + bin_of(index, across - _HAIR)]
        for item in range(first, index.first[row * index.bins + bin_of(index, across + _HAIR) + 1]):
            triangle = corners(index, index.items[item])
            height = floor_height(triangle, x, z)
            if -math.inf < height <= ceiling:
                # On a shared edge take the triangle to the south-east, which every block there holds.
                rank = height + _HAIR * (floor_height(triangle, x + _HAIR, z + 0.618 * _HAIR) > -math.inf)
                if rank > best_rank:
                    best, best_rank, found = height, rank, index.items[item]
    return best, found


@brief_kernel
def _drop(index: TriangleIndex, points: Float64Array, chosen: Int64Array, out: Float64Array) -> None:
    for n in chosen:
        ceiling = points[2, n] + _ON_GROUND if len(points) > 2 else math.inf
        height, triangle = _floor_under(index, points[0, n], points[1, n], ceiling)
        if triangle >= 0:
            out[n, 0] = height
            out[n, 1], out[n, 2], out[n, 3] = unit_normal(corners(index, triangle))


def drop_points(source: GroundSource, points: Float64Array) -> Float64Array:
    """Rows of height and normal, for `points` with the rows x, z and, optionally, a ceiling."""
    out = np.full((points.shape[1], 4), np.nan)
    x0, z0, x1, z1 = source.grid.bounds
    inside = np.flatnonzero((points[0] >= x0) & (points[0] <= x1) & (points[1] >= z0) & (points[1] <= z1))
    for chunk, chosen in by_block(source.grid, points, inside):
        for block, some in _cheapest_blocks(source, chunk, points, chosen):
            _drop(source.index(block), points, some, out)
    return out


def _cheapest_blocks(
    source: GroundSource, chunk: Block, points: Float64Array, chosen: Int64Array
) -> list[tuple[Block, Int64Array]]:
    if source.cached(chunk) is None:
        small = list(by_block(source.grid, points, chosen, _SMALL_BLOCK))
        if len(small) <= _MOST_SMALL_BLOCKS:
            return small
    return [(chunk, chosen)]
