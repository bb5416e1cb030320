"""The distance to water that the climate uses, interpolated smoothly from a coarse map."""

import math

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.fields.grids import Samples, sample_points, spline_weights
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.grid import ENDLESS, Grid
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.water.network import WaterNetwork

FARTHEST = 1000.0
"""The greatest distance to water, in metres. It is the distance everywhere in an endless world."""


class WaterDistance:
    def __init__(
        self, grid: Grid, settings: Settings, relief: Relief, shaper: Shaper, water: WaterNetwork
    ) -> None:
        self._lattice, self._map = Samples(1.0, 0.5, 0.0, 0.0, 0, 0, 1, 1), np.full((1, 1), FARTHEST)
        if grid.bounds == ENDLESS:
            return
        self._lattice = lattice = grid.coarse_lattice(settings.rivers.spacing)
        points, near = sample_points(lattice, 0), lattice.spacing
        planes = np.full((2, lattice.rows, lattice.columns), np.inf, np.float32)
        water.rasterise(lattice, near, planes)
        fresh = planes[0].ravel().astype(np.float64)
        # Drawn water, or any other shape in the sea, would change the climate and so the ground far away.
        heights = shaper.shaped(points, relief.smooth_height(points), only_coast=True)
        seeds = np.where(heights < settings.sea_level, 0, np.where(fresh < near, fresh, FARTHEST))
        self._map = seeds.reshape(lattice.rows, lattice.columns)
        _chamfer(self._map, lattice.spacing)

    def at(self, points: Float64Array) -> Float64Array:
        return _interpolate(self._map, self._lattice, points)


@brief_kernel
def _chamfer(distances: Float64Array, spacing: float) -> None:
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
def _interpolate(values: Float64Array, lattice: Samples, points: Float64Array) -> Float64Array:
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
