"""Transform and raycast triangle soups, which are (n, 3, 3) arrays of corners."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.world.geometry.triangles import Triangle, Vector, cross, dot, ray_distance, unit_normal
from headwater.world.runtime.kernels import brief_kernel, inline


@inline
def triangle_of(soup: Float64Array, n: int) -> Triangle:
    return (
        (soup[n, 0, 0], soup[n, 0, 1], soup[n, 0, 2]),
        (soup[n, 1, 0], soup[n, 1, 1], soup[n, 1, 2]),
        (soup[n, 2, 0], soup[n, 2, 1], soup[n, 2, 2]),
    )


def with_radius(soup: Float64Array) -> tuple[Float64Array, float]:
    """Return the soup without degenerate triangles, and its bounding radius about the origin."""
    soup = soup[np.cross(soup[:, 1] - soup[:, 0], soup[:, 2] - soup[:, 0]).any(axis=1)]
    return soup, float(np.sqrt((soup * soup).sum(axis=2).max(initial=0))) + 1e-3


def transform_soup(
    soup: Float64Array, position: Any, rotation: Float64Array, scale: Float64Array
) -> Float64Array:
    """Return the soup scaled, rotated and translated. It uses no matrix product, whose bits differ by CPU."""
    local, axis = soup * scale, rotation[:3]
    turned = local + 2 * np.cross(axis, np.cross(axis, local) + rotation[3] * local)
    return np.ascontiguousarray((turned[:, ::-1] if scale.prod() < 0 else turned) + position)


@inline
def rotated(point: Vector, axis: Vector, w: float) -> Vector:
    """Return a point turned by the quaternion (axis, w), with the same bits as `transform_soup` gives."""
    x, y, z = cross(axis, point)
    x, y, z = cross(axis, (x + w * point[0], y + w * point[1], z + w * point[2]))
    return point[0] + 2 * x, point[1] + 2 * y, point[2] + 2 * z


def raycast_soups(
    spheres: Float64Array,
    soup_of: Callable[[int], Float64Array],
    starts: Float64Array,
    dirs: Float64Array,
    reach: float,
    hits: Float64Array,
) -> Int64Array:
    """Raycast soups with bounding spheres (x, y, z, radius). Update `hits`; return each ray's soup, or −1."""
    soup_ids = np.full(len(hits), -1)
    for index in np.flatnonzero(_spheres_hit(spheres, starts, dirs, hits, reach)).tolist():
        _raycast_soup(soup_of(index), spheres[index], starts, dirs, reach, hits, soup_ids, index)
    return soup_ids


@inline
def hits_sphere(sphere: Any, starts: Float64Array, dirs: Float64Array, n: int, end: float) -> bool:
    offset = sphere[0] - starts[n, 0], sphere[1] - starts[n, 1], sphere[2] - starts[n, 2]
    along = dot(offset, (dirs[n, 0], dirs[n, 1], dirs[n, 2]))
    nearest = min(max(along, 0.0), end)
    return bool(dot(offset, offset) + nearest * (nearest - 2 * along) <= sphere[3] * sphere[3])


@brief_kernel
def _spheres_hit(
    spheres: Float64Array, starts: Float64Array, dirs: Float64Array, hits: Float64Array, reach: float
) -> BoolArray:
    is_hit = np.zeros(len(spheres), np.bool_)
    for index, sphere in enumerate(spheres):
        for n in range(len(starts)):
            is_hit[index] = is_hit[index] or hits_sphere(sphere, starts, dirs, n, min(hits[n, 0], reach))
    return is_hit


@brief_kernel
def _raycast_soup(
    soup: Float64Array,
    sphere: Any,
    starts: Float64Array,
    dirs: Float64Array,
    reach: float,
    hits: Float64Array,
    soup_ids: Int64Array,
    index: int,
) -> None:
    for n in range(len(starts)):
        origin = starts[n, 0], starts[n, 1], starts[n, 2]
        direction = dirs[n, 0], dirs[n, 1], dirs[n, 2]
        for face in range(len(soup) if hits_sphere(sphere, starts, dirs, n, min(hits[n, 0], reach)) else 0):
            triangle = triangle_of(soup, face)
            distance = ray_distance(triangle, origin, direction)
            if distance < hits[n, 0] and distance <= reach and distance < math.inf:
                hits[n, 0], soup_ids[n] = distance, index
                hits[n, 1], hits[n, 2], hits[n, 3] = unit_normal(triangle)
