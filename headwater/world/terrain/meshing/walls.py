"""Walls: a soil rim over rock, wherever two cells hold different heights along an edge.

A wall's vertical edge has a vertex at every height present at its corner, and at the foot of the rim below
each. Every wall that meets there has the same ones, so there are no T-junctions.
"""

import numpy as np

from headwater.arrays import Int32Array
from headwater.world.runtime.kernels import inline, routine, u32
from headwater.world.terrain.meshing.builder import (
    BASE,
    FACE,
    RIM,
    VERTICES,
    Builder,
    add_triangle,
    new_vertex,
    write_vertex,
)
from headwater.world.terrain.meshing.contours import XZ, Contours, tangent
from headwater.world.terrain.meshing.patch import Points, QuadPatch, next_edge, xz_of

_RIM_SHARE = 0.35  # the largest share of a low wall that is soil
_LOWEST_RIMMED = 0.01  # metres; a lower wall has no rim

Column = tuple[int, int]
"""The first and last vertex of a vertical edge, from the top down."""


@inline
def _add_vertex(builder: Builder, at: tuple[float, float, float], along: XZ, part: int, depth: float) -> None:
    vertex = u32(new_vertex(builder))
    write_vertex(builder, vertex, at, (-along[1], 0.0, along[0]))
    builder.mesh.part[vertex], builder.mesh.beneath[vertex] = part, depth


@inline
def _add_column(builder: Builder, points: Points, top: int, bottom: int, along: XZ, rim: float) -> Column:
    first, (x, z) = builder.counts[VERTICES], xz_of(points, top)
    lip = np.float64(points.height[top])
    for point in range(top, bottom - 1, -1):
        height = np.float64(points.height[point])
        part = (RIM if rim > 0 else FACE) if point == top else BASE if point == bottom else FACE
        _add_vertex(builder, (x, height, z), along, part, lip - height)
        gap = height - points.height[point - 1] if point > bottom else 0.0
        if rim > 0 and gap >= _LOWEST_RIMMED:
            height -= min(rim, gap * _RIM_SHARE)
            _add_vertex(builder, (x, height, z), along, FACE, lip - height)
    for vertex in range(first, builder.counts[VERTICES]):
        builder.mesh.water[vertex] = points.water[top]
    return first, builder.counts[VERTICES] - 1


@inline
def _stitch(builder: Builder, left: Column, right: Column) -> None:
    """Join two columns with a strip of triangles, advancing down both at the same rate."""
    a, b = left[0], right[0]
    while a < left[1] or b < right[1]:
        if b == right[1] or (a < left[1] and a - left[0] <= b - right[0]):
            add_triangle(builder, b, a, a + 1)
            a += 1
        else:
            add_triangle(builder, b, a, b + 1)
            b += 1


@routine
def add_wall(
    builder: Builder, patch: QuadPatch, contours: Contours, middle: Int32Array, edge: int, rim: float
) -> None:
    """Add the halves of an edge's wall that hang from this side. The twin adds the others."""
    points, start, twin = patch.points, patch.start, patch.twin[edge]
    a, centre, b = start[edge], middle[edge], start[next_edge(edge)]
    under_a, under_centre, under_b = start[next_edge(twin)], middle[twin], start[twin]
    hangs_first = a > under_a or centre > under_centre
    hangs_second = b > under_b or centre > under_centre
    if not (hangs_first or hangs_second):
        return
    chord = points.xz[b, 0] - points.xz[a, 0], points.xz[b, 1] - points.xz[a, 1]
    shared = _add_column(builder, points, centre, under_centre, chord, rim)
    if hangs_first:
        ahead = tangent(points, contours, a, b)
        _stitch(builder, _add_column(builder, points, a, under_a, ahead, rim), shared)
    if hangs_second:
        back = tangent(points, contours, b, a)
        _stitch(builder, shared, _add_column(builder, points, b, under_b, (-back[0], -back[1]), rim))
