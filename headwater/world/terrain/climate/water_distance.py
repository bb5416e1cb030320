"""The distance to water that the climate uses, interpolated smoothly from a coarse map."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.fields.distance_maps import chamfer, spline_at
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.recipes.settings import Settings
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
        chamfer(self._map, lattice.spacing)

    def at(self, points: Float64Array) -> Float64Array:
        return spline_at(self._map, self._lattice, points)
