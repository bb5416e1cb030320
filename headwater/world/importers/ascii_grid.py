"""Heights from an ESRI ASCII grid. GDAL would take a mistyped value for 0, so it is read here."""

import contextlib
import io
import math
import re

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, unknown
from headwater.world.importers.crs import Crs
from headwater.world.importers.raster import Raster, check_size, georeferenced, without_voids

_KEYS = "ncols nrows xllcorner yllcorner xllcenter yllcenter cellsize dx dy nodata_value".split()  # noqa: SIM905
_HEADER = re.compile(r"\s*(?!nan\b)([a-z_]+)[^\S\n]+(\S+)[^\S\n]*\n", re.IGNORECASE)
_LARGEST_DEGREES = 0.1  # with no .prj, a smaller cell at a possible longitude and latitude is in degrees


def read_ascii_grid(text: str, crs: Crs | None) -> Raster:
    """Parse a grid. `crs` is that of the .prj file beside it, if there is one."""
    header, start, text = dict[str, float](), 0, text.replace(",", ".").replace("\u2212", "-")
    while line := _HEADER.match(text, start):
        if line[1].lower() not in _KEYS:
            raise HeadwaterError(unknown("header", line[1], _KEYS))
        header[line[1].lower()], start = _numbers(line[2], f"its {line[1]}").item(), line.end()
    steps = header.get("dx", header.get("cellsize", 0)), header.get("dy", header.get("cellsize", 0))
    columns, rows = header.get("ncols", 0), header.get("nrows", 0)
    for key, value in (("ncols", columns), ("nrows", rows), ("cellsize", min(steps))):
        if not 0 < value < math.inf:
            raise HeadwaterError(f"an ESRI ASCII grid needs a header with {key} over 0")
    width, height = int(columns), int(rows)
    check_size(width, height)
    first = text.count("\n", 0, start) + 1
    lines = [_numbers(row, f"line {n}") for n, row in enumerate(io.StringIO(text[start:]), first)]
    values = np.concatenate([np.zeros(0), *lines])
    if values.size != width * height:
        raise HeadwaterError(f"it has {values.size:,} values, but its header promises {width} × {height}")
    no_data = header.get("nodata_value", -9999)
    values = without_voids(np.where(values == no_data, np.nan, values)).reshape(height, width)
    west = header.get("xllcenter", header.get("xllcorner", 0) + steps[0] / 2)
    north = header.get("yllcenter", header.get("yllcorner", 0) + steps[1] / 2) + (height - 1) * steps[1]
    crs = crs or Crs(geographic=max(steps) < _LARGEST_DEGREES and abs(west) <= 360 and abs(north) <= 90)
    return georeferenced(Raster(values, None, no_data=no_data), crs, west, north, steps)


def _numbers(text: str, where: str) -> Float64Array:
    words = text.split()
    with contextlib.suppress(ValueError):
        return np.array(words, np.float64)
    try:
        return np.array([float(word.strip("\"'")) for word in words])
    except ValueError as error:
        culprit = str(error).partition(": ")[2]
        raise HeadwaterError(f"{where} has something other than a number: {culprit:.40}") from None
