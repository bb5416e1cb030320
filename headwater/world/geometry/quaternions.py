"""Arithmetic on rows of xyzw quaternions."""

import numpy as np

from headwater.arrays import Float64Array


def product(a: Float64Array, b: Float64Array) -> Float64Array:
    """Return the turns that do `b` and then `a`."""
    (ax, ay, az, aw), (bx, by, bz, bw) = a.T, b.T
    x, y = aw * bx + ax * bw + ay * bz - az * by, aw * by + ay * bw + az * bx - ax * bz
    z, w = aw * bz + az * bw + ax * by - ay * bx, aw * bw - ax * bx - ay * by - az * bz
    return np.column_stack([x, y, z, w])


def about_y(degrees: Float64Array) -> Float64Array:
    half, turns = np.radians(degrees) / 2, np.zeros((len(degrees), 4))
    turns[:, 1], turns[:, 3] = (
        np.round(np.sin(half), 12),
        np.round(np.cos(half), 12),
    )  # last bits differ by CPU
    return turns
