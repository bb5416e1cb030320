"""Smooth transitions between two values."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.runtime.kernels import inline


@inline
def smoothstep(value: float, start: float, end: float) -> float:
    t = min(max((value - start) * (1 / (end - start)), 0.0), 1.0)
    return t * t * (3 - 2 * t)


def smoothstep_array(values: Float64Array, start: float, end: float) -> Float64Array:
    t = np.minimum(np.maximum((values - start) / (end - start), 0), 1)
    return t * t * (3 - 2 * t)  # type: ignore[no-any-return]
