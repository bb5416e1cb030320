"""Refine a patch into triangles: curves, tops and walls."""

from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Int32Array, Region
from headwater.world.runtime.kernels import allocating, inline, routine, u32
from headwater.world.terrain.meshing.builder import (
    OUTLINE,
    POINTS,
    TRIANGLES,
    Builder,
    Geometry,
    finish,
    make_builder,
    top_vertex,
    write_top_vertices,
)
from headwater.world.terrain.meshing.contours import Contours, find_contours, split_edge
from headwater.world.terrain.meshing.patch import BESIDE, OWN, Points, QuadPatch, make_points, next_edge
from headwater.world.terrain.meshing.tops import add_top
from headwater.world.terrain.meshing.walls import add_wall


@routine
def _overlaps(patch: QuadPatch, cell: int, square: Region) -> bool:
    x0 = z0 = np.inf
    x1 = z1 = -np.inf
    for edge in range(4 * cell, 4 * cell + 4):
        x, z = patch.points.xz[patch.start[edge], 0], patch.points.xz[patch.start[edge], 1]
        x0, z0, x1, z1 = min(x0, x), min(z0, z), max(x1, x), max(z1, z)
    return x1 > square[0] and z1 > square[1] and x0 < square[2] and z0 < square[3]


@routine
def _select_cells(patch: QuadPatch, contours: Contours, square: Region, meshed: BoolArray) -> tuple[int, int]:
    """Mark the cells to mesh. Return their number, and an upper bound on their walls' vertices."""
    cells, wall_vertices, start = 0, 0, patch.start
    for cell in range(meshed.size):
        role, refined = patch.role[cell], contours.refined[cell]
        meshed[cell] = role == OWN or (role == BESIDE and (refined or _overlaps(patch, cell, square)))
        cells += meshed[cell]
        if meshed[cell] and refined:
            for edge in range(4 * cell, 4 * cell + 4):
                if contours.on_edge[edge]:
                    twin = patch.twin[edge]
                    first_steps = abs(start[edge] - start[next_edge(twin)])
                    last_steps = abs(start[next_edge(edge)] - start[twin])
                    wall_vertices += 2 * (first_steps + last_steps) + 5
    return cells, wall_vertices


@inline
def _copy(source: Any, target: Any) -> None:
    for n in range(source.size):
        target[n] = source[n]


@routine
def _copy_points(source: Points, target: Points) -> None:
    _copy(source.xz.reshape(-1), target.xz.reshape(-1))
    _copy(source.normal.reshape(-1), target.normal.reshape(-1))
    _copy(source.height, target.height)
    _copy(source.water, target.water)
    _copy(source.corner, target.corner)


@allocating
def _with_capacity(patch: QuadPatch, capacity: int) -> QuadPatch:
    points = make_points(capacity)
    _copy_points(patch.points, points)
    return QuadPatch(points, patch.start, patch.twin, patch.role, patch.crease, patch.rough)


@routine
def _split_edges(
    patch: QuadPatch, contours: Contours, middle: Int32Array, meshed: BoolArray, count: int
) -> int:
    for cell in range(meshed.size):
        if contours.refined[cell]:
            for edge in range(4 * cell, 4 * cell + 4):
                twin = patch.twin[edge]
                if middle[edge] < 0 and (meshed[cell] or (twin >= 0 and meshed[twin >> 2])):
                    count = split_edge(patch, contours, edge, middle, count)
    return count


@inline
def _add_outline_edge(builder: Builder, near: tuple[int, int], far: tuple[int, int]) -> None:
    """Add the lower side of an edge, since a skirt hung from a wall's top would z-fight with it."""
    a, b = far if far[0] + far[1] < near[0] + near[1] else near
    outline, index = builder.mesh.outline, builder.counts[OUTLINE]
    outline[index, 0], outline[index, 1] = top_vertex(builder, a), top_vertex(builder, b)
    builder.counts[OUTLINE] = index + 1


@routine
def _add_outline(builder: Builder, patch: QuadPatch, middle: Int32Array, meshed: BoolArray) -> None:
    start = patch.start
    for edge in range(start.size):
        twin = patch.twin[edge]
        if twin < 0 or meshed[u32(twin >> 2)] >= meshed[edge >> 2]:
            continue
        near, far = (start[edge], start[next_edge(edge)]), (start[next_edge(twin)], start[twin])
        if middle[edge] >= 0:
            _add_outline_edge(builder, (near[0], middle[edge]), (far[0], middle[twin]))
            near, far = (middle[edge], near[1]), (middle[twin], far[1])
        _add_outline_edge(builder, near, far)


@routine
def _add_cells(
    builder: Builder,
    patch: QuadPatch,
    contours: Contours,
    middle: Int32Array,
    cells: BoolArray,
    rim: float,
    ring: Int32Array,
) -> None:
    for cell in range(cells.size):
        if cells[cell]:
            add_top(builder, patch, middle, cell, contours.refined[cell], ring)
            if contours.refined[cell]:
                for edge in range(4 * cell, 4 * cell + 4):
                    if contours.on_edge[edge]:
                        add_wall(builder, patch, contours, middle, edge, rim)


@allocating
def refine_patch(
    patch: QuadPatch, square: Region, origin: tuple[float, float], rim: float, brooks: bool
) -> tuple[Geometry, int]:
    """Return the triangles that cover `square`, and how many of them, at the front, are the patch's own.

    `rim` is the depth of soil at the top of walls.
    """
    contours, meshed = find_contours(patch), np.empty(patch.role.size, np.bool_)
    cells, wall_vertices = _select_cells(patch, contours, square, meshed)
    count = patch.points.height.size
    patch = _with_capacity(patch, count + cells + 8 * contours.refined.sum())
    builder = make_builder(
        patch.points.height.size, wall_vertices, 8 * cells + 2 * wall_vertices, origin, brooks
    )
    middle, ring = np.full(patch.start.size, -1, np.int32), np.empty(9, np.int32)
    builder.counts[POINTS] = _split_edges(patch, contours, middle, meshed, count)
    is_own = patch.role == OWN
    _add_cells(builder, patch, contours, middle, is_own, rim, ring)
    own = builder.counts[TRIANGLES]
    _add_cells(builder, patch, contours, middle, meshed & ~is_own, rim, ring)
    _add_outline(builder, patch, middle, meshed)
    write_top_vertices(builder, patch.points)
    return finish(builder), own
