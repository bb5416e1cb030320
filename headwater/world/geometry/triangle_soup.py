"""Loose triangles, as (n, 3, 3): put them in the world, and strike them with rays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.geometry.triangles import Triangle, dot, ray_distance, unit_normal
from headwater.world.runtime.kernels import brief_kernel, inline


@inline
def triangle_of(soup: Float64Array, n: int) -> Triangle:
    return (
        (soup[n, 0, 0], soup[n, 0, 1], soup[n, 0, 2]),
        (soup[n, 1, 0], soup[n, 1, 1], soup[n, 1, 2]),
        (soup[n, 2, 0], soup[n, 2, 1], soup[n, 2, 2]),
    )


def with_radius(soup: Float64Array) -> tuple[Float64Array, float]:
    """Those that have any area, and the radius of a sphere about the origin that holds them."""
    soup = soup[np.cross(soup[:, 1] - soup[:, 0], soup[:, 2] - soup[:, 0]).any(axis=1)]
    return soup, float(np.sqrt((soup * soup).sum(axis=2).max(initial=0))) + 1e-3


def placed(soup: Float64Array, position: Any, rotation: Float64Array, scale: Float64Array) -> Float64Array:
    """The sums are written out, since a matrix product's last bits differ by CPU."""
    local, axis = soup * scale, rotation[:3]
    turned = local + 2 * np.cross(axis, np.cross(axis, local) + rotation[3] * local)
    return np.ascontiguousarray((turned[:, ::-1] if scale.prod() < 0 else turned) + position)


def strike_spheres(
    spheres: Float64Array,
    soup_of: Callable[[int], Float64Array],
    starts: Float64Array,
    ways: Float64Array,
    reach: float,
    hits: Float64Array,
) -> Int64Array:
    """Shorten `hits` by the triangles within each (x, y, z, radius). Returns which each ray met, or −1."""
    struck = np.full(len(hits), -1)
    for index in np.flatnonzero(_in_the_way(spheres, starts, ways, hits, reach)).tolist():
        _strike(soup_of(index), spheres[index], starts, ways, reach, hits, struck, index)
    return struck


@inline
def _passes(sphere: Any, starts: Float64Array, ways: Float64Array, n: int, end: float) -> bool:
    away = sphere[0] - starts[n, 0], sphere[1] - starts[n, 1], sphere[2] - starts[n, 2]
    along = dot(away, (ways[n, 0], ways[n, 1], ways[n, 2]))
    nearest = min(max(along, 0.0), end)
    return bool(dot(away, away) + nearest * (nearest - 2 * along) <= sphere[3] * sphere[3])


@brief_kernel
def _in_the_way(
    spheres: Float64Array,
    starts: Float64Array,
    ways: Float64Array,
    hits: Float64Array,
    reach: float,
) -> Any:
    met = np.zeros(len(spheres), np.bool_)
    for index, sphere in enumerate(spheres):
        for n in range(len(starts)):
            met[index] = met[index] or _passes(sphere, starts, ways, n, min(hits[n, 0], reach))
    return met


@brief_kernel
def _strike(
    soup: Float64Array,
    sphere: Any,
    starts: Float64Array,
    ways: Float64Array,
    reach: float,
    hits: Float64Array,
    struck: Int64Array,
    index: int,
) -> None:
    for n in range(len(starts)):
        origin, way = (starts[n, 0], starts[n, 1], starts[n, 2]), (ways[n, 0], ways[n, 1], ways[n, 2])
        for face in range(len(soup) if _passes(sphere, starts, ways, n, min(hits[n, 0], reach)) else 0):
            triangle = triangle_of(soup, face)
            distance = ray_distance(triangle, origin, way)
            if distance < hits[n, 0] and distance <= reach and distance < math.inf:
                hits[n, 0], struck[n] = distance, index
                hits[n, 1], hits[n, 2], hits[n, 3] = unit_normal(triangle)
