"""Conversion between sRGB and linear light."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array


def linear_light(srgb: ArrayLike) -> Float64Array:
    color = np.asarray(srgb, np.float64)
    return np.where(color < 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)


def srgb_of(linear: Any) -> Any:
    """The inverse of `linear_light`."""
    return np.minimum(np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055), 1)
