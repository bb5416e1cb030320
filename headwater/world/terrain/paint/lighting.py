"""The colours of the sun and the sky at each hour."""

import functools
import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array

_NOON_TILT = math.radians(34)  # of the sun from overhead
_MOON_RISES = -0.06  # the sine of the sun's elevation, below which the moon casts the shadows

# `_LIGHTS` and `_SKIES` are in linear light, with a row for each of these sines of the sun's elevation.
_ELEVATIONS = (-0.26, _MOON_RISES, 0.03, 0.2, 0.5, 0.85)
_LIGHTS = (  # direct, from the sky, and from the ground
    ((0.16, 0.21, 0.36), (0.05, 0.07, 0.16), (0.03, 0.04, 0.07)),
    ((0.0, 0.0, 0.0), (0.2, 0.26, 0.5), (0.15, 0.15, 0.22)),
    ((1.9, 0.75, 0.26), (0.36, 0.44, 0.74), (0.4, 0.36, 0.38)),
    ((2.1, 1.36, 0.64), (0.38, 0.53, 0.82), (0.54, 0.53, 0.46)),
    ((1.6, 1.28, 0.84), (0.37, 0.52, 0.78), (0.62, 0.6, 0.46)),
    ((1.26, 1.1, 0.84), (0.37, 0.52, 0.78), (0.63, 0.62, 0.48)),
)
_SKIES = (  # the zenith, the horizon, the glow round the sun, and near haze
    ((0.003, 0.007, 0.028), (0.016, 0.028, 0.07), (0.0, 0.0, 0.0), (0.01, 0.02, 0.055)),
    ((0.025, 0.05, 0.17), (0.2, 0.17, 0.28), (0.6, 0.17, 0.03), (0.09, 0.1, 0.22)),
    ((0.06, 0.15, 0.38), (0.6, 0.46, 0.44), (0.95, 0.36, 0.0), (0.24, 0.25, 0.45)),
    ((0.07, 0.24, 0.58), (0.7, 0.7, 0.68), (0.56, 0.34, 0.04), (0.27, 0.4, 0.66)),
    ((0.055, 0.26, 0.68), (0.62, 0.77, 0.87), (0.2, 0.18, 0.06), (0.22, 0.42, 0.78)),
    ((0.05, 0.26, 0.7), (0.58, 0.75, 0.89), (0.15, 0.15, 0.07), (0.22, 0.43, 0.8)),
)
_COLORS = np.concatenate([_LIGHTS, _SKIES], axis=1)


class Lighting(NamedTuple):
    """The directions and colours of the light at one hour."""

    light: Float64Array  # towards what casts the shadows: the sun, or the moon
    sun: Float64Array
    night: float  # from 0 to 1
    colors: Float64Array  # a row for each column of the tables


@functools.lru_cache(1)
def lighting_at(hour: float) -> Lighting:
    angle = (hour - 12) / 24 * math.tau
    high = math.cos(angle)
    sun = np.array([-math.sin(angle), high * math.cos(_NOON_TILT), high * math.sin(_NOON_TILT)])
    weights = [np.interp(sun[1], _ELEVATIONS, row) for row in np.eye(len(_ELEVATIONS))]
    colors = np.tensordot(weights, _COLORS, 1)
    light = sun.copy() if sun[1] > _MOON_RISES else -sun
    light[1] = math.hypot(max(light[1], 0), 0.07)  # level light would stretch shadows without end
    night = float(np.interp(sun[1], (-0.24, _MOON_RISES), (1, 0)))
    return Lighting(light / np.linalg.norm(light), sun, night, colors)
