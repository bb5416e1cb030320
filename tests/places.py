"""Find telling places in a world."""

import numpy as np

from headwater.world.fields.grids import Samples, sample_points
from headwater.world.terrain.edits.revision import UNEDITED
from headwater.world.terrain.mesher import Mesher


def survey(terrain, spacing=20.0):
    """x, z and height over the whole world, or round the start of an endless one, from the fields."""
    (x, z), half = ((0.0, 0.0), terrain.bounds[2]) if terrain.bounds else (terrain.start[::2], 1500)
    count = int(half / spacing)
    samples = Samples(spacing, 0.5, x, z, -count, -count, 2 * count, 2 * count)
    height = terrain.parts[Mesher].read(samples, UNEDITED).cells.height
    x, z = sample_points(samples, 0).reshape(2, *height.shape)
    return x, z, height


def tallest_cliff(terrain):
    """Well within the world."""
    x, z, height = survey(terrain)
    rim = len(height) // 12 + 1
    x, z, height = (each[rim:-rim, rim:-rim] for each in (x, z, height))
    at = np.unravel_index(np.abs(np.diff(height, axis=1)).argmax(), (len(height), len(height) - 1))
    return float(x[at]) + 10, float(z[at])
