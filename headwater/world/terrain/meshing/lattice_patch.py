"""Build a `QuadPatch` from a block of terraced cells on a regular lattice."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int32Array
from headwater.world.runtime.kernels import allocating, inline, routine, u32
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
    north, south, west, east = u32(row), u32(row + 1), u32(column), u32(column + 1)
    return values[north, west], values[north, east], values[south, west], values[south, east]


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
def _find_plain_corners(cells: Cells, row: int, left: int, plain: BoolArray) -> None:
    """Mark the corners south of a row whose four cells are of one level, and all wet or all dry."""
    for column in range(plain.size):
        a, b, c, d = _gather(cells.tier, row, left + column)
        level = np.floor(a)
        is_level = (np.floor(b) == level) & (np.floor(c) == level) & (np.floor(d) == level)
        a, b, c, d = _gather(cells.shore, row, left + column)
        plain[column] = is_level & ((a < 0) == (b < 0)) & ((a < 0) == (c < 0)) & ((a < 0) == (d < 0))


@routine
def _write_rough_corner(
    cells: Cells, row: int, column: int, spacing: float, points: Points, first: int, sides: Int32Array
) -> tuple[int, float, float]:
    """Write the points of a corner that a contour may pass. Return their count, and its offset in cells."""
    height, tier = _gather(cells.height, row, column), _gather(cells.tier, row, column)
    corner, dx, dz = _Corner(height, tier, _gather(cells.wall, row, column)), 0.0, 0.0
    if min(corner.wall) >= LOWEST_WALL and max(tier) - min(tier) < STOREY / 2:
        dx, dz, is_cliff = _contour_offset(tier)
        if is_cliff:
            return _write_cliff(points, first, corner, (dx, dz, spacing), sides), dx, dz
    shore = _gather(cells.shore, row, column)
    if min(shore) < 0 <= max(shore):
        dx, dz, _ = _contour_offset((shore[0] / _BANK, shore[1] / _BANK, shore[2] / _BANK, shore[3] / _BANK))
    _write_point(points, first, height, dx, dz, spacing)
    sides[0] = sides[1] = sides[2] = sides[3] = first
    return 1, dx, dz


@inline
def _mark_rough(patch: QuadPatch, north: int, south: int, shore: tuple[float, ...]) -> None:
    """Mark the four cells round a corner, given its western two, and the banks to its east and south."""
    patch.rough[north] = patch.rough[north + 1] = patch.rough[south] = patch.rough[south + 1] = True
    if (shore[3] < 0) != (shore[2] < 0):
        patch.crease[4 * south + 4] = patch.crease[4 * south + 2] = True
    if (shore[3] < 0) != (shore[1] < 0):
        patch.crease[4 * south + 7] = patch.crease[4 * north + 5] = True


@inline
def _attach(patch: QuadPatch, north: int, south: int, points: tuple[int, int, int, int]) -> None:
    """Start a half-edge of each cell round a corner at its point."""
    patch.start[u32(4 * north + 2)], patch.start[u32(4 * north + 5)] = points[0], points[1]
    patch.start[u32(4 * south + 3)], patch.start[u32(4 * south + 4)] = points[2], points[3]


@routine
def _place_corners(
    cells: Cells,
    top: int,
    left: int,
    frame: LatticeFrame,
    patch: QuadPatch,
    scratch: tuple[BoolArray, Float64Array, Int32Array],
) -> int:
    points, count, spacing, (x0, z0, x1, z1) = patch.points, 0, frame.spacing, frame.bounds
    (plain, unmoved_x, sides), side = scratch, scratch[0].size + 1
    for column in range(side - 1):
        unmoved_x[column] = _coordinate(frame.offset_x, frame.i + column + 1, 0.0, spacing, x0, x1)
    for row in range(side - 1):
        _find_plain_corners(cells, top + row, left, plain)
        unmoved_z = _coordinate(frame.offset_z, frame.j + row + 1, 0.0, spacing, z0, z1)
        for column in range(side - 1):
            north, south = row * side + column, (row + 1) * side + column
            depths = _gather(cells.water, top + row, left + column)
            if plain[column]:
                point, count = u32(count), count + 1
                _write_point(
                    points, point, _gather(cells.height, top + row, left + column), 0.0, 0.0, spacing
                )
                points.xz[point, 0], points.xz[point, 1] = unmoved_x[column], unmoved_z
                points.water[point], points.corner[point] = _bilinear(depths, 0.0, 0.0), point
                _attach(patch, north, south, (point, point, point, point))
                continue
            made, dx, dz = _write_rough_corner(cells, top + row, left + column, spacing, points, count, sides)
            x = _coordinate(frame.offset_x, frame.i + column + 1, dx, spacing, x0, x1)
            z = _coordinate(frame.offset_z, frame.j + row + 1, dz, spacing, z0, z1)
            for each in range(count, count + made):
                points.xz[each, 0], points.xz[each, 1] = x, z
                points.water[each], points.corner[each] = _bilinear(depths, dx, dz), count
            count += made
            _attach(patch, north, south, (sides[0], sides[1], sides[2], sides[3]))
            _mark_rough(patch, north, south, _gather(cells.shore, top + row, left + column))
    return count


@routine
def _in_world(
    offset: float, first: int, side: int, spacing: float, low: float, high: float
) -> tuple[int, int]:
    """Return the half-open range of a window's rows or columns that lie in the world."""
    start, stop = 0, side
    while start < stop and snap(offset + (first + start + 1) * spacing, CORNER_GRID) <= low:
        start += 1
    while start < stop and snap(offset + (first + stop - 1) * spacing, CORNER_GRID) >= high:
        stop -= 1
    return start, stop


@routine
def _connect(side: int, frame: LatticeFrame, patch: QuadPatch) -> None:
    """Set the roles and twins of the cells in the world. A cell's edges are west, south, east and north."""
    x0, z0, x1, z1 = frame.bounds
    north, south = _in_world(frame.offset_z, frame.j, side, frame.spacing, z0, z1)
    west, east = _in_world(frame.offset_x, frame.i, side, frame.spacing, x0, x1)
    for row in range(north, south):
        roles, twins = patch.role[row * side + west :], patch.twin[4 * (row * side + west) :]
        for n in range(east - west):
            depth = min(row, west + n, side - 1 - row, side - 1 - west - n)
            roles[n] = OWN if depth >= HALO_CELLS else BESIDE if depth == HALO_CELLS - 1 else HALO
        for n in range(east - west):
            edge = 4 * (row * side + west + n)
            twins[4 * n] = edge - 2 if n > 0 else -1
            twins[4 * n + 1] = edge + 4 * side + 3 if row + 1 < south else -1
            twins[4 * n + 2] = edge + 4 if west + n + 1 < east else -1
            twins[4 * n + 3] = edge - 4 * side + 1 if row > north else -1


@allocating
def lattice_patch(cells: Cells, top: int, left: int, side: int, frame: LatticeFrame) -> QuadPatch:
    """Return the patch for the square of cells from a row and column. Corners move onto nearby contours."""
    edges = 4 * side * side
    spare, role = make_points(edges), np.full(side * side, HALO, np.uint8)
    start, twin = np.full(edges, -1, np.int32), np.full(edges, -1, np.int32)
    patch = QuadPatch(spare, start, twin, role, np.zeros(edges, np.bool_), np.zeros(role.size, np.bool_))
    scratch = np.empty(side - 1, np.bool_), np.empty(side - 1), np.empty(4, np.int32)
    count = _place_corners(cells, top, left, frame, patch, scratch)
    _connect(side, frame, patch)
    xz, height, normal = spare.xz[:count], spare.height[:count], spare.normal[:count]
    points = Points(xz, height, normal, spare.water[:count], spare.corner[:count])
    return QuadPatch(points, start, twin, role, patch.crease, patch.rough)
