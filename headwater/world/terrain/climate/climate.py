"""Moisture, temperature and the blend of biomes, at points or over a block."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.grid_reader import GridReader
from headwater.world.fields.grids import Samples, require_finite, sample_points
from headwater.world.fields.tape import Tape
from headwater.world.fields.windows import Sampled, Windows
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.recipes.biome import Biome
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.terrain.climate.water_distance import WaterDistance
from headwater.world.terrain.edits.revision import UNEDITED, Revision
from headwater.world.terrain.shapes.shaper import Shaper

FIELDS = ("moisture", "temperature", "elevation", "water_distance", "cover", "detail_scale")
MOISTURE, TEMPERATURE, ELEVATION, WATER_DISTANCE, COVER, DETAIL_SCALE = range(len(FIELDS))
RED, GREEN, BLUE, EARTH, ROCK, SAND, SNOW, PLANES = range(8)
"""The planes of `BiomeMap.looks`."""

_PITCH = 7  # cells between the points where a block reads its climate
_RANGES = 4  # the first of FIELDS, which biomes have ranges of
_SHARE_BLEND = 0.07  # how far past the end of a range from 0 to 1 a biome has any weight
_LENGTH_BLEND = 0.3  # the same for metres, as a share of that end


class BiomeMap(NamedTuple):
    """The biomes over a block."""

    nodes: Samples
    looks: Float64Array  # [row, column, plane]: the grass's sRGB, and the shares of the other layers


class Roughness(NamedTuple):
    """How much of each biome's detail there is."""

    nodes: Sampled
    shares: Float64Array  # [biome, node]


class Climate:
    """Evaluates the climate's fields and the biomes' weights.

    Biomes' detail follows the `unshaped` climate, or it would change beyond the reach of a shape.
    """

    def __init__(
        self,
        fields: FieldSet,
        unshaped: FieldSet,
        biomes: Sequence[Biome],
        water: WaterDistance,
        shaper: Shaper,
        cell_size: float,
    ) -> None:
        self.biomes, self._shaper = tuple(biomes), shaper
        placed = [
            n for n, biome in enumerate(biomes) if (biome.where.kind, biome.where.value) != ("constant", 1)
        ]
        self._names = names = (*FIELDS, *(f"biomes.{biomes[n].name}.where" for n in placed))
        self._placed = np.array(placed, np.int64)
        self._unshaped = unshaped.tape(names, ("x", "z", "water_distance"))
        self._at_elevation = unshaped.tape(names, ("x", "z", "water_distance", "elevation"))
        self._fields, self._water, self.pitch = fields, water, _PITCH * cell_size
        self._tape = fields.tape(names, ("x", "z", "water_distance"))
        self._details = [GridReader(unshaped, [f"biomes.{biome.name}.detail"]) for biome in biomes]
        self._ranges = np.array([[getattr(biome, name) for name in FIELDS[:_RANGES]] for biome in biomes])
        self._strengths = np.array([biome.strength for biome in biomes])
        palettes = [[*b.grass, *b.dry_grass, b.earth, b.rock, b.sand, b.snow] for b in biomes]
        self._palettes = np.array(palettes, float)

    def read(self, points: Float64Array) -> Float64Array:
        """Return a row for each of FIELDS and each biome's `where`, at the columns (x, z) of `points`."""
        return self._evaluate(self._tape, self.with_water(points))

    def field(self, name: str, points: Float64Array) -> Float64Array:
        return self._fields.tape([name], self._tape.inputs)(self.with_water(points))[0]  # type: ignore[no-any-return]

    def weights(self, values: Float64Array, points: Float64Array, revision: Revision) -> Float64Array:
        """Return the biomes' weights as [biome, point], summing to 1. `values` come from `read`."""
        weights = _biome_weights(values, self._ranges, self._strengths, self._placed)
        revision.impose_biomes(self._shaper, points, weights)
        return weights

    def over(self, samples: Samples, revision: Revision) -> tuple[BiomeMap, Roughness]:
        nodes = samples.nodes(max(self.pitch, samples.spacing))
        inputs = self.with_water(points := sample_points(nodes, 0))
        values = self._evaluate(self._unshaped, inputs)
        weights = self.weights(values, points, revision)
        roughness = Roughness(nodes, weights * values[DETAIL_SCALE])
        if (raised := self._shaper.height_change(points, values[ELEVATION])) is not None:
            inputs = np.concatenate([inputs, [values[ELEVATION] + raised]])
            values = np.where(raised, self._evaluate(self._at_elevation, inputs), values)
            weights = self.weights(values, points, revision)
        looks = _blend_looks(weights, values[COVER], self._palettes)
        return BiomeMap(nodes, looks.reshape(nodes.rows, nodes.columns, PLANES)), roughness

    def roughness(self, windows: Windows) -> Roughness:
        """Return only the second part of `over`, for unedited ground."""
        nodes = windows.nodes(self.pitch, bounded=True)
        values = self._evaluate(self._unshaped, self.with_water(points := nodes.points()))
        return Roughness(nodes, self.weights(values, points, UNEDITED) * values[DETAIL_SCALE])

    def add_detail(self, roughness: Roughness, samples: Sampled, detail: Float64Array) -> None:
        if samples.spacing > self.pitch:  # the detail is finer than such cells
            return
        shares = roughness.shares.reshape(len(self.biomes), samples.copies, -1)
        present, detail = np.asarray(shares.any(axis=2)), detail.reshape(samples.copies, -1)
        for biome in np.flatnonzero(present.any(axis=1)).tolist():
            some = samples.only(chosen := present[biome])
            share, given = np.empty((1, some.rows * some.columns)), shares[biome].compress(chosen, axis=0)
            some.upsample(given.reshape(1, -1), roughness.nodes.only(chosen), True, share)
            _add_product(share[0], self._details[biome](some).ravel(), chosen, detail)

    def with_water(self, points: Float64Array) -> Float64Array:
        return np.concatenate([points[:2], self._water.at(points)[None]])

    def _evaluate(self, tape: Tape, inputs: Float64Array) -> Float64Array:
        values = tape(inputs)
        require_finite(self._names, values, inputs)
        np.minimum(np.maximum(values[:ELEVATION], 0), 1, out=values[:ELEVATION])
        return values


@inline
def _membership(value: float, low: float, high: float, is_share: bool) -> float:
    below = _SHARE_BLEND if is_share else _LENGTH_BLEND * max(abs(low), 1.0)
    above = _SHARE_BLEND if is_share else _LENGTH_BLEND * max(abs(high), 1.0)
    rising = 1.0 if low == -np.inf or (is_share and low <= 0) else smoothstep(value, low - below, low + below)
    unbounded = high == np.inf or (is_share and high >= 1)
    return rising * (1.0 if unbounded else smoothstep(value, high + above, high - above))


@brief_kernel
def _biome_weights(
    values: Float64Array, ranges: Float64Array, strengths: Float64Array, placed: Int64Array
) -> Float64Array:
    """`placed` are the biomes whose `where` is in the last rows of `values`."""
    weights = np.empty((strengths.size, values.shape[1]))
    for point in range(values.shape[1]):
        total = 0.0
        for biome in range(strengths.size):
            weights[biome, point] = strengths[biome]
        for row in range(placed.size):
            weights[placed[row], point] *= min(max(values[len(values) - placed.size + row, point], 0.0), 1.0)
        for biome in range(strengths.size):
            weight = weights[biome, point]
            for field in range(_RANGES):
                low, high = ranges[biome, field, 0], ranges[biome, field, 1]
                weight *= _membership(values[field, point], low, high, field < ELEVATION) if weight else 0.0
            weights[biome, point], total = weight, total + weight
        unclaimed = max(0.05 - total, 0.0)  # the first biome takes what no other does
        weights[0, point] += unclaimed
        for biome in range(strengths.size):
            weights[biome, point] /= total + unclaimed
    return weights


@brief_kernel
def _blend_looks(weights: Float64Array, cover: Float64Array, palettes: Float64Array) -> Float64Array:
    looks = np.zeros((cover.size, PLANES))
    for point in range(cover.size):
        dry = smoothstep(cover[point], -0.5, 0.7)
        for biome in range(len(weights)):
            weight, palette = weights[biome, point], palettes[biome]
            for channel in range(3):
                looks[point, channel] += weight * (palette[channel] * (1 - dry) + palette[3 + channel] * dry)
            for layer in range(EARTH, PLANES):  # bare ground gathers in the dry patches
                share = palette[3 + layer]
                looks[point, layer] += weight * (share + share * (1 - share) * (2 * dry - 1))
    return looks


@brief_kernel
def _add_product(a: Float64Array, b: Float64Array, chosen: BoolArray, out: Float64Array) -> None:
    """Add `a` times `b` to the chosen rows of `out`."""
    for row in range(len(out)):
        if chosen[row]:
            for n in range(out.shape[1]):
                out[row, n] += a[n] * b[n] if a[n] else 0.0
            a, b = a[out.shape[1] :], b[out.shape[1] :]
