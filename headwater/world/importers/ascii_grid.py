"""Heights from an ESRI ASCII grid. GDAL would take a mistyped value for 0, so it is read here."""

import contextlib
import io
import math
import re

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, unknown
from headwater.world.importers.crs import Crs, guessed_crs
from headwater.world.importers.raster import Lattice, Raster, without_voids

_KEYS = "ncols nrows xllcorner yllcorner xllcenter yllcenter cellsize dx dy nodata_value".split()  # noqa: SIM905
_HEADER = re.compile(r"\s*(?!nan\b)([a-z_]+)[^\S\n]+(\S+)[^\S\n]*\n", re.IGNORECASE)
_LONGEST_HEADER = 2**16


def grid_header(text: str, crs: Crs | None) -> tuple[tuple[int, int], Lattice, float, int]:
    """Return a grid's shape, lattice, no-data value and header's length. `crs` is that of its .prj file."""
    header, start, text = dict[str, float](), 0, _plain(text[:_LONGEST_HEADER])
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
    west = header.get("xllcenter", header.get("xllcorner", 0) + steps[0] / 2)
    north = header.get("yllcenter", header.get("yllcorner", 0) + steps[1] / 2) + (height - 1) * steps[1]
    crs = crs or guessed_crs(west, north, steps)
    return (height, width), Lattice(crs, west, north, steps), header.get("nodata_value", -9999), start


def read_ascii_grid(text: str) -> Raster:
    (height, width), _, no_data, start = grid_header(text, None)
    first = text.count("\n", 0, start) + 1
    lines = [_numbers(row, f"line {n}") for n, row in enumerate(io.StringIO(_plain(text[start:])), first)]
    values = np.concatenate([np.zeros(0), *lines])
    if values.size != width * height:
        raise HeadwaterError(f"it has {values.size:,} values, but its header promises {width} × {height}")
    values = without_voids(np.where(values == no_data, np.nan, values)).reshape(height, width)
    return Raster(values, None, no_data=no_data)


def _plain(text: str) -> str:
    return text.replace(",", ".").replace("\u2212", "-")


def _numbers(text: str, where: str) -> Float64Array:
    words = text.split()
    with contextlib.suppress(ValueError):
        return np.array(words, np.float64)
    try:
        return np.array([float(word.strip("\"'")) for word in words])
    except ValueError as error:
        culprit = str(error).partition(": ")[2]
        raise HeadwaterError(f"{where} has something other than a number: {culprit:.40}") from None
