"""A world's shapes, indexed by where they reach, as the stages and the queries use them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array, Region
from headwater.errors import HeadwaterError, cause_of
from headwater.world.geometry.aabb import BoxTree, extent_of, grown, within
from headwater.world.recipes.settings import MAX_HEIGHT, Settings
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.shapes import kinds, surface_effects
from headwater.world.terrain.shapes.distances import NOTHING, SHORE
from headwater.world.terrain.shapes.fences import Fence
from headwater.world.terrain.shapes.height_effects import CLEARING, FIRM, HEIGHT, PLANES, Scale, sculpt
from headwater.world.terrain.shapes.table import ShapeContext, name_of, parts_of, tabulate
from headwater.world.terrain.shapes.valleys import Valley, with_valley, without_valley
from headwater.world.terrain.shapes.volumes import pieces_of
from headwater.world.terrain.water.plan import Gauge

_AUTHORED = 0.98
_MEASURED_ALONG = kinds.Road, kinds.River, kinds.Lake  # every few metres, so a stray point costs gigabytes
_LONGEST = 100_000.0  # metres, unless the world is larger


def _check_span(shape: Any, settings: Settings) -> None:
    if isinstance(shape, kinds.Drawn) and (shape.ragged or isinstance(shape, _MEASURED_ALONG)):
        side = 0 if settings.cells == "endless" else max(settings.cells) * settings.cell_size
        if (span := float(np.ptp(shape.points, axis=0).max())) > max(_LONGEST, 3 * side):
            farthest = shape.points[np.abs(shape.points).max(axis=1).argmax()].tolist()
            raise HeadwaterError(
                f"{shape.called} spans {span / 1000:,.0f} km: is the point {farthest} a slip?"
            )


class Shaper:
    """Points are the columns (x, z) of an array."""

    def __init__(self, shapes: Sequence[Any], settings: Settings, known: ShapeContext) -> None:
        for shape in shapes:
            _check_span(shape, settings)
        self.shapes, self.table, self._gauge = shapes, tabulate(shapes, known), Gauge.of(settings)
        seed, rows = derive(settings.seed, "shapes") % 2**31, self.table.rows
        self._scale = Scale(settings.cell_size, settings.cell_size, settings.sea_level, seed)
        self._in_python = np.array([not isinstance(shape, kinds.Shape) for shape in shapes], np.bool_)
        boxes, owners = parts_of(self.table)
        self._sculptors, self._painters, self._biomes, self._claims = (
            BoxTree(boxes[chosen[owners]], owners[chosen[owners]])
            for chosen in (
                (rows["op"] != NOTHING) | rows["claims"] | self._in_python,
                rows["layer"] >= 0,
                rows["biome"] >= 0,
                rows["claims"],
            )
        )
        self.sculpts, self.has_biomes = bool(self._sculptors), bool(self._biomes)
        self.marks = bool(self._painters or self._biomes or self._claims)
        self._pieces = pieces_of(shapes)
        self._volumes, self.digs = (
            BoxTree(self._pieces["box"][..., ::2].reshape(-1, 4)),
            bool(len(self._pieces)),
        )
        self._areas = np.flatnonzero(rows["inverted"]).tolist()
        self.fences = [Fence(shapes[index]) for index in self._areas if shapes[index].confine]

    def playable(self, bounds: Region) -> Region:
        """A box round the playable area, within the world's bounds."""
        for index in self._areas:
            bounds = within(extent_of(self.shapes[index].points.T.copy(), 0.0), bounds)
        return bounds

    def is_out_of_play(self, points: Float64Array) -> BoolArray:
        """Or within a metre of being so."""
        outside = [
            surface_effects.edge_distances(self.table, index, points, 2.0) < 1 for index in self._areas
        ]
        return np.any([np.zeros(points.shape[1], np.bool_), *outside], axis=0)  # type: ignore[no-any-return]

    def pieces(self, region: Region) -> Any:
        """Of the volumes that reach a region, in order."""
        return self._pieces[self._volumes.within(region)]

    def boxes(self, region: Region) -> Float64Array:
        """Round each part of the shapes that may change the ground in a region."""
        return np.vstack([self._sculptors.boxes_within(region), self._volumes.boxes_within(region)])

    def sculptors(self, region: Region, spacing: float) -> Int64Array:
        """The shapes that may change the height of points `spacing` apart in a region."""
        return self._sculptors.within(grown(region, CLEARING * spacing))

    def shape_cells(
        self, chosen: Int64Array, points: Float64Array, spacing: float, cells: Terraced, valley: Valley | None
    ) -> None:
        ground = without_valley(cells, valley)
        self.sculpt(chosen, points, spacing, ground)
        if valley:
            with_valley(ground, valley, self._gauge, cells)
            return
        for plane, shaped in zip(cells, ground, strict=False):
            plane[:] = shaped.reshape(plane.shape)

    def shaped(self, points: Float64Array, heights: Float64Array, only_coast: bool = False) -> Float64Array:
        """What the smooth `heights` become."""
        return self._over(points, heights, only_coast)[HEIGHT] if self.sculpts else heights

    def raising(self, points: Float64Array, elevations: Float64Array) -> Float64Array | None:
        """How far shapes raise land that is so high above the sea; None if they leave it all alone."""
        if not self.sculpts:
            return None
        heights = elevations + self._scale.sea_level
        raised = self.shaped(points, heights) - heights
        return raised if raised.any() else None

    def is_authored(self, points: Float64Array) -> BoolArray:
        """Whether a shape has given the ground its very height."""
        return self._over(points, np.zeros(points.shape[1]), False)[FIRM] > _AUTHORED  # type: ignore[no-any-return]

    def _over(self, points: Float64Array, heights: Float64Array, only_coast: bool) -> Float64Array:
        chosen = self.sculptors(extent_of(points, 0.0), self._scale.spacing)
        chosen = chosen[self.table.rows["op"][chosen] == SHORE] if only_coast else chosen
        ground = np.zeros((PLANES, heights.size))
        ground[HEIGHT] = heights
        self.sculpt(chosen, points, self._scale.spacing, ground)
        return ground

    def painters(self, region: Region, spacing: float) -> Int64Array:
        """The shapes that may paint the vertices of a block."""
        return self._painters.within(grown(region, (2 + surface_effects.EDGE) * spacing))

    def impose_biomes(self, points: Float64Array, weights: Float64Array) -> None:
        if self._biomes and (chosen := self._biomes.within(extent_of(points, 1.0))).size:
            surface_effects.impose_biomes(self.table, chosen, points, weights)

    def claims(self, region: Region) -> Int64Array:
        return self._claims.within(region)

    def claim_distance(self, points: Float64Array) -> Float64Array:
        """To the nearest road or footprint, and negative on one; at most `FARTHEST_CLAIM`."""
        return surface_effects.claim_distances(
            self.table, self.claims(extent_of(points, surface_effects.FARTHEST_CLAIM)), points
        )

    def sculpt(self, chosen: Int64Array, points: Float64Array, spacing: float, ground: Float64Array) -> None:
        """The kernel runs every shape up to the next of a plugin's."""
        scale, first = self._scale._replace(spacing=spacing), 0
        for stop in [*np.flatnonzero(self._in_python[chosen]).tolist(), chosen.size]:
            if stop > first:
                sculpt(self.table, chosen[first:stop], points, scale, ground)
            if stop < chosen.size:
                self._apply(int(chosen[stop]), points, ground[HEIGHT])
            first = stop + 1

    def _apply(self, index: int, points: Float64Array, height: Float64Array) -> None:
        """A plugin's shape is given only the points within its bounds."""
        (x, z), (x0, z0, x1, z1), shape = points, self.table.rows["box"][index], self.shapes[index]
        inside = (x >= x0) & (x <= x1) & (z >= z0) & (z <= z1)
        try:
            if inside.any():
                height[inside] = shape.apply(x[inside], z[inside], height[inside])
        except Exception as error:
            raise HeadwaterError(f"{name_of(index, shape)}: {cause_of(error)}") from error
        if not (np.abs(height[inside]) <= MAX_HEIGHT).all():
            raise HeadwaterError(f"{name_of(index, shape)} gave a height that is not within ±{MAX_HEIGHT:g}")
