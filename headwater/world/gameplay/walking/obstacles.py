"""Trunks and boulders, as triangles for a walker to collide with."""

import math

import numpy as np

import headwater.world.terrain.chunks.planter as column
from headwater.arrays import Float64Array, Region
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.terrain.chunks.planter import Planter

# A circle, counter-clockwise from above. It is rounded, since the last bit of a sine differs by machine.
_RING = np.round([(math.cos(n * math.tau / 12), -math.sin(n * math.tau / 12)) for n in range(13)], 6)
# A cylinder lower than so many radii has a top to stand on. A walker put inside a taller one just walks out.
_MAX_CAPPED_HEIGHT = 2.5


def nearby_obstacles(planter: Planter, region: Region) -> list[Float64Array]:
    """Return the triangles of the solid props that touch a region, as arrays (n, 3, 3) in world space."""
    found = (_prisms(solids.cylinders, region) for solids in planter.solids_near(*region))
    return [triangles for triangles in found if len(triangles)]


@inline
def _touches(cylinder: Float64Array, region: Region) -> bool:
    x, z = cylinder[column.X], cylinder[column.Z]
    return bool(max(region[0] - x, x - region[2], region[1] - z, z - region[3]) < cylinder[column.RADIUS])


@brief_kernel
def _prisms(cylinders: Float64Array, region: Region) -> Float64Array:
    count = 0
    for cylinder in cylinders:
        count += _touches(cylinder, region)
    soup, count = np.empty((3 * len(_RING) * count, 3, 3)), 0
    for cylinder in cylinders:
        x, z, radius = cylinder[column.X], cylinder[column.Z], cylinder[column.RADIUS]
        low, high = cylinder[column.Y] - radius - 1, cylinder[column.Y] + cylinder[column.HEIGHT]
        for side in range(len(_RING) - 1 if _touches(cylinder, region) else 0):
            x0, z0 = x + _RING[side, 0] * radius, z + _RING[side, 1] * radius
            x1, z1 = x + _RING[side + 1, 0] * radius, z + _RING[side + 1, 1] * radius
            faces = (
                ((x0, low, z0), (x1, low, z1), (x1, high, z1)),
                ((x0, low, z0), (x1, high, z1), (x0, high, z0)),
                ((x0, high, z0), (x1, high, z1), (x, high, z)),
            )
            for face in range(3 if cylinder[column.HEIGHT] < _MAX_CAPPED_HEIGHT * radius else 2):
                for corner in range(3):
                    vertex = faces[face][corner]
                    soup[count, corner, 0], soup[count, corner, 1], soup[count, corner, 2] = vertex
                count += 1
    return soup[:count]
