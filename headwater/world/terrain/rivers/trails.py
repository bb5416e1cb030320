"""The footpath beside a main river.

It follows the valley floor as it is before terracing, so it has no walls. Where the river lies far above
or below that, on either side of a tall fall, the path swings out and becomes a ramp through the cliff.
"""

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import lengths, right_normals, smoothed, upper_envelope
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond, Stream, Trail, WaterPlan, main_streams

_GAP = 1.15  # steps of `Gauge.pitch` between the valley's level floor and the path
_SWING, _LEAST_SWING = 2.0, 1.7  # metres out for each metre that the river is above or below the path


def with_trails(survey: Survey, waters: list[Stream | Pond]) -> WaterPlan:
    """Return the finished plan, with a path beside each main river and its numbers rounded."""
    trails = (_lay_trail(survey, stream) for stream in main_streams(waters))
    return WaterPlan(tuple(waters), tuple(trails)).rounded()


def _lay_trail(survey: Survey, stream: Stream) -> Trail:
    gauge = survey.gauge
    apart = upper_envelope(np.abs(stream.level + gauge.freeboard - stream.floor), 4)
    near = stream.half_width + gauge.floor + _GAP * gauge.pitch
    swinging = smoothstep_array(apart, 2.0, 12.0)[:, None]
    spine = stream.xz + (smoothed(stream.xz, 10) - stream.xz) * swinging
    out = (
        right_normals(spine) * near[:, None]
        + right_normals(smoothed(stream.xz, 24)) * (_SWING * apart)[:, None]
    )
    kept = np.flatnonzero(stream.level > survey.sea_level)[::2]
    room = near + _LEAST_SWING * apart
    paths = [smoothed(spine + out * sign, 1)[kept] for sign in (1, -1)]
    sides = [_push_clear(path, apart[kept] > 2, stream.xz, room) for path in paths]
    floor = smoothed(stream.floor, 2)[kept]
    cuts: list[Float64Array] = [np.abs(survey.heights(side) - floor) for side in sides]
    easier = int(np.cumsum(cuts[1] ** 2)[-1] < np.cumsum(cuts[0] ** 2)[-1])
    return Trail(sides[easier], floor, gauge.valley_side(upper_envelope(cuts[easier] + apart[kept] / 2, 4)))


def _push_clear(
    path: Float64Array, chosen: BoolArray, course: Float64Array, room: Float64Array
) -> Float64Array:
    """Push the chosen points out of the river's way, where a bend has brought it back towards them."""
    for _ in range(4 if chosen.any() else 0):
        away = path[chosen, None] - course[::2]
        overlap = room[::2] - lengths(away)
        worst = np.arange(len(away)), overlap.argmax(axis=1)
        push = np.maximum(overlap[worst], 0) / np.maximum(lengths(away[worst]), 1e-6)
        path[chosen] += away[worst] * push[:, None]
        path[chosen] = smoothed(path, 1)[chosen]
    return path
