"""Convert between a world's x and z and longitude and latitude."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import stack_args
from headwater.errors import HeadwaterError
from headwater.world.geometry.projection import LONLAT, Projection


def to_lonlat(projection: Projection | None, x: ArrayLike, z: ArrayLike) -> tuple[Any, Any]:
    points, shape = stack_args(x=x, z=z)
    lon, lat = _known(projection).to_crs(points.T, LONLAT).T
    return lon.reshape(shape)[()], lat.reshape(shape)[()]


def from_lonlat(projection: Projection | None, lon: ArrayLike, lat: ArrayLike) -> tuple[Any, Any]:
    points, shape = stack_args(lon=lon, lat=lat)
    if (np.abs(points[1]) > 90).any():
        raise HeadwaterError("a latitude is from −90 to 90: give the longitude first")
    x, z = _known(projection).from_crs(points.T, LONLAT).T
    return x.reshape(shape)[()], z.reshape(shape)[()]


def _known(projection: Projection | None) -> Projection:
    if not projection:
        raise HeadwaterError(
            "this world has no coordinate reference system (CRS): make it from a georeferenced heightmap, "
            "or from OpenStreetMap's data"
        )
    return projection
