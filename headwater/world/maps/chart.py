"""A hill-shaded map of a region."""

import numpy as np

from headwater.arrays import ByteArray, Float64Array, Region
from headwater.errors import HeadwaterError
from headwater.world.fields.grids import Samples
from headwater.world.terrain import Terrain

_ENDLESS_REGION = (-4000.0, -4000.0, 4000.0, 4000.0)
_BAND_PIXELS = 2**18  # read at a time, to bound memory
# Colours by depth in metres, and by height as a share of the highest.
_SEA = {0: (150, 208, 212), 4: (96, 168, 198), 20: (52, 116, 166), 55: (34, 84, 134)}
_LAND = {
    0.0: (214, 206, 158),
    0.008: (146, 182, 108),
    0.05: (112, 160, 88),
    0.11: (160, 176, 104),
    0.35: (178, 160, 118),
    0.7: (168, 156, 148),
    1.0: (246, 246, 248),
}
_LEAST_RELIEF = 150.0  # metres; lower land does not get mountain colours


def map_region(terrain: Terrain, region: Region | None) -> Region:
    """The part of `region` that is in the world; by default all of it."""
    clipped = terrain.source.grid.clip(region or terrain.bounds or _ENDLESS_REGION)
    if clipped is None:
        raise HeadwaterError(f"the region {region} lies outside the world, whose bounds are {terrain.bounds}")
    return clipped


def draw_chart(terrain: Terrain, region: Region, size: int) -> ByteArray:
    """North is up, and the longer side has `size` pixels."""
    spacing = max(region[2] - region[0], region[3] - region[1]) / size
    columns, rows = (max(round((region[k + 2] - region[k]) / spacing), 1) + 2 for k in (0, 1))
    band = max(_BAND_PIXELS // columns, 1)
    strips = [
        Samples(spacing, 0.5, region[0], region[1], -1, first - 1, columns, min(band, rows - first))
        for first in range(0, rows, band)
    ]
    height = np.concatenate([terrain.source.land.relief.cells(strip)[0].height for strip in strips])
    above = height[1:-1, 1:-1] - terrain.sea_level
    land = _ramp(above / max(above.max(), _LEAST_RELIEF), _LAND) * _hill_shade(height, spacing)[..., None]
    return np.clip(np.where(above[..., None] > 0, land, _ramp(-above, _SEA)), 0, 255).astype(np.uint8)


def _ramp(
    values: Float64Array, stops: dict[float, tuple[int, int, int]] | dict[int, tuple[int, int, int]]
) -> Float64Array:
    channels = np.array(list(stops.values())).T
    return np.stack([np.interp(values, list(stops), channel) for channel in channels], axis=-1)


def _hill_shade(height: Float64Array, spacing: float) -> Float64Array:
    """1 on level ground, lit from the north-west. Gentle slopes are exaggerated so that lowland reads."""
    east, south = height[1:-1, 2:] - height[1:-1, :-2], height[2:, 1:-1] - height[:-2, 1:-1]
    steepness = np.hypot(east, south) / (2 * spacing)
    towards_light = (east + south) / (2 * spacing * np.sqrt(2))
    return 1 + 0.42 * towards_light / (0.22 + steepness) - 0.2 * steepness / (1 + steepness)  # type: ignore[no-any-return]
