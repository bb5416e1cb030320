"""What stands on a chunk's ground: trunks, boulders, landmarks, fences and colliders."""

import functools
import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region
from headwater.components.chunk import Block
from headwater.components.mesh import Mesh
from headwater.components.surface import TriangleIndex
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.soup_index import index_soup
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Triangle, Vector, floor_height
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.terrain.queries.colliders import HIGH, LOW
from headwater.world.terrain.queries.landmarks import collision_soup

Segment = tuple[float, float, float, float]
"""A line segment in plan, as (x0, z0, x1, z1). An empty one begins with NaN."""
SLICES = 5
_SAMPLES = 97  # height samples from a mesh's rim to its middle


class Obstacles(NamedTuple):
    cylinders: Float64Array
    soup: Float64Array  # landmarks, fences and colliders
    roofs: TriangleIndex  # the same triangles
    decks: TriangleIndex  # those of the landmarks and colliders that are walked over


def obstacles_on(
    land: Obstructed, block: Block, colliders: Int64Array, margin: float, limits: tuple[float, float, float]
) -> Obstacles:
    """Return a chunk's obstacles. `limits` are a walker's step, gradient and height."""
    terrain, (step, gradient, height) = land.terrain, limits
    provider, soups, decks = terrain.provider, [np.zeros((0, 3, 3))], [np.zeros((0, 3, 3))]
    near = grown(square := provider.grid.square(block), margin + provider.grid.cell_size)
    for landmarks in terrain.landmarks_near(near):
        for (_, each), soup in zip(landmarks.within(near), landmarks.near(near), strict=True):
            soups.append(soup)
            if _is_deck(landmarks.mesh_of(each), step / each.scales[1], gradient):
                decks.append(soup)
    soups += [*provider.fences_near(near), land.colliders.triangles(colliders)]
    decks.append(land.colliders.triangles(_platforms(land, colliders, height)))
    cylinders = [np.zeros((0, 5)), *(solids.cylinders for solids in terrain.planter.solids_near(*near))]
    soup = np.concatenate(soups)
    roof_index = index_soup(soup, square, block.size)
    deck_index = index_soup(np.concatenate(decks), square, block.size)
    return Obstacles(np.concatenate(cylinders), soup, roof_index, deck_index)


def _platforms(land: Obstructed, rows: Int64Array, headroom: float) -> Int64Array:
    """Return the colliders that are walked over and not under: those lower than a walker, or over water."""
    if not rows.size:
        return rows
    (x, y, z), scale = land.colliders.poses.position[rows].T, np.abs(land.colliders.poses.scale[rows, 1])
    ground, top = land.terrain.sample(x, z), y + land.colliders.shapes[rows, HIGH] * scale
    thickness = (land.colliders.shapes[rows, HIGH] - land.colliders.shapes[rows, LOW]) * scale
    return rows.compress(
        (top < ground.height + headroom) | ((ground.water_depth > 0) & (thickness < headroom))
    )


def _is_deck(mesh: Mesh, step: float, gradient: float) -> bool:
    """Return whether a walker can climb from level ground to a mesh's middle along x or z, as on a bridge."""
    tops, pitch = _profiles(mesh)
    return bool(tops[0, -1] > 0 and (np.abs(np.diff(tops)) <= step + gradient * pitch).all(axis=1).any())


@functools.lru_cache(256)
def _profiles(mesh: Mesh) -> tuple[Float64Array, float]:
    soup, radius = collision_soup(mesh)
    return _profile_heights(soup, radius), radius / (_SAMPLES - 1)


@brief_kernel
def _profile_heights(soup: Float64Array, radius: float) -> Float64Array:
    tops = np.zeros((4, _SAMPLES))
    for face in range(len(soup)):
        for direction in range(4):
            for n in range(_SAMPLES):
                out = radius * (1 - n / (_SAMPLES - 1)) * (1 if direction < 2 else -1)
                top = floor_height(triangle_of(soup, face), out * (direction % 2), out * (1 - direction % 2))
                tops[direction, n] = max(tops[direction, n], top)
    return tops


@inline
def _at_height(a: Vector, b: Vector, y: float) -> tuple[float, float]:
    t = min(max((y - a[1]) / (b[1] - a[1]), 0.0), 1.0)
    return a[0] + (b[0] - a[0]) * t, a[2] + (b[2] - a[2]) * t


@inline
def slice_of(triangle: Triangle, low: float, high: float, which: int) -> Segment:
    """Return edge `which`, of SLICES, of the part of a triangle that lies between two heights."""
    if which < 3:
        a, b = triangle[which], triangle[(which + 1) % 3]
        if max(a[1], b[1]) < low or min(a[1], b[1]) > high:
            return math.nan, 0.0, 0.0, 0.0
        return (a[0], a[2], b[0], b[2]) if a[1] == b[1] else _at_height(a, b, low) + _at_height(a, b, high)
    y = low if which == 3 else high
    for lone in range(3):
        a, b, c = triangle[lone], triangle[(lone + 1) % 3], triangle[(lone + 2) % 3]
        if (a[1] > y) != (b[1] > y) and (a[1] > y) != (c[1] > y):
            return _at_height(a, b, y) + _at_height(a, c, y)
    return math.nan, 0.0, 0.0, 0.0


@inline
def squared_distance(segment: Segment, x: float, z: float) -> float:
    dx, dz, x, z = segment[2] - segment[0], segment[3] - segment[1], x - segment[0], z - segment[1]
    t = min(max((x * dx + z * dz) / max(dx * dx + dz * dz, 1e-18), 0.0), 1.0)
    return (x - t * dx) ** 2 + (z - t * dz) ** 2


@inline
def _straddles(line: Segment, other: Segment) -> bool:
    dx, dz = line[2] - line[0], line[3] - line[1]
    first = dx * (other[1] - line[1]) - dz * (other[0] - line[0])
    return first * (dx * (other[3] - line[1]) - dz * (other[2] - line[0])) < 0


@inline
def comes_within(one: Segment, other: Segment, reach: float) -> bool:
    nearest = min(squared_distance(one, other[0], other[1]), squared_distance(one, other[2], other[3]))
    nearest = min(nearest, squared_distance(other, one[0], one[1]), squared_distance(other, one[2], one[3]))
    return nearest < reach * reach or (_straddles(one, other) and _straddles(other, one))


@inline
def squares_near(box: Region, index: TriangleIndex, reach: float, parts: int) -> tuple[int, int, int, int]:
    """Return the ranges of rows and of columns within reach of a box. A bin is `parts` squares wide."""
    scale, count = parts / index.bin_size, index.bins * parts
    return (
        max(math.floor((box[1] - reach - index.corner_z) * scale), 0),
        min(math.floor((box[3] + reach - index.corner_z) * scale) + 1, count),
        max(math.floor((box[0] - reach - index.corner_x) * scale), 0),
        min(math.floor((box[2] + reach - index.corner_x) * scale) + 1, count),
    )


@inline
def box_of(triangle: Triangle) -> Region:
    a, b, c = triangle
    return min(a[0], b[0], c[0]), min(a[2], b[2], c[2]), max(a[0], b[0], c[0]), max(a[2], b[2], c[2])
