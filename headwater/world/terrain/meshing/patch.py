"""A patch of quads with shared corners: what the curve, top and wall code works on.

Nothing here assumes a lattice. Cell c has the half-edges 4c to 4c + 3, counter-clockwise seen from above.
A corner has one *point* for each height that it holds; its points are consecutive, lowest first.
"""

from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, ByteArray, Float32Array, Float64Array, Int32Array
from headwater.world.runtime.kernels import allocating, inline

# A cell's role. BESIDE cells border the block's OWN, and are meshed too where they reach into its square.
OWN, BESIDE, HALO = range(3)

# Corners lie on multiples of 1/256 m. Their means are then exact, even as float32 relative to a chunk, so
# neighbours agree on every bit and rounding can fold no face.
CORNER_GRID = 256.0
VERTEX_GRID = 1024.0


class Points(NamedTuple):
    """The points of a patch, with one row of each array for each."""

    xz: Float64Array  # (n, 2), in the world
    height: Float32Array
    normal: Float32Array  # (n, 3), not yet of unit length
    water: Float32Array  # the depth of fresh water; negative where it is dry
    corner: Int32Array  # the lowest point at the same place


class QuadPatch(NamedTuple):
    """A half-edge mesh of quads."""

    points: Points
    start: Int32Array  # the point where each half-edge starts; −1 on the patch's outside
    twin: Int32Array  # the neighbouring cell's half-edge; −1 if there is no such cell
    role: ByteArray
    crease: BoolArray  # half-edges to curve even if they have no wall, as on a bank
    rough: BoolArray  # the cells that may have a wall or a crease; no other is searched for them


@allocating
def make_points(count: int) -> Points:
    xz, normal = np.empty((count, 2)), np.empty((count, 3), np.float32)
    height, water = np.empty(count, np.float32), np.empty(count, np.float32)
    return Points(xz, height, normal, water, np.empty(count, np.int32))


@inline
def next_edge(edge: int) -> int:
    return (edge & ~3) | ((edge + 1) & 3)


@inline
def snap(value: float, grid: float) -> float:
    return np.floor(value * grid + 0.5) / grid  # type: ignore[no-any-return]


@inline
def xz_of(points: Points, point: int) -> tuple[float, float]:
    return points.xz[point, 0], points.xz[point, 1]


@inline
def turn(a: tuple[float, float], b: tuple[float, float], c: tuple[float, float]) -> float:
    """Return twice a triangle's area, which is positive if it is counter-clockwise seen from above."""
    return (b[1] - a[1]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[1] - a[1])
