"""The colours of the ground's layers. Grass has none of its own: it takes each vertex's tint."""

import numpy as np

from headwater.components.surface import LAYERS

_SRGB = {
    "grass": (0, 0, 0),
    "earth": (104, 76, 54),
    "rock": (158, 146, 126),
    "sand": (222, 202, 154),
    "snow": (238, 242, 248),
    "path": (182, 164, 134),
}
LAYER_COLORS = (np.array([_SRGB[name] for name in LAYERS]) / 255).astype(np.float32)
