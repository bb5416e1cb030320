"""The land as the river planner reads it."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.fields.compiler import noise_tape
from headwater.world.fields.grids import sample_points
from headwater.world.fields.octaves import Fractal
from headwater.world.land.grid import Grid
from headwater.world.land.relief import Relief
from headwater.world.planning.drainage import Nodes
from headwater.world.recipes.settings import Settings
from headwater.world.seeds import derive
from headwater.world.water.shapes import Gauge

_JITTER = 0.42  # of the nodes' spacing
_WIGGLE = Fractal("opensimplex2s", 2, 1.0, 2.3, 0.22)


class Survey:
    def __init__(self, settings: Settings, grid: Grid, relief: Relief) -> None:
        self.rules, self.sea_level = settings.rivers, settings.sea_level
        self.gauge, self.bounds, self.relief = Gauge.of(settings), grid.bounds, relief
        self._wiggle = noise_tape(_WIGGLE, derive(settings.seed, "rivers"), 2)
        self.lattice = grid.coarse_lattice(self.rules.spacing)
        places = sample_points(self.lattice, 0).T
        shifts = [self.wiggle(places * 0.731 + turn) for turn in (0.0, 517.3)]
        places = places + np.column_stack(shifts) * (_JITTER * self.lattice.spacing)
        self.nodes = Nodes(np.ascontiguousarray(places), self.heights(places), self.lattice.columns)

    def heights(self, points: Float64Array) -> Float64Array:
        """The smooth height, before terraces and detail, at points (..., 2)."""
        return self.relief.smooth_height(_as_rows(points)).reshape(points.shape[:-1])

    def inset(self, steps: float) -> Float64Array:
        """The lowest and highest (x, z) that are `steps` of a course inside the world's edge."""
        return np.reshape(self.bounds, (2, 2)) + np.array([[1], [-1]]) * steps * self.gauge.pitch  # type: ignore[no-any-return]

    def wiggle(self, points: Float64Array) -> Float64Array:
        """Noise from −1 to 1, with features about 1 apart."""
        return self._wiggle(_as_rows(points)).reshape(points.shape[:-1])


def _as_rows(points: Float64Array) -> Float64Array:
    return np.ascontiguousarray(points[..., :2].reshape(-1, 2).T)
