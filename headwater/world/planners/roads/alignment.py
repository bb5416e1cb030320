"""Turn a route's corners into a road's smooth line and heights."""

from collections.abc import Callable

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.geometry.polylines import lengths, smoothed, stations
from headwater.world.terrain.shapes.grading import graded

_ROUNDS = 26  # of smoothing
_DEEPEST = 4.0  # metres of cut or fill, past which it would rather be steeper
_STEEPEST = 0.45


def lay(
    corners: Float64Array,
    step: float,
    gradient: float,
    ground: Callable[[Float64Array], Float64Array],
    is_wet: Callable[[Float64Array], BoolArray],
) -> Float64Array:
    """From rows of x, z and a height that is NaN unless the corner is fixed, to rows of x, z and height.

    Between two fixed corners it runs straight. The functions take the columns (x, z) of points.
    """
    counts = np.maximum(np.round(lengths(np.diff(corners, axis=0)) / step), 1).astype(int)
    firsts = np.concatenate([[0], np.cumsum(counts)])
    line = np.column_stack([np.interp(np.arange(firsts[-1] + 1), firsts, column) for column in corners.T])
    line[firsts] = corners
    fixed = ~np.isnan(line[:, 2])
    held = fixed.copy()
    for _ in range(4):  # where rounding a corner would put it in the water, it keeps the corner
        xz = _relaxed(line[:, :2], held)
        if not (wet := is_wet(xz.T) & ~held).any():
            break
        held |= wet
    xz = np.round(xz * 64) / 64
    return np.column_stack(
        [xz, np.round(_heights(stations(xz), ground(xz.T), line[:, 2], gradient) * 256) / 256]
    )


def _relaxed(xz: Float64Array, held: BoolArray) -> Float64Array:
    xz, share = xz.copy(), 0.25 * ~held[1:-1, None]
    for _ in range(_ROUNDS):
        xz[1:-1] += (xz[:-2] + xz[2:] - 2 * xz[1:-1]) * share
    return xz


def _heights(along: Float64Array, land: Float64Array, given: Float64Array, gradient: float) -> Float64Array:
    pins = np.flatnonzero(~np.isnan(given))
    heights = graded(land, along * gradient).clip(land - _DEEPEST, land + _DEEPEST)
    heights = graded(heights, along * max(_STEEPEST, gradient))
    needed = np.abs(np.diff(given[pins])) / np.maximum(np.diff(along[pins]), 1e-6)
    steepest = max(
        gradient, needed.max(), (np.abs(np.diff(heights)) / np.maximum(np.diff(along), 1e-6)).max()
    )
    cones = np.abs(along - along[pins, None]) * steepest
    heights = smoothed(
        heights.clip((given[pins, None] - cones).max(axis=0), (given[pins, None] + cones).min(axis=0)), 1
    )
    heights[pins] = given[pins]
    return heights
