"""Arithmetic on xyzw quaternions."""

from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.runtime.kernels import inline


def _compose(a: Any, b: Any) -> tuple[Any, Any, Any, Any]:
    """Return the turn that does `b` and then `a`."""
    x = a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1]
    y = a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2]
    z = a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0]
    return x, y, z, a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]


compose = inline(_compose)


def product(a: Float64Array, b: Float64Array) -> Float64Array:
    """Return `compose` of each pair of rows."""
    return np.column_stack(_compose(a.T, b.T))


def about_y(degrees: Float64Array) -> Float64Array:
    half, turns = np.radians(degrees) / 2, np.zeros((len(degrees), 4))
    turns[:, 1::2] = np.round([np.sin(half), np.cos(half)], 12).T  # their last bits differ by CPU
    return turns
