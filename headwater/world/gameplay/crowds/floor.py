"""Where in a chunk there is room for an agent, in squares of about half a metre."""

import math
from typing import NamedTuple

import numpy as np

import headwater.world.terrain.chunks.planter as solid
from headwater.arrays import BoolArray, Float32Array
from headwater.components.surface import TriangleIndex
from headwater.world.gameplay.navigation.obstacles import SLICES, box_of, slice_of, squared_gap, squares_near
from headwater.world.gameplay.navigation.walkability import Footing, Limits, feel
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Triangle
from headwater.world.runtime.kernels import inline, kernel, routine

_HALF_DIAGONAL = 0.71  # so that no wall can pass between two squares that have room
_ROUND_TRUNKS = 0.2  # metres


class Floor(NamedTuple):
    heights: Float32Array  # at the squares' corners
    room: BoolArray


@inline
def _middle(index: TriangleIndex, size: float, row: int, column: int) -> tuple[float, float]:
    return index.corner_x + (column + 0.5) * size, index.corner_z + (row + 0.5) * size


@routine
def _meet_face(triangle: Triangle, index: TriangleIndex, limits: Limits, parts: int, floor: Floor) -> None:
    size, (a, b, c) = index.bin_size / parts, triangle
    north, south, west, east = squares_near(box_of(triangle), index, _HALF_DIAGONAL * size, parts)
    for row in range(north, south):
        for column in range(west, east):
            (x, z), feet = _middle(index, size, row, column), np.float64(floor.heights[row, column])
            low, high = feet + limits.step_height, feet + limits.height
            matters = floor.room[row, column] and max(a[1], b[1], c[1]) > low and min(a[1], b[1], c[1]) < high
            for which in range(SLICES if matters else 0):
                if squared_gap(slice_of(triangle, low, high, which), x, z) < (_HALF_DIAGONAL * size) ** 2:
                    floor.room[row, column] = False


@kernel
def lay_floor(footing: Footing, limits: Limits) -> Floor:
    index, parts = footing.ground, min(2 * math.ceil(footing.ground.bin_size), 8)
    side, size = index.bins * parts, index.bin_size / parts
    floor = Floor(np.empty((side + 1, side + 1), np.float32), np.empty((side, side), np.bool_))
    heights, most_rise = floor.heights, limits.step_height + limits.gradient * max(size - 0.5, 0.0)
    for row in range(side + 1):
        for column in range(side + 1):
            heights[row, column] = feel(
                footing, limits, index.corner_x + column * size, index.corner_z + row * size
            )[0]
    for row in range(side):
        for column in range(side):
            a, b = heights[row, column], heights[row, column + 1]
            c, d = heights[row + 1, column], heights[row + 1, column + 1]
            floor.room[row, column] = not math.isnan(a + b + c + d) and (
                max(abs(a - b), abs(c - d), abs(a - c), abs(b - d)) <= most_rise
            )
    for cylinder in footing.obstacles.cylinders:
        x, z, reach = cylinder[solid.X], cylinder[solid.Z], cylinder[solid.RADIUS] + _ROUND_TRUNKS
        north, south, west, east = squares_near((x, z, x, z), index, reach, parts)
        for row in range(north, south):
            for column in range(west, east):
                at_x, at_z = _middle(index, size, row, column)
                floor.room[row, column] &= (at_x - x) ** 2 + (at_z - z) ** 2 > reach * reach
    for face in range(len(footing.obstacles.soup)):
        _meet_face(triangle_of(footing.obstacles.soup, face), index, limits, parts, floor)
    return floor
