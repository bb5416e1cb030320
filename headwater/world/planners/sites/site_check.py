"""Check a site on the real surface."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from headwater.components.places import Plot
from headwater.components.surface import TriangleIndex
from headwater.world.gameplay.navigation.obstacles import box_of
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.triangles import corners, unit_normal
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.terrain import Terrain

_BUMP_TOLERANCE = 2.5  # how many times as steep as the site a single triangle may be


def confirmed_height(terrain: Terrain, x: float, z: float, radius: float, gradient: float) -> float | None:
    """Return the height of a disc's middle if all of it is dry, unclaimed and flat, or else None."""
    provider, pitch = terrain.provider, terrain.cell_size / 2
    count = math.ceil(radius / pitch) + 1
    steps = np.mgrid[-count : count + 1, -count : count + 1].reshape(2, -1) * pitch
    steps = steps[:, (steps * steps).sum(axis=0) <= (radius + pitch) ** 2]
    ground = terrain.sample(x + steps[0], z + steps[1])
    if not np.ptp(ground.height) <= 2 * radius * gradient:
        return None
    floor, flattest = float(ground.height.min()) - pitch, 1 / math.sqrt(1 + (_BUMP_TOLERANCE * gradient) ** 2)
    for block in provider.grid.blocks(grown((x, z, x, z), radius)):
        if _min_normal_y(provider.index(block), x, z, radius, floor) < flattest:
            return None
    if ground.water_depth.any() or ground.claimed.any():
        return None
    return float(ground.height[ground.height.size // 2])


@brief_kernel
def _min_normal_y(index: TriangleIndex, x: float, z: float, radius: float, floor: float) -> float:
    """Return the least normal y of the triangles that reach a disc, ignoring caves under `floor`."""
    least = 1.0
    for n in range(len(index.triangles)):
        triangle = corners(index, n)
        x0, z0, x1, z1 = box_of(triangle)
        near = max(x0 - x, x - x1, 0.0) ** 2 + max(z0 - z, z - z1, 0.0) ** 2 <= radius * radius
        if near and max(triangle[0][1], triangle[1][1], triangle[2][1]) > floor:
            least = min(least, unit_normal(triangle)[1])
    return least


class Plots:
    """A spatial index of the plots that are in use. A plot of plain grass is vacant."""

    def __init__(self, plots: Sequence[Plot]) -> None:
        self._plots = [plot for plot in plots if plot.layer != "grass"]

    def touch(self, x: float, z: float, radius: float) -> bool:
        import shapely

        return bool(self._plots and self._tree.query(shapely.points(x, z), "dwithin", radius).size)

    @cached_property
    def _tree(self) -> Any:
        import shapely

        return shapely.STRtree([shapely.Polygon(plot.outline, plot.holes) for plot in self._plots])
