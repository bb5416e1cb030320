"""Dig and fill volumes in a box of densities."""

import math
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float32Array, Float64Array
from headwater.world.geometry.triangles import Vector, dot
from headwater.world.runtime.kernels import inline, kernel

LIFT = 0.37
"""The layers' offset: layer n is at (n + LIFT) spacings, clear of the round heights that people author."""


class Lattice(NamedTuple):
    """A grid of columns that are `spacing` apart, except for the last before the world's edge."""

    x: Float64Array
    z: Float64Array
    i: int  # the number of the first along x
    j: int
    spacing: float

    def points(self) -> Float64Array:
        points = np.empty((2, self.z.size, self.x.size))
        points[0], points[1] = self.x, self.z[:, None]
        return points.reshape(2, -1)


@inline
def _distance(piece: Any, x: float, y: float, z: float) -> float:
    """Return the signed distance to a capsule or a box, which is negative inside it."""
    at: Vector = x - piece.start[0], y - piece.start[1], z - piece.start[2]
    span: Vector = piece.span[0], piece.span[1], piece.span[2]
    if piece.radii[0] > 0:
        t = min(max(dot(at, span) / max(dot(span, span), 1e-12), 0.0), 1.0)
        away = at[0] - span[0] * t, at[1] - span[1] * t, at[2] - span[2] * t
        return math.sqrt(dot(away, away)) - (piece.radii[0] + (piece.radii[1] - piece.radii[0]) * t)  # type: ignore[no-any-return]
    sin, cos = piece.turn[0], piece.turn[1]
    across, along = at[0] * cos - at[2] * sin, at[0] * sin + at[2] * cos
    return max(abs(across) - span[0], abs(at[1]) - span[1], abs(along) - span[2])


@inline
def _index_range(values: Float64Array, low: float, high: float) -> tuple[int, int]:
    first = stop = 0
    for value in values:
        first, stop = first + (value < low), stop + (value <= high)
    return first, stop


@inline
def index_ranges(piece: Any, lattice: Lattice) -> tuple[tuple[int, int], tuple[int, int], tuple[int, int]]:
    """Return the ranges of layers, rows and columns that a piece can change."""
    low, high, step = piece.box[0], piece.box[1], lattice.spacing
    layers = math.ceil(low[1] / step - LIFT - 1), math.floor(high[1] / step - LIFT + 1) + 1
    rows = _index_range(lattice.z, low[2] - step, high[2] + step)
    return layers, rows, _index_range(lattice.x, low[0] - step, high[0] + step)


@kernel
def dig(pieces: Any, lattice: Lattice, first: int, values: Float32Array, dug: BoolArray) -> None:
    """Apply volumes' pieces to `values`, which are [layer, row, column] from the layer `first`.

    Changed columns are set in `dug`. A piece acts within one spacing, where the edges that it cuts end.
    """
    for index in range(len(pieces)):
        piece = pieces[index]
        layers, rows, columns = index_ranges(piece, lattice)
        for layer in range(max(layers[0] - first, 0), min(layers[1] - first, len(values))):
            y = (first + layer + LIFT) * lattice.spacing
            for row in range(*rows):
                for column in range(*columns):
                    distance = _distance(piece, lattice.x[column], y, lattice.z[row])
                    old = values[layer, row, column]
                    new = np.float32(max(old, -distance) if piece.fills else min(old, distance))
                    if distance <= lattice.spacing and new != old:
                        values[layer, row, column], dug[row, column] = new, True
