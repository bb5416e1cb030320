"""What `Terrain.sample` returns."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headwater.arrays import MAX_COORDINATE, BoolArray, Float64Array, Region, stack_args
from headwater.components.surface import LAYERS
from headwater.errors import HeadwaterError
from headwater.world.geometry.aabb import extent_of
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.climate.climate import MOISTURE, TEMPERATURE, Climate
from headwater.world.terrain.queries.sampling import inspect_points, sample_ground, sample_point
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.stages.shapes import BroadHeight
from headwater.world.terrain.water.network import WaterNetwork

_NUMBERS = {float, int, np.float64}
_SEA_SLACK = 0.003  # metres; water no higher than this above the sea is the sea


class Ground:
    """The ground at some points. Each attribute has the points' shape.

    Where there is no ground, numbers are NaN, names are "none" and flags are False. `height` is in metres.
    `normal` is that of the triangle there, with a last axis of three. The rest are computed when read.
    """

    def __init__(self, provider: ChunkProvider, points: ArrayLike, height: Any, normal: Float64Array) -> None:
        self._provider, self._parts, self._given = provider, provider.parts, points
        self.height: Float64Array = height
        self.normal = normal

    def __repr__(self) -> str:
        return f"Ground(height={self.height}, normal={self.normal})"

    @cached_property
    def slope(self) -> Float64Array:
        """The slope, in degrees from level."""
        return np.degrees(np.arccos(np.clip(self.normal[..., 1], -1, 1)))

    @cached_property
    def layer(self) -> NDArray[np.str_]:
        """The ground layer that has the largest share."""
        return self._named(self._provider.layer_names, np.nan_to_num(self._inspected[:, 1]).astype(int))

    @cached_property
    def water_depth(self) -> Float64Array:
        """Metres of water over the ground; 0 on dry land."""
        return self._reshaped(np.maximum(self._level - self._height, 0.0))  # type: ignore[no-any-return]

    @cached_property
    def water_level(self) -> Float64Array:
        """The height of the water's surface; NaN on dry land."""
        return self._reshaped(np.where(self._level > self._height, self._level, np.nan))  # type: ignore[no-any-return]

    @cached_property
    def water_kind(self) -> NDArray[np.str_]:
        """The kind of water over the ground: "sea", "lake", "river" or "none"."""
        return self._reshaped(water_kinds(self._provider, self._points, self._height, self._level))  # type: ignore[no-any-return]

    @cached_property
    def river_distance(self) -> Float64Array:
        """Metres to the edge of the nearest river's water: 0 in one, and inf if there are none.

        In a world of provinces it is at most 1,000.
        """
        return self._masked(self._provider.river_distance(self._xz))

    @cached_property
    def biome(self) -> NDArray[np.str_]:
        """The name of the biome that has the largest share."""
        names = biomes_at(self._provider, self._xz, self._climate)
        return self._reshaped(np.where(np.isnan(self._height), "none", names))  # type: ignore[no-any-return]

    @cached_property
    def moisture(self) -> Float64Array:
        """The climate's moisture, from 0 to 1."""
        return self._masked(self._climate[MOISTURE])

    @cached_property
    def temperature(self) -> Float64Array:
        """The climate's temperature, from 0 to 1."""
        return self._masked(self._climate[TEMPERATURE])

    @cached_property
    def mountain(self) -> BoolArray:
        """Whether the recipe's `mountain` field is a half or more."""
        return self.field("mountain") >= 0.5

    @cached_property
    def claimed(self) -> BoolArray:
        """Whether the ground is in use, as a path, a road or a landmark's footprint."""
        revision = self._provider.edits.over(self._extent)
        distances = revision.claim_distance(self._parts[Shaper], lambda: self._xz, self._extent)
        authored = False if distances is None else (distances <= 0) & ~np.isnan(self._height)
        return self._reshaped(authored | (self._inspected[:, 1] == LAYERS.index("path")))  # type: ignore[no-any-return]

    def field(self, name: str) -> Float64Array:
        """Return any field of the recipe at the points, such as "cover", "grove" or "clump"."""
        if not isinstance(name, str):
            raise HeadwaterError(f"a field is asked for by its name, not {name!r:.80}")
        return self._masked(self._parts[Climate].field(name, self._xz))

    @cached_property
    def _points(self) -> Float64Array:
        return np.asarray(self._given, np.float64)

    @cached_property
    def _height(self) -> Float64Array:
        return np.ravel(self.height)

    @cached_property
    def _xz(self) -> Float64Array:
        """The points' x and z, with the origin standing in for those that have no ground."""
        return np.where(np.isnan(self._height), 0.0, self._points[:2])

    @cached_property
    def _extent(self) -> Region:
        return extent_of(self._xz, 0.0) if self._height.size else (0.0, 0.0, 0.0, 0.0)

    @cached_property
    def _inspected(self) -> Float64Array:
        return inspect_points(self._provider, self._points)

    @cached_property
    def _level(self) -> Float64Array:
        is_known = "_inspected" in vars(self)
        fresh = (self._inspected if is_known else inspect_points(self._provider, self._points, False))[:, 0]
        return np.maximum(np.where(fresh > 0, self._height + fresh, -np.inf), self._provider.sea_level)

    @cached_property
    def _climate(self) -> Float64Array:
        return self._parts[Climate].read(self._xz)

    def _named(self, names: tuple[str, ...], indices: NDArray[Any]) -> NDArray[np.str_]:
        return self._reshaped(np.where(np.isnan(self._height), "none", np.array(names)[indices]))  # type: ignore[no-any-return]

    def _masked(self, values: Float64Array) -> Float64Array:
        return self._reshaped(np.where(np.isnan(self._height), np.nan, values))  # type: ignore[no-any-return]

    def _reshaped(self, values: NDArray[Any]) -> Any:
        return values.reshape(self.height.shape)[()]


def biomes_at(provider: ChunkProvider, points: Float64Array, values: Float64Array) -> NDArray[np.str_]:
    """Return the main biome's name at the columns (x, z) of `points`, given `Climate.read` of them."""
    climate, extent = provider.parts[Climate], extent_of(points, 0.0) if points.size else (0.0,) * 4
    weights = climate.weights(values, points, provider.edits.over(extent))
    return np.array([biome.name for biome in climate.biomes])[weights.argmax(axis=0)]  # type: ignore[no-any-return]


def water_kinds(
    provider: ChunkProvider, points: Float64Array, height: Float64Array, level: Float64Array
) -> NDArray[np.str_]:
    """Return the kind of water at the columns (x, z) of `points`, given the ground's and its own heights."""
    wet, near = np.flatnonzero(level > height), provider.parts[WaterNetwork].gauge.floor
    points = points[:2, wet].copy()
    to_river, to_lake = provider.river_distance(points, near), provider.lake_distance(points, near)
    tidal = level[wet] <= provider.sea_level + _SEA_SLACK
    # An estuary is level with the sea, but it is a river until the land itself is under water.
    at_sea = tidal & ((to_river >= near) | (provider.parts[BroadHeight].at(points) < level[wet]))
    kinds = np.full(height.size, "none", "U5")
    kinds[wet] = np.where(at_sea, "sea", np.where((to_lake <= to_river) & ~tidal, "lake", "river"))
    return kinds


def ground_at(provider: ChunkProvider, x: Any, z: Any, below: Any) -> Ground:
    given, ceiling = ((x,), (z,)) if below is None else ((x,), (z,), (below,)), 0 if below is None else below
    scalar = type(x) in _NUMBERS and type(z) in _NUMBERS and type(ceiling) in _NUMBERS
    if scalar and abs(x) + abs(z) + abs(ceiling) <= MAX_COORDINATE:
        one = sample_point(provider, float(x), float(z), math.inf if below is None else float(below))
        if one is not None:
            return Ground(provider, given, np.float64(one[0]), one[1])
    points, shape = stack_args(x=x, z=z) if below is None else stack_args(x=x, z=z, below=below)
    provider.expect(points)
    found = sample_ground(provider, points)
    return Ground(provider, points, found[:, 0].reshape(shape)[()], found[:, 1:].reshape(*shape, 3))
