"""The colours of the ground's layers. Grass has none of its own: it takes each vertex's tint."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array
from headwater.components.surface import LAYERS

_SRGB = {
    "grass": (0, 0, 0),
    "earth": (104, 76, 54),
    "rock": (166, 158, 142),
    "sand": (208, 192, 150),
    "snow": (238, 242, 248),
    "path": (176, 164, 138),
}
LAYER_COLORS = (np.array([_SRGB[name] for name in LAYERS]) / 255).astype(np.float32)


def linear_light(srgb: ArrayLike) -> Float64Array:
    color = np.asarray(srgb, np.float64)
    return np.where(color < 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)


def srgb_of(linear: Any) -> Any:
    """The inverse of `linear_light`."""
    return np.minimum(np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055), 1)
