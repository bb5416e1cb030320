"""Candidates in rows, along the lines where a field is a whole number: avenues, hedges and vineyards.

One stands wherever such a line crosses an edge of the world's lattice more squarely than not. Each is found
from its own edge alone, so any region sees the same ones.
"""

from collections.abc import Callable

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int64Array, Region
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.geometry.hash_noise import hash64, hash_fraction
from headwater.world.geometry.point_patterns import Candidates
from headwater.world.runtime.kernels import brief_kernel

_MOST_ROWS = 4  # rows across an edge; more are taken for a jump in the field
_ITERATIONS = 3
_NUDGE = 0.02  # of an edge: the step over which the gradient is read
_TOLERANCE = 0.1  # of an edge: how far from its row a candidate may end


def row_candidates(
    field: Callable[[Float64Array], Float64Array], nodes: Samples, seed: int, region: Region
) -> Candidates:
    """Return the candidates in a region where `field` is a whole number. `nodes` must surround the region."""
    points = sample_points(nodes, 0)
    edges, keys, ranks = _crossings(field(points).reshape(nodes.rows, nodes.columns), nodes, seed)
    starts, (axis, row, before, after) = points[:, edges[0].astype(np.int64)], edges[1:]
    along = np.array([1 - axis, axis]) * nodes.spacing
    rise, low, high = np.abs(after - before), np.zeros_like(row), np.ones_like(row)
    before, after = before - row, after - row
    for _ in range(_ITERATIONS):  # false position
        t = low + (high - low) * before / np.where(before == after, 1.0, before - after)
        error = field(found := np.ascontiguousarray(starts + along * t)) - row
        short = (error < 0) == (before < 0)
        low, before, high, after = np.where(short, (t, error, high, after), (low, before, t, error))
    ahead, aside = (np.abs(field(found + _NUDGE * step) - row - error) for step in (along, along[::-1]))
    crosses_squarely = ahead * (1.001 - 0.002 * axis) > aside  # a diagonal takes one of its two edges
    kept = (np.abs(error) <= _TOLERANCE * rise) & crosses_squarely
    x, z = found
    kept &= (x >= region[0]) & (x < region[2]) & (z >= region[1]) & (z < region[3])
    return Candidates(np.ascontiguousarray(found[:, kept]), keys[kept], ranks[kept])


@brief_kernel
def _crossings(
    values: Float64Array, nodes: Samples, seed: int
) -> tuple[Float64Array, Int64Array, Float32Array]:
    """Return a column for each crossing: its edge's first node and axis, its row, and the two end values."""
    count = 0
    for filling in (False, True):
        edges, keys, ranks = np.empty((5, count)), np.empty(count, np.int64), np.empty(count, np.float32)
        count = 0
        for j in range(nodes.rows - 1):
            for i in range(nodes.columns - 1):
                for axis in range(2):
                    here, there = values[j, i], values[j + axis, i + 1 - axis]
                    first, last = np.floor(min(here, there)) + 1, np.floor(max(here, there))
                    for n in range(int(last - first) + 1 if last - first < _MOST_ROWS else 0):
                        if filling:
                            edges[0, count], edges[1, count] = j * nodes.columns + i, axis
                            edges[2, count], edges[3, count], edges[4, count] = first + n, here, there
                            keys[count] = hash64(hash64(hash64(seed, nodes.j + j), nodes.i + i), 2 * n + axis)
                            ranks[count] = hash_fraction(keys[count], 2)
                        count += 1
    return edges, keys, ranks
