"""Where some triangles touch a body. Nothing here assumes a heightfield."""

import math
from typing import NamedTuple

from headwater.arrays import Float64Array
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Triangle, Vector, floor_height, unit_normal
from headwater.world.runtime.kernels import inline, routine

_WALL = 0.25  # a triangle whose normal rises less than this is a wall to slide along
_EPSILON = 1e-6  # metres; the two sides of one face may differ by rounding


class Column(NamedTuple):
    """What is above and below a point."""

    floor: float  # −inf if there is none
    normal: Vector  # of the floor
    ceiling: float
    overburden: float  # if the point is in rock, the height of the ground above it; otherwise −inf


@routine
def column_at(soup: Float64Array, x: float, y: float, z: float) -> Column:
    floor, found, ceiling, top = -math.inf, -1, math.inf, math.inf
    for n in range(len(soup)):
        a, b, c = triangle_of(soup, n)
        if (b[2] - a[2]) * (c[0] - a[0]) < (b[0] - a[0]) * (c[2] - a[2]):  # it faces down
            roof = floor_height((a, c, b), x, z)
            ceiling = min(ceiling, roof) if roof > y else ceiling
            continue
        height = floor_height((a, b, c), x, z)
        if height > y:
            top = min(top, height)
        elif height > floor:
            floor, found = height, n
    normal = unit_normal(triangle_of(soup, found)) if found >= 0 else (0.0, 1.0, 0.0)
    return Column(floor, normal, ceiling, top if top < ceiling - _EPSILON else -math.inf)


@inline
def _edge_at_height(a: Vector, b: Vector, y: float) -> tuple[float, float]:
    t = (y - a[1]) / (b[1] - a[1])
    return a[0] + (b[0] - a[0]) * t, a[2] + (b[2] - a[2]) * t


@routine
def _push_from(triangle: Triangle, x: float, y: float, z: float, radius: float) -> tuple[float, float]:
    """Return how far a level disc must move to clear a wall's cross-section at its height."""
    a, b, c = triangle
    if (a[1] > y) == (b[1] > y) == (c[1] > y):
        return 0.0, 0.0
    normal = unit_normal(triangle)
    if (a[1] > y) == (b[1] > y):  # name the corners so that `a` is alone on its side
        a, c = c, a
    elif (a[1] > y) == (c[1] > y):
        a, b = b, a
    (x0, z0), (x1, z1) = _edge_at_height(a, b, y), _edge_at_height(a, c, y)
    along = ((x - x0) * (x1 - x0) + (z - z0) * (z1 - z0)) / max((x1 - x0) ** 2 + (z1 - z0) ** 2, 1e-18)
    along = min(max(along, 0.0), 1.0)
    away_x, away_z = x - x0 - (x1 - x0) * along, z - z0 - (z1 - z0) * along
    distance = math.sqrt(away_x * away_x + away_z * away_z)
    if normal[1] > _WALL or not 0 < distance < radius or away_x * normal[0] + away_z * normal[2] <= 0:
        return 0.0, 0.0
    return away_x * (radius / distance - 1), away_z * (radius / distance - 1)


@routine
def clear_of_walls(
    soup: Float64Array, x: float, z: float, knee: float, head: float, radius: float
) -> tuple[float, float]:
    """Return the nearest place where discs at the knee, the head and between them touch no wall."""
    heights = knee, (knee + head) / 2, head
    for _ in range(4):  # deepest first, or the joints of a flat wall would push along it
        dx = dz = 0.0
        for n in range(len(soup)):
            if max(soup[n, 0, 1], soup[n, 1, 1], soup[n, 2, 1]) <= min(heights):
                continue
            for y in heights:
                push_x, push_z = _push_from(triangle_of(soup, n), x, y, z, radius)
                if push_x * push_x + push_z * push_z > dx * dx + dz * dz:
                    dx, dz = push_x, push_z
        x, z = x + dx, z + dz
        if abs(dx) + abs(dz) < 1e-9:
            break
    return x, z
