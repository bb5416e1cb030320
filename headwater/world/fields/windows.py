"""Many small grids of points, stacked as one tall grid, so that scattered places share each Python call."""

from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.world.fields.grids import Samples, interpolate_nodes, x_of, z_of
from headwater.world.fields.tape import Tape
from headwater.world.runtime.kernels import brief_kernel, inline


class Windows(NamedTuple):
    """Copies of the grid `each`, moved to the (i, j) of `corners`. It has the methods of `Samples`."""

    each: Samples
    corners: Int64Array
    origins: Float64Array = np.zeros((0, 2))  # an x and a z for each, in the place of those of `each`

    @classmethod
    def of(cls, samples: "Sampled") -> "Windows":
        return samples if isinstance(samples, Windows) else cls(samples, np.array([[samples.i, samples.j]]))

    @classmethod
    def at(cls, places: Float64Array, spacing: float) -> "Windows":
        """Return a window of one point at each row (x, z)."""
        return cls(Samples(spacing, 0.0, 0.0, 0.0, 0, 0, 1, 1), np.zeros(places.shape, np.int64), places)

    @property
    def spacing(self) -> float:
        return self.each.spacing

    @property
    def columns(self) -> int:
        return self.each.columns

    @property
    def rows(self) -> int:
        return self.each.rows * len(self.corners)

    @property
    def copies(self) -> int:
        return len(self.corners)

    def only(self, chosen: BoolArray) -> "Windows":
        return Windows(self.each, self.corners[chosen], self.origins[chosen[: len(self.origins)]])

    def regions(self) -> Float64Array:
        """Return the bounding box of each window's points."""
        spacing, shift, x, z, _, _, columns, rows = self.each
        ends = np.hstack([self.corners, np.add(self.corners, (columns - 1, rows - 1))])
        return np.asarray(
            (ends + shift) * spacing + (np.tile(self.origins, 2) if self.origins.size else (x, z, x, z))
        )

    def middles(self) -> Float64Array:
        """Return the middle of each window, as columns (x, z)."""
        return np.ascontiguousarray(self.regions().reshape(-1, 2, 2).mean(axis=1).T)

    def nodes(self, pitch: float, margin: int = 0, bounded: bool = False) -> "Windows":
        before = np.floor(places := self.regions() / pitch).astype(np.int64)
        # A bounded spline gives no weight to the farther of the outer two nodes.
        late = places - before >= 0.5
        first = before[:, :2] - 1 + (late[:, :2] & bounded) - margin
        columns, rows = (before[:, 2:] + 3 - (~late[:, 2:] & bounded) + margin - first).max(axis=0).tolist()
        return Windows(Samples(pitch, 0.0, 0.0, 0.0, 0, 0, columns, rows), first)

    def points(self, spare_rows: int = 0) -> Float64Array:
        return _points(self, spare_rows)

    def read(self, tape: Tape) -> Float64Array:
        """Run a tape on the points. One that several windows have is computed once."""
        points, places = _distinct(self)
        return tape(points.T.copy()).take(places, axis=1)

    def upsample(self, values: Float64Array, nodes: Any, bounded: bool, out: Float64Array) -> None:
        _upsample(values, nodes, bounded, self, out)


Sampled = Samples | Windows
"""Where the stages of a lattice compute cells."""


@inline
def window_of(windows: Windows, n: int) -> Samples:
    spacing, shift, x, z, _, _, columns, rows = windows.each
    if len(windows.origins):
        x, z = windows.origins[n, 0], windows.origins[n, 1]
    return Samples(spacing, shift, x, z, windows.corners[n, 0], windows.corners[n, 1], columns, rows)


@brief_kernel
def _points(windows: Windows, spare_rows: int) -> Float64Array:
    points, at = (
        np.empty((2 + spare_rows, len(windows.corners) * windows.each.rows * windows.each.columns)),
        0,
    )
    for n in range(len(windows.corners)):
        window = window_of(windows, n)
        for row in range(window.rows):
            for column in range(window.columns):
                points[0, at], points[1, at], at = x_of(window, column), z_of(window, row), at + 1
    return points


@brief_kernel
def _distinct(windows: Windows) -> tuple[Float64Array, Int64Array]:
    """Return rows of (x, z) with few repeats, and each point's row. A collision only costs a repeat."""
    total = len(windows.corners) * windows.each.rows * windows.each.columns
    points, places, seen = np.empty((total, 2)), np.empty(total, np.int64), np.full(512 * 512, -1, np.int32)
    count = at = 0
    for n in range(len(windows.corners)):
        window = window_of(windows, n)
        for row in range(window.rows):
            for column in range(window.columns):
                x, z = x_of(window, column), z_of(window, row)
                slot = (window.j + row & 511) * 512 + (window.i + column & 511)
                if seen[slot] < 0 or points[seen[slot], 0] != x or points[seen[slot], 1] != z:
                    points[count, 0], points[count, 1], seen[slot], count = x, z, count, count + 1
                places[at], at = seen[slot], at + 1
    return points[:count], places


@brief_kernel
def _upsample(
    values: Float64Array, nodes: Windows, bounded: bool, windows: Windows, out: Float64Array
) -> None:
    given, made = nodes.each.rows * nodes.each.columns, windows.each.rows * windows.each.columns
    across = np.empty((nodes.each.rows, windows.each.columns))
    for field in range(len(values)):
        for n in range(len(windows.corners)):
            source, target = values[field][n * given :], out[field][n * made :]
            interpolate_nodes(source, window_of(nodes, n), bounded, window_of(windows, n), across, target)
