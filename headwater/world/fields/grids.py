"""Grids of points, and interpolation between them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Region
from headwater.errors import HeadwaterError
from headwater.world.fields.tape import Tape
from headwater.world.runtime.kernels import brief_kernel, inline, routine, u32


class Samples(NamedTuple):
    """A grid of points, `spacing` apart, whose first is at ((i + shift) × spacing + x, likewise z)."""

    spacing: float
    shift: float
    x: float
    z: float
    i: int
    j: int
    columns: int
    rows: int

    def region(self, margin: float) -> Region:
        """Return the bounding box of the points, grown by `margin`."""
        spacing, shift, x, z, i, j, columns, rows = self
        west, east = (i + shift) * spacing + x, (i + columns - 1 + shift) * spacing + x
        north, south = (j + shift) * spacing + z, (j + rows - 1 + shift) * spacing + z
        return west - margin, north - margin, east + margin, south + margin

    def nodes(self, pitch: float, margin: int = 0, bounded: bool = False) -> "Samples":
        """Return the world-aligned grid of `pitch` that `upsample` reads for these, and `margin` more."""
        west, north, east, south = self.region(0.0)
        i, j = math.floor(west / pitch) - 1 - margin, math.floor(north / pitch) - 1 - margin
        columns, rows = math.floor(east / pitch) + 3 + margin - i, math.floor(south / pitch) + 3 + margin - j
        return Samples(pitch, 0.0, 0.0, 0.0, i, j, columns, rows)

    @property
    def copies(self) -> int:
        """How many grids are stacked here, as in `Windows`."""
        return 1

    def only(self, chosen: BoolArray) -> "Samples":
        """Return the copies that are chosen, of which there must be some."""
        return self

    def points(self, spare_rows: int = 0) -> Float64Array:
        return sample_points(self, spare_rows)

    def read(self, tape: Tape) -> Float64Array:
        return tape(sample_points(self, 0))

    def upsample(self, values: Float64Array, nodes: Any, bounded: bool, out: Float64Array) -> None:
        """Interpolate each row of `values`, given at `nodes`, to these. Equal nodes give that very value."""
        _upsample(values, nodes, bounded, self, out)


@inline
def x_of(samples: Samples, column: int) -> float:
    return (samples.i + column + samples.shift) * samples.spacing + samples.x


@inline
def z_of(samples: Samples, row: int) -> float:
    return (samples.j + row + samples.shift) * samples.spacing + samples.z


@brief_kernel
def sample_points(samples: Samples, spare_rows: int) -> Float64Array:
    """Return the points as the rows x and z, followed by `spare_rows` uninitialised rows."""
    points = np.empty((2 + spare_rows, samples.rows * samples.columns))
    for row in range(samples.rows):
        x, z = points[0][row * samples.columns :], points[1][row * samples.columns :]
        for column in range(samples.columns):
            x[column], z[column] = x_of(samples, column), z_of(samples, row)
    return points


@inline
def _weights(position: float, bounded: bool) -> tuple[int, float, float, float]:
    """Return the node at or before `position`, and the weights of its neighbours' differences from it."""
    node = math.floor(position)
    t = position - node
    s = 1 - t
    if not bounded:  # Catmull-Rom, which passes through the nodes
        return node, -0.5 * t * s * s, t * (0.5 + t * (2 - 1.5 * t)), -0.5 * t * t * s
    if t < 0.5:  # a quadratic B-spline, which never overshoots
        return node, 0.5 * (0.5 - t) ** 2, 0.5 * (0.5 + t) ** 2, 0.0
    return node, 0.0, 0.75 - s * s, 0.5 * (t - 0.5) ** 2


@inline
def spline_weights(t: float) -> tuple[float, float, float]:
    """Return a quadratic B-spline's weights for the three nodes round the nearest, which is `t` away."""
    return 0.5 * (0.5 - t) ** 2, 0.75 - t * t, 0.5 * (0.5 + t) ** 2


@routine
def interpolate_nodes(
    values: Float64Array,
    nodes: Samples,
    bounded: bool,
    samples: Samples,
    across: Float64Array,
    out: Float64Array,
) -> None:
    """Interpolate one field. `across` is room for the nodes' rows by the samples' columns."""
    for column in range(samples.columns):
        node, before, after, beyond = _weights(x_of(samples, column) / nodes.spacing, bounded)
        node -= nodes.i  # an outer node that has no weight may be missing
        west, east = max(node - 1, 0), min(node + 2, nodes.columns - 1)
        for row in range(nodes.rows):
            at = row * nodes.columns  # unsigned, so that numba does not test for a negative index
            a, b = values[np.uint64(at + west)], values[np.uint64(at + node)]
            c, d = values[np.uint64(at + node + 1)], values[np.uint64(at + east)]
            across[row, column] = b + ((a - b) * before + (c - b) * after + (d - b) * beyond)
    for row in range(samples.rows):
        node, before, after, beyond = _weights(z_of(samples, row) / nodes.spacing, bounded)
        at, line = node - nodes.j, out[row * samples.columns :]
        north, here = across[max(at - 1, 0)], across[at]
        south, far = across[at + 1], across[min(at + 2, nodes.rows - 1)]
        for n in range(samples.columns):
            b = here[n]
            line[n] = b + ((north[n] - b) * before + (south[n] - b) * after + (far[n] - b) * beyond)


@brief_kernel
def _upsample(
    values: Float64Array, nodes: Samples, bounded: bool, samples: Samples, out: Float64Array
) -> None:
    across = np.empty((nodes.rows, samples.columns))
    for field in range(len(values)):
        interpolate_nodes(values[field], nodes, bounded, samples, across, out[field])


BilinearCell = tuple[int, int, float, float]


@inline
def bilinear_cell(samples: Samples, x: float, z: float) -> BilinearCell:
    """Return the row and column before a point, and its fractions of the way to the next of each."""
    scale = 1 / samples.spacing
    across, down = (x - samples.x) * scale - samples.shift, (z - samples.z) * scale - samples.shift
    column, row = math.floor(across), math.floor(down)
    clamped_row = min(max(row - samples.j, 0), samples.rows - 2)
    clamped_column = min(max(column - samples.i, 0), samples.columns - 2)
    return u32(clamped_row), u32(clamped_column), down - row, across - column


@inline
def bilinear(values: Float64Array, at: BilinearCell, plane: int) -> float:
    """Interpolate one plane of a [row, column, plane] array bilinearly."""
    row, column, down, across = at
    below, beside = u32(row + 1), u32(column + 1)
    north, south = values[row, column, plane], values[below, column, plane]
    north += (values[row, beside, plane] - north) * across
    south += (values[below, beside, plane] - south) * across
    return north + (south - north) * down  # type: ignore[no-any-return]


def require_finite(
    names: Sequence[str], values: Float64Array, points: Float64Array, most: float = 1e30
) -> None:
    """Raise an error if any of `values`, whose rows are the named fields at `points`, is beyond ±`most`."""
    in_range = np.abs(values) <= most
    if not in_range.all():
        field, index = np.argwhere(~in_range)[0]
        raise HeadwaterError(
            f"the field {names[field]!r} is {values[field, index]:g} at x = {points[0, index]:g}, "
            f"z = {points[1, index]:g}. It must stay within ±{most:g}: look for a division by zero."
        )
