"""Bake where a walker can step, a chunk at a time. There is a node at the centre of each cell."""

import math
from typing import NamedTuple

import numpy as np

import headwater.world.scatter.planter as solid
from headwater.arrays import ByteArray, Float32Array, Float64Array
from headwater.components.chunk import Block
from headwater.components.surface import LAYERS, TriangleIndex
from headwater.components.walker import Walker
from headwater.world.kernels import brief_kernel, kernel, routine
from headwater.world.queries.triangles import corners, dot, floor_under, shares, unit_normal
from headwater.world.scatter.planter import Planter

WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1))
"""East, south, west and north. Bit n of `Tile.open` is set if a walker gets from the node to that side."""

_STRIDE = 0.5  # metres between the points that are felt
_CAUTION = 0.9  # of the walker's limits, since it never walks exactly on the line
_PATH = LAYERS.index("path")
_ON_PATH, _WADING, _BESIDE_OBSTACLE = 0.5, 4.0, 6.0  # costs, where plain ground is 1


class Limits(NamedTuple):
    step_height: float
    gradient: float
    water_depth: float
    sea_level: float
    radius: float

    @classmethod
    def of(cls, walker: Walker, sea_level: float) -> "Limits":
        gradient = math.tan(math.radians(walker.max_slope))
        return cls(
            _CAUTION * walker.step_height,
            _CAUTION * gradient,
            _CAUTION * walker.swim_depth,
            sea_level,
            walker.radius / _CAUTION,
        )


class Tile(NamedTuple):
    """For each node of a chunk, as [row, column]."""

    open: ByteArray
    height: Float32Array
    cost: Float32Array


@routine
def _feel(
    index: TriangleIndex, depths: Float32Array, limits: Limits, x: float, z: float
) -> tuple[float, float, int]:
    """The height, or NaN if one cannot stand there; the depth of water; and a vertex nearby."""
    height, found = floor_under(index, x, z, math.inf)
    if found < 0:
        return math.nan, 0.0, 0
    triangle, (a, b, c) = corners(index, found), index.triangles[found]
    depth = max(dot(shares(triangle, x, z), (depths[a], depths[b], depths[c])), limits.sea_level - height)
    steep = unit_normal(triangle)[1] ** 2 * (1 + limits.gradient**2) < 1
    return math.nan if steep or depth > limits.water_depth else height, depth, int(a)


@kernel
def _bake(index: TriangleIndex, depths: Float32Array, layers: ByteArray, limits: Limits) -> Tile:
    shape, half = (index.bins, index.bins), index.bin_size / 2
    tile = Tile(np.zeros(shape, np.uint8), np.empty(shape, np.float32), np.empty(shape, np.float32))
    strides = min(math.ceil(half / _STRIDE), 8)
    most_rise = limits.step_height + limits.gradient * max(half / strides - _STRIDE, 0.0)
    for row in range(index.bins):
        for column in range(index.bins):
            x, z = index.corner_x + (2 * column + 1) * half, index.corner_z + (2 * row + 1) * half
            height, depth, vertex = _feel(index, depths, limits, x, z)
            for way in range(4):
                before, passable = height, True
                for stride in range(1, strides + 1):
                    gone = half * stride / strides
                    after = _feel(index, depths, limits, x + WAYS[way][0] * gone, z + WAYS[way][1] * gone)[0]
                    before, passable = after, passable and abs(after - before) <= most_rise
                tile.open[row, column] |= passable << way
            cost = _WADING if depth > 0 else _ON_PATH if layers[vertex, _PATH] > 100 else 1.0
            tile.height[row, column] = height
            tile.cost[row, column] = cost if tile.open[row, column] == 15 else cost + _BESIDE_OBSTACLE
    return tile


@brief_kernel
def _obstruct(tile: Tile, index: TriangleIndex, cylinders: Float64Array, margin: float) -> None:
    """Close each way that passes within `margin` of a trunk or a boulder."""
    size = index.bin_size
    for cylinder in cylinders:
        x, z = (
            (cylinder[solid.X] - index.corner_x) / size - 0.5,
            (cylinder[solid.Z] - index.corner_z) / size - 0.5,
        )
        radius = (cylinder[solid.RADIUS] + margin) / size
        for row in range(max(math.floor(z - radius), 0), min(math.ceil(z + radius) + 1, index.bins)):
            for column in range(max(math.floor(x - radius), 0), min(math.ceil(x + radius) + 1, index.bins)):
                for way in range(4):
                    (di, dj), dx, dz = WAYS[way], x - column, z - row
                    along = min(max(dx * di + dz * dj, 0.0), 0.5)
                    if (dx - along * di) ** 2 + (dz - along * dj) ** 2 < radius * radius:
                        tile.cost[row, column] += _BESIDE_OBSTACLE * (tile.open[row, column] == 15)
                        tile.open[row, column] &= 15 - (1 << way)


def bake(planter: Planter, block: Block, limits: Limits) -> Tile:
    source, more = planter.source, limits.radius
    surface, index, (x0, z0, x1, z1) = source.surface(block), source.index(block), source.grid.square(block)
    tile = _bake(index, surface.depths, surface.layers, limits)
    for solids in planter.solids_near(x0 - more, z0 - more, x1 + more, z1 + more):
        _obstruct(tile, index, solids.cylinders, more)
    return tile
