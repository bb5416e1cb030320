"""Meet a recipe's `water_fraction`."""

import numpy as np

from headwater.errors import HeadwaterError
from headwater.world.fields.grids import sample_points
from headwater.world.terrain.grid import ENDLESS, Grid
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.shapes.shaper import Shaper

_LEAST_SHARE = 0.02  # of land, and of sea
_SAMPLES = 400  # along the longer side
_BISECTIONS = 16


def lift_for(water_fraction: float, sea_level: float, grid: Grid, relief: Relief, shaper: Shaper) -> float:
    """Return how far to raise the terraced land so that `water_fraction` of it is under the sea."""
    if grid.bounds == ENDLESS:
        raise HeadwaterError(
            'water_fraction needs a world with bounds, but cells is "endless": set sea_level'
        )
    samples = grid.coarse_lattice(1, _SAMPLES)
    ground = relief.terrace(samples, relief.read(samples), every_wall=True).height.ravel()
    heights, points = np.sort(ground), sample_points(samples, 0)
    # The sea goes between two different heights, so level ground is never just awash.
    gaps = np.flatnonzero(np.diff(heights) > 0)
    if not gaps.size:
        raise HeadwaterError(
            "water_fraction needs ground that is not all at one height: give fields.height relief"
        )
    wanted = min(max(water_fraction, _LEAST_SHARE), 1 - _LEAST_SHARE) * heights.size
    gap = gaps[np.abs(gaps + 1 - wanted).argmin()]
    lift = sea_level - float(heights[gap] + heights[gap + 1]) / 2

    def submerged(lift: float) -> int:
        return int((shaper.shaped(points, ground + lift) < sea_level).sum())

    if not shaper.sculpts or submerged(lift) == gap + 1:
        return lift
    low, high = sea_level - float(heights[-1]), sea_level - float(heights[0])
    for _ in range(_BISECTIONS):  # shapes keep their heights as the land rises, so there is no formula
        lift = (low + high) / 2
        low, high = (lift, high) if submerged(lift) > wanted else (low, lift)
    return lift
