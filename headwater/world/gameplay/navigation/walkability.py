"""Bake where a walker can step, a chunk at a time. There is a node at the centre of each cell."""

import math
from typing import NamedTuple

import numpy as np

import headwater.world.terrain.chunks.planter as solid
from headwater.arrays import BoolArray, ByteArray, Float32Array, Int32Array, Int64Array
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
    squared_distance,
    squares_near,
)
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Triangle, barycentric, corners, dot, floor_under, unit_normal
from headwater.world.runtime.kernels import allocating, inline, kernel, routine

WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1))
"""The (dx, dz) of east, south, west and north. Bit n of `WalkTile.open` means side n is reachable."""
SIDES, CLEAR, COVERED = 15, 16, 32
"""Masks of `WalkTile.open`: the four sides; a clear square of nodes to the south-east; a landmark above."""
ON_PATH = 0.5
"""The least cost of a metre, where plain ground is 1."""

_STRIDE = 0.5  # metres between probes of the ground
_SAFETY = 0.9  # the share of a walker's limits that is used, since it never walks exactly on the line
_WALL_CLEARANCE = 0.11  # extra metres to keep from a landmark, whose corners catch a walker
_PATH = LAYERS.index("path")
WADING, _BESIDE_OBSTACLE = 4.0, 3.0  # cost factors


class Limits(NamedTuple):
    """What a walker can cross, with a safety margin."""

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
            _SAFETY * number("Walker.step_height", walker.step_height, 0.01, 100),
            _SAFETY * round(math.tan(math.radians(number("Walker.max_slope", walker.max_slope, 1, 75))), 9),
            _SAFETY * number("Walker.swim_depth", walker.swim_depth, 0),
            sea_level,
            number("Walker.radius", walker.radius, 0.05, 20) / _SAFETY,
            number("Walker.height", walker.height, 0.1, 100),
        )


class WalkGeometry(NamedTuple):
    """All the geometry of a chunk that a walker can stand on or collide with."""

    ground: TriangleIndex
    depths: Float32Array
    layers: ByteArray
    obstacles: Obstacles

    @classmethod
    def on(cls, land: Obstructed, block: Block, limits: Limits, colliders: Int64Array) -> "WalkGeometry":
        surface, index = land.terrain.provider.surface(block), land.terrain.provider.index(block)
        margin = limits.radius + _WALL_CLEARANCE
        found = obstacles_on(
            land, block, colliders, margin, (limits.step_height, limits.gradient, limits.height)
        )
        return cls(index, surface.depths, surface.layers, found)


class WalkTile(NamedTuple):
    """A chunk's baked walkability. Each array is indexed by a node's [row, column]."""

    open: ByteArray
    height: Float32Array  # NaN where one cannot stand
    cost: Float32Array
    areas: Int32Array  # the same number for nodes that are joined within the chunk


@inline
def _is_steep(triangle: Triangle, limits: Limits) -> bool:
    up = unit_normal(triangle)[1]
    return up < 0 or up * up * (1 + limits.gradient**2) < 1


@routine
def probe_ground(geometry: WalkGeometry, limits: Limits, x: float, z: float) -> tuple[float, float]:
    """Return the height at a point, or NaN if a walker cannot stand there, and the cost of a metre."""
    index, depths = geometry.ground, geometry.depths
    height, found = floor_under(index, x, z, math.inf)
    if found < 0:
        return math.nan, 1.0
    triangle, (a, b, c) = corners(index, found), index.triangles[found]
    weights, paved = barycentric(triangle, x, z), geometry.layers[:, _PATH]
    level = max(height + dot(weights, (depths[a], depths[b], depths[c])), limits.sea_level)
    cost = ON_PATH if dot(weights, (paved[a], paved[b], paved[c])) > 128 else 1.0
    if len(geometry.obstacles.decks.items):
        deck, found = floor_under(geometry.obstacles.decks, x, z, math.inf)
        if deck > height:
            height, triangle, cost = deck, corners(geometry.obstacles.decks, found), ON_PATH
    barred = _is_steep(triangle, limits) or level - height > limits.water_depth
    return math.nan if barred else height, WADING if level > height else cost


@allocating
def _rough_cells(geometry: WalkGeometry, limits: Limits) -> BoolArray:
    """Return a mask of the cells that have a deck, or a triangle that may not be walkable."""
    index, decks = geometry.ground, geometry.obstacles.decks
    bad, rough = np.empty(len(index.triangles), np.bool_), np.empty(index.bins**2, np.bool_)
    for n in range(bad.size):
        triangle, deepest = corners(index, n), -math.inf
        for corner in range(3):
            depth = geometry.depths[index.triangles[n, corner]]
            deepest = max(deepest, depth, limits.sea_level - triangle[corner][1])
        bad[n] = deepest > limits.water_depth or _is_steep(triangle, limits)
    for cell in range(rough.size):
        rough[cell] = decks.first[cell + 1] > decks.first[cell]
        for item in range(index.first[cell], index.first[cell + 1]):
            rough[cell] |= bad[index.items[item]]
    return rough


@inline
def _is_rough(rough: BoolArray, side: int, row: int, column: int, way: int) -> bool:
    """Return whether a cell or the next is rough. The next may hold a wall on the line between them."""
    j, i = row + WAYS[way][1], column + WAYS[way][0]
    return min(j, i) < 0 or max(j, i) >= side or bool(rough[row * side + column] | rough[j * side + i])


@inline
def _centre(index: TriangleIndex, row: int, column: int) -> tuple[float, float]:
    return index.corner_x + (column + 0.5) * index.bin_size, index.corner_z + (row + 0.5) * index.bin_size


@inline
def _spoke(index: TriangleIndex, row: int, column: int, way: int) -> Segment:
    """Return the segment from a cell's centre to the middle of one of its sides."""
    (x, z), half = _centre(index, row, column), index.bin_size / 2
    return x, z, x + WAYS[way][0] * half, z + WAYS[way][1] * half


@allocating
def _open_sides(geometry: WalkGeometry, limits: Limits, tile: WalkTile) -> Float32Array:
    """Open the sides that the ground allows, and return the height of the higher end of each spoke."""
    index, rough, half = geometry.ground, _rough_cells(geometry, limits), geometry.ground.bin_size / 2
    strides, tops = min(math.ceil(half / _STRIDE), 8), np.empty((index.bins, index.bins, 4), np.float32)
    max_rise = limits.step_height + limits.gradient * max(half / strides - _STRIDE, 0.0)
    for row in range(index.bins):
        for column in range(index.bins):
            x, z = _centre(index, row, column)
            height, tile.cost[row, column] = probe_ground(geometry, limits, x, z)
            tile.height[row, column], tile.open[row, column] = height, CLEAR
            for way in range(4):
                before, passable = height, not math.isnan(height)
                must_probe = passable and _is_rough(rough, index.bins, row, column, way)
                for stride in range(1, strides + 1 if must_probe else 0):
                    offset = half * stride / strides
                    after = probe_ground(
                        geometry, limits, x + WAYS[way][0] * offset, z + WAYS[way][1] * offset
                    )[0]
                    before, passable = after, passable and abs(after - before) <= max_rise
                tile.open[row, column] |= passable << way
                tops[row, column, way] = max(height, before)
    return tops


@inline
def _mark_obstructed(tile: WalkTile, index: TriangleIndex, x: float, z: float) -> None:
    column = math.floor((x - index.corner_x) / index.bin_size - 0.5)
    row = math.floor((z - index.corner_z) / index.bin_size - 0.5)
    if min(row, column) >= 0 and max(row, column) < index.bins:
        tile.open[row, column] &= 255 - CLEAR


@routine
def _block_by_trunks(geometry: WalkGeometry, limits: Limits, tile: WalkTile) -> None:
    for cylinder in geometry.obstacles.cylinders:
        x, z, reach = cylinder[solid.X], cylinder[solid.Z], cylinder[solid.RADIUS] + limits.radius
        north, south, west, east = squares_near((x, z, x, z), geometry.ground, reach, 1)
        _mark_obstructed(tile, geometry.ground, x, z)
        for row in range(north, south):
            for column in range(west, east):
                for way in range(4):
                    if squared_distance(_spoke(geometry.ground, row, column, way), x, z) < reach * reach:
                        tile.open[row, column] &= 255 - (1 << way)


@routine
def _block_by_face(
    triangle: Triangle, index: TriangleIndex, limits: Limits, tops: Float32Array, tile: WalkTile
) -> None:
    """Close the sides that a triangle blocks. Only its part between a walker's knee and head counts."""
    reach, (a, b, c) = limits.radius + _WALL_CLEARANCE, triangle
    north, south, west, east = squares_near(box_of(triangle), index, reach, 1)
    for row in range(north, south):
        for column in range(west, east):
            for way in range(4):
                low = tops[row, column, way] + limits.step_height
                high = tops[row, column, way] + limits.height
                overlaps = max(a[1], b[1], c[1]) > low and min(a[1], b[1], c[1]) < high
                for which in range(SLICES if overlaps and tile.open[row, column] >> way & 1 else 0):
                    edge = slice_of(triangle, low, high, which)
                    if not math.isnan(edge[0]):
                        _mark_obstructed(tile, index, edge[0], edge[1])
                        if comes_within(edge, _spoke(index, row, column, way), reach):
                            tile.open[row, column] &= 255 - (1 << way)


@allocating
def _label_areas(tile: WalkTile) -> None:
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
def bake(geometry: WalkGeometry, limits: Limits) -> WalkTile:
    index, soup, roofs = geometry.ground, geometry.obstacles.soup, geometry.obstacles.roofs
    shape = index.bins, index.bins
    height, cost = np.empty(shape, np.float32), np.empty(shape, np.float32)
    tile = WalkTile(np.empty(shape, np.uint8), height, cost, np.full(shape, -1, np.int32))
    tops = _open_sides(geometry, limits, tile)
    _block_by_trunks(geometry, limits, tile)
    for face in range(len(soup)):
        _block_by_face(triangle_of(soup, face), index, limits, tops, tile)
    for row in range(index.bins):
        for column in range(index.bins):
            if tile.open[row, column] & SIDES != SIDES:
                cost[row, column] *= _BESIDE_OBSTACLE
            x, z = _centre(index, row, column)
            if len(soup) and floor_under(roofs, x, z, math.inf)[0] > height[row, column] + 1:
                tile.open[row, column] |= COVERED
    _label_areas(tile)
    return tile
