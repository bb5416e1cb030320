"""Triangulate the top of a cell."""

import math

from headwater.arrays import Int32Array
from headwater.world.runtime.kernels import inline, u32
from headwater.world.terrain.meshing.builder import POINTS, Builder, add_triangle, top_vertex
from headwater.world.terrain.meshing.contours import hub_corners, mean_xz
from headwater.world.terrain.meshing.patch import Points, QuadPatch, turn, xz_of

_DAMP = 0.1  # metres above the water


@inline
def _plain_top(builder: Builder, points: Points, a: int, b: int, c: int, d: int) -> None:
    """Add a quad as two triangles. The diagonal follows the contour, unless that would make a sliver."""
    pa, pb, pc, pd = xz_of(points, a), xz_of(points, b), xz_of(points, c), xz_of(points, d)
    thin_ac, thin_bd = min(turn(pa, pb, pc), turn(pc, pd, pa)), min(turn(pb, pc, pd), turn(pd, pa, pb))
    flatter_ac = abs(points.height[a] - points.height[c]) <= abs(points.height[b] - points.height[d])
    water = points.water
    if builder.brooks and max(water[a], water[b], water[c], water[d]) > -_DAMP:
        flatter_ac = water[a] + water[c] >= water[b] + water[d]  # the other diagonal would dam a brook
    if thin_ac < thin_bd / 2 or (thin_bd >= thin_ac / 2 and not flatter_ac):
        a, b, c, d = b, c, d, a
    first, last = top_vertex(builder, a), top_vertex(builder, c)
    add_triangle(builder, first, top_vertex(builder, b), last)
    add_triangle(builder, first, last, top_vertex(builder, d))


@inline
def _add_hub(builder: Builder, patch: QuadPatch, cell: int) -> int:
    points, hub = patch.points, builder.counts[POINTS]
    a, b, c, d = corners = hub_corners(patch, cell)
    builder.counts[POINTS] = hub + 1
    points.xz[hub, 0], points.xz[hub, 1] = mean_xz(points, corners)
    for values in (points.height, points.water):
        values[hub] = ((values[a] + values[b]) + (values[c] + values[d])) / 4
    for axis in range(3):
        points.normal[hub, axis] = 0
        for point in corners:
            points.normal[hub, axis] += points.normal[point, axis]
    points.corner[hub] = hub
    return hub  # type: ignore[no-any-return]


@inline
def _fans_from_first(points: Points, ring: Int32Array, count: int) -> bool:
    apex, thinnest, total = xz_of(points, ring[0]), math.inf, 0.0
    for index in range(1, count - 1):
        area = turn(apex, xz_of(points, ring[index]), xz_of(points, ring[index + 1]))
        thinnest, total = min(thinnest, area), total + area
    return thinnest > total / 16


@inline
def _fan_top(
    builder: Builder, patch: QuadPatch, middle: Int32Array, cell: int, refined: bool, ring: Int32Array
) -> None:
    points, side, count = patch.points, 0, 0
    while middle[4 * cell + side] < 0:
        side += 1
    for step in range(side, side + 4):  # the outline, starting at a midpoint
        if middle[4 * cell + (step & 3)] >= 0:
            ring[count] = middle[4 * cell + (step & 3)]
            count += 1
        ring[count] = patch.start[4 * cell + ((step + 1) & 3)]
        count += 1
    apex, first, last = ring[0], 1, count - 1
    if refined or not _fans_from_first(points, ring, count):
        apex, first, last = _add_hub(builder, patch, cell), 0, count
        ring[count] = ring[0]
    centre = top_vertex(builder, apex)
    for index in range(first, last):
        behind = top_vertex(builder, ring[index])
        add_triangle(builder, centre, behind, top_vertex(builder, ring[index + 1]))


@inline
def add_top(
    builder: Builder, patch: QuadPatch, middle: Int32Array, cell: int, refined: bool, ring: Int32Array
) -> None:
    """Add a cell's top: 2 × 2 quads round a hub if refined, or else a fan to any neighbours' midpoints."""
    start, middles = patch.start[4 * cell :], middle[4 * cell :]
    if middles[0] & middles[1] & middles[2] & middles[3] < 0:
        _plain_top(builder, patch.points, u32(start[0]), u32(start[1]), u32(start[2]), u32(start[3]))
    else:
        _fan_top(builder, patch, middle, cell, refined, ring)
