"""The land as the river planner reads it."""

import math
from functools import cached_property

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.fields.compiler import noise_tape
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.fields.octaves import Fractal
from headwater.world.geometry.aabb import grown
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.rivers.drainage import Nodes
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.water.plan import Gauge

_JITTER = 0.42  # of the nodes' spacing
_NOISE = Fractal("opensimplex2s", 2, 1.0, 2.3, 0.22)


class Survey:
    """The heights, noise and coarse nodes from which rivers are planned."""

    def __init__(self, settings: Settings, grid: Grid, relief: Relief, shaper: Shaper) -> None:
        self.rules, self.sea_level = settings.rivers, settings.sea_level
        self.gauge, self.bounds, self.relief = Gauge.of(settings), grid.bounds, relief
        self._noise = noise_tape(_NOISE, derive(settings.seed, "rivers"), 2)
        self._grid, self._shaper, self.has_shapes = grid, shaper, shaper.sculpts

    @cached_property
    def lattice(self) -> Samples:
        return self._grid.coarse_lattice(self.rules.spacing)

    @cached_property
    def nodes(self) -> Nodes:
        places = sample_points(self.lattice, 0).T
        shifts = [self.noise(places * 0.731 + offset) for offset in (0.0, 517.3)]
        places = places + np.column_stack(shifts) * (_JITTER * self.lattice.spacing)
        return Nodes(np.ascontiguousarray(places), self.heights(places), self.lattice.columns)

    def heights(self, points: Float64Array) -> Float64Array:
        """Return the height with shapes, but without terraces or detail, at points (..., 2)."""
        rows = _as_rows(points)
        return self._shaper.shaped(rows, self.relief.smooth_height(rows)).reshape(points.shape[:-1])

    def near_authored(self, places: Float64Array, reach: float) -> BoolArray:
        """Return whether each place is within about `reach`, along x and z, of an authored height."""
        steps, near = math.ceil(reach / self.gauge.pitch), np.zeros(len(places), np.bool_)
        offsets = np.mgrid[-steps : steps + 1, -steps : steps + 1].reshape(2, -1).T * self.gauge.pitch
        for n, (x, z) in enumerate(places[:, :2].tolist() if self._shaper.sculpts else ()):
            if self._shaper.sculptors(grown((x, z, x, z), reach), self.gauge.pitch).size:
                near[n] = self._shaper.is_authored(_as_rows(offsets + np.array([x, z]))).any()
        return near

    def inset(self, steps: float) -> Float64Array:
        """Return the lowest and highest (x, z) that are `steps` of `Gauge.pitch` inside the world."""
        return np.reshape(self.bounds, (2, 2)) + np.array([[1], [-1]]) * steps * self.gauge.pitch  # type: ignore[no-any-return]

    def noise(self, points: Float64Array) -> Float64Array:
        """Return noise from −1 to 1, with features about 1 apart."""
        return self._noise(_as_rows(points)).reshape(points.shape[:-1])


def _as_rows(points: Float64Array) -> Float64Array:
    return np.ascontiguousarray(points[..., :2].reshape(-1, 2).T)
