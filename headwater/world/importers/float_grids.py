"""Heights from OpenEXR, NumPy and SRTM files."""

import io
import math
import re
import tokenize
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.errors import HeadwaterError
from headwater.world.geometry.projection import LONLAT
from headwater.world.importers.crs import Crs
from headwater.world.importers.raster import (
    MAX_BYTES,
    Lattice,
    Raster,
    RasterFile,
    check_size,
    float_top,
    without_voids,
)
from headwater.world.runtime.input_files import open_binary, read_bytes

_CORNER = re.compile(r"([NS])(\d\d)_?([EW])(\d{3})", re.IGNORECASE)
_SRTM_VOID = -32768


def exr_channels(path: Path) -> dict[str, NDArray[Any]]:
    """Return the channels of the first part, by their names in upper case."""
    import OpenEXR

    data = read_bytes(path, MAX_BYTES)
    try:
        for part in OpenEXR.File(io.BytesIO(data), header_only=True).parts:
            low, high = np.array(part.header["dataWindow"], np.int64)
            width, height = (high - low + 1).tolist()
            check_size(width, height, "export it as a GeoTIFF")
            if width * height * len(part.header["channels"]) > 2 * MAX_BYTES // 4:
                raise HeadwaterError("it has too many channels for its size: export only the heights")
        channels = OpenEXR.File(io.BytesIO(data), separate_channels=True).channels()
        return {name.upper(): each.pixels.astype(np.float32) for name, each in channels.items()}
    except HeadwaterError:
        raise
    except (RuntimeError, ValueError, TypeError, LookupError):
        raise HeadwaterError("it is not an OpenEXR picture, or it is damaged") from None


def read_exr(path: Path) -> Raster:
    channels = {name.rpartition(".")[2]: each for name, each in reversed(exr_channels(path).items())}
    return _of_numbers(channels[next((name for name in "YRVZ" if name in channels), min(channels))])


def open_npy(path: Path) -> RasterFile:
    open_binary(path).close()
    try:
        grid: Any = np.lib.format.open_memmap(path, "r")
    except (ValueError, OSError, SyntaxError, OverflowError, TypeError, tokenize.TokenError) as error:
        raise HeadwaterError(f"it is not a NumPy array of numbers, or it is damaged: {error!s:.80}") from None
    if (grid := grid.squeeze()).ndim != 2 or grid.dtype.kind not in "iuf":
        raise HeadwaterError(f"a heightmap has rows and columns of numbers, not {grid.shape} of {grid.dtype}")
    return RasterFile(path, grid.shape, None, lambda window: _of_numbers(np.array(grid[window])))


def open_hgt(path: Path) -> RasterFile:
    """Open an SRTM tile, which is placed by its name."""
    with open_binary(path) as file:
        size = file.seek(0, io.SEEK_END)
    side = math.isqrt(size // 2)
    rows, columns = (3601, 1801) if size == 2 * 3601 * 1801 else (side, side)  # at high latitudes
    if 2 * rows * columns != size or rows < 2:
        raise HeadwaterError(f"it has {size:,} bytes, but an SRTM tile is a square of 16-bit samples")
    lattice = None
    if found := _CORNER.search(path.name):
        south, west = (int(found[n + 1]) * (1 if found[n] in "NnEe" else -1) for n in (1, 3))
        lattice = Lattice(Crs(True, text=LONLAT), west, south + 1, (1 / (columns - 1), 1 / (rows - 1)))

    def read(window: tuple[slice, slice]) -> Raster:
        values = np.memmap(path, ">i2", "r", shape=(rows, columns))[window].astype(np.float32)
        notes = () if lattice else ("it has no place on the Earth, which a name such as N45E006.hgt gives",)
        values[values == _SRTM_VOID] = np.nan
        return Raster(np.asarray(values), None, height_unit=1.0, notes=notes)

    return RasterFile(path, (rows, columns), lattice, read)


def _of_numbers(values: NDArray[Any]) -> Raster:
    """Unsigned numbers of up to 16 bits are levels, as in a picture. The rest are lengths, or shares."""
    if values.dtype.kind == "u" and values.itemsize <= 2:
        return Raster(values, 256**values.itemsize - 1)
    cleaned = without_voids(values)
    return Raster(cleaned, float_top(cleaned) if values.dtype.kind == "f" else None)
