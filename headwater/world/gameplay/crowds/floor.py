"""Where in a chunk there is room for an agent, in squares of about half a metre."""

import math
from typing import NamedTuple

import numpy as np

import headwater.world.terrain.chunks.planter as solid
from headwater.arrays import BoolArray, Float32Array
from headwater.components.surface import TriangleIndex
from headwater.world.gameplay.navigation.obstacles import (
    SLICES,
    box_of,
    slice_of,
    squared_distance,
    squares_near,
)
from headwater.world.gameplay.navigation.walkability import Limits, WalkGeometry, probe_ground
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Triangle
from headwater.world.runtime.kernels import inline, kernel, routine

_HALF_DIAGONAL = 0.71  # so that no wall can pass between two squares that have room
_TRUNK_CLEARANCE = 0.2  # metres


class Floor(NamedTuple):
    """A chunk's floor for crowds: a grid of heights, and of whether an agent fits."""

    heights: Float32Array  # at the squares' corners
    room: BoolArray


@inline
def _centre(index: TriangleIndex, size: float, row: int, column: int) -> tuple[float, float]:
    return index.corner_x + (column + 0.5) * size, index.corner_z + (row + 0.5) * size


@routine
def _block_by_face(
    triangle: Triangle, index: TriangleIndex, limits: Limits, parts: int, floor: Floor
) -> None:
    size, (a, b, c) = index.bin_size / parts, triangle
    north, south, west, east = squares_near(box_of(triangle), index, _HALF_DIAGONAL * size, parts)
    for row in range(north, south):
        for column in range(west, east):
            (x, z), feet = _centre(index, size, row, column), np.float64(floor.heights[row, column])
            low, high = feet + limits.step_height, feet + limits.height
            in_way = floor.room[row, column] and max(a[1], b[1], c[1]) > low and min(a[1], b[1], c[1]) < high
            for which in range(SLICES if in_way else 0):
                if (
                    squared_distance(slice_of(triangle, low, high, which), x, z)
                    < (_HALF_DIAGONAL * size) ** 2
                ):
                    floor.room[row, column] = False


@kernel
def bake_floor(geometry: WalkGeometry, limits: Limits) -> Floor:
    index, parts = geometry.ground, min(2 * math.ceil(geometry.ground.bin_size), 8)
    side, size = index.bins * parts, index.bin_size / parts
    floor = Floor(np.empty((side + 1, side + 1), np.float32), np.empty((side, side), np.bool_))
    heights, max_rise = floor.heights, limits.step_height + limits.gradient * max(size - 0.5, 0.0)
    for row in range(side + 1):
        for column in range(side + 1):
            corner_x, corner_z = index.corner_x + column * size, index.corner_z + row * size
            heights[row, column] = probe_ground(geometry, limits, corner_x, corner_z)[0]
    for row in range(side):
        for column in range(side):
            a, b = heights[row, column], heights[row, column + 1]
            c, d = heights[row + 1, column], heights[row + 1, column + 1]
            rise = max(abs(a - b), abs(c - d), abs(a - c), abs(b - d))
            floor.room[row, column] = not math.isnan(a + b + c + d) and rise <= max_rise
    for cylinder in geometry.obstacles.cylinders:
        x, z, reach = cylinder[solid.X], cylinder[solid.Z], cylinder[solid.RADIUS] + _TRUNK_CLEARANCE
        north, south, west, east = squares_near((x, z, x, z), index, reach, parts)
        for row in range(north, south):
            for column in range(west, east):
                at_x, at_z = _centre(index, size, row, column)
                floor.room[row, column] &= (at_x - x) ** 2 + (at_z - z) ** 2 > reach * reach
    for face in range(len(geometry.obstacles.soup)):
        _block_by_face(triangle_of(geometry.obstacles.soup, face), index, limits, parts, floor)
    return floor
