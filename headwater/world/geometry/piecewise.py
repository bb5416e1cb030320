"""Linear interpolation that gives the same bits on every CPU."""

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array


def piecewise_linear(x: ArrayLike, knots: ArrayLike, values: ArrayLike) -> Float64Array:
    """Interpolate `values` between rising `knots`, and hold the first and the last beyond them.

    It equals `np.interp` on x86-64. On arm64 that may fuse its multiply and add, which moves the last bit.
    """
    at, knots, values = (np.asarray(each, np.float64) for each in (x, knots, values))
    at = np.clip(at, knots[0], knots[-1])
    before = np.searchsorted(knots, at, "right") - 1
    after = np.minimum(before + 1, len(knots) - 1)
    slope = (values[after] - values[before]) / np.where(after > before, knots[after] - knots[before], 1.0)
    return np.where(at == knots[before], values[before], slope * (at - knots[before]) + values[before])
