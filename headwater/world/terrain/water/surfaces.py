"""Mesh the fresh water on a chunk."""

import math

import numpy as np

import headwater.world.terrain.water.segments as column
from headwater.arrays import Float32Array, Float64Array, Int32Array, Int64Array
from headwater.components.surface import TriangleIndex
from headwater.world.fields.grids import Samples, bilinear, bilinear_cell
from headwater.world.geometry.triangles import floor_under
from headwater.world.runtime.kernels import allocating, brief_kernel, inline
from headwater.world.terrain.meshing.builder import TOP, Geometry
from headwater.world.terrain.water.carving import FLOW_X, FLOW_Z, FOAM
from headwater.world.terrain.water.segments import RUN, Segments

VERTEX_SIZE = 8  # see `WaterSurface`
_ABOVE_SEA = 0.002  # metres; lower water is the sea's to draw
_FULL_LEAP_DEPTH = 0.4  # metres
_LEAP = 0.22  # how far a fall stands off its wall, per square root of the height fallen
_RIBBON_DEPTH = 0.9
_THINNEST_RIBBON = 0.05  # of a cell, to each side


@inline
def _write_vertex(mesh: Geometry, vertex: int, motion: tuple[float, float, float], out: Float32Array) -> None:
    falling = mesh.part[vertex] != TOP
    # A fall bulges out along the flow, and its edges stay on the wall, so the sheet has no open side.
    bulge = min(max(mesh.water[vertex] / _FULL_LEAP_DEPTH, 0.0), 1.0)
    leap = 0.02 + _LEAP * bulge * math.sqrt(mesh.beneath[vertex]) if falling else 0.0
    out[0] = mesh.positions[vertex, 0] + motion[0] * leap
    out[1] = mesh.positions[vertex, 1] + mesh.water[vertex]
    out[2] = mesh.positions[vertex, 2] + motion[1] * leap
    out[3], out[4], out[5], out[7] = mesh.water[vertex], motion[0], motion[1], falling
    out[6] = column.PLUNGE if falling or mesh.beneath[vertex] > 0.3 else motion[2]


@inline
def _any_above_zero(values: Float32Array) -> bool:
    count = 0
    for n in range(values.size):
        count += values[n] > 0
    return count > 0


@allocating
def mesh_water(
    mesh: Geometry,
    own: int,
    origin: tuple[float, float],
    valley: Float64Array,
    samples: Samples,
    sea_level: float,
) -> tuple[Float32Array, Int32Array, int]:
    """Return the wet triangles at the water's level, and how many are the chunk's own. Walls become falls."""
    remap = np.full(len(mesh.water), -1, np.int32)
    count = faces = own_faces = 0
    vertices, triangles = np.empty((len(mesh.water), VERTEX_SIZE), np.float32), np.empty_like(mesh.triangles)
    for face in range(len(triangles) if valley.size and _any_above_zero(mesh.water) else 0):
        deepest = highest = -math.inf
        for vertex in mesh.triangles[face]:
            deepest = max(deepest, mesh.water[vertex])
            highest = max(highest, mesh.positions[vertex, 1] + mesh.water[vertex])
        if deepest <= 0 or highest <= sea_level + _ABOVE_SEA:
            continue
        for corner in range(3):
            vertex = mesh.triangles[face, corner]
            if remap[vertex] < 0:
                x, z = mesh.positions[vertex, 0] + origin[0], mesh.positions[vertex, 2] + origin[1]
                at = bilinear_cell(samples, x, z)
                motion = (
                    bilinear(valley, at, FLOW_X),
                    bilinear(valley, at, FLOW_Z),
                    bilinear(valley, at, FOAM),
                )
                _write_vertex(mesh, vertex, motion, vertices[count])
                remap[vertex], count = count, count + 1
            triangles[faces, corner] = remap[vertex]
        faces, own_faces = faces + 1, own_faces + (face < own)
    return vertices[:count].copy(), triangles[:faces].copy(), own_faces


@inline
def _write_ribbon_end(index: TriangleIndex, row: Float64Array, end: int, out: Float32Array) -> None:
    """Write two vertices across the river, at a segment's start (0) or end (1), on the coarse ground."""
    x, z, side = row[column.X + 2 * end], row[column.Z + 2 * end], index.bin_size * index.bins
    dx, dz = row[column.END_X] - row[column.X], row[column.END_Z] - row[column.Z]
    scale = 1 / math.sqrt(dx * dx + dz * dz)
    half_width = max(row[column.HALF_WIDTH], _THINNEST_RIBBON * index.bin_size)
    inside_x = min(max(x, index.corner_x), index.corner_x + side)
    inside_z = min(max(z, index.corner_z), index.corner_z + side)
    height = max(floor_under(index, inside_x, inside_z, math.inf)[0], -1e5)
    for bank in range(2):
        across = half_width * scale * (2 * bank - 1)
        out[bank, 0] = x - dz * across - index.origin_x
        out[bank, 1] = height
        out[bank, 2] = z + dx * across - index.origin_z
        out[bank, 3], out[bank, 4], out[bank, 5] = _RIBBON_DEPTH, dx * scale, dz * scale
        out[bank, 6], out[bank, 7] = row[column.FOAM], -1 - bank


@brief_kernel
def mesh_ribbons(
    index: TriangleIndex, segments: Segments, runs: Int64Array
) -> tuple[Float32Array, Int32Array]:
    """Return rivers as strips draped on ground whose cells are too coarse to hold a channel."""
    table, side = segments.table, index.bin_size * index.bins
    stride = min(max(int(index.bin_size / 12), 1), 8)
    most = runs.size * (RUN + 1)
    vertices, triangles = np.empty((4 * most, VERTEX_SIZE), np.float32), np.empty((2 * most, 3), np.int32)
    count, faces, joined = 0, 0, -1
    for run in runs:
        first, stop = run * RUN, min((run + 1) * RUN, segments.rivers)
        while first < stop:
            last, limit = first, min(first + stride, stop)
            while last + 1 < limit and table[last + 1, column.X] == table[last, column.END_X]:
                last += 1
            x, z = table[first, column.X] - index.corner_x, table[first, column.Z] - index.corner_z
            if 0 <= x < side and 0 <= z < side and not table[first, column.IN_LAKE]:
                if joined != first or table[first, column.X] != table[first - 1, column.END_X]:
                    _write_ribbon_end(index, table[first], 0, vertices[count:])
                    count += 2
                _write_ribbon_end(index, table[last], 1, vertices[count:])
                for corner in range(3):
                    triangles[faces, corner] = count - 2 + corner
                    triangles[faces + 1, corner] = count + 1 - corner
                count, faces, joined = count + 2, faces + 2, last + 1
            first = last + 1
    return vertices[:count].copy(), triangles[:faces].copy()
