"""A world's planned water, as the stages and the queries use it."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int64Array, Region
from headwater.components.surface import TriangleIndex, WaterSurface
from headwater.world.fields.grids import Samples
from headwater.world.fields.windows import Windows, window_of
from headwater.world.geometry.aabb import BoxTree, grown, merged_boxes
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.kernels import kernel
from headwater.world.terrain.water import carving, segments
from headwater.world.terrain.water.carving import FAR, FLOW_X, FOAM, NO_VALLEY, PATH, PLANES, SHORE
from headwater.world.terrain.water.distance_grid import rasterise
from headwater.world.terrain.water.plan import Gauge, WaterPlan
from headwater.world.terrain.water.surfaces import mesh_ribbons

_COARSEST_CHANNEL = 2  # times the world's cell; coarser ground gets ribbons
_LEAST_HALF_WIDTH = 0.85  # of such a cell


class WaterNetwork:
    """A `WaterPlan` indexed for carving valleys and for distance queries."""

    def __init__(self, plan: WaterPlan, settings: Settings, terrace_edges: Float64Array) -> None:
        self.plan, self.gauge = plan, Gauge.of(settings)
        self._cell_size = settings.cell_size
        self._tabulate = partial(segments.tabulate, plan, self.gauge, terrace_edges, settings.sea_level)
        self._index: segments.Segments | None = self._tabulate()
        self._is_idle = False

    def sweep(self) -> None:
        """Drop the segments if nothing has read them since the last sweep. They are half of a province."""
        if self._is_idle:
            self._index = None
        self._is_idle = True

    @property
    def _segments(self) -> segments.Segments:
        self._is_idle = False
        index = self._index = self._index or self._tabulate()
        return index

    def layers(self, where: Region | Float64Array) -> Sequence["WaterNetwork"]:
        """Return the networks whose plans reach a region or some points. Provinces have one each."""
        return (self,)

    def valley(self, samples: Samples) -> Float64Array:
        """Return the planes listed in `carving` for some cells; empty if no water reaches them."""
        index, region = self._segments, samples.region(0.0)
        near = segments.reaching(index.table, self._runs(region), self.gauge.floor, region)
        lakes = segments.overlapping(index.lake_boxes, grown(region, 2 * self.gauge.floor))
        if not (near.size or lakes.size):
            return NO_VALLEY
        return carving.shape_valley(index.table, near, index.lakes[lakes], self._carver(samples), samples)

    def valleys(self, windows: Windows) -> Float64Array:
        """Return `valley` for each window, stacked. It is never empty."""
        regions = windows.regions()
        near = np.flatnonzero(self._reach.touched(regions, 0.0))
        return _shape_valleys(self._segments, self._carver(windows.each), windows, regions, near)

    @cached_property
    def _reach(self) -> BoxTree:
        lakes = self._segments.lake_boxes + np.array([-2, -2, 2, 2]) * self.gauge.floor
        return BoxTree(np.vstack([self._segments.boxes, lakes]))

    def _carver(self, samples: Samples) -> carving.Carver:
        has_brooks = self.gauge.varied and samples.spacing <= self._cell_size
        narrowest = self.gauge.narrowest if has_brooks else _LEAST_HALF_WIDTH * samples.spacing
        return carving.Carver(self.gauge, narrowest, self.has_channels(samples))

    def valley_at(self, points: Float64Array) -> Float64Array:
        """Return the valley at the columns (x, z) of `points`, as one row. It is never empty."""
        valley = np.zeros((1, points.shape[1], PLANES))
        valley[..., [SHORE, PATH]] = FAR
        near = np.zeros(points.shape[1], np.bool_)
        for box in [*self._segments.boxes, *self._segments.lake_boxes]:
            x0, z0, x1, z1 = grown(box, self.gauge.floor)
            near |= (points[0] >= x0) & (points[0] <= x1) & (points[1] >= z0) & (points[1] <= z1)
        for n in np.flatnonzero(near).tolist():
            found = self.valley(Samples(self._cell_size, 0.0, *points[:, n].tolist(), 0, 0, 1, 1))  # type: ignore[call-arg]
            valley[0, n] = found if found.size else valley[0, n]
        return valley

    @property
    def box(self) -> Region:
        """The bounding box of all the ground that the water shapes."""
        return grown(
            merged_boxes(self._segments.boxes, len(self._segments.boxes))[0].tolist(), self.gauge.floor
        )

    def with_ribbons(self, water: WaterSurface, ground: TriangleIndex, square: Region) -> WaterSurface:
        """Return `water` with the rivers added as ribbons, for ground that is too coarse for channels."""
        vertices, faces = mesh_ribbons(ground, self._segments, self._runs(square))
        triangles = np.vstack([faces + len(water.vertices), water.triangles])
        return WaterSurface(np.vstack([water.vertices, vertices]), triangles, water.own + len(faces))

    def river_distance(self, points: Float64Array, most: float = np.inf) -> Float64Array:
        return segments.bank_distances(self._segments, points, most)

    def lake_distance(self, points: Float64Array, most: float) -> Float64Array:
        return segments.shore_distances(self._segments, points, most)

    def rasterise(self, nodes: Samples, reach: float, planes: Float32Array) -> None:
        rasterise(self._segments, nodes, reach, planes)

    def _runs(self, region: Region) -> Int64Array:
        return segments.overlapping(self._segments.boxes, region)

    def has_channels(self, samples: Samples) -> bool:
        return samples.spacing <= _COARSEST_CHANNEL * self._cell_size


@kernel
def _shape_valleys(
    index: segments.Segments,
    carver: carving.Carver,
    windows: Windows,
    regions: Float64Array,
    chosen: Int64Array,
) -> Float64Array:
    side, floor = windows.each.rows * windows.each.columns, carver.gauge.floor
    valleys = np.zeros((len(regions) * side, PLANES))
    for cell in valleys:
        cell[SHORE] = cell[PATH] = FAR
    for n in chosen:
        x0, z0, x1, z1 = regions[n]
        region, wider = (x0, z0, x1, z1), (x0 - 2 * floor, z0 - 2 * floor, x1 + 2 * floor, z1 + 2 * floor)
        near = segments.reaching(index.table, segments.overlapping(index.boxes, region), floor, region)
        lakes = segments.overlapping(index.lake_boxes, wider)
        if near.size or lakes.size:
            valley = carving.shape_valley(
                index.table, near, index.lakes[lakes], carver, window_of(windows, n)
            )
            target = valleys[n * side :].ravel()
            for at, value in enumerate(valley.ravel()):
                target[at] = value
    return valleys.reshape(-1, windows.each.columns, PLANES)


def joined_valleys(valley: Float64Array, others: Sequence[WaterNetwork], samples: Samples) -> Float64Array:
    """Merge the shores, flows and paths of other networks into `valley`, for painting and water motion."""
    for other in others:
        if (added := other.valley(samples)).size and valley.size:
            nearer = added[..., SHORE] < valley[..., SHORE]
            valley[nearer, FLOW_X : FOAM + 1] = added[nearer, FLOW_X : FOAM + 1]
            valley[..., [SHORE, PATH]] = np.minimum(valley[..., [SHORE, PATH]], added[..., [SHORE, PATH]])
        valley = valley if valley.size else added
    return valley
