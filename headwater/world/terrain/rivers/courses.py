"""Turn a route over the graph into a course that winds along the valley floor."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import arc_lengths, resampled, right_normals, smoothed
from headwater.world.terrain.rivers.survey import Survey

# Lengths are in steps of the course, which is `Gauge.pitch`.
_COARSE_STEP = 4
_PROBE = 3.0  # how far to each side the ground is sampled
_MAX_SHIFT = 2.2  # the most that one iteration moves the course downhill
_BEND_LENGTH, _BEND_WIDTH = 34.0, 12.0
_KINK_LENGTH, _KINK_WIDTH = 7.0, 0.6
_LEVEL, _STEEP = 0.02, 0.16  # gradients between which bends die out
_EDGE_MARGIN = 8.0  # kept clear of the world's edge, for the banks and the path
_MOUTH_DEPTH = 0.8  # metres of sea in which a course ends


def meander(survey: Survey, route: Float64Array) -> Float64Array:
    """Return a meandering course along a route. Both have rows of x, z and catchment."""
    pitch = survey.gauge.pitch
    line = smoothed(resampled(route, _COARSE_STEP * pitch), 2)
    for _ in range(3):
        across = right_normals(line)
        right, left = survey.heights(line[:, :2] + across * np.array([[[1]], [[-1]]]) * (_PROBE * pitch))
        tilt = (left - right) / (2 * _PROBE * pitch)
        line[:, :2] += across * smoothed(_MAX_SHIFT * pitch * tilt / (np.abs(tilt) + 0.03), 1)[:, None]
        line = smoothed(resampled(line, _COARSE_STEP * pitch), 1)
    ground = survey.heights(line)
    gradient = smoothed(np.abs(np.diff(ground, append=ground[-1])) / (_COARSE_STEP * pitch), 2)
    freedom = (1 - 0.8 * smoothstep_array(gradient, _LEVEL, _STEEP)) * survey.room_to_bend(
        line, _BEND_WIDTH * pitch
    )
    line = smoothed(resampled(np.column_stack([line, freedom, _bend_sizes(survey, line)]), pitch), 3)
    along = arc_lengths(line) / pitch
    if survey.rules.varied:
        along, line[:, 3] = np.cumsum(1 / line[:, 4]), line[:, 3] * line[:, 4] * (0.8 + 0.2 * line[:, 4])
    offset = np.full(len(line), route[0, 0] + route[0, 1])
    swing = survey.noise(np.column_stack([along / _BEND_LENGTH, offset]))
    swing *= _BEND_WIDTH * pitch * survey.rules.meander * line[:, 3] * smoothstep_array(along, 0, 10)
    if survey.least_estuary:  # it must end where its route does, which may be a narrow inlet
        swing *= smoothstep_array(along[-1] - along, 2, 16)
    line[:, :2] += right_normals(smoothed(line, 6)) * swing[:, None]
    line = resampled(smoothed(line[:, :3], 2), pitch)
    if survey.rules.varied:
        line[:, :2] += right_normals(line) * _kinks(survey, line)[:, None]
    line[:, 2] = np.maximum.accumulate(smoothed(line[:, 2], 6))
    return line


def _kinks(survey: Survey, line: Float64Array) -> Float64Array:
    """Return the metres by which a brook swerves to the right, as if round boulders. A river does not."""
    steps, pitch = np.arange(len(line), dtype=np.float64), survey.gauge.pitch
    size = smoothstep_array(survey.gauge.half_widths(line[:, 2]), 2 * pitch, pitch / 2)
    size *= smoothstep_array(-np.gradient(smoothed(survey.heights(line), 4)) / pitch, 0.4, 0.22)
    size *= smoothstep_array(np.minimum(steps, steps[::-1]), 2, 8) * min(survey.rules.meander, 1)
    return (
        size
        * _KINK_WIDTH
        * pitch
        * survey.noise(np.column_stack([steps / _KINK_LENGTH, 0 * steps + line[0, 0]]))
    )


def _bend_sizes(survey: Survey, line: Float64Array) -> Float64Array:
    """Return how many times as long as a brook's a river's bends are: wide rivers sweep over their plains."""
    if not survey.rules.varied:
        return np.ones(len(line))
    room = survey.room_to_bend(line, 2.5 * _BEND_WIDTH * survey.gauge.pitch)
    growth = np.clip(survey.gauge.half_widths(line[:, 2]) / 8 - 0.4, 0, 1.3)
    return smoothed(1 + growth * (0.5 + room / 2), 4)


def out_to_sea(survey: Survey, course: Float64Array) -> Float64Array | None:
    """Return the course as far as the open sea, or None if it does not get there."""
    ground = survey.heights(course) - survey.sea_level
    deep = np.flatnonzero(ground <= max(-_MOUTH_DEPTH, ground.min()))
    if ground.min() > -0.05 or deep[0] < 8:
        return None
    return course[: max(deep[0], (ground < 0).argmax() + survey.least_estuary) + 1]


def within_bounds(survey: Survey, course: Float64Array) -> Float64Array:
    """Return the last stretch of a course that stays clear of the world's edge."""
    low, high = survey.inset(_EDGE_MARGIN)
    inside = ((course[:, :2] > low) & (course[:, :2] < high)).all(axis=1) & survey.owns(course)
    end = np.flatnonzero(inside).max(initial=-1) + 1
    return course[np.flatnonzero(~inside[:end]).max(initial=-1) + 1 : end]


def out_of_the_world(survey: Survey, course: Float64Array) -> Float64Array:
    """Return a course that ends near the world's edge, carried straight on to that."""
    gaps = (survey.inset(0.05) - course[-1, :2]).ravel()
    nearest, target = np.abs(gaps).argmin(), course[-1, :2].copy()
    target[nearest % 2] += gaps[nearest]
    return extend_to(course, target, survey.gauge.pitch)


def extend_to(course: Float64Array, target: Float64Array, pitch: float) -> Float64Array:
    """Return the course extended in a curve to the point `target`."""
    kept = max(len(course) - 8, 0)
    tail = resampled(np.vstack([course[kept:], [*target, course[-1, 2]]]), pitch)
    return np.vstack([course[:kept], resampled(smoothed(tail, 2), pitch)])
