"""Real land, which erosion reads and does not change."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.terrain.erosion.flow import fill_pits, flow_tree
from headwater.world.terrain.erosion.incision import LEAST_DROP, outlets_of, standing_water
from headwater.world.terrain.erosion.solver import Eroded


def surveyed(height: Float64Array, spacing: float, sea_level: float) -> Eroded:
    """Return a grid as it is, with its flow. Its sediment is what would fill its hollows."""
    outlets = outlets_of(height, standing_water(height, sea_level))
    filled = fill_pits(height, outlets, LEAST_DROP)
    flow = flow_tree(filled, outlets, 0).area.reshape(height.shape) * np.float32(spacing * spacing)
    level, sediment = ((np.round(each * 8) / 8).astype(np.float32) for each in (height, filled - height))
    return Eroded(level, flow, sediment.clip(0))
