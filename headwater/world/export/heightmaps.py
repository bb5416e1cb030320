"""Heightmaps, with their masks and sidecars."""

import io
import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Region
from headwater.errors import HeadwaterError
from headwater.world.export.output import File, as_json
from headwater.world.export.rasters import Rasters
from headwater.world.geometry.projection import horizontal_crs
from headwater.world.importers.sidecar import ORIENTATION, sidecar_name, sidecar_of
from headwater.world.runtime.extras import gis_library
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.terrain import Terrain

LOST_OVERHANGS = "a heightmap has only the topmost ground, so this one's caves and overhangs are lost"
_HEADROOM, _LEAST_HEADROOM = 0.25, 32.0  # of the relief, and in metres, so that an artist can raise and dig
_MAX_UINT16 = 65535


class HeightmapLayout(NamedTuple):
    """The file name, region and size of one heightmap."""

    name: str
    region: Region
    size: tuple[int, int]  # samples along x and z

    @property
    def spacing(self) -> list[float]:
        return [(self.region[n + 2] - self.region[n]) / (self.size[n] - 1) for n in range(2)]


def range_for(low: float, high: float) -> tuple[float, float]:
    """Return a range of heights in whole metres, with headroom below `low` and above `high`."""
    room = max(_HEADROOM * (high - low), _LEAST_HEADROOM)
    return float(math.floor(low - room)), float(math.ceil(high + room))


def heightmap_files(
    layout: HeightmapLayout,
    kind: str,
    rasters: Rasters,
    span: tuple[float, float],
    terrain: Terrain,
    about: dict[str, Any],
) -> Iterator[File]:
    """Yield a heightmap, a mask for each layer that appears in it, and lastly its sidecar."""
    heights, masks, stem = rasters.heights, dict[str, str](), layout.name.rpartition(".")[0] or layout.name
    if kind != "tif" and ((heights < span[0]) | (heights > span[1])).any():
        found = f"{np.nanmin(heights):.1f} to {np.nanmax(heights):.1f} m"
        raise HeadwaterError(
            f"the ground runs from {found}, beyond the range {list(span)}: give a wider --range"
        )
    if kind == "tif":
        data = _geotiff(heights, layout, terrain)
    else:
        above = np.nan_to_num(heights, nan=span[0]) - np.float64(span[0])
        levels = np.round(above * (_MAX_UINT16 / (span[1] - span[0]))).astype("<u2")
        data = _png(levels) if kind == "png" else levels.tobytes()
    original = {"original": f"{stem}.original.{kind}"}
    for name in (layout.name, *original.values()):
        yield name, data
    for number, (layer, mask) in enumerate(
        zip((*terrain.provider.layer_names, "water"), rasters.masks, strict=True)
    ):
        if mask.any():
            plain = re.fullmatch(r"[a-z0-9_]{1,40}", layer) and layer not in (*masks, "original")
            name = f"{stem}.{layer if plain else f'layer-{number}'}.png"
            masks[layer if layer not in masks else f"{layer} ({number})"] = name
            yield name, _png(mask)
    described = {
        "heightmap": layout.name,
        "size": list(layout.size),
        "region": list(layout.region),
        "spacing": layout.spacing,
        "range": None if kind == "tif" else list(span),
        "orientation": ORIENTATION,
        **({"byte_order": "little"} if kind == "r16" else {}),
        "masks": masks,
        **original,
    }
    yield sidecar_name(layout.name), as_json(about | described)


def masks_beside(heightmap: Path) -> list[Path]:
    """Return the masks that a heightmap's sidecar names, if it has a valid sidecar."""
    try:
        sidecar = sidecar_of(heightmap)
    except HeadwaterError:
        return []
    names = {Path(name).name for name in sidecar.masks.values()} if sidecar else ()
    return [heightmap.with_name(name) for name in names if name.startswith(f"{heightmap.stem}.")]


def _png(pixels: np.ndarray) -> bytes:
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def require_rasterio() -> Any:
    return gis_library("rasterio", "writing a GeoTIFF")


def _geotiff(heights: Float32Array, layout: HeightmapLayout, terrain: Terrain) -> bytes:
    """Return a GeoTIFF in the world's CRS, or else with x east and −z north. Pixels centre on samples."""
    rasterio, (x0, z0, x1, z1), (width, height) = require_rasterio(), layout.region, layout.size
    profile: dict[str, Any] = {
        "width": width,
        "height": height,
        "count": 1,
        "dtype": "float32",
        "nodata": np.nan,
    }
    west, north, (across, down) = x0, -z0, layout.spacing
    if projection := terrain.parts[Blueprint].projection:
        (west, north), (east, south) = projection.to_crs(np.array([(x0, z0), (x1, z1)])).tolist()
        across, down = (east - west) / (width - 1), (north - south) / (height - 1)
        profile["crs"] = horizontal_crs(projection.crs).to_wkt()
    affine = rasterio.Affine(across, 0, west - across / 2, 0, -down, north + down / 2)
    with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", transform=affine, compress="deflate", predictor=3, **profile) as tif:
            tif.write(heights, 1)
            tif.units = ["metre"]
            tif.update_tags(**{"TIFFTAG_COPYRIGHT": terrain.credit} if terrain.credit else {})
        return bytes(memory.read())
