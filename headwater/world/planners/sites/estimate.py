"""Estimate the terrain at some places from its fields, without meshing any ground."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array, Region
from headwater.world.geometry.aabb import extent_of, grown, intersection
from headwater.world.geometry.polylines import smoothed
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.chunks.overview import (
    DEPTH,
    FRESH,
    HEIGHT,
    fresh_distance,
    level_for,
    overview_of,
)
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM
from headwater.world.terrain.water.carving import FAR

_MARGIN = 256.0  # metres outside a region within which water still counts
_PROMINENCE_SCALE = 80.0  # metres


class TerrainSummary:
    """Height, slope and water over a region within the world, at each node of its overview."""

    def __init__(self, provider: ChunkProvider, region: Region, finest: float) -> None:
        wider = intersection(grown(region, _MARGIN), provider.grid.bounds)
        self.provider = provider
        self.overview = overview_of(provider, wider, level_for(provider, wider, finest))
        self.height = self.overview.planes[HEIGHT]

    @cached_property
    def gradient(self) -> Float64Array:
        """The gradient, from the steeper side on each axis, so that a crest or a gully is not level."""
        padded = np.pad(self.height, 1, "edge")
        across, down = np.abs(np.diff(padded[1:-1], axis=1)), np.abs(np.diff(padded[:, 1:-1], axis=0))
        across, down = np.maximum(across[:, 1:], across[:, :-1]), np.maximum(down[1:], down[:-1])
        return np.sqrt(across * across + down * down) / self.overview.pitch  # type: ignore[no-any-return]

    @cached_property
    def prominence(self) -> Float64Array:
        radius = round(_PROMINENCE_SCALE / 2 / self.overview.pitch)
        blurred = smoothed(smoothed(self.height, radius).T, radius).T if radius else self.height
        return self.height - blurred  # type: ignore[no-any-return]

    @cached_property
    def water(self) -> Float64Array:
        """Two planes: the distance to the nearest water, and the height of its bank."""
        planes, sea = self.overview.planes, self.provider.sea_level
        beside = (planes[FRESH] < min(self.overview.pitch, FAR)) | (planes[DEPTH] > 0)
        distance = np.where(self.height <= sea, 0.0, np.where(beside, planes[FRESH], 1e9))
        bank = np.where(beside, np.maximum(self.height, sea), sea)
        return _distance_transform(np.array([distance, bank]), self.overview.pitch)


class Estimate:
    """The land at the places `x` and `z`. Each attribute is an array, and is computed when it is read."""

    def __init__(self, summary: TerrainSummary, points: Float64Array) -> None:
        self._summary, self._parts = summary, summary.provider.parts
        self._points = np.ascontiguousarray(points)
        self.x, self.z = self._points

    def moved(self, dx: float, dz: float) -> "Estimate":
        """Return the estimate for these places offset by (dx, dz)."""
        return Estimate(self._summary, self._points + np.array([[dx], [dz]]))

    @cached_property
    def height(self) -> Float64Array:
        return self._read(self._summary.height)

    @cached_property
    def gradient(self) -> Float64Array:
        """The slope, as rise over run."""
        return self._read(self._summary.gradient)

    @cached_property
    def prominence(self) -> Float64Array:
        """The height in metres above the mean of the surrounding land; negative in a hollow."""
        return self._read(self._summary.prominence)

    @cached_property
    def water_distance(self) -> Float64Array:
        """The distance in metres to the sea, a river or a lake; a billion where there is none."""
        return self._read(self._summary.water[0])

    @cached_property
    def above_water(self) -> Float64Array:
        """The height in metres above the bank of the nearest water."""
        return self.height - self._read(self._summary.water[1])

    @cached_property
    def bank_distance(self) -> Float64Array:
        """The exact distance to a river or a lake, up to 100 m."""
        return fresh_distance(self._summary.provider, self._points)

    @cached_property
    def claim_distance(self) -> Float64Array:
        """The exact distance to a road or a footprint, up to 16 m."""
        region = extent_of(self._points, 0.0)
        edits = self._summary.provider.edits.over(region)
        found = edits.claim_distance(self._parts[Shaper], lambda: self._points, region)
        return np.full(self.x.size, FARTHEST_CLAIM) if found is None else found

    @cached_property
    def biome(self) -> NDArray[np.str_]:
        return np.array([biome.name for biome in self._parts[Climate].biomes])[self._biomes.argmax(axis=0)]  # type: ignore[no-any-return]

    @cached_property
    def bareness(self) -> Float64Array:
        """The share of rock, sand and snow that the biomes give."""
        shares = (min(biome.rock + biome.sand + biome.snow, 1.0) for biome in self._parts[Climate].biomes)
        return sum(map(np.multiply, self._biomes, shares), np.zeros(self.x.size))

    def field(self, name: str) -> Float64Array:
        """Return any field of the recipe, such as "mountain" or "moisture"."""
        return self._parts[Climate].field(name, self._points)

    @cached_property
    def _biomes(self) -> Float64Array:
        climate, edits = self._parts[Climate], self._summary.provider.edits.over(extent_of(self._points, 0.0))
        return climate.weights(climate.read(self._points), self._points, edits)

    def _read(self, plane: Float64Array) -> Float64Array:
        return self._summary.overview.between(plane, self._points)


@brief_kernel
def _distance_transform(planes: Float64Array, pitch: float) -> Float64Array:
    """Run a chamfer distance transform on the first plane, and carry the second along with it."""
    _, rows, columns = planes.shape
    for sign in (1, -1):
        for row in range(rows) if sign > 0 else range(rows - 1, -1, -1):
            for column in range(columns) if sign > 0 else range(columns - 1, -1, -1):
                for down, across in ((0, -1), (-1, -1), (-1, 0), (-1, 1)):
                    j, i = row + sign * down, column + sign * across
                    if 0 <= j < rows and 0 <= i < columns:
                        distance = planes[0, j, i] + pitch * (math.sqrt(2.0) if down and across else 1.0)
                        if distance < planes[0, row, column]:
                            planes[0, row, column], planes[1, row, column] = distance, planes[1, j, i]
    return planes
