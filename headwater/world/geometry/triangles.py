"""Geometry of single triangles, in float64."""

import math

from headwater.arrays import Float32Array
from headwater.components.surface import TriangleIndex
from headwater.world.runtime.kernels import inline, routine, u32

Vector = tuple[float, float, float]
Triangle = tuple[Vector, Vector, Vector]

# How far outside a triangle a point may be and still count, so that rounding lets nothing through an edge.
_EDGE_TOLERANCE = 1e-9
_NUDGE = 1e-6  # metres: a point this near to a bin's border reads both bins


@inline
def _corner(index: TriangleIndex, vertex: int) -> Vector:
    at = index.positions
    return at[vertex, 0] + index.origin_x, at[vertex, 1] + 0.0, at[vertex, 2] + index.origin_z


@inline
def corners(index: TriangleIndex, triangle: int) -> Triangle:
    """Return a triangle's corners in world space."""
    vertices = index.triangles[u32(triangle)]
    return (
        _corner(index, u32(vertices[0])),
        _corner(index, u32(vertices[1])),
        _corner(index, u32(vertices[2])),
    )


@inline
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def unit_normal(triangle: Triangle) -> Vector:
    normal = cross(minus(triangle[1], triangle[0]), minus(triangle[2], triangle[0]))
    scale = 1 / max(math.sqrt(dot(normal, normal)), 1e-30)
    return normal[0] * scale, normal[1] * scale, normal[2] * scale


@inline
def _projected_areas(triangle: Triangle, x: float, z: float) -> Vector:
    """Return twice a triangle's area from above, and its second and third corners' parts of that."""
    a, ab, ac = triangle[0], minus(triangle[1], triangle[0]), minus(triangle[2], triangle[0])
    to_b, to_c = (z - a[2]) * ac[0] - (x - a[0]) * ac[2], ab[2] * (x - a[0]) - ab[0] * (z - a[2])
    return ab[2] * ac[0] - ab[0] * ac[2], to_b, to_c


@inline
def floor_height(triangle: Triangle, x: float, z: float) -> float:
    """Return the height of an upward-facing triangle at (x, z), or −inf if it does not cover that point."""
    (a, b, c), (area, to_b, to_c) = triangle, _projected_areas(triangle, x, z)
    if area <= 0 or min(to_b, to_c, area - to_b - to_c) < -_EDGE_TOLERANCE * area:
        return -math.inf
    return a[1] + ((b[1] - a[1]) * to_b + (c[1] - a[1]) * to_c) / area


@inline
def ray_distance(triangle: Triangle, origin: Vector, direction: Vector) -> float:
    """Return the distance along a ray to either side of a triangle, or inf (Möller and Trumbore)."""
    ab, ac = minus(triangle[1], triangle[0]), minus(triangle[2], triangle[0])
    across = cross(direction, ac)
    determinant = dot(ab, across)
    if determinant == 0:
        return math.inf
    offset = minus(origin, triangle[0])
    other = cross(offset, ab)
    u, v = dot(offset, across) / determinant, dot(direction, other) / determinant
    distance = dot(ac, other) / determinant
    return max(distance, 0.0) if min(u, v, 1 - u - v, distance) >= -_EDGE_TOLERANCE else math.inf


@inline
def bin_of(index: TriangleIndex, along: float) -> int:
    """Return the bin that lies `along` metres from the grid's corner, on either axis."""
    return int(min(max(along / index.bin_size, 0.0), index.bins - 1.0))


@routine
def _rank(index: TriangleIndex, triangle: int, height: float, x: float, z: float) -> float:
    """On a shared edge, prefer the triangle to the south-east, which every block there holds."""
    nudged = floor_height(corners(index, triangle), x + _NUDGE, z + 0.618 * _NUDGE)
    return height + _NUDGE * (nudged > -math.inf)


@routine
def floor_under(index: TriangleIndex, x: float, z: float, ceiling: float) -> tuple[float, int]:
    """Return the height and index of the highest upward triangle at or under `ceiling`, or −inf and −1."""
    best, found = -math.inf, -1
    across, down = x - index.corner_x, z - index.corner_z
    west, east = bin_of(index, across - _NUDGE), bin_of(index, across + _NUDGE) + 1
    for row in range(bin_of(index, down - _NUDGE), bin_of(index, down + _NUDGE) + 1):
        for item in range(
            index.first[u32(row * index.bins + west)], index.first[u32(row * index.bins + east)]
        ):
            triangle = index.items[u32(item)]
            height = floor_height(corners(index, triangle), x, z)
            if -math.inf < height <= ceiling and (
                found < 0 or _rank(index, triangle, height, x, z) > _rank(index, found, best, x, z)
            ):
                best, found = height, triangle
    return best, found


@inline
def barycentric(triangle: Triangle, x: float, z: float) -> Vector:
    """Return the barycentric weights of (x, z) in a triangle seen from above."""
    area, to_b, to_c = _projected_areas(triangle, x, z)
    return 1 - to_b / area - to_c / area, to_b / area, to_c / area


@inline
def interpolate(index: TriangleIndex, triangle: int, values: Float32Array, x: float, z: float) -> float:
    """Interpolate one value for each vertex, at (x, z) in a triangle."""
    a, b, c = index.triangles[triangle, 0], index.triangles[triangle, 1], index.triangles[triangle, 2]
    return dot(barycentric(corners(index, triangle), x, z), (values[a], values[b], values[c]))
