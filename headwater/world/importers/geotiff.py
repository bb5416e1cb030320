"""Heights from a TIFF, or any other raster that GDAL reads."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from headwater.errors import HeadwaterError
from headwater.world.importers import gdal_rasters
from headwater.world.importers.crs import UNITS, Crs, guessed_crs, metres_in, parse_crs
from headwater.world.importers.pictures import raster_of_pixels
from headwater.world.importers.raster import Lattice, Raster, RasterFile, Window, float_top, without_voids
from headwater.world.runtime.input_files import open_binary

_BITS = {"uint8": 8, "uint16": 16}
_BIGTIFF, _GEOKEYS_TAG, _VERTICAL_UNITS_KEY = 43, 34735, 4099
_EPSG_UNITS = {9001: UNITS["m"], 9002: UNITS["ft"], 9003: UNITS["us-ft"]}


def open_with_gdal(path: Path, encoding: str | None, prj_crs: Crs | None, alone: bool) -> RasterFile:
    """Open a raster. `prj_crs` is the CRS of a .prj file, which counts if the file has none."""
    with gdal_rasters.opened(path, alone) as file:
        shape, lattice, flips = file.shape, lattice_of(file, prj_crs), north_up(file)
        unit = _vertical_unit(path) if lattice and file.driver == "GTiff" else None
    crs_unit = lattice and lattice.crs.height_unit

    def read(window: Window) -> Raster:
        spans = (range(n)[flip][part] for n, flip, part in zip(shape, flips, window, strict=True))
        stored = tuple((min(span[0], span[-1]), max(span[0], span[-1]) + 1) for span in spans)
        with gdal_rasters.opened(path, alone) as file:
            color = file.colorinterp[0].name
            is_picture = file.count >= 3 and (color == "red" or file.dtypes[0] == "uint8")
            is_palette = color == "palette" and file.transform.is_identity
            raster = (
                _picture(file, stored, encoding) if is_picture or is_palette else _first_band(file, stored)
            )
            credit = file.tags().get("TIFFTAG_COPYRIGHT", "")
        # A band with no unit of its own reports that of the CRS.
        band = None if unit and raster.height_unit == crs_unit else raster.height_unit
        return raster._replace(values=raster.values[flips], height_unit=band, credit=credit)

    if lattice and unit:
        lattice = lattice._replace(crs=lattice.crs._replace(height_unit=unit))
    return RasterFile(path, shape, lattice, read)


def north_up(file: Any) -> Window:
    """Return the slices that put a dataset's first sample in the north-west."""
    affine = file.transform
    return slice(None, None, -1 if affine.e > 0 and not affine.is_identity else 1), slice(
        None, None, -1 if affine.a < 0 else 1
    )


def lattice_of(file: Any, prj_crs: Crs | None) -> Lattice | None:
    if (affine := file.transform).is_identity:
        return None
    if affine.b or affine.d:
        raise HeadwaterError("its grid is turned: warp it so that north is up")
    steps, crs = (abs(affine.a), abs(affine.e)), parse_crs(file.crs.to_wkt()) if file.crs else prj_crs
    west, north = min(file.bounds[::2]) + steps[0] / 2, max(file.bounds[1::2]) - steps[1] / 2
    if not crs and file.driver != "GTiff":
        crs = guessed_crs(west, north, steps)
    return Lattice(crs or Crs(), west, north, steps)


def top_of(file: Any) -> int | None:
    """Return the highest value that an unsigned band can hold, or None for other types."""
    bits = _BITS.get(file.dtypes[0])
    return bits and 2 ** int(file.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", bits)) - 1


def _vertical_unit(path: Path) -> float | None:
    """Return the metres in the unit that a TIFF's VerticalUnitsGeoKey gives, if it has one.

    Some surveys name a vertical CRS in metres, such as NAVD88, and say feet by this key, which GDAL drops.
    """
    try:
        with open_binary(path) as file:
            header = file.read(16)
            tags = ImageFileDirectory_v2(header[: 16 if header[2] == _BIGTIFF else 8])
            file.seek(tags.next)
            tags.load(file)
        keys = np.reshape(tags.get(_GEOKEYS_TAG, ()), (-1, 4))[1:]
    except (SyntaxError, ValueError, OSError, OverflowError):
        return None
    return next((_EPSG_UNITS.get(value) for key, _, _, value in keys if key == _VERTICAL_UNITS_KEY), None)


def _first_band(file: Any, window: Any) -> Raster:
    """Read the first band. Its values are lengths if it is georeferenced, or has a unit or a scale."""
    stored = file.read(1, window=window, masked=True, out_dtype="float32").filled(np.nan)
    scale, offset, unit = file.scales[0], file.offsets[0], metres_in(file.units[0] or "")
    values = without_voids(stored)
    if unit or (scale, offset) != (1, 0) or not file.transform.is_identity:
        return Raster(values * scale + offset, None, height_unit=unit, no_data=file.nodata)
    if top := top_of(file):
        return Raster(stored, top)
    return Raster(values, float_top(values) if "float" in file.dtypes[0] else None, no_data=file.nodata)


def _picture(file: Any, window: Any, encoding: str | None) -> Raster:
    top: float | None
    if file.colorinterp[0].name == "palette":
        colors = np.array([color[:3] for _, color in sorted(file.colormap(1).items())], np.uint8)
        pixels, top = colors[file.read(1, window=window)], 255
    else:
        pixels, top = np.moveaxis(file.read((1, 2, 3), window=window), 0, -1), top_of(file)
    if not top:
        pixels = without_voids(pixels)
        top = float_top(pixels)
    raster = raster_of_pixels(pixels, top, encoding, colors_are_heights=file.transform.is_identity)
    return raster._replace(
        values=np.where(file.dataset_mask(window=window), raster.values, np.float32(np.nan))
    )
