"""Let shapes and water share the ground.

Shapes work on the land as it would be with no valley. Their change then fades as the valley takes over, so
the banks are where the plan has them. On authored ground a valley's side shrinks to the water's own banks.
"""

from typing import NamedTuple

import numpy as np

import headwater.world.terrain.water.carving as plane
from headwater.arrays import Float64Array
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.meshing.lattice_patch import STOREY
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.shapes.height_effects import FIRM, HEIGHT, PLANES, TIER, WALL
from headwater.world.terrain.water.plan import Gauge


class Valley(NamedTuple):
    """A valley over some cells, with the ground's height before and after it was sunk."""

    planes: Float64Array  # as in `carving`
    land: Float64Array  # the smooth height before the valley lowered it
    smooth: Float64Array  # and after


def without_valley(cells: Terraced, valley: Valley | None) -> Float64Array:
    """Return the cells as the planes that shapes work on, with the valley filled in."""
    ground = np.zeros((PLANES, cells.height.size))
    ground[HEIGHT], ground[TIER], ground[WALL] = (each.ravel() for each in cells)
    if valley:
        ground[HEIGHT] += (valley.land - valley.smooth).ravel()
    return ground


@brief_kernel
def with_valley(ground: Float64Array, valley: Valley, gauge: Gauge, cells: Terraced) -> None:
    """Write the shaped `ground` into `cells`, blended with the valley."""
    for n in range(ground.shape[1]):
        at = divmod(n, valley.land.shape[1])
        cell, land, height, wall = valley.planes[at], valley.land[at], cells.height[at], cells.wall[at]
        pull, floor, shaped, firm = cell[plane.PULL], cell[plane.FLOOR], ground[HEIGHT, n], ground[FIRM, n]
        change = shaped - (height + (land - valley.smooth[at]))
        # A river at sea level raises no banks out in the sea, and shapes may have moved the sea.
        sunk = 0.0
        if change:
            sunk = (max(floor - land - change, 0.0) - max(floor - land, 0.0)) * cell[plane.TIDAL] * pull
        height, valley.smooth[at] = height - sunk, valley.smooth[at] - sunk
        bank = smoothstep(cell[plane.SHORE], 2 * gauge.floor, gauge.bank)
        in_valley = height + change * (1 - pull) if pull else shaped
        on_firm = shaped + (height - shaped) * bank
        cells.height[at] = on_firm if firm >= 1 else in_valley + (on_firm - in_valley) * firm
        kept = pull + (bank - pull) * firm  # how much of the ground is still the valley's
        if ground[TIER, n] > STOREY / 2 and kept < 1:
            cells.tier[at], wall = ground[TIER, n], 0.0
        cells.wall[at] = wall + (ground[WALL, n] - wall) * (1 - kept) if kept else ground[WALL, n]
