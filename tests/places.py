"""Find telling places on a continent."""

import numpy as np

from headwater.world.fields.grids import Samples, sample_points


def survey(terrain, spacing=20.0):
    """x, z and height over the whole world, from the fields."""
    count = int(terrain.bounds[2] / spacing)
    samples = Samples(spacing, 0.5, 0.0, 0.0, -count, -count, 2 * count, 2 * count)
    height = terrain.source.land.read(samples).cells.height
    x, z = sample_points(samples, 0).reshape(2, *height.shape)
    return x, z, height


def tallest_cliff(terrain):
    x, z, height = survey(terrain)
    at = np.unravel_index(np.abs(np.diff(height, axis=1)).argmax(), (len(height), len(height) - 1))
    return float(x[at]) + 10, float(z[at])
