"""Find where a course ends: in the sea, or in the first accepted water that it meets."""

import enum
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.geometry.piecewise import piecewise_linear
from headwater.world.geometry.polylines import encloses, lengths
from headwater.world.terrain.rivers.corridors import Contact
from headwater.world.terrain.rivers.courses import extend_to
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond, Stream

# Lengths are counted in steps of `Gauge.pitch`.
POOL_REACH = 6  # a river stays level this far from the middle of its pool
_JOINING = 4  # how far downstream of where it first comes near that a tributary joins
_INTO_LAKE = 2  # how far past the shore a course ends


class End(enum.Enum):
    """What a route leads to."""

    SEA = enum.auto()
    EDGE = enum.auto()
    WATER = enum.auto()  # a river or a lake that has been accepted


class Mouth(NamedTuple):
    """A course, and how it meets the water that it ends in."""

    course: Float64Array  # as far as its end
    tail: Float64Array  # the floor of its last points, which the other water fixes
    cliff: float  # the cliff fraction there
    into: int | None  # None is the sea, or the world's edge
    approach: int = 8  # points before the tail that must be nearly level


def sea_mouth(course: Float64Array) -> Mouth:
    return Mouth(course, np.zeros(0), 0.0, None)


def lake_mouth(survey: Survey, course: Float64Array, lake: Pond, contact: Contact) -> Mouth | None:
    shore, pitch = lake.outline[contact.point], survey.gauge.pitch
    direction = shore - course[contact.at, :2]
    target = shore + direction / lengths(direction) * _INTO_LAKE * pitch
    if lake.pool or not encloses(lake.outline, target[None])[0]:
        return None
    course = extend_to(course[: contact.at + 1], target, pitch)
    mouth = Mouth(course, np.full(len(course) - contact.at, lake.floor), lake.cliff, contact.owner)
    return mouth._replace(approach=0) if lake.natural else mouth


def confluence(survey: Survey, course: Float64Array, river: Stream, contact: Contact) -> Mouth | None:
    """Join a course to a river at one level. Return None unless the river runs gently there, with no fall."""
    reach = slice(contact.point - _JOINING - 1, contact.point + 2 * _JOINING + 1)
    if reach.start < POOL_REACH or reach.stop > len(river.xz):
        return None
    level, cliff, floor = river.level[reach], river.cliff[reach], river.floor[reach]
    abrupt = (level[:-1] - level[1:]).max() > survey.junction_drop / 4 or np.ptp(level) > survey.junction_drop
    if abrupt or (cliff.any() and np.ptp(np.searchsorted(survey.relief.terrace_edges, floor))):
        return None
    for join in range(contact.point + _JOINING, reach.stop - 1):
        heading, flow = river.xz[join] - course[contact.at, :2], river.xz[join] - river.xz[join - 2]
        if (heading * flow).sum() >= survey.least_alignment * lengths(heading) * lengths(flow):
            break
    else:
        return None  # its last points would climb the river's own slope
    course = extend_to(course[: contact.at + 1], river.xz[join], survey.gauge.pitch)
    beside = survey.places_along(river.xz[reach], course[contact.at :, :2])
    tail = piecewise_linear(beside, np.arange(len(floor)), floor)
    return Mouth(course, np.minimum.accumulate(tail), float(cliff[0]), contact.owner)
