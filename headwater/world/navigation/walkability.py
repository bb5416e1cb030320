"""Bake where a walker can step, a chunk at a time. There is a node at the centre of each cell."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array
from headwater.components.chunk import Block
from headwater.components.surface import LAYERS, TriangleIndex
from headwater.components.walker import Walker
from headwater.world.kernels import kernel, routine
from headwater.world.land.source import GroundSource
from headwater.world.queries.triangles import corners, dot, floor_under, shares, unit_normal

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

    @classmethod
    def of(cls, walker: Walker, sea_level: float) -> "Limits":
        gradient = math.tan(math.radians(walker.max_slope))
        return cls(
            _CAUTION * walker.step_height, _CAUTION * gradient, _CAUTION * walker.swim_depth, sea_level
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


def bake(source: GroundSource, block: Block, limits: Limits) -> Tile:
    surface = source.surface(block)
    return _bake(source.index(block), surface.depths, surface.layers, limits)
