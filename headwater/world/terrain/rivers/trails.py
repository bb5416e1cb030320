"""The footpath beside a main river.

It follows the valley floor as it is before terracing, so it has no walls. Where the river lies far above
or below that, on either side of a tall fall, the path swings out and becomes a ramp through the cliff.
"""

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import encloses, lengths, right_normals, smoothed, upper_envelope
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond, Stream, Trail, WaterPlan, main_streams

_GAP = 1.15  # steps of `Gauge.pitch` between the valley's level floor and the path
_SWING, _LEAST_SWING = 2.0, 1.7  # metres out for each metre that the river is above or below the path


def with_trails(survey: Survey, waters: list[Stream | Pond]) -> WaterPlan:
    """Return the finished plan, with a path beside each main river and its numbers rounded."""
    # A lake that comes after its outlet in the plan is one that the river runs through.
    outlets = ((n, lake, lake.outlet) for n, lake in enumerate(waters) if isinstance(lake, Pond))
    crossed = {waters[outlet]: lake for n, lake, outlet in outlets if outlet is not None and outlet < n}
    trails = (_lay_trail(survey, stream, crossed.get(stream)) for stream in main_streams(waters))
    return WaterPlan(tuple(waters), tuple(trails)).rounded()


def _lay_trail(survey: Survey, stream: Stream, lake: Pond | None) -> Trail:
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
    if lake:
        sides = [_round_lake(survey, side, lake, sign) for side, sign in zip(sides, (1, -1), strict=True)]
    floor = smoothed(stream.floor, 2)[kept]
    cuts: list[Float64Array] = [np.abs(survey.heights(side) - floor) for side in sides]
    easier = int(np.cumsum(cuts[1] ** 2)[-1] < np.cumsum(cuts[0] ** 2)[-1])
    return Trail(sides[easier], floor, gauge.valley_side(upper_envelope(cuts[easier] + apart[kept] / 2, 4)))


def _round_lake(survey: Survey, path: Float64Array, lake: Pond, sign: int) -> Float64Array:
    """Move the part of a path that would cross a lake onto its shore. `sign` is 1 for the river's right."""
    margin, ring = survey.gauge.floor + _GAP * survey.gauge.pitch, lake.outline[:-1]
    shore = smoothed(ring + right_normals(smoothed(ring, 3, closed=True)) * (margin + 2), 2, closed=True)
    wet = np.flatnonzero(encloses(np.vstack([shore, shore[:1]]), path))
    if not wet.size:
        return path
    first, last = (int(lengths(shore - path[end]).argmin()) for end in wet[[0, -1]])
    count = (last - first) * sign % len(shore)
    steps = first + sign * np.round(np.linspace(0, count, wet[-1] - wet[0] + 1)).astype(np.int64)
    return np.vstack([path[: wet[0]], shore[steps % len(shore)], path[wet[-1] + 1 :]])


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
