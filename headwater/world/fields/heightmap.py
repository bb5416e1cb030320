"""A grid of heights, centred on the origin, as a field."""

import math
from dataclasses import dataclass

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.world.runtime.kernels import acquire_gil, brief_kernel, inline, release_gil_if

_FEW_POINTS = 4096  # for which it keeps the GIL


@dataclass(frozen=True, eq=False)
class Heightmap:
    heights: Float32Array  # [row, column], from the north-west; at least 2 × 2
    spacing: tuple[float, float]  # along x and z

    @property
    def size(self) -> tuple[float, float]:
        """Metres from the first sample to the last, along x and z."""
        rows, columns = self.heights.shape
        return (columns - 1) * self.spacing[0], (rows - 1) * self.spacing[1]

    def __call__(self, x: Float64Array, z: Float64Array) -> Float64Array:
        return _interpolated(self.heights, self.spacing, x, z)


@inline
def _cubic(values: tuple[float, float, float, float], t: float, first: bool, last: bool) -> float:
    """Interpolate by Catmull-Rom. A value from beyond the edge is extrapolated linearly."""
    a, b, c, d = values
    a, d = 2 * b - c if first else a, 2 * c - b if last else d
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


@inline
def _locate(at: float, spacing: float, count: int) -> tuple[int, float]:
    at = at / spacing + (count - 1) / 2
    at = min(at, count - 0.5) if at > -0.5 else -0.5  # it runs on for half a sample, and is then level
    before = min(max(math.floor(at), 0), count - 2)
    return before, at - before


@inline
def _cubic_along_row(line: Float32Array, column: int, t: float) -> float:
    last = line.size - 1
    a, b, c, d = line[max(column - 1, 0)], line[column], line[column + 1], line[min(column + 2, last)]
    return _cubic((a + 0.0, b + 0.0, c + 0.0, d + 0.0), t, column == 0, column + 1 == last)


@brief_kernel
def _interpolated(
    heights: Float32Array, spacing: tuple[float, float], x: Float64Array, z: Float64Array
) -> Float64Array:
    out, (rows, columns) = np.empty(x.size), heights.shape
    thread = release_gil_if(out.size > _FEW_POINTS)
    for n in range(out.size):
        (column, s), (row, t) = _locate(x[n], spacing[0], columns), _locate(z[n], spacing[1], rows)
        four = (
            _cubic_along_row(heights[max(row - 1, 0)], column, s),
            _cubic_along_row(heights[row], column, s),
            _cubic_along_row(heights[row + 1], column, s),
            _cubic_along_row(heights[min(row + 2, rows - 1)], column, s),
        )
        out[n] = _cubic(four, t, row == 0, row + 2 == rows)
    acquire_gil(thread)
    return out
