"""A world's shapes, indexed by where they reach, as the stages and the queries use them."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array, Region
from headwater.errors import HeadwaterError, cause_of
from headwater.world.geometry.aabb import BoxTree, extent_of, grown, intersection
from headwater.world.recipes.settings import MAX_HEIGHT, Settings
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.shapes import kinds, surface_effects
from headwater.world.terrain.shapes.distances import NOTHING, SHORE, ShapeTable
from headwater.world.terrain.shapes.fences import Fence
from headwater.world.terrain.shapes.height_effects import CLEARING, FIRM, HEIGHT, PLANES, Scale, sculpt
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM
from headwater.world.terrain.shapes.table import ShapeContext, joined, plugin_label, reach_boxes, tabulate
from headwater.world.terrain.shapes.valleys import Valley, with_valley, without_valley
from headwater.world.terrain.shapes.volumes import pieces_of
from headwater.world.terrain.water.plan import Gauge

_AUTHORED = 0.98  # the firmness above which a height counts as authored
_MEASURED_ALONG = kinds.Road, kinds.River, kinds.Lake  # every few metres, so a stray point costs gigabytes
_FEW_SHAPES = 16  # among more, the points that no shape reaches are left out first
_MANY_SHAPES = 256  # among more, the points are grouped too
NEIGHBOURS, _BAND = 64, 128.0  # points in a group; the metres from north to south that it spans
_LONGEST = 100_000.0  # metres, unless the world is larger


def neighbourhoods(places: Float64Array) -> list[Int64Array]:
    """Split many rows (x, z) into small groups that lie close together, so that few shapes reach each."""
    order = np.lexsort((places[:, 0], places[:, 1] // _BAND))
    return [order[first : first + NEIGHBOURS] for first in range(0, len(order), NEIGHBOURS)]


def _check_span(shape: Any, settings: Settings) -> None:
    if isinstance(shape, kinds.Drawn) and (shape.ragged or isinstance(shape, _MEASURED_ALONG)):
        side = 0 if settings.cells == "endless" else max(settings.cells) * settings.cell_size
        if (span := float(np.ptp(shape.points, axis=0).max())) > max(_LONGEST, 3 * side):
            farthest = shape.points[np.abs(shape.points).max(axis=1).argmax()].tolist()
            raise HeadwaterError(
                f"{shape.error_name} spans {span / 1000:,.0f} km: is the point {farthest} a slip?"
            )


class Shaper:
    """Applies a list of shapes to the ground. Every `points` argument is a (2, n) array of x and z."""

    def __init__(
        self,
        shapes: Sequence[Any],
        settings: Settings,
        context: ShapeContext,
        first: ShapeTable | None = None,
    ) -> None:
        """`first` is the table of the leading shapes, if they have been tabulated and graded already."""
        self.graded = len(first.rows) if first else 0
        for shape in shapes[self.graded :]:
            _check_span(shape, settings)
        table = tabulate(
            shapes[self.graded :], context._replace(first_storey=context.first_storey + self.graded)
        )
        self.shapes, self.table, self._gauge = (
            shapes,
            joined(first, table) if first else table,
            Gauge.of(settings),
        )
        seed = derive(settings.seed, "shapes") % 2**31
        self._scale = Scale(settings.cell_size, settings.cell_size, settings.sea_level, seed)
        self._is_plugin = np.array([not isinstance(shape, kinds.Shape) for shape in shapes], np.bool_)
        self.first_entity = -1
        """In a province, the id that the entity of its first shape would have. The others follow in order."""
        self._index(0)

    def _index(self, first: int) -> None:
        """Index the shapes from the one numbered `first`."""
        shapes, rows, (boxes, owners) = self.shapes, self.table.rows, reach_boxes(self.table)
        boxes, owners = boxes[owners >= first], owners[owners >= first]

        def tree_of(chosen: BoolArray) -> BoxTree:
            return BoxTree(boxes[chosen[owners]], owners[chosen[owners]])

        self._sculptors = tree_of((rows["op"] != NOTHING) | rows["claims"] | self._is_plugin)
        self._painters, self._biomes = tree_of(rows["layer"] >= 0), tree_of(rows["biome"] >= 0)
        self._claims = tree_of(rows["claims"])
        self.sculpts, self.has_biomes = bool(self._sculptors), bool(self._biomes)
        self.marks = bool(self._painters or self._biomes or self._claims)
        self._pieces = pieces_of(shapes)
        self._volumes = BoxTree(self._pieces["box"][..., ::2].reshape(-1, 4))
        self.has_volumes = bool(len(self._pieces))
        self._playables = np.flatnonzero(rows["inverted"]).tolist()
        self.fences = [Fence(shapes[index]) for index in self._playables if shapes[index].confine]

    def without_first(self, count: int, first_entity: int) -> "Shaper":
        """Return a province's own shapes, given how many before them are the recipe's."""
        other = copy.copy(self)
        other.first_entity = first_entity
        other._index(count)
        return other

    def layers(self, where: Region | Callable[[], Float64Array]) -> Sequence["Shaper"]:
        """Return the shapers whose rows act in a region, or at the points that a function gives, in order.

        Only a world of provinces has more than this one.
        """
        return (self,)

    def playable(self, bounds: Region) -> Region:
        """Return the bounding box of the playable area, clipped to `bounds`."""
        for index in self._playables:
            bounds = intersection(extent_of(self.shapes[index].points.T.copy(), 0.0), bounds)
        return bounds

    def is_out_of_play(self, points: Float64Array) -> BoolArray:
        """Return which points are outside the playable area, or within a metre of its edge."""
        outside = np.zeros(points.shape[1], np.bool_)
        for index in self._playables:
            outside |= surface_effects.edge_distances(self.table, index, points, 2.0) < 1
        return outside

    def pieces(self, region: Region) -> Any:
        """Return the pieces of the volumes that reach a region, in order."""
        return self._pieces[self._volumes.within(region)]

    def boxes(self, region: Region) -> Float64Array:
        """Return the bounding box of each part of the shapes that may change the ground in a region."""
        return np.vstack([self._sculptors.boxes_within(region), self._volumes.boxes_within(region)])

    def sculptors(self, region: Region, spacing: float) -> Int64Array:
        """Return the indices of the shapes that may move points `spacing` apart in a region."""
        return self._sculptors.within(grown(region, CLEARING * spacing))

    def reaches(self, regions: Float64Array, spacing: float) -> BoolArray:
        """Return which of many regions have any `sculptors`."""
        return self._sculptors.touched(regions, CLEARING * spacing)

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
        """Return the smooth `heights` with the shapes applied."""
        return self._sculpted(points, heights, only_coast)[HEIGHT] if self.sculpts else heights

    def height_change(self, points: Float64Array, elevations: Float64Array) -> Float64Array | None:
        """Return how far shapes raise land at these elevations, or None if they change none of it."""
        if not self.sculpts:
            return None
        heights = elevations + self._scale.sea_level
        raised = self.shaped(points, heights) - heights
        return raised if raised.any() else None

    def is_authored(self, points: Float64Array) -> BoolArray:
        """Return which points have their exact height set by a shape."""
        return self._sculpted(points, np.zeros(points.shape[1]), False)[FIRM] > _AUTHORED  # type: ignore[no-any-return]

    def _sculpted(self, points: Float64Array, heights: Float64Array, only_coast: bool) -> Float64Array:
        chosen = self.sculptors(extent_of(points, 0.0), self._scale.spacing)
        chosen = chosen[self.table.rows["op"][chosen] == SHORE] if only_coast else chosen
        ground = np.zeros((PLANES, heights.size))
        ground[HEIGHT] = heights
        if chosen.size <= _FEW_SHAPES:
            self.sculpt(chosen, points, self._scale.spacing, ground)
            return ground
        near = self.reaches(np.tile(points[:2].T, 2), self._scale.spacing)
        if (part := ground.compress(near, axis=1)).size:
            self.sculpt(chosen, points.compress(near, axis=1), self._scale.spacing, part)
            ground[:, near] = part
        return ground

    def painters(self, region: Region, spacing: float) -> Int64Array:
        """Return the indices of the shapes that may paint the vertices of a block."""
        return self._painters.within(grown(region, (2 + surface_effects.EDGE) * spacing))

    def impose_biomes(self, points: Float64Array, weights: Float64Array) -> None:
        if self._biomes and (chosen := self._biomes.within(extent_of(points, 1.0))).size:
            surface_effects.impose_biomes(self.table, chosen, points, weights)

    def claims(self, region: Region) -> Int64Array:
        return self._claims.within(region)

    def claim_distance(self, points: Float64Array) -> Float64Array:
        """Return the distance to the nearest road or footprint: negative on one, up to `FARTHEST_CLAIM`."""
        return self.distance_to(self.claims(extent_of(points, FARTHEST_CLAIM)), points)

    def distance_to(self, claims: Int64Array, points: Float64Array) -> Float64Array:
        """Return `claim_distance` for only some of the claims."""
        if claims.size <= _MANY_SHAPES or points.shape[1] <= NEIGHBOURS:
            return surface_effects.claim_distances(self.table, claims, points)
        distances, is_chosen = np.full(points.shape[1], FARTHEST_CLAIM), np.zeros(len(self.shapes), np.bool_)
        near = np.flatnonzero(self._claims.touched(np.tile(points[:2].T, 2), FARTHEST_CLAIM))
        is_chosen[claims] = True
        for group in neighbourhoods(points[:2, near].T):
            own = self.claims(extent_of(some := points.take(near[group], axis=1), FARTHEST_CLAIM))
            distances[near[group]] = surface_effects.claim_distances(self.table, own[is_chosen[own]], some)
        return distances

    def sculpt(self, chosen: Int64Array, points: Float64Array, spacing: float, ground: Float64Array) -> None:
        """Apply the shapes `chosen` to `ground` in order: built-in ones in batches, and plugins' singly."""
        scale, first = self._scale._replace(spacing=spacing), 0
        for stop in [*np.flatnonzero(self._is_plugin[chosen]).tolist(), chosen.size]:
            if stop > first:
                sculpt(self.table, chosen[first:stop], points, scale, ground)
            if stop < chosen.size:
                self._apply_plugin(int(chosen[stop]), points, ground[HEIGHT])
            first = stop + 1

    def _apply_plugin(self, index: int, points: Float64Array, height: Float64Array) -> None:
        """Apply a plugin's shape to the points within its bounds."""
        (x, z), (x0, z0, x1, z1), shape = points, self.table.rows["box"][index], self.shapes[index]
        inside = (x >= x0) & (x <= x1) & (z >= z0) & (z <= z1)
        try:
            if inside.any():
                height[inside] = shape.apply(x[inside], z[inside], height[inside])
        except Exception as error:
            raise HeadwaterError(f"{plugin_label(index, shape)}: {cause_of(error)}") from error
        if not (np.abs(height[inside]) <= MAX_HEIGHT).all():
            raise HeadwaterError(
                f"{plugin_label(index, shape)} gave a height that is not within ±{MAX_HEIGHT:g}"
            )
