"""Linear interpolation that gives the same bits on every CPU."""

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array


def piecewise_linear(x: ArrayLike, knots: ArrayLike, values: ArrayLike) -> Float64Array:
    """Interpolate `values` between rising `knots`, and hold the first and the last beyond them.

    It equals `np.interp` on x86-64. On arm64 that may fuse its multiply and add, which moves the last bit.
    """
    at, knots, values = (np.asarray(each, np.float64) for each in (x, knots, values))
    before = np.maximum(np.searchsorted(knots, at, "right") - 1, 0)
    after = np.minimum(before + 1, len(knots) - 1)
    is_held = (at <= knots[before]) | (after == before)
    slope = (values[after] - values[before]) / np.where(is_held, 1.0, knots[after] - knots[before])
    return np.where(is_held, values[before], slope * (at - knots[before]) + values[before])
