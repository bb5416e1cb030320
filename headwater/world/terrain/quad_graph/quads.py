"""A graph of quads: validated, linked by half-edges, and sorted into buckets for region queries."""

import math
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array, Region
from headwater.errors import HeadwaterError
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.polylines import encloses, lengths
from headwater.world.terrain.meshing.patch import CORNER_GRID

MAX_CELLS = 2_000_000
_FARTHEST = 1e7  # metres from the origin
_LEAST_AREA = 1e-4  # square metres


def snapped(points: Float64Array) -> Float64Array:
    return np.floor(points * CORNER_GRID + 0.5) / CORNER_GRID


def turns(quads: Float64Array) -> Float64Array:
    """Return twice the area at each corner of (n, 4, 2) quads; positive if it turns counter-clockwise."""
    ahead, behind = np.roll(quads, -1, axis=1) - quads, np.roll(quads, 1, axis=1) - quads
    return ahead[..., 1] * behind[..., 0] - ahead[..., 0] * behind[..., 1]


def twins_of(cells: Int64Array) -> Int64Array:
    """Return each half-edge's twin, which runs the other way, or −1 if it has none."""
    start, end = cells.ravel(), np.roll(cells, -1, axis=1).ravel()
    keys = np.minimum(start, end) << 32 | np.maximum(start, end)
    order = np.argsort(keys, kind="stable")
    paired, width = np.flatnonzero(keys[order[1:]] == keys[order[:-1]]), cells.shape[1]
    for at in paired[:-1][np.diff(paired) == 1][:1]:
        a, b, c = order[at : at + 3] // width
        ends = start[order[at]], end[order[at]]
        raise HeadwaterError(
            f"cell {c} shares its edge from corner {ends[0]} to {ends[1]} with both cell {a} and cell {b}"
        )
    first, second = order[paired], order[paired + 1]
    for at in np.flatnonzero(start[first] == start[second])[:1]:
        raise HeadwaterError(f"cell {second[at] // width} overlaps cell {first[at] // width}")
    twins = np.full(start.size, -1)
    twins[first], twins[second] = second, first
    return twins


class Quads:
    """A graph of quads, which wind counter-clockwise seen from above.

    `cells` are sorted by bucket, and `given` has the index that each one was given at.
    """

    def __init__(self, corners: Any, cells: Any) -> None:
        self.corners, cells = _checked(corners, cells)
        twins_of(cells)  # so that a fault names a cell by the user's number
        middles = self.corners[cells].sum(axis=1) / 4
        self.radius = float(lengths(self.corners[cells] - middles[:, None]).max())
        """The greatest distance from a cell's middle to one of its corners."""
        used = self.corners[np.unique(cells)]
        self.bounds: Region = (*used.min(axis=0).tolist(), *used.max(axis=0).tolist())
        self._side = 2 * self.radius
        self._columns = math.floor((self.bounds[2] - self.bounds[0]) / self._side) + 1
        column, row = np.floor((middles - self.bounds[:2]) / self._side).astype(np.int64).T
        self.given = np.argsort(row * self._columns + column, kind="stable")
        self.cells, self.middles = cells[self.given], middles[self.given]
        self.twins, self._buckets = twins_of(self.cells), (row * self._columns + column)[self.given]

    @property
    def buckets(self) -> tuple[Int64Array, tuple[float, float, float, int]]:
        """Each cell's bucket, in ascending order; and the bucket grid's west, north, side and columns."""
        return self._buckets, (self.bounds[0], self.bounds[1], self._side, self._columns)

    def within(self, region: Region) -> Int64Array:
        """Return the cells whose middles are in a region, in ascending order."""
        clipped = np.clip(np.reshape(region, (2, 2)), self.bounds[:2], self.bounds[2:])
        (west, north), (east, south) = np.floor((clipped - self.bounds[:2]) / self._side).astype(int)
        rows = np.arange(north, south + 1) * self._columns
        first = np.searchsorted(self._buckets, rows + west)
        stop = np.searchsorted(self._buckets, rows + east + 1)
        counts = stop - first
        near = np.arange(counts.sum()) + (stop - np.cumsum(counts)).repeat(counts)
        return near[self.inside(near, region)]  # type: ignore[no-any-return]

    def inside(self, cells: Int64Array, region: Region) -> BoolArray:
        x, z = self.middles[cells].T
        return (x >= region[0]) & (z >= region[1]) & (x < region[2]) & (z < region[3])  # type: ignore[no-any-return]

    def cell_at(self, x: float, z: float) -> int | None:
        for cell in self.within(grown((x, z, x, z), self._side)).tolist():
            if encloses(self.corners[self.cells[cell, [0, 1, 2, 3, 0]]], np.array([[x, z]]))[0]:
                return cell  # type: ignore[no-any-return]
        return None


def parse_numbers(values: Any, what: str, width: int | None = None) -> Float64Array:
    """Return `values` as an array with a number, or a row of `width`, for each corner or cell; or raise."""
    try:
        array = np.array(values, np.float64)
        if array.shape[1:] == (() if width is None else (width,)) and len(array):
            return array
    except (ValueError, TypeError, OverflowError):
        pass
    wanted = "a number" if width is None else f"{width} numbers"
    if isinstance(values, list | tuple | np.ndarray) and np.size(values[:1]):
        for number, each in enumerate(values):
            try:
                fits = np.array(each, np.float64).shape == (() if width is None else (width,))
            except (ValueError, TypeError, OverflowError):
                fits = False
            if not fits:
                raise HeadwaterError(f"{what} {number} must be {wanted}, not {each!r:.60}")
    raise HeadwaterError(f"it needs a list with {wanted} for each {what}, not {values!r:.60}")


def _checked(corners: Any, cells: Any) -> tuple[Float64Array, Int64Array]:
    places, numbers = parse_numbers(corners, "corner", 2), parse_numbers(cells, "cell", 4)
    if len(numbers) > MAX_CELLS:
        raise HeadwaterError(f"it has {len(numbers):,} cells, and the limit is {MAX_CELLS:,}")

    def refuse(faulty: BoolArray, fault: str) -> None:
        for cell in np.flatnonzero(faulty)[:1]:
            listed = " ".join(f"{n:.10g}" for n in numbers[cell])
            raise HeadwaterError(f"cell {cell}, with the corners {listed}, {fault}")

    exists = (numbers >= 0) & (numbers < len(places)) & (numbers == np.floor(numbers))
    refuse(~exists.all(axis=1), f"names one that does not exist: they run from 0 to {len(places) - 1}")
    quads = numbers.astype(np.int64)
    refuse((np.diff(np.sort(quads, axis=1), axis=1) == 0).any(axis=1), "is not a quad: it names one twice")
    in_range: Any = (np.abs(places) <= _FARTHEST).all(axis=1)
    refuse(~in_range[quads].all(axis=1), f"has one that is NaN, or over {_FARTHEST:g} m from the origin")
    places = snapped(np.where(in_range[:, None], places, 0.0))
    bends = turns(places[quads])
    if (bends[:, 0] + bends[:, 2] < 0).sum() > len(quads) / 2:  # they are all given the other way round
        quads, bends = quads[:, ::-1], -bends
    refuse(bends[:, 0] + bends[:, 2] < 0, "is flipped: it is wound the other way from the rest")
    halves = np.maximum(bends[:, ::2].min(axis=1), bends[:, 1::2].min(axis=1))
    refuse((halves < _LEAST_AREA) | ((bends <= 0).sum(axis=1) > 1), "is folded, or has no area")
    return places, np.ascontiguousarray(quads)
