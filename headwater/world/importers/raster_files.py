"""Open a heightmap's file by its format. Its samples are read later, and only the window that is wanted."""

import functools
import math
import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.geometry.projection import EARTH_RADIUS
from headwater.world.importers.ascii_grid import grid_header, read_ascii_grid
from headwater.world.importers.crs import WEB_MERCATOR_CRS, Crs, parse_crs
from headwater.world.importers.float_grids import open_hgt, open_npy, read_exr
from headwater.world.importers.geotiff import open_with_gdal
from headwater.world.importers.pictures import TERRARIUM, picture_size, read_picture
from headwater.world.importers.raster import MAX_BYTES, MAX_SAMPLES, Lattice, Raster, RasterFile, Window
from headwater.world.importers.raw import read_raw
from headwater.world.recipes.settings import HeightmapFile
from headwater.world.runtime import suffixes
from headwater.world.runtime.input_files import error_context, open_binary, read_bytes, read_text

_WEB_TILE = re.compile(r"(?:^|[/_-])(\d\d?)[/_-](\d+)[/_-](\d+)(?:@\dx)?\.\w+$")


def open_raster(path: Path, source: HeightmapFile, is_tile: bool) -> RasterFile:
    suffix = path.suffix.lower()
    with open_binary(path) as file:
        size = file.seek(0, os.SEEK_END)
    crs = _crs_beside(path) if suffix in (suffixes.ASCII_GRID, *suffixes.GEOTIFFS) else None
    is_large = bool(source.region) and size > MAX_BYTES
    keep: Any = (lambda read: read) if is_tile else functools.cache  # all tiles might not fit in memory
    with error_context(path):
        if suffix in suffixes.RAW_BITS:
            return _open_raw(path, source, size, keep)
        if suffix in suffixes.PICTURES and not is_large:
            width, height = picture_size(path)
            if not source.region or width * height <= MAX_SAMPLES:
                return _open_picture(path, (height, width), source, is_tile)
        elif suffix == suffixes.ASCII_GRID and not is_large:
            text = keep(lambda: read_text(path, MAX_BYTES))
            shape, lattice = grid_header(text(), crs)[:2]
            if not source.region or math.prod(shape) <= MAX_SAMPLES:
                return _whole(path, shape, lattice, lambda: read_ascii_grid(text()))
        elif suffix == suffixes.EXR:
            read = keep(lambda: read_exr(path))
            return _whole(path, read().values.shape, None, read)
        elif suffix in (suffixes.SRTM, suffixes.NUMPY):
            return open_hgt(path) if suffix == suffixes.SRTM else open_npy(path)
        alone = suffix in (*suffixes.GEOTIFFS, *suffixes.PICTURES) and not is_tile
        return open_with_gdal(path, source.encoding, crs, alone)


def _whole(
    path: Path, shape: tuple[int, ...], lattice: Lattice | None, read: Callable[[], Raster]
) -> RasterFile:
    """Return a file of a format that can only be decoded whole."""

    def windowed(window: Window) -> Raster:
        return (raster := read())._replace(values=raster.values[window])

    return RasterFile(path, shape, lattice, windowed)


def _open_picture(path: Path, shape: tuple[int, int], source: HeightmapFile, is_tile: bool) -> RasterFile:
    """Open a picture. A web map's tile of heights is placed by the zoom, x and y in its path."""

    def read() -> Raster:
        return read_picture(read_bytes(path, MAX_BYTES), source.encoding)

    found, lattice = _WEB_TILE.search(path.absolute().as_posix()), None
    if found and shape[0] == shape[1] and max(int(found[2]), int(found[3])) < 2 ** int(found[1]) <= 2**22:
        encoding = read().encoding
        if encoding == TERRARIUM or (encoding and is_tile):
            zoom, x, y = map(int, found.groups())
            half, step = math.pi * EARTH_RADIUS, 2 * math.pi * EARTH_RADIUS / 2**zoom / shape[0]
            west, north = (x * shape[0] + 0.5) * step - half, half - (y * shape[0] + 0.5) * step
            lattice = Lattice(WEB_MERCATOR_CRS, west, north, (step, step))
    return _whole(path, shape, lattice, read)


def _open_raw(path: Path, source: HeightmapFile, length: int, keep: Any) -> RasterFile:
    bits, order = source.bits or suffixes.RAW_BITS[path.suffix.lower()], source.byte_order
    count = math.prod(source.size) if source.size else length * 8 // (bits or 16)
    if count <= MAX_SAMPLES or not source.region:
        read = keep(lambda: read_raw(read_bytes(path, MAX_BYTES), source.size, bits, order))
        return _whole(path, read().values.shape, None, read)
    width, height = source.size or (math.isqrt(count),) * 2
    if length % (width * height):
        raise HeadwaterError(
            f"its {length:,} bytes are not {width} × {height} samples: give its size and bits"
        )

    def windowed(window: Window) -> Raster:
        part = np.memmap(path, np.uint8, "r").reshape(height, width, -1)[window]
        return read_raw(part.tobytes(), (part.shape[1], part.shape[0]), bits, order)

    return RasterFile(path, (height, width), None, windowed)


def _crs_beside(heightmap: Path) -> Crs | None:
    """Return the CRS in the .prj file of the same name, if there is one."""
    for path in filter(os.path.isfile, map(heightmap.with_suffix, (".prj", ".PRJ", ".Prj"))):
        text = read_text(path, 2**20)
        with error_context(path):
            crs = parse_crs(text)
        if not crs and text.strip():
            message = f"{path} is ignored: it is not in well-known text (WKT)."
            warnings.warn(message, HeadwaterWarning, stacklevel=2)
        return crs
    return None
