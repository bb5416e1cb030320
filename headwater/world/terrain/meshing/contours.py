"""Find a patch's contours, and bend their edges into canonical cubic curves.

An edge's midpoint depends only on its two corners and their neighbours along the contour, taken in a
fixed order. So both cells, and both chunks, get the same point.
"""

from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Int32Array
from headwater.world.runtime.kernels import allocating, f32, inline, routine
from headwater.world.terrain.meshing.patch import VERTEX_GRID, Points, QuadPatch, next_edge, snap, turn, xz_of

_SWAP_LIMIT = 0.125  # how near to an edge's end its walls may swap sides, as a share of its length

XZ = tuple[float, float]


class Contours(NamedTuple):
    """The half-edges of a patch that are contours, and how they link up."""

    on_edge: BoolArray  # for each half-edge
    refined: BoolArray  # for each cell: whether a contour runs along it
    degree: Int32Array  # for each corner: how many contour edges meet there
    links: Int32Array  # (corners, 2): the corners at the other ends of two of them


@routine
def _trace(patch: QuadPatch, contours: Contours) -> None:
    start, corner = patch.start, patch.points.corner
    for cell in range(patch.rough.size):
        if not patch.rough[cell]:
            continue
        for edge in range(4 * cell, 4 * cell + 4):
            twin = patch.twin[edge]
            a, b = start[edge], start[next_edge(edge)]
            if twin < 0 or a < 0 or b < 0:
                continue
            if not patch.crease[edge] and a == start[next_edge(twin)] and b == start[twin]:
                continue
            contours.on_edge[edge] = contours.refined[cell] = True
            contours.links[corner[a], contours.degree[corner[a]] & 1] = corner[b]
            contours.degree[corner[a]] += 1


@allocating
def find_contours(patch: QuadPatch) -> Contours:
    """Find the creases, and the edges whose two cells hold different heights at either end."""
    count = patch.points.height.size
    on_edge, refined = np.zeros(patch.start.size, np.bool_), np.zeros(patch.role.size, np.bool_)
    contours = Contours(on_edge, refined, np.zeros(count, np.int32), np.empty((count, 2), np.int32))
    _trace(patch, contours)
    return contours


@inline
def tangent(points: Points, contours: Contours, a: int, b: int) -> XZ:
    """Return the contour's direction at point `a`, towards `b`. It is straight at ends and junctions."""
    corner = points.corner[a]
    ahead, behind, scale = xz_of(points, b), xz_of(points, a), 1.0
    if contours.degree[corner] == 2:
        behind = xz_of(points, contours.links[corner, 0] + contours.links[corner, 1] - points.corner[b])
        scale = 0.5
    return (ahead[0] - behind[0]) * scale, (ahead[1] - behind[1]) * scale


@inline
def hub_corners(patch: QuadPatch, cell: int) -> tuple[int, int, int, int]:
    """Return four points whose mean sees every edge of a cell: its corners, or a diagonal if concave."""
    points, start = patch.points, patch.start
    a, b, c, d = start[4 * cell], start[4 * cell + 1], start[4 * cell + 2], start[4 * cell + 3]
    pa, pb, pc, pd = xz_of(points, a), xz_of(points, b), xz_of(points, c), xz_of(points, d)
    if min(turn(pd, pa, pb), turn(pb, pc, pd)) < 0:
        return a, c, a, c
    if min(turn(pa, pb, pc), turn(pc, pd, pa)) < 0:
        return b, d, b, d
    return a, b, c, d


@inline
def mean_xz(points: Points, corners: tuple[int, int, int, int]) -> XZ:
    a, b = xz_of(points, corners[0]), xz_of(points, corners[1])
    c, d = xz_of(points, corners[2]), xz_of(points, corners[3])
    return (a[0] + b[0] + c[0] + d[0]) / 4, (a[1] + b[1] + c[1] + d[1]) / 4


@inline
def _hermite(a: float, b: float, leave: float, back: float, t: float) -> float:
    s = 1 - t
    return snap(a + (b - a) * t * t * (3 - 2 * t) + (leave * s + back * t) * t * s, VERTEX_GRID)


@inline
def _has_no_sliver(hub: XZ, a: XZ, middle: XZ, b: XZ) -> bool:
    return min(turn(hub, a, middle), turn(hub, middle, b)) > turn(hub, a, b) / 16


@inline
def _curve_point(patch: QuadPatch, contours: Contours, edge: int, t: float) -> XZ:
    """Return the curve's point at `t`, or the straight midpoint if the bend would fold either cell."""
    points, first, last = patch.points, patch.start[edge], patch.start[next_edge(edge)]
    a, b = xz_of(points, first), xz_of(points, last)
    if contours.on_edge[edge]:
        leave, back = tangent(points, contours, first, last), tangent(points, contours, last, first)
        bent = _hermite(a[0], b[0], leave[0], back[0], t), _hermite(a[1], b[1], leave[1], back[1], t)
        near = mean_xz(points, hub_corners(patch, edge >> 2))
        far = mean_xz(points, hub_corners(patch, patch.twin[edge] >> 2))
        if _has_no_sliver(near, a, bent, b) and _has_no_sliver(far, b, bent, a):
            return bent
    return (a[0] + b[0]) / 2, (a[1] + b[1]) / 2


@inline
def _lerp_height(points: Points, a: int, b: int, t: float) -> float:
    return f32(points.height[a] * (1 - t) + points.height[b] * t)


@inline
def _write_lerp(points: Points, point: int, at: XZ, a: int, b: int, t: float) -> None:
    points.xz[point, 0], points.xz[point, 1] = at
    points.height[point] = _lerp_height(points, a, b, t)
    points.water[point] = points.water[a] * (1 - t) + points.water[b] * t
    for axis in range(3):
        points.normal[point, axis] = points.normal[a, axis] * (1 - t) + points.normal[b, axis] * t


@routine
def split_edge(patch: QuadPatch, contours: Contours, edge: int, middle: Int32Array, count: int) -> int:
    """Add an edge's midpoint, with a height for each side, after `count` points. Return the new count.

    Where the upper and lower side swap, it is put at the crossing, and both sides share it.
    """
    points, start, twin = patch.points, patch.start, patch.twin[edge]
    if twin >= 0 and xz_of(points, start[twin]) < xz_of(points, start[edge]):
        edge, twin = twin, edge
    a, b = start[edge], start[next_edge(edge)]
    other_a, other_b = (start[next_edge(twin)], start[twin]) if twin >= 0 else (a, b)
    gap_start = np.float64(points.height[a]) - points.height[other_a]
    gap_end = np.float64(points.height[b]) - points.height[other_b]
    swaps = gap_start * gap_end < 0
    t = min(max(gap_start / (gap_start - gap_end), _SWAP_LIMIT), 1 - _SWAP_LIMIT) if swaps else 0.5
    at = _curve_point(patch, contours, edge, t)
    height, other_height = _lerp_height(points, a, b, t), _lerp_height(points, other_a, other_b, t)
    near = far = count
    if not swaps and height != other_height:
        near, far = (count + 1, count) if height > other_height else (count, count + 1)
        _write_lerp(points, far, at, other_a, other_b, t)
    _write_lerp(points, near, at, a, b, t)
    points.corner[near] = points.corner[far] = count
    middle[edge] = near
    if twin >= 0:
        middle[twin] = far
    return max(near, far) + 1
