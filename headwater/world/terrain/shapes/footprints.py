"""The footprints of landmarks: the outline that each claims, and how it stands."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.footprint import Footprint
from headwater.components.mesh import Mesh
from headwater.world.terrain.shapes.kinds import Landmark, outlines_of, sin_cos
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
    landmarks = {n: shape for n, shape in enumerate(shaper.shapes) if isinstance(shape, Landmark)}
    if not landmarks:
        return {}
    shapes, rows = list(landmarks.values()), shaper.table.rows[list(landmarks)]
    (points, counts), height = outlines_of(shapes), rows["height"]
    x, z, east, south = rows["tilt"].repeat(counts, axis=0).T
    heights = height.repeat(counts) + (points[:, 0] - x) * east + (points[:, 1] - z) * south
    points, ends = np.insert(points, 1, heights, axis=1), counts.cumsum().tolist()
    (sin, cos), (east, south) = np.array([sin_cos(each.yaw / 2) for each in shapes]).T, rows["tilt"][:, 2:].T
    w = 1 + np.sqrt(east * east + 1 + south * south)  # halfway from upright to the ground's normal
    turns = np.array([-south * cos - east * sin, w * sin, east * cos - south * sin, w * cos])
    rotations = (turns / np.sqrt(sum(turns * turns)) + 0.0).T.tolist()
    places = np.insert(rows["tilt"][:, :2], 1, height, axis=1).tolist()
    footprints = (
        Footprint(points[a:b], tuple(at), tuple(turn), e.yaw, e.scale, e.mesh, e.variant, e.name, e.stretch)
        for e, a, b, at, turn in zip(shapes, [0, *ends], ends, places, rotations, strict=False)
    )
    return dict(zip(landmarks, footprints, strict=True))
