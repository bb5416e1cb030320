"""A raster: a grid of numbers as its file holds them, with its georeference."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Region
from headwater.errors import HeadwaterError
from headwater.world.geometry.projection import Projection
from headwater.world.importers.crs import Crs, metres_in_a_degree

Window = tuple[slice, slice]
"""Some rows and columns."""
WHOLE = slice(None), slice(None)
MAX_SAMPLES, MAX_BYTES = 8193 * 8193, 600 * 2**20
CROP = "give a region under [heightmap], to read only a part"
_NO_DATA_MARKERS = np.array([-999_999, -99_999, -32_768, -32_767, -10_000, -9999, 32_767, 65_535], np.float32)
_FLOAT_LIMIT = 3.39e38  # float32's own, however few of its digits were written
_MARKER_GAP = 0.1  # of the data's span: how far beyond the data a marker must lie to mean no data
_OVERSHOOT = 0.05  # by which a terrain tool's filters may leave the span from 0 to 1


class Georeference(NamedTuple):
    """Where a raster lies in its coordinate reference system."""

    crs: Crs
    extent: Region  # the west, south, east and north of its outermost samples; in degrees, if geographic


class Placement(NamedTuple):
    """The mapping from a heightmap's coordinate reference system to the world."""

    georeference: Georeference | None
    region: Region  # where its outermost samples are in the world
    height_unit: float  # metres in a unit of its heights
    exported_from: tuple[float, float] = (0.0, 0.0)  # where its middle was, in the world that wrote it

    @property
    def projection(self) -> Projection:
        """The mapping. Its `crs` is empty for a grid that has no known place on the Earth."""
        assert self.georeference
        return Projection(self.georeference.crs.text or "", self.georeference.extent, self.region)


class Lattice(NamedTuple):
    """Where a file's samples lie, in the units of its CRS."""

    crs: Crs
    west: float  # of the first sample
    north: float
    steps: tuple[float, float]

    def moved(self, rows: int, columns: int) -> "Lattice":
        west, north = self.west + int(columns) * self.steps[0], self.north - int(rows) * self.steps[1]
        return self._replace(west=west, north=north)

    def extent(self, shape: tuple[int, ...]) -> Region:
        last = self.moved(shape[0] - 1, shape[1] - 1)
        return self.west, last.north, last.west, self.north


class Raster(NamedTuple):
    values: NDArray[Any]  # [row, column], from the north-west; NaN where there is no data
    top: float | None  # the highest value that the format can hold; None if the values are lengths
    spacing: tuple[float, float] | None = None  # metres along x and z
    georeference: Georeference | None = None
    height_unit: float | None = None  # metres in a unit of the values, if the file says apart from its CRS
    no_data: float | None = None  # the value that the file declares to mean none
    notes: tuple[str, ...] = ()  # what was assumed
    encoding: str | None = None  # of heights in a picture's colours
    credit: str = ""


class RasterFile(NamedTuple):
    """A file whose size and place are known, and whose samples have yet to be read."""

    path: Path
    shape: tuple[int, ...]  # rows and columns
    lattice: Lattice | None
    read: Callable[[Window], Raster]


def check_size(width: int, height: int, remedy: str = CROP) -> None:
    if min(width, height) < 2:
        raise HeadwaterError(f"it is {width} × {height}, and a heightmap is at least 2 × 2")
    if width * height > MAX_SAMPLES:
        raise HeadwaterError(
            f"it is {width:,} × {height:,}, and the limit is {MAX_SAMPLES:,} samples: {remedy}"
        )


def without_voids(values: NDArray[Any]) -> NDArray[Any]:
    """Return the values with NaN for the usual no-data markers, such as −9999, which are often undeclared.

    A marker that the other values come close to is a height: the sea's floor does reach −9999 m.
    """
    with np.errstate(invalid="ignore"):
        if values.size and max(-float(values.min()), float(values.max())) < np.abs(_NO_DATA_MARKERS).min():
            return values
        marked, voids = np.isin(values, _NO_DATA_MARKERS), ~(np.abs(values) < np.float32(_FLOAT_LIMIT))
    if marked.any() and (rest := values[~(marked | voids)]).size:
        low, high = float(rest.min()), float(rest.max())
        margin = _MARKER_GAP * (high - low)
        marked &= (values < np.float64(low - margin)) | (values > np.float64(high + margin))
    voids |= marked
    return np.where(voids, np.float32(np.nan), values) if voids.any() else values


def float_top(values: NDArray[Any]) -> float | None:
    """Return the `top` of floats with no unit: 1 if they run from 0 to 1, and None if they are lengths."""
    return None if ((values < -_OVERSHOOT) | (values > 1 + _OVERSHOOT)).any() else 1


def georeferenced(raster: Raster, lattice: Lattice) -> Raster:
    """Return the raster with its georeference, and its spacing on the ground."""
    (crs, west, north, steps), extent = lattice, lattice.extent(raster.values.shape)
    if not np.isfinite([*extent, *steps]).all():
        raise HeadwaterError("its corner or its cell size is not a number")
    middle, across, down = (extent[1] + north) / 2, steps[0] * crs.unit, steps[1] * crs.unit
    notes = raster.notes
    if crs.geographic:
        extent = west * crs.unit, extent[1] * crs.unit, extent[2] * crs.unit, north * crs.unit
        if abs(latitude := middle * crs.unit) > 90:
            fault = f"it is said to be in degrees, but lies at latitude {latitude:g}"
            raise HeadwaterError(f"{fault}: check its CRS")
        scale = metres_in_a_degree(latitude)
        across, down = round(across * scale[0], 3), round(down * scale[1], 3)
        notes += (f"its cells are in degrees, measured at latitude {latitude:.2f}",)
    elif crs.mercator:
        latitude = crs.mercator.latitude((middle - crs.mercator.false_northing) * crs.unit)
        scale = crs.mercator.ground_scale(latitude)
        across, down = round(across * scale[0], 5), round(down * scale[1], 5)
        notes += (f"its cells are in Mercator, measured at latitude {latitude:.2f}",)
    if min(across, down) <= 0:
        raise HeadwaterError("its cells have no size on the ground: check its CRS")
    return raster._replace(spacing=(across, down), georeference=Georeference(crs, extent), notes=notes)
