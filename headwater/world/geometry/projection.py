"""Where a world lies on the Earth, and conversion between coordinate reference systems (CRSs)."""

import functools
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.errors import HeadwaterError
from headwater.world.runtime.extras import gis_library

LONLAT, WEB_MERCATOR = "EPSG:4326", "EPSG:3857"
"""The two CRSs that need no library. Longitude always comes first."""
EARTH_RADIUS = 6_378_137.0


class Projection(NamedTuple):
    """A world's place in a CRS: `extent` there is `region` here. Points are rows of two coordinates."""

    crs: str  # well-known text, or an EPSG code
    extent: Region  # west, south, east and north
    region: Region

    def from_crs(self, points: Float64Array, crs: str | None = None) -> Float64Array:
        """Return the x and z of points in a CRS, by default its own."""
        middle, scale, origin = self._affine
        own = reproject(points, crs or self.crs, self.crs)
        if self.crs == LONLAT:  # the same meridian has several numbers
            own = own - np.round((own - middle) / 360) * (360, 0)
        return (own - middle) * scale + origin

    def to_crs(self, points: Float64Array, crs: str | None = None) -> Float64Array:
        middle, scale, origin = self._affine
        return reproject((points - origin) / scale + middle, self.crs, crs or self.crs)

    @property
    def _affine(self) -> tuple[Float64Array, Float64Array, Float64Array]:
        (low, high), (first, last) = np.reshape(self.extent, (2, 2)), np.reshape(self.region, (2, 2))
        return (low + high) / 2, (last - first) / (high - low) * (1, -1), (first + last) / 2


def reproject(points: Float64Array, source: str, target: str) -> Float64Array:
    """Convert rows of two coordinates. A point that the target cannot show is infinite."""
    if source == target:
        return points
    if (source, target) == (LONLAT, WEB_MERCATOR):
        lon, lat = np.radians(points[:, 0]), np.radians(np.clip(points[:, 1], -89.9, 89.9))
        return EARTH_RADIUS * np.column_stack([lon, np.arcsinh(np.tan(lat))])  # type: ignore[no-any-return]
    if (source, target) == (WEB_MERCATOR, LONLAT):
        east, north = points.T / EARTH_RADIUS
        return np.degrees(np.column_stack([east, np.arcsin(np.tanh(north))]))  # type: ignore[no-any-return]
    pyproj = gis_library("pyproj", "converting between coordinate systems")
    try:
        east, north = _transformer(source, target).transform(*points.T.tolist())
    except pyproj.exceptions.ProjError as error:
        raise HeadwaterError(f"the coordinate systems cannot be converted: {error!s:.160}") from None
    return np.column_stack([east, north])


def horizontal_crs(text: str) -> Any:
    """Return a CRS of pyproj's, without its heights, and without any file of shifts that the text names."""
    crs = gis_library("pyproj", "converting between coordinate systems").CRS(text).to_2d()
    return crs.source_crs if crs.is_bound and crs.coordinate_operation.grids else crs


@functools.lru_cache(16)
def _transformer(source: str, target: str) -> Any:
    import pyproj

    return pyproj.Transformer.from_crs(horizontal_crs(source), horizontal_crs(target), always_xy=True)
