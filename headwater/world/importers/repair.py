"""Mend a grid of heights: fill its gaps, smooth away the steps of too few bits, and find a flat ocean."""

import numpy as np

from headwater.arrays import BoolArray, Float32Array
from headwater.world.geometry.regions import label_regions
from headwater.world.runtime.kernels import kernel, routine

_RADII = (32, 16, 16, 8, 8, 4, 4, 2, 2, 1, 1, 1)  # of each blur, in samples


def fill_gaps(values: Float32Array) -> Float32Array:
    """Fill each NaN with a smooth blend of the data round it, from ever coarser copies of the grid."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    rows, columns = values.shape
    padded = np.pad(values, ((0, rows % 2), (0, columns % 2)), "edge")
    corners = [padded[down::2, across::2] for down in (0, 1) for across in (0, 1)]
    counts = sum((~np.isnan(each)).astype(np.float32) for each in corners)
    with np.errstate(invalid="ignore"):
        coarse = sum(map(np.nan_to_num, corners)) / counts
    guess = fill_gaps(np.asarray(coarse, np.float32)).repeat(2, axis=0).repeat(2, axis=1)[:rows, :columns]
    low, high = np.nanmin(values), np.nanmax(values)
    for _ in range(4):
        guess = np.clip(_blurred(np.where(gaps, guess, values), 1), low, high)
    return np.where(gaps, guess, values)


def without_steps(levels: Float32Array) -> Float32Array:
    """Return a smooth surface that still rounds to these whole numbers."""
    low, high = np.maximum(levels - 0.499, levels.min()), np.minimum(levels + 0.499, levels.max())
    smooth = levels
    for radius in _RADII:
        smooth = np.clip(_blurred(smooth, radius), low, high)
    return smooth


@routine
def _mirrored(line: Float32Array, at: int) -> float:
    """Return `line[at]`, point-reflected beyond either end so that a slope carries on."""
    end = min(max(at, 0), line.size - 1)
    return 2.0 * line[end] - line[2 * end - at]  # type: ignore[no-any-return]


@kernel
def _blur_and_transpose(values: Float32Array, radius: int) -> Float32Array:
    rows, columns = values.shape
    out, radius = np.empty((columns, rows), np.float32), min(radius, columns - 1)
    for row in range(rows):
        line, total = values[row], 0.0
        for at in range(-radius, radius):
            total += _mirrored(line, at)
        for at in range(columns):
            total += _mirrored(line, at + radius)
            out[at, row] = total / (2 * radius + 1)
            total -= _mirrored(line, at - radius)
    return out


def _blurred(values: Float32Array, radius: int) -> Float32Array:
    return _blur_and_transpose(_blur_and_transpose(np.ascontiguousarray(values), radius), radius)


def ocean_among(level: BoolArray) -> BoolArray:
    """Return which of the samples at exactly sea level are sea: flats of 3 × 3, and all that joins them.

    The rest are land that passes through that height.
    """
    padded = np.pad(level, 1, "edge")
    threes = padded[:-2] & padded[1:-1] & padded[2:]
    flats = threes[:, :-2] & threes[:, 1:-1] & threes[:, 2:]
    if not flats.any():
        return flats
    groups = label_regions(level.ravel(), level.shape[1]).reshape(level.shape)
    return np.isin(groups, np.unique(groups[flats]))
