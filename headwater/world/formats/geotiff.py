"""Heights from a GeoTIFF, through rasterio."""

import warnings
from typing import Any

import numpy as np

from headwater.errors import HeadwaterError
from headwater.world.formats.raster import Raster, check_size, in_degrees

_TOPS = {"uint8": 255, "uint16": 65535}


def read_geotiff(data: bytes) -> Raster:
    try:
        import rasterio
    except ImportError:
        raise HeadwaterError("reading a GeoTIFF needs the gis extra: pip install 'headwater[gis]'") from None
    try:  # from memory and by one driver, so that it can name no other file or address
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.MemoryFile(data or b"?") as memory,
            memory.open(driver="GTiff") as file,
        ):
            return _raster(file)
    except rasterio.errors.RasterioError:
        raise HeadwaterError("it is not a TIFF, or it is damaged") from None


def _raster(file: Any) -> Raster:
    check_size(file.width, file.height)
    values = file.read(1, masked=True, out_dtype="float32").filled(np.nan) * file.scales[0] + file.offsets[0]
    place = file.transform
    if place.is_identity:
        return Raster(values, _TOPS.get(file.dtypes[0]))
    if place.b or place.d:
        raise HeadwaterError("its grid is turned: warp it so that north is up")
    values, steps = (
        values[:: -1 if place.e > 0 else 1, :: -1 if place.a < 0 else 1],
        (abs(place.a), abs(place.e)),
    )
    if file.crs and file.crs.is_geographic:
        west, north = min(file.bounds[::2]) + steps[0] / 2, max(file.bounds[1::2]) - steps[1] / 2
        return in_degrees(values, west, north, steps)
    metres = file.crs.linear_units_factor[1] if file.crs and file.crs.is_projected else 1.0
    return Raster(values, None, (steps[0] * metres, steps[1] * metres))
