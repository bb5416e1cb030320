"""Cut a smooth height into terraces.

A wall is centred on the smooth surface, and the tops carry the rest of the rise. So as the cliff fraction
fades to zero, the wall tapers away and leaves the smooth surface itself.
"""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import brief_kernel, routine
from headwater.world.terrain.water.carving import CLIFF, PULL

# Cosines between the gradient and `uphill`: walls start at the first, and are whole by the second.
_SLOPE_SIDE, _CLIFF_SIDE = 0.5, 0.0
# A wall is at most _HEADROOM times as tall as the land within MARGIN nodes rises above it, or falls below,
# counting only land a node wide. So it fades round narrow summits and pits, which would be towers and wells.
MARGIN, _HEADROOM = 3, 2.6
SMALLEST_WALL = 0.2  # as a share of a coarse cell; lower walls are too small on screen to be worth meshing


class CliffRule(NamedTuple):
    """The rule for where a band of terraces has walls."""

    wall: float  # metres, at full strength
    base: float
    step: float
    levels: int
    uphill_x: float  # a unit vector, or 0 if the band has walls on every side
    uphill_z: float


class Terraced(NamedTuple):
    """Terraced cells: the first three fields of the mesher's `Cells`."""

    height: Float64Array
    tier: Float64Array
    wall: Float64Array


@routine
def _wall_height(rule: CliffRule, height: Float64Array, at: int, columns: int) -> float:
    low = high = height[at]
    for down in range(-MARGIN, MARGIN):
        for near in range(at + down * columns - MARGIN, at + down * columns + MARGIN):
            four = height[near], height[near + 1], height[near + columns], height[near + columns + 1]
            low, high = min(low, max(four)), max(high, min(four))
    level = min(max(np.floor((height[at] - rule.base) / rule.step), 0.0), rule.levels - 1.0)
    middle = rule.base + (level + 0.5) * rule.step
    wall = min(rule.wall, _HEADROOM * max(min(high - middle, middle - low), 0.0))
    if rule.uphill_x != 0 or rule.uphill_z != 0:
        east, south = height[at + 1] - height[at - 1], height[at + columns] - height[at - columns]
        facing = (east * rule.uphill_x + south * rule.uphill_z) / max(math.sqrt(east**2 + south**2), 1e-9)
        wall *= smoothstep(facing, _SLOPE_SIDE, _CLIFF_SIDE)
    return wall


@brief_kernel
def node_walls(
    height: Float64Array, cliffs: Float64Array, rows: int, columns: int, rule: CliffRule
) -> Float64Array:
    """Return the wall height at each node of some stacked lattices, except for MARGIN nodes round each.

    Deciding cell by cell tears the ground wherever the gradient flips, as it does on every crease.
    """
    walls = np.zeros((1, height.size))
    for row in range(MARGIN, height.size // columns - MARGIN):
        for at in range(row * columns + MARGIN, (row + 1) * columns - MARGIN):
            if cliffs[at] > 0 and MARGIN <= row % rows < rows - MARGIN:
                walls[0, at] = min(cliffs[at], 1.0) * _wall_height(rule, height, at, columns)
    return walls


@brief_kernel
def bands_reached(heights: Float64Array, bands: Float64Array) -> BoolArray:
    """Return which bands each row of `heights` lies in or spans, as [band, row]."""
    reached = np.empty((len(bands), len(heights)), np.bool_)
    for row in range(len(heights)):
        low = high = heights[row, 0]
        for height in heights[row]:
            low, high = height if height < low else low, height if height > high else high
        for band in range(len(bands)):
            is_begun = band == 0 or high > bands[band, 0]
            reached[band, row] = is_begun and (band + 1 == len(bands) or low <= bands[band + 1, 0])
    return reached


@brief_kernel
def terrace(
    smooth: Float64Array, detail: Float64Array, bands: Float64Array, walls: Float64Array, valley: Float64Array
) -> Terraced:
    """Cut `smooth` into terraces, and add `detail`.

    `bands` has the rows (base, step, levels, the step or 0 to hide its walls), lowest first.
    `walls` is [band, row, column]. A `valley` that is not empty overrides them.
    """
    cells = Terraced(np.empty(smooth.shape), np.zeros(smooth.shape), np.zeros(smooth.shape))
    for row in range(smooth.shape[0]):
        for column in range(smooth.shape[1]):
            height = smooth[row, column]
            cells.height[row, column] = height + detail[row, column]
            if len(bands) == 0:
                continue
            band, below = 0, 0.0
            while band + 1 < len(bands) and height > bands[band + 1, 0]:
                band, below = band + 1, below + bands[band, 2]
            steps = min(max((height - bands[band, 0]) / bands[band, 1], 0.0), bands[band, 2])
            tier, wall = below + steps + 0.5, walls[band, row, column]
            if valley.size and valley[row, column, PULL] > 0:
                planned = valley[row, column, CLIFF] * bands[band, 3]
                wall = planned + (wall - planned) * (1 - valley[row, column, PULL])
            cells.tier[row, column], cells.wall[row, column] = tier, wall
            cells.height[row, column] += wall * (np.floor(tier) + 0.5 - tier)
    return cells
