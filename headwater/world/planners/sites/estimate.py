"""What the fields say of some places, with no ground meshed."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array, Region
from headwater.world.geometry.aabb import extent_of, grown, within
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

_BEYOND = 256.0  # metres outside a region within which water still counts
_SURROUNDINGS = 80.0  # metres


class TerrainSummary:
    """The lie of the land over a region that is in the world: a value for each node of its overview."""

    def __init__(self, provider: ChunkProvider, region: Region, finest: float) -> None:
        wider = within(grown(region, _BEYOND), provider.grid.bounds)
        self.provider, self.overview = (
            provider,
            overview_of(provider, wider, level_for(provider, wider, finest)),
        )
        self.height = self.overview.planes[HEIGHT]

    @cached_property
    def gradient(self) -> Float64Array:
        """The steeper side counts along each axis, so that a crest or a gully is not taken for level."""
        padded = np.pad(self.height, 1, "edge")
        across, down = np.abs(np.diff(padded[1:-1], axis=1)), np.abs(np.diff(padded[:, 1:-1], axis=0))
        across, down = np.maximum(across[:, 1:], across[:, :-1]), np.maximum(down[1:], down[:-1])
        return np.sqrt(across * across + down * down) / self.overview.pitch  # type: ignore[no-any-return]

    @cached_property
    def prominence(self) -> Float64Array:
        return self.height - self.blurred(self.height, _SURROUNDINGS)  # type: ignore[no-any-return]

    @cached_property
    def water(self) -> Float64Array:
        """Two planes: the distance to the nearest water, and the height of its bank."""
        planes, sea = self.overview.planes, self.provider.sea_level
        beside = (planes[FRESH] < min(self.overview.pitch, FAR)) | (planes[DEPTH] > 0)
        distance = np.where(self.height <= sea, 0.0, np.where(beside, planes[FRESH], 1e9))
        return _nearest(
            np.array([distance, np.where(beside, np.maximum(self.height, sea), sea)]), self.overview.pitch
        )

    def blurred(self, plane: Float64Array, metres: float) -> Float64Array:
        radius = round(metres / 2 / self.overview.pitch)
        return smoothed(smoothed(plane, radius).T, radius).T if radius else plane


class Estimate:
    """The land at the places `x` and `z`. Each attribute is an array, and is computed when it is read."""

    def __init__(self, summary: TerrainSummary, points: Float64Array) -> None:
        self._summary, self._points, self._parts = (
            summary,
            np.ascontiguousarray(points),
            summary.provider.parts,
        )
        self.x, self.z = self._points

    def moved(self, dx: float, dz: float) -> "Estimate":
        """The same for places that far from these."""
        return Estimate(self._summary, self._points + np.array([[dx], [dz]]))

    @cached_property
    def height(self) -> Float64Array:
        return self._read(self._summary.height)

    @cached_property
    def gradient(self) -> Float64Array:
        """Rise over run."""
        return self._read(self._summary.gradient)

    @cached_property
    def prominence(self) -> Float64Array:
        """Metres above the mean of the land round about; negative in a hollow."""
        return self._read(self._summary.prominence)

    @cached_property
    def water_distance(self) -> Float64Array:
        """To the sea, a river or a lake. Where there is none, it is a billion."""
        return self._read(self._summary.water[0])

    @cached_property
    def above_water(self) -> Float64Array:
        """Metres above the bank of the nearest water."""
        return self.height - self._read(self._summary.water[1])

    @cached_property
    def bank_distance(self) -> Float64Array:
        """Exactly, to a river or a lake, up to 100."""
        return fresh_distance(self._summary.provider, self._points)

    @cached_property
    def claim_distance(self) -> Float64Array:
        """Exactly, to a road or a footprint, up to 16."""
        region = extent_of(self._points, 0.0)
        found = self._summary.provider.edits.over(region).claim_distance(
            self._parts[Shaper], lambda: self._points, region
        )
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
        """Any field of the recipe, such as "mountain" or "moisture"."""
        return self._parts[Climate].field(name, self._points)

    @cached_property
    def _biomes(self) -> Float64Array:
        climate, edits = self._parts[Climate], self._summary.provider.edits.over(extent_of(self._points, 0.0))
        return climate.weights(climate.read(self._points), self._points, edits)

    def _read(self, plane: Float64Array) -> Float64Array:
        return self._summary.overview.between(plane, self._points)


@brief_kernel
def _nearest(planes: Float64Array, pitch: float) -> Float64Array:
    """A chamfer transform of the first plane, which carries the second along."""
    _, rows, columns = planes.shape
    for way in (1, -1):
        for row in range(rows) if way > 0 else range(rows - 1, -1, -1):
            for column in range(columns) if way > 0 else range(columns - 1, -1, -1):
                for down, across in ((0, -1), (-1, -1), (-1, 0), (-1, 1)):
                    j, i = row + way * down, column + way * across
                    if 0 <= j < rows and 0 <= i < columns:
                        distance = planes[0, j, i] + pitch * (math.sqrt(2.0) if down and across else 1.0)
                        if distance < planes[0, row, column]:
                            planes[0, row, column], planes[1, row, column] = distance, planes[1, j, i]
    return planes
