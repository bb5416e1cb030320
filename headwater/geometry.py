"""Geometry for planners and meshes. Points and vectors are NumPy arrays whose rows begin with x and z.

>>> import headwater as hw
>>> line = hw.geometry.resample([(0, 0), (40, 0), (40, 30)], spacing=2)
>>> verge = line + 3 * hw.geometry.right_normals(line)
"""

from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, coordinates
from headwater.errors import HeadwaterError, number
from headwater.world.geometry.aabb import grown as expand_region
from headwater.world.geometry.interpolation import smoothstep_array as smoothstep
from headwater.world.geometry.piecewise import piecewise_linear
from headwater.world.geometry.polylines import lengths, right_normals
from headwater.world.geometry.polylines import resampled as _resample
from headwater.world.geometry.view import yaw_towards
from headwater.world.terrain.shapes.kinds import sin_cos

__all__ = [
    "expand_region",
    "lengths",
    "piecewise_linear",
    "resample",
    "right_normals",
    "sin_cos",
    "smoothstep",
    "yaw_towards",
]


def resample(line: ArrayLike, spacing: float) -> Float64Array:
    """Return a polyline with the same ends, at even steps of about `spacing` metres."""
    points = coordinates("line", line)
    if points.ndim != 2 or not len(points) or points.shape[1] < 2:  # the kernel checks no bounds
        raise HeadwaterError(f"line must be one or more rows that begin with x and z, not {line!r:.80}")
    return _resample(points, number("spacing", spacing, 1e-3))
