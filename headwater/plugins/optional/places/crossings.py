"""Put stepping stones and bridges where a river's path crosses a tributary. The least are left as fords."""

import functools
from collections.abc import Iterator

import numpy as np

import headwater as hw
from headwater.plugins.optional.places.survey import Survey

_FORD, _STONES, _BRIDGE = 3.2, 8.0, 14.0  # the widest water for each, in metres
_STONES_FOOTPRINT = [(-0.6, -3.0), (0.6, -3.0), (0.6, 3.0), (-0.6, 3.0)]
_BRIDGE_FOOTPRINT = [(-3.5, -15.5), (3.5, -15.5), (3.5, 15.5), (-3.5, 15.5)]


def crossings(survey: Survey) -> Iterator[hw.shapes.Landmark]:
    trails = [river.trail[:, ::2] for river in survey.rivers if river.trail is not None]
    trails = [hw.geometry.resample(trail, 2.0) for trail in trails if len(trail) > 1]
    path = np.vstack([np.zeros((0, 2)), *trails])
    for river in (river for river in survey.rivers if not river.main):
        tail = river.course[-24:]
        near = np.flatnonzero(hw.geometry.lengths(path[1:-1] - tail[-1, ::2]) < 90) + 1
        gaps = hw.geometry.lengths(path[near, None] - tail[:, ::2])
        if gaps.min(initial=9) > 3:
            continue
        step, point = np.unravel_index(gaps.argmin(), gaps.shape)
        (x, level, z), width = tail[point].tolist(), float(river.width[-24:][point])
        heading = path[near[step] + 1] - path[near[step] - 1]
        across = hw.geometry.right_normals(tail[:, ::2])[point]
        square_on = abs((heading * across).sum()) > 0.85 * hw.geometry.lengths(heading)
        if not (square_on and _FORD < width < _BRIDGE) or survey.at(tail[point, ::2]).claim_distance < 15.9:
            continue
        yaw = round(hw.geometry.yaw_towards(*heading), 2)
        if width < _STONES:
            stones = functools.partial(hw.shapes.Landmark, stance="free", footprint=_STONES_FOOTPRINT)
            yield stones("stepping_stones", (x, z), yaw=yaw, height=level, scale=round(width / 6, 2))
        else:
            bridge = functools.partial(hw.shapes.Landmark, scale=1.1, footprint=_BRIDGE_FOOTPRINT)
            yield bridge("kit.bridge", (x, z), yaw=yaw, height=level + 0.6)
