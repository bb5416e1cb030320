"""Per-walker memory in arrays, for the systems that look round only once a walker has moved some way."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array, Int64Array
from headwater.world.runtime.kernels import brief_kernel


def realigned(values: NDArray[Any], before: Int64Array, after: Int64Array, fill: float) -> NDArray[Any]:
    """Return rows that were kept for the entities `before`, for those `after`. A new one's row is `fill`."""
    rows = np.full((after.size, *values.shape[1:]), fill, values.dtype)
    _, old, new = np.intersect1d(before, after, assume_unique=True, return_indices=True)
    rows[new] = values[old]
    return rows


@brief_kernel
def due(positions: Float64Array, seen_at: Float64Array, stride: float) -> Int64Array:
    """Return the walkers that are over `stride` from where they were last seen, and note where they are."""
    found, count = np.empty(len(positions), np.int64), 0
    if seen_at.shape != positions.shape:
        raise ValueError("what was saved of the walkers does not match them")
    for n in range(len(positions)):
        x, y, z = positions[n, 0], positions[n, 1], positions[n, 2]
        if (x - seen_at[n, 0]) ** 2 + (y - seen_at[n, 1]) ** 2 + (z - seen_at[n, 2]) ** 2 > stride * stride:
            seen_at[n, 0], seen_at[n, 1], seen_at[n, 2] = x, y, z
            found[count], count = n, count + 1
    return found[:count]
