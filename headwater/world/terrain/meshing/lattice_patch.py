"""Build a `QuadPatch` from a block of terraced cells on a regular lattice."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int32Array
from headwater.world.runtime.kernels import allocating, inline, routine
from headwater.world.terrain.meshing.patch import (
    BESIDE,
    CORNER_GRID,
    HALO,
    OWN,
    Points,
    QuadPatch,
    make_points,
    snap,
)

HALO_CELLS = 3
"""The rings of cells round a block: one to mesh, one to shape its curves, one to place that one's corners."""
STOREY = 2.0**22
"""The tier offset between authored walls: each has its own multiple. No wall stands between two storeys."""

LOWEST_WALL = 0.02  # metres
# Contours keep this share of a cell from its centre. The centre then stays inside it, so it cannot fold.
_CLEARANCE = 0.02
_BANK = 1e6  # metres; a shore distance divided by this is a tier whose only contour is the shore


class Cells(NamedTuple):
    """What the mesher needs of each cell, halo included, as [row, column]."""

    height: Float64Array  # final, at the cell's centre
    tier: Float64Array  # rises smoothly; its floor is the cell's level, so walls stand at whole numbers
    wall: Float64Array  # the height of a wall here: the cliff fraction times the step
    shore: Float64Array  # the distance to fresh water's edge, negative within it
    water: Float64Array  # its depth


class LatticeFrame(NamedTuple):
    """Where a block's arrays lie. Cell (i, j) starts at (offset_x + i × spacing, offset_z + j × spacing)."""

    spacing: float
    offset_x: float
    offset_z: float
    i: int  # of column 0
    j: int  # of row 0
    bounds: tuple[float, float, float, float]  # the world's


class _Corner(NamedTuple):
    """The cells round a corner: north-west, north-east, south-west, south-east."""

    height: tuple[float, float, float, float]
    tier: tuple[float, float, float, float]
    wall: tuple[float, float, float, float]


@inline
def _gather(values: Float64Array, row: int, column: int) -> tuple[float, float, float, float]:
    return values[row, column], values[row, column + 1], values[row + 1, column], values[row + 1, column + 1]


@inline
def _crossing(a: float, b: float) -> tuple[float, float]:
    """Return whether a contour passes between two cells (1 or 0), and where, from −0.5 to 0.5."""
    if np.floor(a) == np.floor(b):
        return 0.0, 0.0
    contour = (np.floor(a) + np.floor(b) + 1) / 2
    return 1.0, min(max((contour - a) / (b - a), _CLEARANCE), 1 - _CLEARANCE) - 0.5


@routine
def _contour_offset(tier: tuple[float, float, float, float]) -> tuple[float, float, bool]:
    """Return the mean offset, in cells, of the contour crossings between four cells, and if there are any."""
    north, along_north = _crossing(tier[0], tier[1])
    south, along_south = _crossing(tier[2], tier[3])
    west, along_west = _crossing(tier[0], tier[2])
    east, along_east = _crossing(tier[1], tier[3])
    count = north + south + west + east
    if count == 0:
        return 0.0, 0.0, False
    dx = (along_north + along_south + (east - west) / 2) / count
    return dx, (along_west + along_east + (south - north) / 2) / count, True


@inline
def _height_at_level(corner: _Corner, cell: int, level: float, tallest: float) -> float:
    """Return the height that a cell's top would have if it belonged to `level`."""
    return corner.height[cell] + min(corner.wall[cell], tallest) * (level - np.floor(corner.tier[cell]))  # type: ignore[no-any-return]


@inline
def _bilinear(values: tuple[float, ...], dx: float, dz: float) -> float:
    north = values[0] + (values[1] - values[0]) * (0.5 + dx)
    south = values[2] + (values[3] - values[2]) * (0.5 + dx)
    return north + (south - north) * (0.5 + dz)


@inline
def _write_point(
    points: Points, point: int, height: tuple[float, ...], dx: float, dz: float, spacing: float
) -> None:
    rise_north, rise_south = height[1] - height[0], height[3] - height[2]
    north, south = height[0] + rise_north * (0.5 + dx), height[2] + rise_south * (0.5 + dx)
    points.height[point] = _bilinear(height, dx, dz)
    points.normal[point, 0] = -(rise_north + (rise_south - rise_north) * (0.5 + dz)) / spacing
    points.normal[point, 1] = 1
    points.normal[point, 2] = (north - south) / spacing


@routine
def _write_cliff(
    points: Points, first: int, corner: _Corner, shift: tuple[float, float, float], sides: Int32Array
) -> int:
    """Write a point for each level round a corner, and each cell's point into `sides`. Return the count."""
    dx, dz, spacing = shift
    # Where two bands of terraces meet, a tall wall must not be projected onto a low one.
    tallest = 2 * min(corner.wall)
    level, count = np.floor(min(corner.tier)), 0
    while level < np.inf:
        heights = (
            _height_at_level(corner, 0, level, tallest),
            _height_at_level(corner, 1, level, tallest),
            _height_at_level(corner, 2, level, tallest),
            _height_at_level(corner, 3, level, tallest),
        )
        _write_point(points, first + count, heights, dx, dz, spacing)
        above = np.inf
        for cell in range(4):
            own = np.floor(corner.tier[cell])
            if own == level:
                sides[cell] = first + count
            elif own > level:
                above = min(above, own)
        level, count = above, count + 1
    return count


@inline
def _coordinate(offset: float, index: int, shift: float, spacing: float, low: float, high: float) -> float:
    """Return a corner's x or z. Corners on the world's edge only slide along it."""
    unmoved = snap(offset + index * spacing, CORNER_GRID)
    if unmoved <= low or unmoved >= high:
        return min(max(unmoved, low), high)
    return min(max(snap(offset + (index + shift) * spacing, CORNER_GRID), low), high)


@routine
def _place_corners(cells: Cells, frame: LatticeFrame, patch: QuadPatch, sides: Int32Array) -> int:
    points, count = patch.points, 0
    rows, columns = cells.height.shape
    x0, z0, x1, z1 = frame.bounds
    for row in range(rows - 1):
        for column in range(columns - 1):
            height, tier = _gather(cells.height, row, column), _gather(cells.tier, row, column)
            corner = _Corner(height, tier, _gather(cells.wall, row, column))
            dx, dz, cliff = 0.0, 0.0, False
            if min(corner.wall) >= LOWEST_WALL and max(corner.tier) - min(corner.tier) < STOREY / 2:
                dx, dz, cliff = _contour_offset(corner.tier)
            if cliff:
                made = _write_cliff(points, count, corner, (dx, dz, frame.spacing), sides)
            else:
                shore = _gather(cells.shore, row, column)
                if min(shore) < 0 <= max(shore):
                    tiers = shore[0] / _BANK, shore[1] / _BANK, shore[2] / _BANK, shore[3] / _BANK
                    dx, dz, _ = _contour_offset(tiers)
                _write_point(points, count, corner.height, dx, dz, frame.spacing)
                sides[0] = sides[1] = sides[2] = sides[3] = count
                made = 1
            x = _coordinate(frame.offset_x, frame.i + column + 1, dx, frame.spacing, x0, x1)
            z = _coordinate(frame.offset_z, frame.j + row + 1, dz, frame.spacing, z0, z1)
            water = _bilinear(_gather(cells.water, row, column), dx, dz)
            for point in range(count, count + made):
                points.water[point] = water
                points.xz[point, 0], points.xz[point, 1], points.corner[point] = x, z, count
            count += made
            north_west, south_west = 4 * (row * columns + column), 4 * ((row + 1) * columns + column)
            patch.start[north_west + 2], patch.start[north_west + 4 + 1] = sides[0], sides[1]
            patch.start[south_west + 3], patch.start[south_west + 4] = sides[2], sides[3]
    return count


@inline
def _in_world(offset: float, index: int, spacing: float, low: float, high: float) -> bool:
    start, end = offset + index * spacing, offset + (index + 1) * spacing
    return snap(end, CORNER_GRID) > low and snap(start, CORNER_GRID) < high


@routine
def _connect(rows: int, columns: int, frame: LatticeFrame, patch: QuadPatch) -> None:
    """Set the roles and twins of the cells in the world. A cell's edges are west, south, east and north."""
    x0, z0, x1, z1 = frame.bounds
    for row in range(rows):
        if not _in_world(frame.offset_z, frame.j + row, frame.spacing, z0, z1):
            continue
        has_north = row > 0 and _in_world(frame.offset_z, frame.j + row - 1, frame.spacing, z0, z1)
        has_west = False
        for column in range(columns):
            if not _in_world(frame.offset_x, frame.i + column, frame.spacing, x0, x1):
                continue
            cell = row * columns + column
            depth = min(row, column, rows - 1 - row, columns - 1 - column)
            patch.role[cell] = OWN if depth >= HALO_CELLS else BESIDE if depth == HALO_CELLS - 1 else HALO
            if has_west:
                patch.twin[4 * cell], patch.twin[4 * cell - 2] = 4 * cell - 2, 4 * cell
            if has_north:
                other = 4 * (cell - columns) + 1
                patch.twin[4 * cell + 3], patch.twin[other] = other, 4 * cell + 3
            has_west = True


@routine
def _mark_banks(shore: Float64Array, patch: QuadPatch) -> None:
    rows, columns = shore.shape
    for row in range(1, rows):
        for column in range(1, columns):
            edge, wet = 4 * (row * columns + column), shore[row, column] < 0
            if wet != (shore[row, column - 1] < 0):
                patch.crease[edge] = patch.crease[edge - 2] = True
            if wet != (shore[row - 1, column] < 0):
                patch.crease[edge + 3] = patch.crease[edge - 4 * columns + 1] = True


@routine
def _copy_plane(plane: Float64Array, row: int, column: int, out: Float64Array) -> None:
    for line in range(len(out)):
        source, target = plane[row + line][column:], out[line]
        for n in range(target.size):
            target[n] = source[n]


@allocating
def copy_window(cells: Cells, row: int, column: int, side: int) -> Cells:
    """Return a copy of the square of cells that starts at a row and column."""
    out = np.empty((len(cells), side, side))
    for index, plane in enumerate(cells):
        _copy_plane(plane, row, column, out[index])
    return Cells(out[0], out[1], out[2], out[3], out[4])


@allocating
def lattice_patch(cells: Cells, frame: LatticeFrame) -> QuadPatch:
    """Return the patch for a block of cells. Corners near a contour are moved onto it."""
    rows, columns = cells.height.shape
    edges = 4 * rows * columns
    spare = make_points(edges)
    start, twin = np.full(edges, -1, np.int32), np.full(edges, -1, np.int32)
    patch = QuadPatch(spare, start, twin, np.full(rows * columns, HALO, np.uint8), np.zeros(edges, np.bool_))
    count = _place_corners(cells, frame, patch, np.empty(4, np.int32))
    _connect(rows, columns, frame, patch)
    xz, height, normal = spare.xz[:count], spare.height[:count], spare.normal[:count]
    points = Points(xz, height, normal, spare.water[:count], spare.corner[:count])
    _mark_banks(cells.shore, patch)
    return QuadPatch(points, start, twin, patch.role, patch.crease)
