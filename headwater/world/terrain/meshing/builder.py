"""The arrays that a mesh is written into."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Int32Array, Int64Array
from headwater.world.runtime.kernels import allocating, inline, routine, u32
from headwater.world.terrain.meshing.patch import Points

# What part of the ground a vertex is on. The last three are on walls, from the top down.
TOP, RIM, FACE, BASE = range(4)

VERTICES, TRIANGLES, OUTLINE, POINTS = range(4)


class Geometry(NamedTuple):
    """A mesh's vertex attributes, its triangles, and the edges that skirts hang from."""

    positions: Float32Array
    normals: Float32Array
    part: ByteArray
    beneath: Float32Array  # the height of the wall that rises from each vertex
    water: Float32Array
    triangles: Int32Array
    outline: Int32Array


class Builder(NamedTuple):
    """A preallocated `Geometry`, and how much of it has been written."""

    mesh: Geometry
    counts: Int64Array  # indexed by VERTICES, TRIANGLES, OUTLINE and POINTS
    vertex_of: Int32Array  # each point's vertex on the top surface; −1 until it is used
    origin_x: float
    origin_z: float
    brooks: bool  # whether water may be too narrow to have edges for its shores


@allocating
def make_builder(
    points: int, wall_vertices: int, triangles: int, origin: tuple[float, float], brooks: bool
) -> Builder:
    capacity = points + wall_vertices
    mesh = Geometry(
        np.empty((capacity, 3), np.float32),
        np.empty((capacity, 3), np.float32),
        np.empty(capacity, np.uint8),
        np.empty(capacity, np.float32),
        np.empty(capacity, np.float32),
        np.empty((triangles, 3), np.int32),
        np.empty((2 * points, 2), np.int32),
    )
    return Builder(mesh, np.zeros(4, np.int64), np.full(points, -1, np.int32), origin[0], origin[1], brooks)


@allocating
def finish(builder: Builder) -> Geometry:
    """Return the part that was written, copied so that the spare capacity is freed."""
    mesh, count = builder.mesh, builder.counts[VERTICES]
    return Geometry(
        mesh.positions[:count].copy(),
        mesh.normals[:count].copy(),
        mesh.part[:count],
        mesh.beneath[:count],
        mesh.water[:count].copy(),
        mesh.triangles[: builder.counts[TRIANGLES]].copy(),
        mesh.outline[: builder.counts[OUTLINE]].copy(),
    )


@inline
def new_vertex(builder: Builder) -> int:
    builder.counts[VERTICES] += 1
    return builder.counts[VERTICES] - 1  # type: ignore[no-any-return]


@inline
def write_vertex(builder: Builder, vertex: int, at: tuple[float, ...], normal: tuple[float, ...]) -> None:
    mesh = builder.mesh
    mesh.positions[vertex, 0] = at[0] - builder.origin_x
    mesh.positions[vertex, 1] = at[1]
    mesh.positions[vertex, 2] = at[2] - builder.origin_z
    scale = 1 / math.sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2])
    mesh.normals[vertex, 0], mesh.normals[vertex, 1] = normal[0] * scale, normal[1] * scale
    mesh.normals[vertex, 2] = normal[2] * scale


@inline
def top_vertex(builder: Builder, point: int) -> int:
    """Return the index of a point's vertex, allocating it at first use. `write_top_vertices` fills it."""
    vertex = builder.vertex_of[point]
    if vertex < 0:
        vertex = builder.vertex_of[point] = new_vertex(builder)
    return vertex  # type: ignore[no-any-return]


@routine
def write_top_vertices(builder: Builder, points: Points) -> None:
    count, normal = builder.counts[POINTS], points.normal
    for point in range(count):
        if builder.vertex_of[point] < 0:
            continue
        vertex = u32(builder.vertex_of[point])
        at = points.xz[point, 0], points.height[point], points.xz[point, 1]
        write_vertex(builder, vertex, at, (normal[point, 0], normal[point, 1], normal[point, 2]))
        walled = point + 1 < count and points.corner[point + 1] == points.corner[point]
        builder.mesh.part[vertex], builder.mesh.water[vertex] = TOP, points.water[point]
        builder.mesh.beneath[vertex] = points.height[point + 1] - points.height[point] if walled else 0


@inline
def add_triangle(builder: Builder, a: int, b: int, c: int) -> None:
    triangles, index = builder.mesh.triangles, u32(builder.counts[TRIANGLES])
    triangles[index, 0], triangles[index, 1], triangles[index, 2] = a, b, c
    builder.counts[TRIANGLES] = index + 1
