"""Coarse maps of distance: making them, and reading any coarse map smoothly."""

import math

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.fields.grids import Samples, spline_weights
from headwater.world.runtime.kernels import brief_kernel


@brief_kernel
def chamfer(distances: Float64Array, spacing: float) -> None:
    """Run a chamfer distance transform in place, with knight's moves so that it is nearly isotropic."""
    rows, columns = distances.shape
    for sign in (1, -1):
        for index in range(rows * columns):
            row, column = divmod(index if sign > 0 else rows * columns - 1 - index, columns)
            for down, across in ((0, 1), (1, 1), (1, 0), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1)):
                other_row, other = row - sign * down, column - sign * across
                if 0 <= other_row < rows and 0 <= other < columns:
                    further = distances[other_row, other] + spacing * math.sqrt(down * down + across * across)
                    distances[row, column] = min(distances[row, column], further)


@brief_kernel
def spline_at(values: Float64Array, lattice: Samples, points: Float64Array) -> Float64Array:
    """Sample the map at `points` with a quadratic B-spline."""
    out = np.zeros(points.shape[1])
    for n in range(out.size):
        across = (points[0, n] - lattice.x) / lattice.spacing - lattice.i - lattice.shift
        down = (points[1, n] - lattice.z) / lattice.spacing - lattice.j - lattice.shift
        column, row = math.floor(across + 0.5), math.floor(down + 0.5)
        along = spline_weights(across - column)
        for j, weight in enumerate(spline_weights(down - row)):
            line = values[min(max(row + j - 1, 0), lattice.rows - 1)]
            for i in range(3):
                out[n] += weight * along[i] * line[min(max(column + i - 1, 0), lattice.columns - 1)]
    return out
