"""Mesh only the cell under each of many points, and read its floor. The triangles are those of a chunk."""

import math

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.surface import TriangleIndex
from headwater.world.fields.windows import Windows
from headwater.world.geometry.triangles import (
    corners,
    floor_under,
    interpolate,
    unit_normal,
)
from headwater.world.runtime.kernels import kernel
from headwater.world.terrain.meshing.lattice_patch import (
    HALO_CELLS,
    Cells,
    LatticeFrame,
    lattice_patch,
)
from headwater.world.terrain.meshing.patch import CORNER_GRID, snap
from headwater.world.terrain.meshing.refine import refine_patch


@kernel
def read_floors(
    cells: Cells, windows: Windows, bounds: Region, rim: float, brooks: bool, points: Float64Array
) -> Float64Array:
    """Return rows of the height, the normal and fresh water's depth, under columns of (x, z, ceiling)."""
    out, (spacing, _, offset_x, offset_z, _, _, _, side) = np.full((points.shape[1], 5), np.nan), windows.each
    first = np.zeros(2, np.int32)
    for n in range(len(out)):
        i, j = windows.corners[n, 0], windows.corners[n, 1]
        frame = LatticeFrame(spacing, offset_x, offset_z, i, j, bounds)
        west, north = offset_x + (i + HALO_CELLS) * spacing, offset_z + (j + HALO_CELLS) * spacing
        origin = snap(west, CORNER_GRID), snap(north, CORNER_GRID)
        patch = lattice_patch(cells, n * side, 0, side, frame)
        mesh = refine_patch(patch, (west, north, west + spacing, north + spacing), origin, rim, brooks)[0]
        first[1] = len(mesh.triangles)
        items = np.arange(first[1] - 1, -1, -1).astype(np.int32)  # a chunk's order, which breaks ties
        index = TriangleIndex(mesh.positions, mesh.triangles, first, items, *origin, west, north, math.inf, 1)
        height, found = floor_under(index, points[0, n], points[1, n], points[2, n])
        if found >= 0:
            out[n, 0], (out[n, 1], out[n, 2], out[n, 3]) = height, unit_normal(corners(index, found))
            out[n, 4] = interpolate(index, found, mesh.water, points[0, n], points[1, n])
    return out
