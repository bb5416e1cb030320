"""The edits that reach a chunk, and what they do to it. They act after the water, in final metres."""

import bisect
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

import headwater.world.terrain.water.carving as plane
from headwater.arrays import BoolArray, ByteArray, Float64Array, Int64Array, Region
from headwater.components.footprint import Footprint
from headwater.world.geometry.aabb import grown, overlap
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.runtime.lru_cache import LruCache
from headwater.world.terrain.meshing.lattice_patch import Cells
from headwater.world.terrain.shapes import surface_effects
from headwater.world.terrain.shapes.fences import Fence
from headwater.world.terrain.shapes.height_effects import FIRM, HEIGHT, PLANES, TIER, WALL
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.volumes import PIECE
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import Gauge

_SHORE, _WATER = PLANES, PLANES + 1  # further rows of the ground
BY_ID = attrgetter("id")
_MOST_LATEST = 64
_ONLY_ROW = np.zeros(1, np.int64)  # an edit's table has one
_CHECKPOINT_FROM = 6  # edits in a chunk


@dataclass(frozen=True, eq=False)
class Edit:
    """A shape or a brush, made ready for the kernels."""

    id: int
    thing: Any  # the shape or the brush
    readings: Float64Array  # what it read of the ground when it was made, so that it can be made again
    box: Region  # bounds what it changes, except for the margin of a few cells that any shape has
    shaper: Shaper
    water: WaterNetwork | None = None
    footprint: Footprint | None = None
    mark: Any = None  # the component of a road, a plot, a settlement or a crowd
    removes: int = -1  # the entity of a landmark that it removes
    removes_shape: int = -1  # that landmark's index among the recipe's shapes, if it is one of those
    entity: int = -1  # the entity of its own landmark, water or mark
    token: int = field(default_factory=lambda: secrets.randbits(128))


class CellLocations(NamedTuple):
    """The positions of some cells, and what an edit needs to carve water into them."""

    points: Float64Array
    spacing: float
    valley_of: Callable[[WaterNetwork], Float64Array]  # as `WaterNetwork.valley` gives, for those points
    gauge: Gauge  # its bank is wide enough to hold every cell that touches the water


class _Checkpoint(NamedTuple):
    edits: tuple[Edit, ...]
    ground: Float64Array

    @property
    def nbytes(self) -> int:
        return self.ground.nbytes + 8 * len(self.edits)


@dataclass(frozen=True, eq=False)
class Revision:
    """An immutable set of edits. `stamp` sums their tokens, so it is the same whatever their history."""

    earlier: tuple[Edit, ...] = ()
    stamp: int = 0
    latest: tuple[Edit, ...] = ()  # a few are kept apart, so that adding one does not copy them all

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        """The edits, in order of id."""
        return self.earlier + self.latest

    def plus(self, edit: Edit) -> "Revision":
        last = self.latest or self.earlier
        if len(self.latest) < _MOST_LATEST and (not last or last[-1].id < edit.id):
            return Revision(self.earlier, self.stamp + edit.token, (*self.latest, edit))
        at = bisect.bisect(self.edits, edit.id, key=BY_ID)
        return Revision(self.edits[:at] + (edit,) + self.edits[at:], self.stamp + edit.token)  # noqa: RUF005

    def minus(self, edit: Edit) -> "Revision":
        if edit in self.latest:
            latest = tuple(other for other in self.latest if other is not edit)
            return Revision(self.earlier, self.stamp - edit.token, latest)
        at = bisect.bisect_left(self.edits, edit.id, key=BY_ID)
        return Revision(self.edits[:at] + self.edits[at + 1 :], self.stamp - edit.token)

    def reaching(self, region: Region) -> frozenset[Edit]:
        """Return the edits that overlap a region. It is cached, as every loaded tile asks after each edit."""
        if self.stamp and region not in self._reaching:
            self._reaching[region] = frozenset(edit for edit in self.edits if overlap(edit.box, region))
        return self._reaching.get(region, frozenset())

    @cached_property
    def _reaching(self) -> dict[Region, frozenset[Edit]]:
        return {}

    def shape_cells(self, cells: Cells, locations: CellLocations, store: tuple[LruCache | None, Any]) -> None:
        """Apply the edits to cells. With a (cache, key) it resumes from a checkpoint, so drags stay fast."""
        if not self.edits:
            return
        height, tier, wall, shore, water = (each.ravel() for each in cells)
        ground, done = np.array([height, tier, wall, 0 * wall, 0 * wall, shore, water]), 0
        cache, key = store if len(self.edits) >= _CHECKPOINT_FROM else (None, None)
        if cache and isinstance(last := cache.get(key), _Checkpoint):
            count = len(last.edits)
            if self.edits[:count] == last.edits and not any(e.shaper.has_biomes for e in self.edits[count:]):
                ground, done = last.ground.copy(), count
        for edit in self.edits[done:]:
            if edit.water:
                _carve_water(ground, locations.valley_of(edit.water), locations.gauge)
            elif edit.shaper.sculpts:
                _sculpt(ground, edit.shaper, locations)
        if cache:
            cache.put(key, _Checkpoint(self.edits, ground))
        for each, row in zip(cells, (HEIGHT, TIER, WALL, _SHORE, _WATER), strict=True):
            each[:] = ground[row].reshape(each.shape)

    def sculpt_dry(self, points: Float64Array, spacing: float, ground: Float64Array) -> None:
        """Apply the edits to `ground`, in a world that has no fresh water to keep clear of."""
        for edit in self.edits:
            if edit.shaper.sculpts:
                edit.shaper.sculpt(_ONLY_ROW, points, spacing, ground)

    def pieces(self, recipe: Shaper, region: Region) -> Any:
        """Return the pieces of the recipe's and the edits' volumes that reach a region, in order."""
        volumes = (
            edit.shaper for edit in self.edits if edit.shaper.has_volumes and overlap(edit.box, region)
        )
        own = [shaper.pieces(region) for shaper in volumes]
        return np.concatenate([recipe.pieces(region), *own], dtype=PIECE) if own else recipe.pieces(region)

    def fences(self, recipe: Shaper) -> list[Fence]:
        return [*recipe.fences, *self._fences]

    @cached_property
    def _fences(self) -> list[Fence]:
        return [fence for shaper in self._surface_shapers for fence in shaper.fences]

    @cached_property
    def waters(self) -> list[WaterNetwork]:
        return [edit.water for edit in self.edits if edit.water]

    def paint(
        self,
        recipe: Shaper,
        region: Region,
        spacing: float,
        vertices: Callable[[], tuple[Float64Array, BoolArray]],
        looks: tuple[ByteArray, ByteArray],
    ) -> bool:
        """Apply the recipe's paint and then the edits', and return whether there was any.

        `vertices` returns their positions, and which of them are not on walls.
        """
        found = None
        for shaper, chosen in self._rows(recipe.layers(region), lambda each: each.painters(region, spacing)):
            found = found or vertices()
            surface_effects.paint(shaper.table, chosen, found[0], spacing, found[1], *looks)
        return found is not None

    def impose_biomes(self, recipe: Shaper, points: Float64Array, weights: Float64Array) -> None:
        for shaper in (recipe, *self._surface_shapers):
            shaper.impose_biomes(points, weights)

    def claim_distance(
        self, recipe: Shaper, points: Callable[[], Float64Array], region: Region
    ) -> Float64Array | None:
        """Return the signed distance to the nearest footprint or road; None if none is near the region."""
        near = grown(region, surface_effects.FARTHEST_CLAIM)
        found = [
            shaper.distance_to(chosen, points())
            for shaper, chosen in self._rows(recipe.layers(points), lambda shaper: shaper.claims(near))
        ]
        return np.min(found, axis=0) if found else None

    def _rows(
        self, layers: Sequence[Shaper], choose: Callable[[Shaper], Int64Array]
    ) -> Iterator[tuple[Shaper, Any]]:
        for shaper in (*layers, *self._surface_shapers):
            chosen = choose(shaper)
            if shaper is layers[0] and self._removed_shapes:
                chosen = chosen[~np.isin(chosen, self._removed_shapes)]
            elif shaper.first_entity >= 0 and self._removed:
                chosen = chosen[~np.isin(chosen + shaper.first_entity, list(self._removed))]
            if chosen.size:
                yield shaper, chosen

    @cached_property
    def _surface_shapers(self) -> list[Shaper]:
        return [edit.shaper for edit in self.edits if edit.shaper.marks and edit.entity not in self._removed]

    @cached_property
    def _removed(self) -> set[int]:
        return {edit.removes for edit in self.edits} - {-1}

    @cached_property
    def _removed_shapes(self) -> list[int]:
        return [edit.removes_shape for edit in self.edits if edit.removes_shape >= 0]


UNEDITED = Revision()
PROVISIONAL = Revision(stamp=-1)
"""The revision of ground that is made from the horizon while its provinces are solved. It is always stale."""


def _sculpt(ground: Float64Array, shaper: Shaper, locations: CellLocations) -> None:
    """Apply an edit's shape, fading it out towards fresh water, whose bed and banks stay as they are."""
    bank, free = locations.gauge.bank, locations.gauge.bank + locations.gauge.floor
    near = np.flatnonzero(ground[_SHORE] < free)
    before = ground[:FIRM, near]
    shaper.sculpt(_ONLY_ROW, locations.points, locations.spacing, ground)
    if near.size:
        weight, after = smoothstep_array(ground[_SHORE, near], bank, free), ground[:FIRM, near]
        moved = (after[TIER] != before[TIER]) & (weight > 0)
        ground[HEIGHT, near] = before[HEIGHT] + (after[HEIGHT] - before[HEIGHT]) * weight
        blended_wall = before[WALL] + (after[WALL] - before[WALL]) * weight
        ground[WALL, near] = np.where(moved, after[WALL] * weight, blended_wall)
        ground[TIER, near] = np.where(moved, after[TIER], before[TIER])


def _carve_water(ground: Float64Array, valley: Float64Array, gauge: Gauge) -> None:
    """Carve an edit's river or lake. Other water's banks stay, except where its channel runs into them."""
    if not valley.size:
        return
    valley = valley.reshape(1, -1, plane.PLANES)
    smooth, water, shore = ground[None, HEIGHT].copy(), ground[None, _WATER].copy(), valley[0, :, plane.SHORE]
    plane.lower_land(valley, smooth, np.zeros_like(smooth))
    height, own = smooth.copy(), shore < np.minimum(ground[_SHORE], gauge.floor)
    plane.cut_channels(valley, smooth, gauge, height, water)
    weight = np.where(own, 1.0, smoothstep_array(ground[_SHORE], gauge.bank, gauge.bank + gauge.floor))
    ground[HEIGHT] += (height[0] - ground[HEIGHT]) * weight
    ground[WALL] *= 1 - valley[0, :, plane.PULL] * weight
    ground[_WATER, own], ground[_SHORE] = water[0, own], np.minimum(ground[_SHORE], shore)
