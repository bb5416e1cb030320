"""The footprints of landmarks: the outline that each claims, and how it stands."""

import math
from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.footprint import Footprint
from headwater.components.mesh import Mesh
from headwater.world.terrain.shapes.kinds import Landmark, sin_cos
from headwater.world.terrain.shapes.shaper import Shaper

_FOOT = 2.5  # metres; what is lower than this gives a mesh its footprint
_MARGIN = 1.0  # metres round that


def default_outline(mesh: Mesh) -> Float64Array:
    """Return an octagon round a mesh's foot, to the quarter metre so that its last bits do not matter."""
    import shapely

    low = mesh.positions[:, 1] < _FOOT
    x, z = mesh.positions[low if low.any() else ~low][:, ::2].astype(np.float64).T
    margins = np.array([1, 1, 1.5, 1.5]) * _MARGIN
    projections = np.array([x, z, x + z, x - z])
    (x0, z0, s0, d0), (x1, z1, s1, d1) = (
        sign * np.ceil(4 * np.round((sign * projections).max(axis=1) + margins, 3)) / 4 for sign in (-1, 1)
    )
    diamond = [((s + d) / 2, (s - d) / 2) for s, d in ((s0, d0), (s0, d1), (s1, d1), (s1, d0))]
    return shapely.get_coordinates(shapely.box(x0, z0, x1, z1) & shapely.Polygon(diamond))  # type: ignore[no-any-return]


def footprints_of(shaper: Shaper) -> dict[int, Footprint]:
    """Return each landmark's footprint, by the landmark's index among the shapes."""
    landmarks = ((n, shape) for n, shape in enumerate(shaper.shapes) if isinstance(shape, Landmark))
    return {n: _footprint(shape, shaper.table.rows[n]) for n, shape in landmarks}


def _footprint(shape: Landmark, row: Any) -> Footprint:
    (x, z), height, (east, south) = shape.position, float(row["height"]), row["tilt"][2:].tolist()
    outline, (sin, cos) = shape.outline(), sin_cos(shape.yaw / 2)
    heights = height + (outline[:, 0] - x) * east + (outline[:, 1] - z) * south
    w = 1 + math.sqrt(east * east + 1 + south * south)  # halfway from upright to the ground's normal
    quaternion = -south * cos - east * sin, w * sin, east * cos - south * sin, w * cos
    norm = math.sqrt(sum(part * part for part in quaternion))
    rotation: Any = tuple(part / norm + 0.0 for part in quaternion)
    outline = np.insert(outline, 1, heights, axis=1)
    return Footprint(
        outline, (x, height, z), rotation, shape.yaw, shape.scale, shape.mesh, shape.variant, shape.name
    )
