"""Choose a good place to begin."""

import numpy as np

from headwater.world.fields.grids import Samples, sample_points
from headwater.world.land.source import GroundSource
from headwater.world.queries.sampling import drop_points

_SEARCH_POINTS = 96  # along each side
_SEARCH_REACH = 6000.0  # metres from the origin
_VIEW = 900.0  # metres to the high ground that one would like to see
_CANDIDATES = 48
_LEVEL_ENOUGH = 0.97  # the normal's upward part


def find_start(source: GroundSource) -> tuple[float, float, float]:
    """Dry, level, low ground with high ground in view; failing that, the best that there is."""
    reach_x, reach_z = (min(edge * 0.95, _SEARCH_REACH) for edge in source.grid.bounds[2:])
    spacing = 2 * max(reach_x, reach_z) / _SEARCH_POINTS
    i, j = int(reach_x / spacing), int(reach_z / spacing)
    samples = Samples(spacing, 0.0, 0.0, 0.0, -i, -j, 2 * i + 1, 2 * j + 1)
    sea = source.land.settings.sea_level
    height, points = source.land.relief.cells(samples)[0].height - sea, sample_points(samples, 0)
    steps = max(round(_VIEW / spacing), 1)
    windows = np.lib.stride_tricks.sliding_window_view
    highest = windows(np.pad(height, steps, "edge"), 2 * steps + 1, axis=0).max(axis=-1)
    highest = windows(highest, 2 * steps + 1, axis=1).max(axis=-1)
    lowland = np.median(height[height > 0]) if (height > 0).any() else 0.0
    score = np.where(height > 1, 0.1 * highest - abs(height - lowland), height - 1e6).ravel()
    score -= np.sqrt((points**2).sum(axis=0)) / 1000
    best = np.argsort(-score, kind="stable")[:_CANDIDATES]
    for x, z in points.T[best].tolist():
        ring = np.array([[x, x - 1, x + 1, x, x], [z, z, z, z - 1, z + 1]])
        found = drop_points(source, ring)
        if found[0, 0] > sea and found[:, 2].min() > _LEVEL_ENOUGH and np.ptp(found[:, 0]) < 0.5:
            return x, float(found[0, 0]), z
    x, z = points[:, best[0]].tolist()
    return x, float(drop_points(source, np.array([[x], [z]]))[0, 0]), z


def best_view(source: GroundSource, position: tuple[float, float, float]) -> float:
    """The yaw from `position` towards the land that stands highest in the sky, beyond the near hills."""
    spacing, count = _VIEW / 8, 20
    samples = Samples(spacing, 0.0, position[0], position[2], -count, -count, 2 * count + 1, 2 * count + 1)
    rise = source.land.relief.cells(samples)[0].height.ravel() - position[1]
    x, z = sample_points(samples, 0) - [[position[0]], [position[2]]]
    best = np.argmax(rise / np.maximum(np.hypot(x, z), _VIEW / 2))
    return float(np.degrees(np.arctan2(-x[best], -z[best])))
