"""Find the ocean in a heightmap that gives only the water's surface."""

import numpy as np

from headwater.arrays import BoolArray
from headwater.world.terrain.rivers.drainage import label_regions


def ocean_among(level: BoolArray) -> BoolArray:
    """Return which of the samples at exactly sea level are sea: flats of 3 × 3, and all that joins them.

    The rest are land that passes through that height.
    """
    padded = np.pad(level, 1, "edge")
    threes = padded[:-2] & padded[1:-1] & padded[2:]
    flats = threes[:, :-2] & threes[:, 1:-1] & threes[:, 2:]
    if not flats.any():
        return flats
    groups = label_regions(level.ravel(), level.shape[1]).reshape(level.shape)
    return np.isin(groups, np.unique(groups[flats]))
