"""Lay a heightmap's tiles side by side, and read a window of them."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Int64Array
from headwater.errors import HeadwaterError
from headwater.world.importers.raster import WHOLE, Lattice, Raster, RasterFile, Window, check_size
from headwater.world.importers.sidecar import Sidecar
from headwater.world.runtime.input_files import error_context

_PLACE = re.compile(r"x[_-]?(-?\d+)[_-]?y[_-]?(-?\d+)(?!.*x\d)|_(\d+)_(\d+)$", re.IGNORECASE)
_SLACK = 0.05  # of a sample, by which a tile may be off the lattice


class Mosaic(NamedTuple):
    """Files on one lattice."""

    files: Sequence[RasterFile]
    corners: Int64Array  # the row and the column of each file's first sample
    lattice: Lattice | None

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = (self.corners + [file.shape for file in self.files]).max(axis=0).tolist()
        return rows, columns

    def read(self, window: Window) -> Raster:
        """Return a window's values, which are NaN where no tile lies. It has no georeference yet."""
        low, high = np.array([each.indices(n)[:2] for each, n in zip(window, self.shape, strict=True)]).T
        check_size(*(high - low).tolist()[::-1])
        if len(self.files) == 1:
            return _read(self.files[0], window)
        values, found = np.full(high - low, np.nan, np.float32), list[tuple[RasterFile, Raster]]()
        for file, corner in zip(self.files, self.corners, strict=True):
            if ((first := np.maximum(low, corner)) < (last := np.minimum(high, corner + file.shape))).all():
                raster = _read(file, _window(first - corner, last - corner))
                part = values[_window(first - low, last - low)]
                np.copyto(part, raster.values, "unsafe", where=~np.isnan(raster.values))
                found.append((file, raster._replace(values=values)))
        if not found:
            raise HeadwaterError("no tile lies in that region")
        # Floats that happen to lie from 0 to 1 are lengths if any other tile's are.
        file, chosen = next((each for each in found if each[1].top != 1), found[0])
        for other, raster in found:
            if raster.top not in (chosen.top, chosen.top or 1) or raster.height_unit != chosen.height_unit:
                raise _misfit(file, other, "their samples have different bits or units")
        return chosen


def mosaic_of(files: Sequence[RasterFile], sidecars: Sequence[Sidecar | None]) -> Mosaic:
    """Place files by their sidecars, by their georeference, or else by their names."""
    if len(files) == 1:
        return Mosaic(files, np.zeros((1, 2), np.int64), files[0].lattice)
    lattices = [file.lattice for file in files]
    if described := [each for each in sidecars if each]:
        for file, sidecar in zip(files, sidecars, strict=True):
            if not sidecar:
                raise HeadwaterError(f"{file.path} has no sidecar, though other tiles have: copy its .json")
            if sidecar.range != described[0].range:
                raise _misfit(files[0], file, "their sidecars have different ranges")
        corners = _corners(
            files, [(each.region[1], each.region[0], *each.spacing[::-1]) for each in described]
        )
    elif placed := [each for each in lattices if each]:
        for file, lattice in zip(files, lattices, strict=True):
            if not (lattice and lattice.crs.agrees_with(placed[0].crs)):
                other = files[lattices.index(placed[0])]
                raise _misfit(other, file, "they are not in one coordinate system: warp them into one")
        corners = _corners(files, [(-each.north, each.west, *each.steps[::-1]) for each in placed])
    else:
        corners = _by_names(files)
    if len(places := np.unique(corners, axis=0, return_index=True)[1]) < len(files):
        twin = min(set(range(len(files))) - set(places.tolist()))
        raise _misfit(
            files[corners.tolist().index(corners[twin].tolist())], files[twin], "they lie at one place"
        )
    return Mosaic(files, corners, lattices[0] and lattices[0].moved(*-corners[0]))


def _corners(files: Sequence[RasterFile], places: list[tuple[float, ...]]) -> Int64Array:
    """Return each file's first row and column, given its first place and its steps, both down and across."""
    starts, steps = np.hsplit(np.array(places), 2)
    offsets = (starts - starts[0]) / steps[0]
    for file, offset, step in zip(files, offsets, steps, strict=True):
        if not (np.abs(step / steps[0] - 1) * file.shape < _SLACK).all():
            fault = f"their samples are {steps[0, 1]:g} × {steps[0, 0]:g} and {step[1]:g} × {step[0]:g} apart"
            raise _misfit(files[0], file, fault)
        if not (np.abs(offset - offset.round()) < _SLACK).all():
            raise _misfit(files[0], file, "their samples do not line up")
    return (offsets - offsets.min(axis=0)).round().astype(np.int64)  # type: ignore[no-any-return]


def _by_names(files: Sequence[RasterFile]) -> Int64Array:
    """Place tiles such as `a_x0_y1`. Their edges show which way y runs, and whether they share a sample."""
    grid: dict[tuple[int, int], RasterFile] = {}
    for file in files:
        if not (found := _PLACE.search(file.path.stem)):
            raise HeadwaterError(f"{file.path} has no georeference, and no place in its name such as _x0_y1")
        x, y = (int(each) for each in found.groups() if each)
        if grid.setdefault((y, x), file) is not file:
            raise _misfit(grid[y, x], file, "they lie at one place")
    ys, xs = (range(min(axis), max(axis) + 1) for axis in zip(*grid, strict=True))
    for y, x in ((y, x) for y in ys for x in xs):
        if (y, x) not in grid:
            raise HeadwaterError(f"the tiles do not fit: there is none at x {x}, y {y}")
        for axis, other in enumerate((grid[y, xs[0]], grid[ys[0], x])):
            if grid[y, x].shape[axis] != other.shape[axis]:
                sizes = (f"{each.shape[1]} × {each.shape[0]}" for each in (other, grid[y, x]))
                raise _misfit(other, grid[y, x], f"they are {' and '.join(sizes)}")
    edges = {place: _edges_of(file) for place, file in grid.items()}

    def seams(rows: range) -> list[Any]:
        down = [(edges[a, x][1], edges[b, x][0]) for a, b in itertools.pairwise(rows) for x in xs]
        return down + [(edges[y, a][3], edges[y, b][2]) for a, b in itertools.pairwise(xs) for y in rows]

    def mismatch(rows: range) -> float:
        return math.fsum(np.nansum(np.abs(a - b)) for a, b in seams(rows))

    ys = min(ys, ys[::-1], key=mismatch)
    is_flat = not any(np.ptp(a) for a, _ in seams(ys))  # then only a size such as 513 tells
    shared = not mismatch(ys) and (not is_flat or files[0].shape[0] % 2 == 1)
    tops = np.cumsum([0, *(grid[y, xs[0]].shape[0] - shared for y in ys)])
    lefts = np.cumsum([0, *(grid[ys[0], x].shape[1] - shared for x in xs)])
    return np.array([(tops[ys.index(y)], lefts[xs.index(x)]) for y, x in grid])


def _edges_of(file: RasterFile) -> list[Any]:
    values = _read(file, WHOLE).values
    return [edge.astype(np.float64) for edge in (values[0], values[-1], values[:, 0], values[:, -1])]


def _read(file: RasterFile, window: Window) -> Raster:
    with error_context(file.path):
        return file.read(window)


def _window(low: Int64Array, high: Int64Array) -> Window:
    return slice(int(low[0]), int(high[0])), slice(int(low[1]), int(high[1]))


def _misfit(one: RasterFile, other: RasterFile, why: str) -> HeadwaterError:
    return HeadwaterError(f"the tiles {one.path.name} and {other.path.name} do not fit: {why}")
