"""The cells of a graph, with the recipe's shapes and water. It is finite, so they are worked out once."""

from typing import Any

import numpy as np

import headwater.world.water.carving as plane
from headwater.arrays import Float64Array, Int64Array, Region
from headwater.world.boxes import extent_of, grown
from headwater.world.graphs.levels import Levels, spread_out
from headwater.world.land.terracing import Terraced
from headwater.world.meshing.graph import Piece, Rules
from headwater.world.meshing.lattice import Cells
from headwater.world.meshing.patch import BESIDE, HALO, OWN
from headwater.world.planning.polylines import lengths
from headwater.world.recipes.settings import Graph, Settings
from headwater.world.shapes.shaper import Shaper
from headwater.world.shapes.valleys import Valley
from headwater.world.water.network import WaterNetwork

# In a cell's greatest radius from a square: the middles of those that may curve into it, and of those that
# shape their corners and curves.
BESIDE_RADII, _HALO_RADII = 1.3, 5.4
_SHALLOWEST = 1.5  # metres of water over a cell of the sea


class GraphGround:
    def __init__(
        self,
        settings: Settings,
        graph: Graph,
        found: Levels,
        shaper: Shaper,
        water: WaterNetwork,
    ) -> None:
        quads, levels = found.quads, np.asarray(found.levels)
        self.quads, self.step, self._levels, self._shaper, self._water = (
            quads,
            graph.step,
            levels,
            shaper,
            water,
        )
        sea, uphill = settings.sea_level, settings.uphill if graph.directional else (0.0, 0.0)
        self.rules = Rules(graph.slope_max_step, *uphill, sea, water.gauge.bank)
        self._heights = np.where(
            levels * graph.step > sea, levels * graph.step, np.minimum(levels * graph.step, sea - _SHALLOWEST)
        )
        inner = np.flatnonzero(quads.twins >= 0)
        gaps = lengths(quads.middles[inner // 4] - quads.middles[quads.twins[inner] // 4])
        self.spacing = max(float(gaps.max(initial=0)) / 1.45, settings.cell_size)
        """As a lattice's would be: both cells beside an authored wall are within 1.5 of it."""
        self._planes = np.zeros((len(Cells._fields), 0))

    def finish(self, detail: Float64Array) -> None:
        """Once every shape has its height. `detail` is for each cell."""
        points = np.ascontiguousarray(self.quads.middles.T)
        ground, smooth, valley = self._shaped(
            points, self._heights + detail, self._levels, len(self._shaper.shapes)
        )
        water = np.full_like(smooth, -self._water.gauge.freeboard)
        plane.cut_channels(valley, smooth, self._water.gauge, ground.height, water)
        self._planes = np.concatenate([*ground, valley[..., plane.SHORE], water])

    def beneath(self, x: float, z: float, index: int) -> tuple[float, float]:
        cell = self.quads.cell_at(x, z)
        height = np.array([self.rules.sea_level if cell is None else self._heights[cell]])
        return (self._shaped(np.array([[x], [z]]), height, self._levels[:1], index)[0].height.item(),) * 2

    def piece(self, square: Region) -> tuple[Piece, Cells, Float64Array]:
        """What is needed to mesh a square, and the middles of its cells."""
        quads = self.quads
        chosen = quads.within(grown(square, _HALO_RADII * quads.radius))
        beside = quads.inside(chosen, grown(square, BESIDE_RADII * quads.radius))
        role = np.where(quads.inside(chosen, square), OWN, np.where(beside, BESIDE, HALO)).astype(np.uint8)
        twins, corner = quads.twins.reshape(-1, 4)[chosen].ravel(), quads.cells[chosen].ravel()
        places = np.searchsorted(chosen, twins >> 2)
        here = np.append(chosen, -2)[places] == twins >> 2
        twin = np.where(here, 4 * places + (twins & 3), -1).astype(np.int32)
        piece = Piece(quads.corners[corner], twin, np.argsort(corner, kind="stable"), corner, role)
        return (
            piece,
            Cells(*self._planes.take(chosen, axis=1)[:, None]),
            np.ascontiguousarray(quads.middles[chosen].T),
        )

    def influence(self, box: Region) -> Region:
        """Round the middles of the cells whose triangles may change if those in a box do."""
        quads, box = self.quads, np.clip(box, -1e9, 1e9)  # type: ignore[assignment]
        near = quads.within(grown(box, 4 * quads.radius))
        chosen: Any = quads.inside(near, box)
        for _ in range(2):
            chosen = np.isin(quads.cells[near], quads.cells[near[chosen]]).any(axis=1)
        points = np.vstack([quads.middles[near[chosen]], np.reshape(grown(box, quads.radius), (2, 2))])
        return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())

    def resampled(self, points: Float64Array, shape: tuple[int, int]) -> Cells:
        """With no walls, for maps and distant chunks."""
        height, _, _, shore, water = spread_out(self.quads, self._planes, 2.5 * self.step, points).reshape(
            -1, *shape
        )
        off = np.isnan(height)
        height[off], shore[off] = min(self._heights.min(), self.rules.sea_level - _SHALLOWEST), plane.FAR
        water[off] = -self._water.gauge.freeboard
        return Cells(height, np.zeros(shape), np.zeros(shape), shore, water)

    def _shaped(
        self, points: Float64Array, heights: Float64Array, levels: Int64Array, before: int
    ) -> tuple[Terraced, Float64Array, Float64Array]:
        """With the valley and the shapes before an index. A cell's `wall` is what is left of its cliffs."""
        valley, smooth = self._water.valley_at(points), heights[None].copy()
        plane.lower_land(valley, smooth, np.zeros_like(smooth))
        ground = Terraced(smooth.copy(), levels[None] + np.float64(0.5), 1 - valley[..., plane.PULL])
        shapes = self._shaper.sculptors(extent_of(points, 0.0), self.spacing)
        shared = Valley(valley, heights[None].copy(), smooth)
        self._shaper.shape_cells(shapes[shapes < before], points, self.spacing, ground, shared)
        return ground, smooth, valley
