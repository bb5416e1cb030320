"""Turn marching cubes' output into a chunk's vertices: positions in metres, smoothing and normals."""

import math

import numpy as np

from headwater.arrays import BoolArray, Float32Array, Float64Array, Int32Array, Int64Array
from headwater.world.geometry.triangles import Vector, cross, dot, minus
from headwater.world.runtime.kernels import brief_kernel, inline, kernel
from headwater.world.terrain.density.marching_cubes import Isosurface
from headwater.world.terrain.density.volumes import LIFT, Lattice
from headwater.world.terrain.meshing.patch import VERTEX_GRID, snap

STEPS = 8
"""The number of steps along a horizontal edge that a vertex snaps to, on smoothed ground."""


@inline
def _to_metres(lines: Float64Array, first: int, place: float) -> float:
    cell = min(math.floor(place), first + lines.size - 2)
    low, high = lines[cell - first], lines[cell - first + 1]
    return snap(low + (high - low) * (place - cell), VERTEX_GRID)


@brief_kernel
def in_metres(places: Float64Array, lattice: Lattice) -> Float64Array:
    """Convert (n, 3) positions from cells to metres in the world."""
    out = np.empty_like(places)
    for n in range(len(places)):
        out[n, 0] = _to_metres(lattice.x, lattice.i, places[n, 0])
        out[n, 2] = _to_metres(lattice.z, lattice.j, places[n, 2])
        out[n, 1] = np.float32((places[n, 1] + LIFT) * lattice.spacing)
    return out


@kernel
def welded(marched: Isosurface, lattice: Lattice, dug: BoolArray) -> tuple[Int32Array, Int64Array]:
    """Weld vertices that share an x and z. Return the triangles, and the vertices that need new heights.

    A triangle that loses a corner has two edges that cancel, so dropping it opens nothing. The columns that
    are `dug` are no heightfield, and stay as they are.
    """
    places, (rows, columns) = marched.places, dug.shape
    first, remap = np.full((rows, columns, 2 * STEPS), -1, np.int32), np.arange(len(places)).astype(np.int32)
    moved, count = np.empty(len(places), np.int64), 0
    for n in range(len(places)):
        x, z = places[n, 0] - lattice.i, places[n, 2] - lattice.j
        west, north, east, south = math.floor(x), math.floor(z), math.ceil(x), math.ceil(z)
        if dug[north, west] or dug[north, east] or dug[south, west] or dug[south, east]:
            continue
        if west == east or north == south:
            slot = int(STEPS * (x - west if north == south else 1 + z - north))
            if first[north, west, slot] >= 0:
                remap[n] = first[north, west, slot]
                continue
            first[north, west, slot] = n
        moved[count], count = n, count + 1
    triangles, kept = np.empty_like(marched.triangles), 0
    for face in marched.triangles:
        a, b, c = remap[face[0]], remap[face[1]], remap[face[2]]
        triangles[kept, 0], triangles[kept, 1], triangles[kept, 2] = a, b, c
        kept += a != b and b != c and c != a
    return triangles[:kept], moved[:count]


@inline
def _point(points: Float64Array, n: int) -> Vector:
    return points[n, 0], points[n, 1], points[n, 2]


@kernel
def crop_mesh(
    points: Float64Array, triangles: Int32Array, square: tuple[float, float, float, float]
) -> tuple[Float32Array, Float32Array, Int32Array]:
    """Return the positions, normals and triangles that lie in a square. Positions are from its corner.

    Normals include the ring of cells round it, summed in the same order as in the neighbouring chunks.
    """
    sums, remap = np.zeros(points.shape), np.full(len(points), -1, np.int32)
    own, faces, count = np.empty_like(triangles), 0, 0
    for face in triangles:
        a, b, c = _point(points, face[0]), _point(points, face[1]), _point(points, face[2])
        normal, x, z = cross(minus(b, a), minus(c, a)), a[0] + b[0] + c[0], a[2] + b[2] + c[2]
        inside = 3 * square[0] < x < 3 * square[2] and 3 * square[1] < z < 3 * square[3]
        for corner in range(3):
            for axis in range(3):
                sums[face[corner], axis] += normal[axis]
            if inside and remap[face[corner]] < 0:
                remap[face[corner]], count = count, count + 1
            own[faces, corner] = remap[face[corner]]
        faces += inside
    positions, normals = np.empty((count, 3), np.float32), np.empty((count, 3), np.float32)
    origin = square[0], 0.0, square[1]
    for n in range(len(points)):
        if remap[n] >= 0:
            length = math.sqrt(dot(_point(sums, n), _point(sums, n)))
            for axis in range(3):
                positions[remap[n], axis] = points[n, axis] - origin[axis]
                normals[remap[n], axis] = sums[n, axis] / length if length > 0 else axis == 1
    return positions, normals, own[:faces].copy()
