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
_WIGGLE = Fractal("opensimplex2s", 2, 1.0, 2.3, 0.22)


class Survey:
    def __init__(self, settings: Settings, grid: Grid, relief: Relief, shaper: Shaper) -> None:
        self.rules, self.sea_level = settings.rivers, settings.sea_level
        self.gauge, self.bounds, self.relief = Gauge.of(settings), grid.bounds, relief
        self._wiggle = noise_tape(_WIGGLE, derive(settings.seed, "rivers"), 2)
        self._grid, self._shaper, self.has_shapes = grid, shaper, shaper.sculpts

    @cached_property
    def lattice(self) -> Samples:
        return self._grid.coarse_lattice(self.rules.spacing)

    @cached_property
    def nodes(self) -> Nodes:
        places = sample_points(self.lattice, 0).T
        shifts = [self.wiggle(places * 0.731 + turn) for turn in (0.0, 517.3)]
        places = places + np.column_stack(shifts) * (_JITTER * self.lattice.spacing)
        return Nodes(np.ascontiguousarray(places), self.heights(places), self.lattice.columns)

    def heights(self, points: Float64Array) -> Float64Array:
        """The height with shapes, but without terraces or detail, at points (..., 2)."""
        rows = _as_rows(points)
        return self._shaper.shaped(rows, self.relief.smooth_height(rows)).reshape(points.shape[:-1])

    def near_authored(self, places: Float64Array, reach: float) -> BoolArray:
        """Whether ground with an authored height lies within about `reach` of each place, along x and z."""
        steps, near = math.ceil(reach / self.gauge.pitch), np.zeros(len(places), np.bool_)
        round_it = np.mgrid[-steps : steps + 1, -steps : steps + 1].reshape(2, -1).T * self.gauge.pitch
        for n, (x, z) in enumerate(places[:, :2].tolist() if self._shaper.sculpts else ()):
            if self._shaper.sculptors(grown((x, z, x, z), reach), self.gauge.pitch).size:
                near[n] = self._shaper.is_authored(_as_rows(round_it + np.array([x, z]))).any()
        return near

    def inset(self, steps: float) -> Float64Array:
        """The lowest and highest (x, z) that are `steps` of a course inside the world's edge."""
        return np.reshape(self.bounds, (2, 2)) + np.array([[1], [-1]]) * steps * self.gauge.pitch  # type: ignore[no-any-return]

    def wiggle(self, points: Float64Array) -> Float64Array:
        """Noise from −1 to 1, with features about 1 apart."""
        return self._wiggle(_as_rows(points)).reshape(points.shape[:-1])


def _as_rows(points: Float64Array) -> Float64Array:
    return np.ascontiguousarray(points[..., :2].reshape(-1, 2).T)
