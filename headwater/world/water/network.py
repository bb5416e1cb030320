"""A world's planned water, as the stages and the queries use it."""

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region
from headwater.components.chunk import CHUNK_CELLS
from headwater.components.surface import Surface, WaterSurface
from headwater.world.boxes import grown
from headwater.world.fields.grids import Samples
from headwater.world.meshing.binning import index_triangles
from headwater.world.meshing.builder import Geometry
from headwater.world.recipes.settings import Settings
from headwater.world.water.carving import NO_VALLEY, Carver, shape_valley
from headwater.world.water.segments import bank_distances, overlapping, reaching, shore_distances, tabulate
from headwater.world.water.shapes import Gauge, WaterPlan
from headwater.world.water.surfaces import ribbons_over, water_over

_COARSEST_CHANNEL = 2  # times the world's cell; coarser ground gets ribbons
_LEAST_HALF_WIDTH = 0.85  # of such a cell


class WaterNetwork:
    def __init__(self, plan: WaterPlan, settings: Settings, terrace_edges: Float64Array) -> None:
        self.plan, self.gauge = plan, Gauge.of(settings)
        self._sea_level, self._cell_size = settings.sea_level, settings.cell_size
        self._segments = tabulate(plan, self.gauge, terrace_edges, settings.sea_level)

    def valley(self, samples: Samples) -> Float64Array:
        """What the water does to some cells, as in `carving`; empty if it does not reach them."""
        segments, region = self._segments, samples.region(0.0)
        near = reaching(segments.table, self._runs(region), self.gauge.floor, region)
        lakes = overlapping(segments.lake_boxes, grown(region, 2 * self.gauge.floor))
        if not (near.size or lakes.size):
            return NO_VALLEY
        carver = Carver(self.gauge, _LEAST_HALF_WIDTH * samples.spacing, self._has_channels(samples))
        return shape_valley(segments.table, near, segments.lakes[lakes], carver, samples)

    def surface(
        self, ground: Surface, mesh: Geometry, valley: Float64Array, samples: Samples, square: Region
    ) -> WaterSurface | None:
        origin = ground.origin[::2]
        vertices, triangles, own = water_over(mesh, ground.own, origin, valley, samples, self._sea_level)
        if not self._has_channels(samples):
            index = index_triangles(ground.positions, ground.triangles, ground.origin, square, CHUNK_CELLS)
            more, faces = ribbons_over(index, self._segments, self._runs(square))
            vertices, triangles = np.vstack([vertices, more]), np.vstack([faces + len(vertices), triangles])
            own += len(faces)
        return WaterSurface(vertices, triangles, own) if len(triangles) else None

    def river_distance(self, points: Float64Array, most: float = np.inf) -> Float64Array:
        return bank_distances(self._segments, points, most)

    def lake_distance(self, points: Float64Array, most: float) -> Float64Array:
        return shore_distances(self._segments, points, most)

    def _runs(self, region: Region) -> Int64Array:
        return overlapping(self._segments.boxes, region)

    def _has_channels(self, samples: Samples) -> bool:
        return samples.spacing <= _COARSEST_CHANNEL * self._cell_size
