"""Bake where a walker can step, a chunk at a time. There is a node at the centre of each cell."""

import math
from typing import NamedTuple

import numpy as np

import headwater.world.terrain.chunks.planter as solid
from headwater.arrays import BoolArray, ByteArray, Float32Array, Int32Array
from headwater.components.chunk import Block
from headwater.components.surface import LAYERS, TriangleIndex
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, number
from headwater.world.gameplay.navigation.obstacles import (
    SLICES,
    Obstacles,
    Segment,
    box_of,
    comes_within,
    obstacles_on,
    slice_of,
    squared_gap,
    squares_near,
)
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Triangle, corners, dot, floor_under, shares, unit_normal
from headwater.world.runtime.kernels import allocating, inline, kernel, routine
from headwater.world.terrain.terrain import Terrain

WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1))
"""East, south, west and north. Bit n of `WalkTile.open` is set if a walker can reach that side."""
SIDES, CLEAR, COVERED = 15, 16, 32
"""Those four bits; nothing stands between the node and the three to its south-east; a landmark is over it."""
ON_PATH = 0.5
"""The least cost of a metre, where plain ground is 1."""

_STRIDE = 0.5  # metres between the points that are felt
_CAUTION = 0.9  # of the walker's limits, since it never walks exactly on the line
_WALL_ROOM = 0.11  # metres more that it keeps from a landmark, whose corners catch it
_PATH = LAYERS.index("path")
_WADING, _BESIDE_OBSTACLE = 4.0, 3.0  # costs


class Limits(NamedTuple):
    step_height: float
    gradient: float
    water_depth: float
    sea_level: float
    radius: float
    height: float

    @classmethod
    def of(cls, walker: Walker | None, sea_level: float) -> "Limits":
        walker = Walker() if walker is None else walker
        if not isinstance(walker, Walker):
            raise HeadwaterError(f"walker must be a hw.Walker, for its limits, not {walker!r:.80}")
        return cls(
            _CAUTION * number("Walker.step_height", walker.step_height, 0.01, 100),
            _CAUTION * round(math.tan(math.radians(number("Walker.max_slope", walker.max_slope, 1, 75))), 9),
            _CAUTION * number("Walker.swim_depth", walker.swim_depth, 0),
            sea_level,
            number("Walker.radius", walker.radius, 0.05, 20) / _CAUTION,
            number("Walker.height", walker.height, 0.1, 100),
        )


class Footing(NamedTuple):
    """All that a chunk has to stand on or bump into."""

    ground: TriangleIndex
    depths: Float32Array
    layers: ByteArray
    obstacles: Obstacles

    @classmethod
    def on(cls, terrain: Terrain, block: Block, limits: Limits) -> "Footing":
        surface, index = terrain.provider.surface(block), terrain.provider.index(block)
        found = obstacles_on(terrain, block, limits.radius + _WALL_ROOM, limits.step_height, limits.gradient)
        return cls(index, surface.depths, surface.layers, found)


class WalkTile(NamedTuple):
    """For each node of a chunk, as [row, column]."""

    open: ByteArray
    height: Float32Array  # NaN where one cannot stand
    cost: Float32Array
    areas: Int32Array  # the same number for nodes that are joined within the chunk


@inline
def _is_steep(triangle: Triangle, limits: Limits) -> bool:
    up = unit_normal(triangle)[1]
    return up < 0 or up * up * (1 + limits.gradient**2) < 1


@routine
def feel(footing: Footing, limits: Limits, x: float, z: float) -> tuple[float, float]:
    """The height, or NaN if one cannot stand there; and the cost of a metre."""
    index, depths = footing.ground, footing.depths
    height, found = floor_under(index, x, z, math.inf)
    if found < 0:
        return math.nan, 1.0
    triangle, (a, b, c) = corners(index, found), index.triangles[found]
    weights, paved = shares(triangle, x, z), footing.layers[:, _PATH]
    level = max(height + dot(weights, (depths[a], depths[b], depths[c])), limits.sea_level)
    cost = ON_PATH if dot(weights, (paved[a], paved[b], paved[c])) > 128 else 1.0
    if len(footing.obstacles.decks.items):
        deck, found = floor_under(footing.obstacles.decks, x, z, math.inf)
        if deck > height:
            height, triangle, cost = deck, corners(footing.obstacles.decks, found), ON_PATH
    barred = _is_steep(triangle, limits) or level - height > limits.water_depth
    return math.nan if barred else height, _WADING if level > height else cost


@allocating
def _rough_cells(footing: Footing, limits: Limits) -> BoolArray:
    """Those with a triangle that one might not be able to stand on, or with a deck."""
    index, decks = footing.ground, footing.obstacles.decks
    bad, rough = np.empty(len(index.triangles), np.bool_), np.empty(index.bins**2, np.bool_)
    for n in range(bad.size):
        triangle, deepest = corners(index, n), -math.inf
        for corner in range(3):
            depth = footing.depths[index.triangles[n, corner]]
            deepest = max(deepest, depth, limits.sea_level - triangle[corner][1])
        bad[n] = deepest > limits.water_depth or _is_steep(triangle, limits)
    for cell in range(rough.size):
        rough[cell] = decks.first[cell + 1] > decks.first[cell]
        for item in range(index.first[cell], index.first[cell + 1]):
            rough[cell] |= bad[index.items[item]]
    return rough


@inline
def _is_rough(rough: BoolArray, side: int, row: int, column: int, way: int) -> bool:
    """The next cell counts too, since it may hold a wall that stands on the very line between them."""
    j, i = row + WAYS[way][1], column + WAYS[way][0]
    return min(j, i) < 0 or max(j, i) >= side or bool(rough[row * side + column] | rough[j * side + i])


@inline
def _middle(index: TriangleIndex, row: int, column: int) -> tuple[float, float]:
    return index.corner_x + (column + 0.5) * index.bin_size, index.corner_z + (row + 0.5) * index.bin_size


@inline
def _spoke(index: TriangleIndex, row: int, column: int, way: int) -> Segment:
    (x, z), half = _middle(index, row, column), index.bin_size / 2
    return x, z, x + WAYS[way][0] * half, z + WAYS[way][1] * half


@allocating
def _tread(footing: Footing, limits: Limits, tile: WalkTile) -> Float32Array:
    """Open the ways that the ground allows. Returns the higher end of each."""
    index, rough, half = footing.ground, _rough_cells(footing, limits), footing.ground.bin_size / 2
    strides, tops = min(math.ceil(half / _STRIDE), 8), np.empty((index.bins, index.bins, 4), np.float32)
    most_rise = limits.step_height + limits.gradient * max(half / strides - _STRIDE, 0.0)
    for row in range(index.bins):
        for column in range(index.bins):
            x, z = _middle(index, row, column)
            height, tile.cost[row, column] = feel(footing, limits, x, z)
            tile.height[row, column], tile.open[row, column] = height, CLEAR
            for way in range(4):
                before, passable = height, not math.isnan(height)
                for stride in range(
                    1, strides + 1 if passable and _is_rough(rough, index.bins, row, column, way) else 0
                ):
                    gone = half * stride / strides
                    after = feel(footing, limits, x + WAYS[way][0] * gone, z + WAYS[way][1] * gone)[0]
                    before, passable = after, passable and abs(after - before) <= most_rise
                tile.open[row, column] |= passable << way
                tops[row, column, way] = max(height, before)
    return tops


@inline
def _unclear(tile: WalkTile, index: TriangleIndex, x: float, z: float) -> None:
    column = math.floor((x - index.corner_x) / index.bin_size - 0.5)
    row = math.floor((z - index.corner_z) / index.bin_size - 0.5)
    if min(row, column) >= 0 and max(row, column) < index.bins:
        tile.open[row, column] &= 255 - CLEAR


@routine
def _meet_trunks(footing: Footing, limits: Limits, tile: WalkTile) -> None:
    for cylinder in footing.obstacles.cylinders:
        x, z, reach = cylinder[solid.X], cylinder[solid.Z], cylinder[solid.RADIUS] + limits.radius
        north, south, west, east = squares_near((x, z, x, z), footing.ground, reach, 1)
        _unclear(tile, footing.ground, x, z)
        for row in range(north, south):
            for column in range(west, east):
                for way in range(4):
                    if squared_gap(_spoke(footing.ground, row, column, way), x, z) < reach * reach:
                        tile.open[row, column] &= 255 - (1 << way)


@routine
def _meet_face(
    triangle: Triangle, index: TriangleIndex, limits: Limits, tops: Float32Array, tile: WalkTile
) -> None:
    """Only what lies between a walker's knee and its head is in its way."""
    reach, (a, b, c) = limits.radius + _WALL_ROOM, triangle
    north, south, west, east = squares_near(box_of(triangle), index, reach, 1)
    for row in range(north, south):
        for column in range(west, east):
            for way in range(4):
                low, high = (
                    tops[row, column, way] + limits.step_height,
                    tops[row, column, way] + limits.height,
                )
                matters = max(a[1], b[1], c[1]) > low and min(a[1], b[1], c[1]) < high
                for which in range(SLICES if matters and tile.open[row, column] >> way & 1 else 0):
                    edge = slice_of(triangle, low, high, which)
                    if not math.isnan(edge[0]):
                        _unclear(tile, index, edge[0], edge[1])
                        if comes_within(edge, _spoke(index, row, column, way), reach):
                            tile.open[row, column] &= 255 - (1 << way)


@allocating
def _number_areas(tile: WalkTile) -> None:
    side = len(tile.open)
    opens, areas, pending, count = tile.open.ravel(), tile.areas.ravel(), np.empty(side * side, np.int64), 0
    for first in range(areas.size):
        if areas[first] < 0 and opens[first] & SIDES:
            areas[first], pending[0], count = first, first, 1
        while count:
            node, count = pending[count - 1], count - 1
            for way in range(4):
                row, column = node // side + WAYS[way][1], node % side + WAYS[way][0]
                other = row * side + column
                if min(row, column) < 0 or max(row, column) >= side or areas[other] >= 0:
                    continue
                if opens[node] >> way & opens[other] >> (way + 2) % 4 & 1:
                    areas[other], pending[count], count = first, other, count + 1


@kernel
def bake(footing: Footing, limits: Limits) -> WalkTile:
    index, soup, shape = footing.ground, footing.obstacles.soup, (footing.ground.bins, footing.ground.bins)
    height, cost = np.empty(shape, np.float32), np.empty(shape, np.float32)
    tile = WalkTile(np.empty(shape, np.uint8), height, cost, np.full(shape, -1, np.int32))
    tops = _tread(footing, limits, tile)
    _meet_trunks(footing, limits, tile)
    for face in range(len(soup)):
        _meet_face(triangle_of(soup, face), index, limits, tops, tile)
    for row in range(index.bins):
        for column in range(index.bins):
            if tile.open[row, column] & SIDES != SIDES:
                cost[row, column] *= _BESIDE_OBSTACLE
            x, z = _middle(index, row, column)
            if (
                len(soup)
                and floor_under(footing.obstacles.roofs, x, z, math.inf)[0] > height[row, column] + 1
            ):
                tile.open[row, column] |= COVERED
    _number_areas(tile)
    return tile
