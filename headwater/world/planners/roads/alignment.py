"""Turn a route's corners into a road's smooth line and heights."""

from collections.abc import Callable

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.geometry.piecewise import piecewise_linear
from headwater.world.geometry.polylines import arc_lengths, lengths, smoothed
from headwater.world.terrain.shapes.grading import graded

_Heights = Callable[[Float64Array], Float64Array]
_Mask = Callable[[Float64Array], BoolArray]
_SMOOTHING_PASSES = 26
_MAX_EARTHWORK = 4.0  # metres of cut or fill, past which a road gets steeper instead
_MAX_GRADIENT = 0.45


def align_road(
    corners: Float64Array, step: float, gradient: float, ground: _Heights, is_wet: _Mask
) -> Float64Array:
    """Return a road's centre line through some corners, as rows of x, z and height.

    A corner's height is NaN unless the corner is fixed. The line runs straight between two fixed corners.
    `ground` and `is_wet` take points as a (2, n) array of x and z.
    """
    counts = np.maximum(np.round(lengths(np.diff(corners, axis=0)) / step), 1).astype(int)
    firsts = np.concatenate([[0], np.cumsum(counts)])
    line = np.column_stack(
        [piecewise_linear(np.arange(firsts[-1] + 1), firsts, column) for column in corners.T]
    )
    line[firsts] = corners
    fixed = ~np.isnan(line[:, 2])
    pinned = fixed.copy()
    for _ in range(4):  # where rounding a corner would put it in the water, it keeps the corner
        xz = _relaxed(line[:, :2], pinned)
        if not (wet := is_wet(xz.T) & ~pinned).any():
            break
        pinned |= wet
    xz = np.round(xz * 64) / 64
    heights = _heights(arc_lengths(xz), ground(xz.T), line[:, 2], gradient)
    return np.column_stack([xz, np.round(heights * 256) / 256])


def _relaxed(xz: Float64Array, pinned: BoolArray) -> Float64Array:
    xz, share = xz.copy(), 0.25 * ~pinned[1:-1, None]
    for _ in range(_SMOOTHING_PASSES):
        xz[1:-1] += (xz[:-2] + xz[2:] - 2 * xz[1:-1]) * share
    return xz


def _heights(along: Float64Array, ground: Float64Array, given: Float64Array, gradient: float) -> Float64Array:
    pins = np.flatnonzero(~np.isnan(given))
    heights = graded(ground, along * gradient).clip(ground - _MAX_EARTHWORK, ground + _MAX_EARTHWORK)
    heights = graded(heights, along * max(_MAX_GRADIENT, gradient))
    needed = np.abs(np.diff(given[pins])) / np.maximum(np.diff(along[pins]), 1e-6)
    slopes = np.abs(np.diff(heights)) / np.maximum(np.diff(along), 1e-6)
    steepest = max(gradient, needed.max(), slopes.max())
    cones = np.abs(along - along[pins, None]) * steepest
    low, high = (given[pins, None] - cones).max(axis=0), (given[pins, None] + cones).min(axis=0)
    heights = smoothed(heights.clip(low, high), 1)
    heights[pins] = given[pins]
    return heights
