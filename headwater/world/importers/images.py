"""Read the picture of an `image` field, and place it in the world."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Region
from headwater.errors import HeadwaterError, unknown
from headwater.world.fields.masks import CHANNELS, FULL, Mask
from headwater.world.geometry.aabb import overlap
from headwater.world.importers import gdal_rasters
from headwater.world.importers.crs import format_extent
from headwater.world.importers.float_grids import exr_channels
from headwater.world.importers.geotiff import lattice_of, north_up, top_of
from headwater.world.importers.mosaic import Mosaic, mosaic_of
from headwater.world.importers.pictures import LUMA, picture_channels
from headwater.world.importers.raster import (
    MAX_BYTES,
    WHOLE,
    Lattice,
    Placement,
    Raster,
    RasterFile,
    check_size,
)
from headwater.world.importers.sidecar import sidecar_of_mask
from headwater.world.importers.tile_lists import matches
from headwater.world.runtime import suffixes
from headwater.world.runtime.input_files import error_context, read_bytes

_MOST_RESAMPLED = 2048  # along a side


def load_mask(
    file: str, channel: str | None, region: Region | None, bounds: Region | None, placement: Placement | None
) -> Mask:
    """Read a picture, or the tiles that a glob names. With no `region`, it may say where it goes."""
    paths = matches(file)
    sidecars = [sidecar_of_mask(path) for path in paths]
    with error_context(file if len(paths) > 1 else paths[0]):
        mosaic = mosaic_of([_open(path, channel) for path in paths], sidecars)
        values = np.nan_to_num(mosaic.read(WHOLE).values).astype(np.uint16)
        if not region and all(sidecars):
            boxes = np.array([each.region for each in sidecars if each])
            shift = np.tile(placement.exported_from if placement else (0, 0), 2)
            region = tuple((np.append(boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)) - shift).tolist())
        elif not region and mosaic.lattice and placement and placement.georeference:
            return _on_map(values, mosaic, placement)
        if not (region := region or bounds):
            raise HeadwaterError("the world is endless, so the picture needs a region")
        if bounds and not overlap(region, bounds):
            raise HeadwaterError(f"its region {format_extent(region)} does not overlap the world")
    return Mask(values, region)


def _open(path: Path, channel: str | None) -> RasterFile:
    lattice: Lattice | None = None
    top: float = 1
    if path.suffix.lower() in suffixes.PICTURES:
        pixels, top = picture_channels(read_bytes(path, MAX_BYTES))
    elif path.suffix.lower() == suffixes.EXR:
        named = exr_channels(path)
        pixels = np.dstack([named[name] for name in "RGBA" if name in named] or [named[max(named)]])
    else:
        with gdal_rasters.opened(path) as file:
            check_size(file.width, file.height, "crop it")
            bands = file.read(list(range(1, min(file.count, 4) + 1)), masked=file.count == 1)
            pixels = np.moveaxis(np.ma.filled(bands, 0), 0, -1)[north_up(file)]
            top, lattice = top_of(file) or 1, lattice_of(file, None)
    shares = np.nan_to_num(_channel_of(pixels, channel) / np.float32(top)).clip(0, 1)
    levels = np.round(shares * FULL).astype(np.uint16)
    return RasterFile(path, levels.shape, lattice, lambda window: Raster(levels[window], FULL))


def _channel_of(pixels: NDArray[Any], channel: str | None) -> NDArray[Any]:
    """Return one channel of grey or colour, each perhaps with alpha; by default, the brightness."""
    count = pixels.shape[2]
    if channel == "a":
        if count % 2:
            raise HeadwaterError(unknown("channel", channel, CHANNELS[:3]) + " It has no alpha.")
        return pixels[..., -1]
    if count < 3:
        return pixels[..., 0]
    if channel:
        return pixels[..., CHANNELS.index(channel)]
    return sum(pixels[..., n] * np.float32(share / 1000) for n, share in enumerate(LUMA))  # type: ignore[return-value]


def _on_map(values: NDArray[np.uint16], mosaic: Mosaic, placement: Placement) -> Mask:
    """Place a georeferenced picture. One in another CRS than the heightmap's is sampled afresh."""
    assert mosaic.lattice and placement.georeference
    crs, extent, projection = mosaic.lattice.crs, mosaic.lattice.extent(mosaic.shape), placement.projection
    if not (crs.text and projection.crs) or crs.agrees_with(placement.georeference.crs):
        (x0, z1), (x1, z0) = projection.from_crs(np.reshape(extent, (2, 2))).tolist()
        mask, is_seen = Mask(values, (x0, z0, x1, z1)), overlap((x0, z0, x1, z1), placement.region)
    else:
        west, south, east, north = extent
        side = min(2 * max(values.shape), _MOST_RESAMPLED)
        corners = projection.from_crs(
            np.array([(x, y) for x in (west, east) for y in (south, north)]), crs.text
        )
        low = np.maximum(corners.min(axis=0), placement.region[:2])
        high = np.minimum(corners.max(axis=0), placement.region[2:])
        points = np.stack(np.meshgrid(*np.linspace(low, high, side).T), axis=-1).reshape(-1, 2)
        x, y = projection.to_crs(points, crs.text).T
        shares = Mask(values, (west, -north, east, -south))(x.copy(), -y).reshape(side, side)
        mask = Mask(np.round(shares * FULL).astype(np.uint16), (*low.tolist(), *high.tolist()))
        is_seen = bool((low < high).all())
    if not is_seen:
        raise HeadwaterError(f"it covers {format_extent(extent)}, which does not overlap the heightmap")
    return mask
