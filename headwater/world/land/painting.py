"""Give each vertex its blend of ground layers, and its tint."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float64Array
from headwater.components.surface import LAYERS
from headwater.world.kernels import brief_kernel, inline
from headwater.world.land.terracing import ease
from headwater.world.meshing.builder import BASE, RIM, TOP, Geometry

GRASS, EARTH, ROCK, SAND, SNOW, PATH = range(len(LAYERS))
_LAYER_COUNT = len(LAYERS)


class Paint(NamedTuple):
    grass: tuple[int, int, int]
    dry_grass: tuple[int, int, int]
    shore: float  # the height where sand gives way to grass
    snow: float
    rock_gradient: float


@inline
def _cell_value(values: Float64Array, column: float, row: float) -> float:
    i, j = int(column), int(row)
    north = values[j, i] + (values[j, i + 1] - values[j, i]) * (column - i)
    south = values[j + 1, i] + (values[j + 1, i + 1] - values[j + 1, i]) * (column - i)
    return north + (south - north) * (row - j)  # type: ignore[no-any-return]


@brief_kernel
def paint_vertices(
    mesh: Geometry, cover: Float64Array, first: tuple[float, float], spacing: float, paint: Paint
) -> tuple[ByteArray, ByteArray]:
    """A surface's `layers` and `tints`. `first` is the centre of `cover[0, 0]`, relative to its origin."""
    count = len(mesh.positions)
    layers, tints = np.zeros((count, _LAYER_COUNT), np.uint8), np.empty((count, 4), np.uint8)
    for vertex in range(count):
        x, y, z = mesh.positions[vertex, 0], mesh.positions[vertex, 1], mesh.positions[vertex, 2]
        patch = _cell_value(cover, (x - first[0]) / spacing, (z - first[1]) / spacing)
        dry, part = ease(patch, -0.3, 0.6), mesh.part[vertex]
        for channel in range(3):
            tints[vertex, channel] = paint.grass[channel] * (1 - dry) + paint.dry_grass[channel] * dry
        at_foot = part in (TOP, BASE)
        tints[vertex, 3] = 255 * (1 - 0.5 * ease(mesh.beneath[vertex], 0.0, 2.0)) if at_foot else 255
        if part != TOP:
            layers[vertex, EARTH if part == RIM else ROCK] = 255
            continue
        up = mesh.normals[vertex, 1]
        rock = int(255 * ease(math.sqrt(max(1 - up * up, 0)) / up / paint.rock_gradient, 0.7, 1.3))
        snow = int((255 - rock) * ease(y - paint.snow + patch * 20, -15.0, 15.0))
        sand = int((255 - rock - snow) * ease(y - paint.shore - patch * 0.5, 0.6, -0.6))
        layers[vertex, ROCK], layers[vertex, SNOW], layers[vertex, SAND] = rock, snow, sand
        layers[vertex, GRASS] = 255 - rock - snow - sand
    return layers, tints
