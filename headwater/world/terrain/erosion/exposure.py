"""How eroded land lies to the wind and the sun: where rain falls, and where snow would linger."""

import math

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.world.runtime.kernels import kernel
from headwater.world.terrain.erosion.filters import blurred, resized

_RAIN_POINTS = 96  # along each side of the grid that rain is worked out on
_SHADOW_GRADIENT = 0.045  # at which the air sinks and moistens again, behind a range
_LIFT_POINTS = 8  # upwind, over which rising ground wrings out rain
_HOLLOW_RADIUS = 4  # cells


def rainfall(
    height: Float32Array, spacing: float, wind: tuple[float, float], sea_level: float
) -> Float32Array:
    """Return a grid from 0, deep in a rain shadow, through 0.5 to 1 on a high windward slope."""
    step = max(max(height.shape) // _RAIN_POINTS, 1)
    land = blurred(np.maximum(height.astype(np.float64), sea_level), max(step // 2, 1))
    coarse = resized(land, (max(len(land) // step, 2), max(land.shape[1] // step, 2)), 0.0, 0)
    size = math.sqrt(wind[0] * wind[0] + wind[1] * wind[1])
    gain = _lift_less_shadow(coarse, wind[0] / size, wind[1] / size, _SHADOW_GRADIENT * spacing * step)
    gain = 3.6 * blurred(gain, 1) / max(float(np.ptp(coarse)), 100.0)
    rain = 0.5 + 0.5 * gain / np.sqrt(1 + gain * gain)
    return resized(rain, height.shape, 0.0, 0).astype(np.float32)


@kernel
def _lift_less_shadow(height: Float64Array, east: float, south: float, sinking: float) -> Float64Array:
    """Return the metres that the wind has just climbed, less those by which ground upwind stands over it."""
    out, (rows, columns) = np.empty_like(height), height.shape
    for row in range(rows):
        for column in range(columns):
            here, lift, shadow = height[row, column], 0.0, 0.0
            for n in range(-_LIFT_POINTS, rows + columns):  # air begins to rise before it reaches a slope
                j, i = math.floor(row - n * south + 0.5), math.floor(column - n * east + 0.5)
                if 0 <= j < rows and 0 <= i < columns:
                    shadow = max(shadow, height[j, i] - here - n * sinking) if n > 0 else shadow
                    lift += (here - height[j, i]) * np.sign(n) if n <= _LIFT_POINTS else 0.0
            out[row, column] = lift / (2 * _LIFT_POINTS) - shadow
    return out


def shelter(height: Float32Array, spacing: float) -> Float32Array:
    """Return a grid from −1 on a sunny crest to 1 in a hollow that faces north."""
    land = height.astype(np.float64)
    hollow = (blurred(land, _HOLLOW_RADIUS) - land) / spacing
    northward = np.gradient(blurred(land, 1), axis=0) / spacing
    return (0.6 * hollow + northward).clip(-1, 1).astype(np.float32)
