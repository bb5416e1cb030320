"""A grid of numbers as its file holds them."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from headwater.arrays import Region
from headwater.errors import HeadwaterError

MAX_SAMPLES = 8193 * 8193


class Raster(NamedTuple):
    values: NDArray[Any]  # [row, column], from the north-west; NaN where there is no data
    top: float | None  # the highest value that the format can hold; None if the values are metres
    spacing: tuple[float, float] | None = None  # metres along x and z
    extent: Region | None = (
        None  # the longitude and latitude of its outermost samples: west, south, east, north
    )
    notes: tuple[str, ...] = ()  # what was assumed


def check_size(width: int, height: int) -> None:
    if min(width, height) < 2:
        raise HeadwaterError(f"it is {width} × {height}, and a heightmap is at least 2 × 2")
    if width * height > MAX_SAMPLES:
        raise HeadwaterError(f"it is {width:,} × {height:,}, and the limit is {MAX_SAMPLES:,} samples")


def metres_in_a_degree(latitude: float) -> tuple[float, float]:
    """Eastward and northward, on WGS 84. They are rounded, since a sine's last bit differs by CPU."""
    sin, cos = math.sin(math.radians(latitude)), math.cos(math.radians(latitude))
    bulge = 1 - 0.00669437999 * sin * sin
    across = math.radians(6_378_137 / math.sqrt(bulge))
    return max(round(across * cos, 1), 1.0), round(across * (1 - 0.00669437999) / bulge, 1)


def in_degrees(values: NDArray[Any], west: float, north: float, steps: tuple[float, float]) -> Raster:
    """Of heights in metres, whose first sample is at that longitude and latitude."""
    east, south = west + (values.shape[1] - 1) * steps[0], north - (values.shape[0] - 1) * steps[1]
    across, down = metres_in_a_degree((north + south) / 2)
    note = f"its cells are in degrees, measured at latitude {(north + south) / 2:.2f}"
    spacing = round(steps[0] * across, 3), round(steps[1] * down, 3)
    return Raster(values, None, spacing, (west, south, east, north), (note,))
