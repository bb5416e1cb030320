"""Build a `QuadPatch` from graph cells. Round each corner, connected cells share their mean height."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float64Array, Int32Array, Int64Array
from headwater.world.runtime.kernels import inline, kernel, routine
from headwater.world.terrain.meshing.lattice_patch import LOWEST_WALL, STOREY, Cells
from headwater.world.terrain.meshing.patch import Points, QuadPatch, make_points, next_edge

_MIN_CLIFF = 0.3  # two cells have no cliff where shapes, brushes or a valley leave less than this of it


class JoinRules(NamedTuple):
    """The rules for which neighbouring cells connect smoothly, with no wall between them."""

    slope_max_step: int
    uphill_x: float  # both are 0 if slopes may face any way
    uphill_z: float
    sea_level: float
    bank: float  # cells this near to fresh water always connect


class GraphPiece(NamedTuple):
    """Some cells of a graph, in ascending order. Half-edge 4c + k starts at corner k of cell c."""

    xz: Float64Array  # (half-edges, 2)
    twin: Int32Array
    order: Int64Array  # the half-edges, with those that start at one corner together and in ascending order
    corner: Int64Array  # the number of each half-edge's corner
    role: ByteArray


@routine
def _connects(piece: GraphPiece, cells: Cells, rules: JoinRules, edge: int) -> bool:
    a, b = edge >> 2, piece.twin[edge] >> 2
    if min(cells.shore[0, a], cells.shore[0, b]) < rules.bank:
        return True
    if min(cells.height[0, a], cells.height[0, b]) <= rules.sea_level:
        return bool(max(cells.height[0, a], cells.height[0, b]) <= rules.sea_level)
    rise = np.floor(cells.tier[0, b]) - np.floor(cells.tier[0, a])
    wall = min(cells.wall[0, a], cells.wall[0, b])
    if max(cells.tier[0, a], cells.tier[0, b]) > STOREY / 2:  # beside an authored wall
        return bool(abs(rise) != 1 or wall < LOWEST_WALL)
    if rise == 0 or max(cells.wall[0, a], cells.wall[0, b]) < _MIN_CLIFF:
        return True
    along_x = piece.xz[next_edge(edge), 0] - piece.xz[edge, 0]
    along_z = piece.xz[next_edge(edge), 1] - piece.xz[edge, 1]
    # (−z, x) points out of the cell.
    uphill = (along_x * rules.uphill_z - along_z * rules.uphill_x) * rise > 0
    return bool(abs(rise) <= rules.slope_max_step and (uphill or rules.uphill_x == rules.uphill_z == 0))


@inline
def _find_root(group: Int32Array, edge: int) -> int:
    while group[edge] != edge:
        edge = group[edge]
    return edge


@routine
def _union_groups(piece: GraphPiece, cells: Cells, rules: JoinRules, group: Int32Array) -> None:
    """Group connected half-edges by union-find. Each group is named by its lowest half-edge."""
    for edge in range(group.size):
        twin = piece.twin[edge] + 0  # widened to match
        if twin > edge and _connects(piece, cells, rules, edge):
            for near, far in ((edge, next_edge(twin)), (next_edge(edge), twin)):
                a, b = _find_root(group, near), _find_root(group, far)
                group[max(a, b)] = min(a, b)
    for edge in range(group.size):
        group[edge] = group[group[edge]]


@routine
def _write_corner(
    piece: GraphPiece, edges: Int64Array, means: Float64Array, group: Int32Array, patch: QuadPatch, first: int
) -> int:
    """Write a point for each height round a corner, lowest first, and return how many."""
    points, count, below = patch.points, 0, -np.inf
    while True:
        height = np.inf
        for edge in edges:
            if below < means[group[edge], 0] < height:
                height = means[group[edge], 0]
        if height == np.inf:
            return count
        point, below, count = first + count, height, count + 1
        points.height[point], points.corner[point], points.water[point] = height, first, -np.inf
        points.xz[point, 0], points.xz[point, 1] = piece.xz[edges[0], 0], piece.xz[edges[0], 1]
        points.normal[point, 0] = points.normal[point, 1] = points.normal[point, 2] = 0
        for edge in edges:
            if means[group[edge], 0] == height:
                patch.start[edge] = point
                points.water[point] = max(points.water[point], means[group[edge], 1])


@routine
def _add_normals(patch: QuadPatch) -> None:
    """Give each point its cells' area-weighted normal, scaled so that y is 1, as on the lattice."""
    points, start = patch.points, patch.start
    for edge in range(0, start.size, 4):
        a, b, c, d = start[edge], start[edge + 1], start[edge + 2], start[edge + 3]
        ux, uz = points.xz[c, 0] - points.xz[a, 0], points.xz[c, 1] - points.xz[a, 1]
        vx, vz = points.xz[d, 0] - points.xz[b, 0], points.xz[d, 1] - points.xz[b, 1]
        uy, vy = points.height[c] - points.height[a], points.height[d] - points.height[b]
        for point in (a, b, c, d):
            points.normal[point, 0] += uy * vz - uz * vy
            points.normal[point, 1] += uz * vx - ux * vz
            points.normal[point, 2] += ux * vy - uy * vx
    for point in range(points.height.size):
        for axis in (0, 2, 1):
            points.normal[point, axis] /= points.normal[point, 1]


@kernel
def graph_patch(piece: GraphPiece, cells: Cells, rules: JoinRules) -> QuadPatch:
    """Return the patch for a piece of a graph. `cells` has one row."""
    size = piece.twin.size
    group, means = np.arange(size).astype(np.int32), np.zeros((size, 3))
    _union_groups(piece, cells, rules, group)
    for edge in range(size):
        means[group[edge], 0] += cells.height[0, edge >> 2]
        means[group[edge], 1] += cells.water[0, edge >> 2]
        means[group[edge], 2] += 1
    for edge in range(size):
        members = max(means[edge, 2], 1.0)
        means[edge, 0], means[edge, 1] = np.float32(means[edge, 0] / members), means[edge, 1] / members
    spare, start, crease = make_points(size), np.empty(size, np.int32), np.zeros(size, np.bool_)
    rough = np.ones(piece.role.size, np.bool_)
    patch, count, first = QuadPatch(spare, start, piece.twin, piece.role, crease, rough), 0, 0
    for stop in range(1, size + 1):
        if stop == size or piece.corner[piece.order[stop]] != piece.corner[piece.order[first]]:
            count += _write_corner(piece, piece.order[first:stop], means, group, patch, count)
            first = stop
    xz, height, normal = spare.xz[:count], spare.height[:count], spare.normal[:count]
    points = Points(xz, height, normal, spare.water[:count], spare.corner[:count])
    patch = QuadPatch(points, start, piece.twin, piece.role, crease, rough)
    _add_normals(patch)
    return patch
