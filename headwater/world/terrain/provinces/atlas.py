"""The eroded land of all provinces, as fields.

Where two provinces overlap, the ground is the lower of them. Each rises towards the other, so they cross in
a ridge, and water that runs downhill on either runs downhill on the two together. Nothing is blended.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.fields.distance_maps import spline_at
from headwater.world.fields.graph import Field
from headwater.world.fields.grids import Samples
from headwater.world.fields.nodes import call, ref
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.runtime.lru_cache import LruCache
from headwater.world.terrain.climate.water_distance import FARTHEST
from headwater.world.terrain.erosion import exposure
from headwater.world.terrain.erosion.filters import blurred, gradients, resized, softened
from headwater.world.terrain.erosion.land import RESULTS, ErodedLand
from headwater.world.terrain.provinces.compressed_land import CompressedLand
from headwater.world.terrain.provinces.eroding import centre_of, lattice_of
from headwater.world.terrain.provinces.layout import NODES, TILE, Layout, shared_part
from headwater.world.terrain.relief.relief import SMOOTH_HEIGHT
from headwater.world.terrain.territory import OVERLAP, Key, Territory

_CACHE_BYTES = 28 * 2**20
_RIM = 3  # points that a tile keeps round itself, for interpolation
_RAMP_FROM = 0.2  # cells past its border, from where a province's land is raised clear of its neighbours'
_LEAST_RAMP, _RAMP, _WALL = 25.0, 0.9, 6000.0  # metres, and more for each of the land's; and at the very end
_CREEP = 3  # rounds in which the crease where two provinces cross is rounded, as soil does to other crests
_NOWHERE = 1e6  # metres


class Sheet(NamedTuple):
    """One province's land, as the atlas reads it."""

    territory: Territory
    land: CompressedLand
    water_distance: Callable[[Float64Array], Float64Array]


class Atlas:
    """Joins the provinces' grids of one level, a tile at a time. It has the methods of `ErodedLand`."""

    def __init__(self, layout: Layout, level: int, sheets: Callable[[Sequence[Key]], list[Sheet]]) -> None:
        self._layout, self._level, self._sheets = layout, level, sheets
        self._cells = TILE << level  # a tile has as many points at every level
        self._side, self._tiles = self._cells * layout.cell, LruCache(_CACHE_BYTES >> level // 2)

    def fields(self, settings: Settings, nodes: dict[str, Any]) -> dict[str, Field]:
        names = {**{name: name for name in RESULTS}, SMOOTH_HEIGHT: "height"}
        nodes |= {f"(atlas.{name})": functools.partial(self.read, name) for name in names.values()}
        return {field: call(f"(atlas.{name})", ref("x"), ref("z")) for field, name in names.items()}

    def read(self, name: str, x: Float64Array, z: Float64Array) -> Float64Array:
        """Return the height, the distance to water or one of RESULTS at some points."""
        return self._each_tile(x, z, lambda tile, x, z: tile.read(name, x, z))

    def gullies(
        self, x: Float64Array, z: Float64Array, pitch: float, depth: float, seed: int
    ) -> Float64Array:
        return self._each_tile(x, z, lambda tile, x, z: tile.gullies(x, z, pitch, depth, seed))

    def uncached_heights(self, tile: tuple[int, int], x: Float64Array, z: Float64Array) -> Float64Array:
        """Return the heights at some points of one tile, and add nothing to the cache."""
        return cast(ErodedLand, self._tiles.get(tile) or self._joined(*tile)).read("height", x, z)

    def clear(self) -> None:
        self._tiles.clear()

    def sweep(self) -> None:
        self._tiles.sweep()

    def _each_tile(
        self, x: Float64Array, z: Float64Array, read: Callable[[ErodedLand, Any, Any], Float64Array]
    ) -> Float64Array:
        out = np.empty(x.size)
        for tile, chosen in by_tile(np.array([x, z]), self._side):
            out[chosen] = read(self._tile(tile), x[chosen], z[chosen])
        return out

    def _tile(self, tile: tuple[int, int]) -> ErodedLand:
        if (land := self._tiles.get(tile)) is None:
            self._tiles.put(tile, land := self._joined(*tile))
        return cast(ErodedLand, land)

    def _joined(self, i: int, j: int) -> ErodedLand:
        layout, step, cells, tiles = self._layout, NODES >> self._level, self._cells, 1 << self._level
        nodes = layout.nodes(i * cells - 1, j * cells - 1, cells + 3, cells + 3)
        side = (cells + 2) * step + 1
        lattice = Samples(layout.cell / step, 0.0, 0.0, 0.0, nodes.i * step, nodes.j * step, side, side)
        owned = ((i * tiles + a, j * tiles + b) for a in range(tiles) for b in range(tiles))
        keys = sorted({key for each in owned for key in layout.keys_of_tile(each)})
        wider = layout.nodes(nodes.i - 1, nodes.j - 1, cells + 5, cells + 5)
        points = lattice.points()
        ramp = _LEAST_RAMP + _RAMP * spline_at(layout.elevations(wider), wider, points).reshape(side, side)
        planes = np.zeros((5, side, side))
        planes[0], planes[3] = _NOWHERE, FARTHEST
        for number, sheet in enumerate(self._sheets(keys)):
            here, there = shared_part(lattice, lattice_of(sheet.territory, self._level))
            own = points.reshape(2, side, side)[:, *here].reshape(2, -1)
            self._join(planes[:, *here], number, sheet, there, own, ramp[here])
        crest = np.minimum(3 * blurred(np.sign(gradients(planes[4])), 1), 1)
        for _ in range(0 if self._level else _CREEP):
            planes[0] = softened(planes[0], crest)
        height, flow, sediment, water = planes[:4].astype(np.float32)
        weather = {
            "water_distance": water,
            "rain": resized(layout.rain(nodes), (side, side), 0.0, 0).astype(np.float32),
            "shelter": exposure.shelter(height, lattice.spacing),
        }
        kept = np.s_[step - _RIM : _RIM - step, step - _RIM : _RIM - step]
        grids = (each[kept].copy() for each in (height, flow, sediment))
        weather = {name: grid[kept].copy() for name, grid in weather.items()}
        return ErodedLand(lattice.spacing, *grids, centre=centre_of(lattice), weather=weather)

    def _join(
        self,
        planes: Float64Array,
        number: int,
        sheet: Sheet,
        part: Any,
        points: Float64Array,
        ramp: Float64Array,
    ) -> None:
        """Lower the planes of height, flow, sediment and distance to water to those of a province.

        The last plane has the `number` of the province that is lowest.
        """
        height, flow, sediment, water, owner = planes
        depth = sheet.territory.depth(points).reshape(height.shape)
        its_height, its_flow, its_sediment = sheet.land.window(*part)
        out = np.clip((-depth - _RAMP_FROM) / (OVERLAP - _RAMP_FROM), 0, 1)
        square = out * out
        sixth = square * square * square
        own = np.where(out < 1, its_height + ramp * square + _WALL * sixth * sixth * sixth, _NOWHERE)
        is_lower = own < height
        height[is_lower], owner[is_lower] = own[is_lower], number
        flow[is_lower], sediment[is_lower] = its_flow[is_lower], its_sediment[is_lower]
        distance = sheet.water_distance(points).reshape(height.shape)
        np.minimum(water, distance + FARTHEST * square, out=water)


def by_tile(points: Float64Array, side: float) -> Iterator[tuple[tuple[int, int], Int64Array | slice]]:
    """Yield each tile that has any of the columns (x, z) of `points`, with the indices of those."""
    tiles, order = _grouped(np.ascontiguousarray(points), side)
    first = 0
    for i, j, end in tiles.tolist():
        yield (i, j), slice(None) if len(tiles) == 1 else order[first:end]
        first = end


@brief_kernel
def _grouped(points: Float64Array, side: float) -> tuple[Int64Array, Int64Array]:
    """Return rows of a tile and where its points end in an order, and that order."""
    count, numbers = points.shape[1], {(0, 0): 0}
    owners, tiles, number = np.empty(count, np.int64), np.zeros((count, 3), np.int64), -1
    numbers.clear()
    for n in range(count):
        i, j = math.floor(points[0, n] / side), math.floor(points[1, n] / side)
        if number < 0 or tiles[number, 0] != i or tiles[number, 1] != j:
            number = numbers.setdefault((i, j), len(numbers))
            tiles[number, 0], tiles[number, 1] = i, j
        owners[n] = number
        tiles[number, 2] += 1
    order, total = np.empty(count, np.int64), 0
    for number in range(len(numbers)):
        tiles[number, 2], total = total, total + tiles[number, 2]
    for n in range(count):
        order[tiles[owners[n], 2]] = n
        tiles[owners[n], 2] += 1
    return tiles[: len(numbers)], order
