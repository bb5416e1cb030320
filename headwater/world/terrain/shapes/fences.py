"""The invisible wall that holds walkers within a playable area."""

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.world.geometry.aabb import BoxTree
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.terrain.shapes.kinds import Playable
from headwater.world.terrain.shapes.rings import even_odd_area


class Fence:
    """A one-way wall. Its triangles face inwards and push only from the front, so walkers can still enter."""

    def __init__(self, area: Playable) -> None:
        import shapely

        parts = shapely.get_parts(shapely.get_parts(even_odd_area([curve.xz for curve in area.curves()])))
        outlines = [shapely.geometry.polygon.orient(part) for part in parts if part.area > 0]
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(outlines)]
        ends = np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])
        corners = np.insert(ends[:, [0, 1, 1, 0]], 1, np.array([-2, -2, 2, 2]) * MAX_HEIGHT, axis=2)
        self._walls = corners[:, [[0, 1, 2], [0, 2, 3]]]
        self._tree = BoxTree(np.hstack([ends.min(axis=1), ends.max(axis=1)]))

    def near(self, region: Region) -> Float64Array:
        """Return the triangles near a region, as (n, 3, 3) in world space."""
        return self._walls[self._tree.within(region)].reshape(-1, 3, 3)
