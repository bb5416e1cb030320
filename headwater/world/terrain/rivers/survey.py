"""The land as the river planner reads it."""

import math
from functools import cached_property

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.fields.compiler import noise_tape
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.fields.octaves import Fractal
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import arc_lengths, lengths, right_normals, smoothed, upper_envelope
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.rivers.drainage import Nodes
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.territory import OVERLAP
from headwater.world.terrain.water.plan import Gauge

_JITTER = 0.42  # of the nodes' spacing
_MOST_VALLEY_NODES = 512  # along a side
_BED = 2.0  # about the metres from a river's banks down to its bed
_WALL = 1e5  # metres
_NOISE = Fractal("opensimplex2s", 2, 1.0, 2.3, 0.22)


class Survey:
    """The heights, noise and coarse nodes from which rivers are planned."""

    junction_drop = 1.5  # the most metres that a river may fall round a junction
    natural_lakes = False  # whether a lake keeps the land under it as its bed
    least_estuary = 0  # points of a course that are past the shore
    least_alignment = -2.0  # the cosine of the angle at which a tributary may join
    haste = 0  # how many more points each further try at a source skips
    torrents = 1.0  # how many times as steep as a main river the others may be, since they have no path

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
        heights = np.where(self.walls, _WALL, self.heights(places))
        return Nodes(np.ascontiguousarray(places), heights, self.lattice.columns)

    @cached_property
    def walls(self) -> BoolArray:
        """Which nodes are beyond a province's land, so that no water runs to them or from them."""
        territory, count = self._grid.territory, self.lattice.rows * self.lattice.columns
        return (
            territory.depth(self.lattice.points()) < 0.3 - OVERLAP if territory else np.zeros(count, np.bool_)
        )

    def owns(self, points: Float64Array) -> BoolArray:
        """Return whether water may be planned at each row (x, z)."""
        return self._grid.owns(_as_rows(points))

    def heights(self, points: Float64Array) -> Float64Array:
        """Return the height with shapes, but without terraces or detail, at points (..., 2)."""
        rows = _as_rows(points)
        return self._shaper.shaped(rows, self.relief.smooth_height(rows)).reshape(points.shape[:-1])

    def deepest_cut(self, catchment: Float64Array) -> Float64Array | float:
        """Return how far a river's bed may be under the land, for each catchment in square metres."""
        return self.rules.max_cut

    def first_possible(
        self, course: Float64Array, low: Float64Array, high: Float64Array, gradient: float
    ) -> int:
        """Return a point of a course above which no river could begin, given its banks' `low` and `high`."""
        return 0

    def room_to_bend(self, line: Float64Array, reach: float) -> Float64Array | float:
        """Return, from 0 to 1, how much of a bend of `reach` metres there is room for along a line."""
        return 1.0

    def places_along(self, line: Float64Array, points: Float64Array) -> Float64Array:
        """Return where each point lies along a line, as the index of the line's nearest point."""
        return lengths(points[:, None] - line).argmin(axis=1).astype(np.float64)  # type: ignore[no-any-return]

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


class ValleySurvey(Survey):
    """A survey of land whose valleys are there already, so that rivers must keep to those."""

    junction_drop = 9.0
    natural_lakes = True
    least_estuary = 3
    least_alignment = 0.35
    haste = 2
    torrents = 5.0

    @cached_property
    def lattice(self) -> Samples:
        return self._grid.coarse_lattice(max(self.rules.spacing // 4, 4), _MOST_VALLEY_NODES)

    def deepest_cut(self, catchment: Float64Array) -> Float64Array:
        """A larger river cuts deeper, as it must where a heightmap's samples have missed its gorge."""
        return self.rules.max_cut * (1.5 + np.sqrt(catchment) / 1000)

    def first_possible(
        self, course: Float64Array, low: Float64Array, high: Float64Array, gradient: float
    ) -> int:
        """Skip what lies above the last dam or cliff that is too high to cut through, in one pass."""
        rise = gradient * arc_lengths(course)
        needed = np.maximum.accumulate((high - self.deepest_cut(course[:, 2]) + _BED)[::-1])[::-1]
        allowed = np.minimum.accumulate((low + rise)[::-1])[::-1] - rise
        return int(np.flatnonzero(allowed < needed).max(initial=-1)) + 1

    def room_to_bend(self, line: Float64Array, reach: float) -> Float64Array:
        sides = self.heights(line[:, :2] + right_normals(line) * np.array([[[1]], [[-1]]]) * reach)
        rise = smoothed(upper_envelope(sides.max(axis=0) - self.heights(line), 1), 1)
        return 1 - smoothstep_array(rise, 0.03 * reach, 0.25 * reach)

    def places_along(self, line: Float64Array, points: Float64Array) -> Float64Array:
        """Add the part of a step, since a steep river falls far in one."""
        nearest = super().places_along(line, points).astype(np.int64)
        steps = np.gradient(line, axis=0)[nearest]
        return nearest + ((points - line[nearest]) * steps).sum(axis=1) / (steps * steps).sum(axis=1)  # type: ignore[no-any-return]


def _as_rows(points: Float64Array) -> Float64Array:
    return np.ascontiguousarray(points[..., :2].reshape(-1, 2).T)
