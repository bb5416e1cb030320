"""A river's long profile: the height of its valley floor, and where its waterfalls are."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.geometry.polylines import arc_lengths, right_normals, smoothed
from headwater.world.terrain.rivers.mouths import Mouth
from headwater.world.terrain.rivers.survey import Survey

_LEAST_GRADIENT = 0.0004
_LOWEST_FALL = 0.5  # metres; a lower wall is smoothed into the stream
_SPRING_RAMP = (0.0, 0.1, 0.35, 0.7)  # shares of the steepest gradient, over a spring's first points
_DEEPEST_RAVINE = 12.0  # metres
_FALL_ROOM = 4  # points of the course needed on each side of a fall
_APPROACH_GRADIENT, _EASING = 0.04, (0.6, 0.3, 0.15)  # gradients: before a junction, and before that


class Banks(NamedTuple):
    """The smooth ground along a course: the lowest of its middle and both banks, and its middle."""

    low: Float64Array
    middle: Float64Array


def read_banks(survey: Survey, course: Float64Array, half_width: Float64Array) -> Banks:
    out = right_normals(course) * (half_width + survey.gauge.floor)[:, None]
    heights = survey.heights(course[:, :2] + out * np.array([[[0]], [[1]], [[-1]]]))
    return Banks(heights.min(axis=0), heights[0])


def falling_floor(survey: Survey, mouth: Mouth, highest: Float64Array, gradient: float) -> Float64Array:
    """Return the highest floor under `highest` that always falls, by at most `gradient`, to the mouth's tail.

    With no tail it ends level with the sea.
    """
    course, tail = mouth.course, mouth.tail
    along = arc_lengths(course)
    floor = np.minimum.accumulate(highest + along * _LEAST_GRADIENT) - along * _LEAST_GRADIENT
    floor = smoothed(np.minimum(floor, smoothed(floor, 2)), 1)
    natural = -np.gradient(smoothed(floor, 2)) / survey.gauge.pitch
    is_torrent, least = gradient > survey.rules.max_gradient, survey.rules.max_gradient
    gradients = np.clip(2 * natural, least / 2 if is_torrent else least, gradient)  # steep only where land is
    gradients[: len(_SPRING_RAMP)] *= _SPRING_RAMP
    free = len(course) - len(tail)
    if len(tail):
        floor[:free] = np.maximum(floor[:free], tail[0] + (along[free] - along[:free]) * _LEAST_GRADIENT)
        floor[free:] = tail
        gradients[max(free - mouth.approach, 0) :] = _APPROACH_GRADIENT
    if len(tail) and is_torrent:  # ease a torrent onto the level water that it ends in
        easing = gradients[max(free - mouth.approach - len(_EASING), 0) : max(free - mouth.approach, 0)]
        np.minimum(easing, _EASING[len(_EASING) - len(easing) :], out=easing)
    drops = np.cumsum(np.diff(along, prepend=0) * gradients)
    floor[: free + 1] = np.minimum.accumulate((floor + drops)[: free + 1][::-1])[::-1] - drops[: free + 1]
    floor[free:] = tail
    return np.maximum(np.minimum.accumulate(floor), survey.sea_level + survey.gauge.freeboard)


def cliff_fractions(
    survey: Survey, course: Float64Array, floor: Float64Array, fixed: list[tuple[float, float]]
) -> tuple[Float64Array, int | None]:
    """Return each point's cliff fraction: that of the wall where the course crosses its terrace.

    It changes only between terraces, where it has no effect, so the water never rises. `fixed` gives
    (height, fraction) for the terraces that the river shares with other water. Where that would cut a
    ravine through a tall cliff, the point at its top is returned too.
    """
    edges = survey.relief.terrace_edges
    if not len(edges):
        return np.zeros(len(floor)), None
    terrace, fractions = np.searchsorted(edges, floor), np.zeros(len(edges) + 1)
    banded = np.clip(terrace, 1, len(edges) - 1)
    above_wall = floor >= (edges[banded - 1] + edges[banded]) / 2
    crossings = np.flatnonzero(above_wall[:-1] & ~above_wall[1:])
    crossings = crossings[(crossings >= _FALL_ROOM) & (crossings < len(floor) - _FALL_ROOM - 1)]
    crossings = crossings[terrace[crossings - 1] == terrace[crossings + 2]]
    walls = survey.relief.walls_at(course[crossings, :2], floor[crossings])
    steps = edges[banded[crossings]] - edges[banded[crossings] - 1]
    fractions[terrace[crossings]] = np.where(walls >= _LOWEST_FALL, np.minimum(walls / steps, 0.98), 0)
    for height, fraction in fixed:
        fractions[np.searchsorted(edges, height)] = fraction
    ravines = crossings[np.abs(fractions[terrace[crossings]] * steps - walls) > _DEEPEST_RAVINE]
    return fractions[terrace], int(ravines[0]) if ravines.size else None
