"""Heights from a TIFF or a GeoTIFF, through rasterio."""

import io
import warnings
from typing import Any

import numpy as np
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from headwater.errors import HeadwaterError
from headwater.world.importers.crs import UNITS, Crs, metres_in, parse_crs
from headwater.world.importers.pictures import raster_of_pixels
from headwater.world.importers.raster import Raster, check_size, float_top, georeferenced, without_voids

_BITS = {"uint8": 8, "uint16": 16}
_BIGTIFF, _GEOKEYS_TAG, _VERTICAL_UNITS_KEY = 43, 34735, 4099
_EPSG_UNITS = {9001: UNITS["m"], 9002: UNITS["ft"], 9003: UNITS["us-ft"]}


def read_geotiff(data: bytes, encoding: str | None, prj_crs: Crs | None) -> Raster:
    """Read a TIFF's heights. `prj_crs` is the CRS of a .prj file, which counts if the TIFF has none."""
    try:
        import rasterio
    except ImportError:
        raise HeadwaterError("reading a GeoTIFF needs the gis extra: pip install 'headwater[gis]'") from None
    try:  # from memory and by one driver, so that it can name no other file or address
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.Env(GTIFF_REPORT_COMPD_CS=True),  # or GeoTIFF 1.0's vertical units are left out
            rasterio.MemoryFile(data or b"?") as memory,
            memory.open(driver="GTiff") as file,
        ):
            return _with_vertical_unit(_raster(file, encoding, prj_crs), data)
    except (rasterio.errors.RasterioError, rasterio.errors.RasterioIOError, rasterio.errors.CRSError):
        raise HeadwaterError("it is not a TIFF, or it is damaged") from None


def _with_vertical_unit(raster: Raster, data: bytes) -> Raster:
    """Return the raster with the unit that its VerticalUnitsGeoKey gives, if it has one.

    Some surveys name a vertical CRS in metres, such as NAVD88, and say feet by this key, which GDAL drops.
    """
    if not (georeference := raster.georeference):
        return raster
    try:
        tags, file = ImageFileDirectory_v2(data[: 16 if data[2] == _BIGTIFF else 8]), io.BytesIO(data)
        file.seek(tags.next)
        tags.load(file)
        keys = np.reshape(tags.get(_GEOKEYS_TAG, ()), (-1, 4))[1:]
    except (SyntaxError, ValueError, OSError, OverflowError):
        return raster
    unit = next((_EPSG_UNITS.get(value) for key, _, _, value in keys if key == _VERTICAL_UNITS_KEY), None)
    if not unit:
        return raster
    # A band with no unit of its own reports that of the CRS.
    band = None if raster.height_unit == georeference.crs.height_unit else raster.height_unit
    crs = georeference.crs._replace(height_unit=unit)
    return raster._replace(height_unit=band, georeference=georeference._replace(crs=crs))


def _raster(file: Any, encoding: str | None, prj_crs: Crs | None) -> Raster:
    check_size(file.width, file.height)
    affine, color = file.transform, file.colorinterp[0].name
    is_picture = color == "red" or (file.count >= 3 and file.dtypes[0] == "uint8")
    if (is_picture and file.count >= 3) or (color == "palette" and affine.is_identity):
        raster = _picture(file, encoding)
    else:
        raster = _first_band(file)
    if affine.is_identity:
        return raster
    if affine.b or affine.d:
        raise HeadwaterError("its grid is turned: warp it so that north is up")
    values = raster.values[:: -1 if affine.e > 0 else 1, :: -1 if affine.a < 0 else 1]
    steps, crs = (abs(affine.a), abs(affine.e)), parse_crs(file.crs.to_wkt()) if file.crs else prj_crs
    west, north = min(file.bounds[::2]) + steps[0] / 2, max(file.bounds[1::2]) - steps[1] / 2
    return georeferenced(raster._replace(values=values), crs or Crs(), west, north, steps)


def _first_band(file: Any) -> Raster:
    """Read the first band. Its values are lengths if it is georeferenced, or has a unit or a scale."""
    values = without_voids(stored := file.read(1, masked=True, out_dtype="float32").filled(np.nan))
    scale, offset, unit = file.scales[0], file.offsets[0], metres_in(file.units[0] or "")
    if unit or (scale, offset) != (1, 0) or not file.transform.is_identity:
        return Raster(values * scale + offset, None, height_unit=unit, no_data=file.nodata)
    if top := _max_value(file):
        return Raster(stored, top)
    return Raster(values, float_top(values) if "float" in file.dtypes[0] else None, no_data=file.nodata)


def _max_value(file: Any) -> int | None:
    """Return the highest value that an unsigned band can hold, or None for other types."""
    bits = _BITS.get(file.dtypes[0])
    return bits and 2 ** int(file.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", bits)) - 1


def _picture(file: Any, encoding: str | None) -> Raster:
    top: float | None
    if file.colorinterp[0].name == "palette":
        colors = np.array([color[:3] for _, color in sorted(file.colormap(1).items())], np.uint8)
        pixels, top = colors[file.read(1)], 255
    else:
        pixels, top = np.moveaxis(file.read((1, 2, 3)), 0, -1), _max_value(file)
    if not top:
        pixels = without_voids(pixels)
        top = float_top(pixels)
    raster = raster_of_pixels(pixels, top, encoding, colors_are_heights=file.transform.is_identity)
    return raster._replace(values=np.where(file.dataset_mask(), raster.values, np.float32(np.nan)))
