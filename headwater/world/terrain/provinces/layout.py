"""Divide the plane into provinces, from the recipe's height alone.

Each square of a lattice has a site, at a low place near its middle. A node belongs to the site that water
would reach from it with the least climbing, so borders follow the ranges.
"""

import functools
import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array, Int64Array, Region
from headwater.world.fields.compiler import noise_tape
from headwater.world.fields.distance_maps import chamfer
from headwater.world.fields.grids import Samples
from headwater.world.fields.octaves import Fractal
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.kernels import kernel
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.erosion.filters import blurred
from headwater.world.terrain.territory import OVERLAP, Key, Territory

NODES = 16
"""The erosion's points along a cell of the layout."""
TILE = 4
"""The layout's cells along a tile, which is the unit in which provinces are looked up and joined."""

_REACH = 1.1  # squares from its site, which take in the whole of a province's own square
_CLIMB, _STEEPEST = 400.0, 12.0  # cells of way for a cell's width of climb; and the most for one step
_SPRAWL = 2.5  # squares of way that are added at one square from the site, and more further out
_WANDER = Fractal("opensimplex2s", 2, 1.0, 2.3, 0.45)
_COSTS_KEPT = 36  # provinces' grids of costs, which are large; a square's owners need nine
_MARGIN = 3  # cells round a territory
_RAIN_BLOCK, _LIFT, _SHADOW = 32, 4, 30  # cells: along a block; and upwind, for rising air and for a shadow
_SHADOW_GRADIENT, _RAIN_RELIEF = 0.045, 900.0  # at which air sinks again; the metres of a high range
_MOST_SEARCHED, _LEAST_LAND = 4, 0.6  # squares from the origin to the first province; its share of land
_STEPS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))


class Layout:
    """The provinces' territories, and the rain that falls across their borders. Any thread may read it."""

    def __init__(self, settings: Settings, height: Callable[[Float64Array], Float64Array]) -> None:
        """`height` gives the uneroded land at columns (x, z)."""
        assert settings.provinces and settings.erosion and settings.erosion.spacing
        self.spacing, self._seed = settings.erosion.spacing, settings.seed
        self.cell = NODES * self.spacing
        self._side = math.ceil(settings.provinces.size / self.cell)  # cells along a square
        self.size, self.tile_size = self._side * self.cell, TILE * self.cell
        self.height, self._sea, self._wind = height, settings.sea_level, settings.erosion.wind
        along_x, along_z = (noise_tape(_WANDER, derive(self._seed, "borders", axis), 2) for axis in "xz")
        self._wander = along_x, along_z
        cached = functools.lru_cache(256)
        self._heights, self._costs = (
            cached(self._heights_of),
            functools.lru_cache(_COSTS_KEPT)(self._costs_of),
        )
        self._owners, self._rain = cached(self._owners_of), cached(self._rain_of)
        self.territory = cached(self._territory)
        self.keys_of_tile = functools.lru_cache(8192)(self._keys_of_tile)

    def nodes(self, i: int, j: int, columns: int, rows: int) -> Samples:
        return Samples(self.cell, 0.0, 0.0, 0.0, i, j, columns, rows)

    def elevations(self, nodes: Samples) -> Float64Array:
        """Return the uneroded land's height above the sea, which is 0 under it."""
        return _mosaic(self._heights, self._side, nodes)

    def rain(self, nodes: Samples) -> Float64Array:
        return _mosaic(self._rain, _RAIN_BLOCK, nodes)

    def site(self, key: Key) -> tuple[int, int]:
        """Return the node that a province gathers round."""
        edge, rng = (self._side + 3) // 4, derive(self._seed, "site", *key)
        middle = self._heights(key)[edge:-edge, edge:-edge]
        down, across = np.indices(middle.shape) - np.reshape(
            divmod(rng % middle.size, len(middle)), (2, 1, 1)
        )
        away = self.cell * np.sqrt(across * across + down * down)
        row, column = divmod(int((middle + 0.01 * away).argmin()), len(middle))
        return key[0] * self._side + edge + column, key[1] * self._side + edge + row

    def tiles(self, region: Region) -> Iterator[tuple[int, int]]:
        west, north, east, south = (math.floor(edge / self.tile_size) for edge in region)
        return itertools.product(range(west, east + 1), range(north, south + 1))

    def reaches(self, key: Key, spans: Float64Array) -> bool:
        """Return whether a province's land reaches any of some boxes of tiles, which include both ends."""
        low, high = np.add(key, -1.5) * self._side / TILE, np.add(key, 2.5) * self._side / TILE
        spans = spans[((spans[:, :2] <= high) & (spans[:, 2:] >= low)).all(axis=1)]
        tiles = self.tiles(self.territory(key).bounds) if len(spans) else ()
        touched = (
            each for each in tiles if ((spans[:, :2] <= each) & (spans[:, 2:] >= each)).all(axis=1).any()
        )
        return any(key in self.keys_of_tile(tile) for tile in touched)

    @functools.cached_property
    def first(self) -> Key:
        """The province in which a player begins: the nearest to the origin that is mostly land."""
        span = range(-_MOST_SEARCHED, _MOST_SEARCHED)
        keys = sorted(itertools.product(span, span), key=lambda key: math.hypot(key[0] + 0.4, key[1] + 0.3))
        return next((key for key in keys if (self._heights(key) > 0).mean() > _LEAST_LAND), keys[0])

    def _heights_of(self, key: Key) -> Float64Array:
        side = self._side
        points = self.nodes(key[0] * side, key[1] * side, side, side).points()
        return np.maximum(self.height(points) - self._sea, 0).reshape(side, side)

    def _costs_of(self, key: Key) -> tuple[Samples, Int64Array]:
        """Return the nodes round a province's site, and what it costs to reach the site from each."""
        (i, j), reach = self.site(key), math.ceil(_REACH * self._side)
        nodes = self.nodes(i - reach, j - reach, 2 * reach + 1, 2 * reach + 1)
        return nodes, _costs_to_middle(self.elevations(nodes) / self.cell, self._side)

    def _owners_of(self, square: Key) -> Int64Array:
        """Return the column and the row of the province that has each node of a square."""
        keys, side = np.array(_around(square)), self._side
        own, costs = (
            self.nodes(square[0] * side, square[1] * side, side, side),
            np.full((9, side, side), 2**62),
        )
        for cost, key in zip(costs, keys.tolist(), strict=True):
            nodes, found = self._costs(tuple(key))
            here, there = shared_part(own, nodes)
            cost[here] = found[there]
        return keys[costs.argmin(axis=0)]  # type: ignore[no-any-return]

    def _territory(self, key: Key) -> Territory:
        side = self._side
        squares = self.nodes((key[0] - 1) * side, (key[1] - 1) * side, 3 * side, 3 * side)
        own = np.pad((_mosaic(self._owners, side, squares) == key).all(axis=2), _MARGIN)
        rows, columns = np.flatnonzero(own.any(axis=1)), np.flatnonzero(own.any(axis=0))
        own = own[
            rows[0] - _MARGIN : rows[-1] + _MARGIN + 1, columns[0] - _MARGIN : columns[-1] + _MARGIN + 1
        ]
        inside, outside = np.where(own, 1e9, 0.0), np.where(own, 0.0, 1e9)
        chamfer(inside, 1.0)
        chamfer(outside, 1.0)
        i, j = squares.i + int(columns[0]) - 2 * _MARGIN, squares.j + int(rows[0]) - 2 * _MARGIN
        lattice = self.nodes(i, j, own.shape[1], own.shape[0])
        depths = np.where(own, inside - 0.5, 0.5 - outside)
        return Territory(key, derive(self._seed, "province", *key), lattice, depths, self._wander)

    def _keys_of_tile(self, tile: tuple[int, int]) -> tuple[Key, ...]:
        """Return the provinces whose land reaches a tile, or its rim."""
        i, j = tile[0] * TILE, tile[1] * TILE
        wide = self.nodes(i - _MARGIN, j - _MARGIN, TILE + 2 * _MARGIN + 1, TILE + 2 * _MARGIN + 1)
        owners = sorted(set(map(tuple, _mosaic(self._owners, self._side, wide).reshape(-1, 2).tolist())))
        rim = self.nodes(i - 1, j - 1, TILE + 3, TILE + 3)
        lands = map(self.territory, owners)
        return tuple(
            each.key for each in lands if (each.depths[shared_part(each.lattice, rim)[0]] > -OVERLAP).any()
        )

    def _rain_of(self, block: Key) -> Float64Array:
        """Return the rain, from 0 deep in a shadow to 1 on a high windward slope."""
        side, edge = _RAIN_BLOCK + 4, _SHADOW + 1
        i, j = (each * _RAIN_BLOCK - 2 - edge for each in block)
        land = self.elevations(self.nodes(i, j, side + 2 * edge, side + 2 * edge))
        east, south = np.divide(self._wind, math.sqrt(sum(part * part for part in self._wind))).tolist()
        here, lift, shadow = land[edge:-edge, edge:-edge], np.zeros((side, side)), np.zeros((side, side))
        for n in range(-_LIFT, _SHADOW):
            row, column = edge + math.floor(0.5 - n * south), edge + math.floor(0.5 - n * east)
            above = land[row : row + side, column : column + side] - here
            lift -= above * np.sign(n) if n <= _LIFT else 0
            shadow = np.maximum(shadow, above - n * _SHADOW_GRADIENT * self.cell) if n > 0 else shadow
        gain = 3.6 * blurred(lift / (2 * _LIFT) - shadow, 1)[2:-2, 2:-2] / _RAIN_RELIEF
        return 0.5 + 0.5 * gain / np.sqrt(1 + gain * gain)


def shared_part(one: Samples, other: Samples) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """Return the rows and columns that two parts of one lattice share, as indices into each."""
    west, north = max(one.i, other.i), max(one.j, other.j)
    east = max(min(one.i + one.columns, other.i + other.columns), west)
    south = max(min(one.j + one.rows, other.j + other.rows), north)
    first, second = (np.s_[north - e.j : south - e.j, west - e.i : east - e.i] for e in (one, other))
    return first, second


def _around(key: Key) -> list[Key]:
    return [(key[0] + i, key[1] + j) for j in (-1, 0, 1) for i in (-1, 0, 1)]


def _mosaic(block_at: Callable[[Key], NDArray[Any]], side: int, nodes: Samples) -> NDArray[Any]:
    """Return the values at some nodes, from the blocks that hold them."""
    across = range(nodes.i // side, (nodes.i + nodes.columns - 1) // side + 1)
    down = range(nodes.j // side, (nodes.j + nodes.rows - 1) // side + 1)
    whole = np.concatenate([np.concatenate([block_at((i, j)) for i in across], axis=1) for j in down])
    return whole[nodes.j % side :, nodes.i % side :][: nodes.rows, : nodes.columns].copy()


@kernel
def _costs_to_middle(height: Float64Array, side: int) -> Int64Array:
    """Run Dijkstra's search from the middle of a square of heights, which are in cells. Costs are whole."""
    count, middle = len(height), len(height) // 2
    costs, queue = np.full((count, count), 2**61), [(0, middle, middle)]
    costs[middle, middle] = 0
    while queue:
        cost, row, column = heapq.heappop(queue)
        if cost > costs[row, column]:
            continue
        for down, across in _STEPS:
            j, i = row + down, column + across
            if 0 <= j < count and 0 <= i < count:
                climb = min(_CLIMB * max(height[row, column] - height[j, i], 0.0), _STEEPEST)
                further = cost + int(1000 * (math.sqrt(down * down + across * across) + climb))
                if further < costs[j, i]:
                    costs[j, i] = further
                    heapq.heappush(queue, (further, j, i))
    for row in range(count):
        for column in range(count):
            away = ((row - middle) ** 2 + (column - middle) ** 2) / (side * side)
            costs[row, column] += int(1000 * side * _SPRAWL * away * away * away)
    return costs
