"""Plan the rivers and lakes that a recipe draws. Lakes come first, so that rivers can meet their level."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterWarning
from headwater.world.geometry.piecewise import piecewise_linear
from headwater.world.geometry.polylines import arc_lengths, resampled, smoothed, upper_envelope
from headwater.world.terrain.rivers.profiles import read_banks
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.rings import even_odd_area
from headwater.world.terrain.water.plan import Pond, Stream

_STEEPEST = 0.9  # the gradient of a cascade
_STEEPEST_WITH_PATH = 0.4
_MOST_UPHILL = 0.5  # metres by which a river's own heights may rise before it is worth a warning


def authored_waters(survey: Survey, shapes: Sequence[Any]) -> list[Stream | Pond]:
    waters: list[Stream | Pond] = [_pond(survey, each) for each in shapes if isinstance(each, kinds.Lake)]
    rivers = [each for each in shapes if isinstance(each, kinds.River)]
    if not rivers:
        return waters
    import shapely

    courses = [_course(survey, river) for river in rivers]
    lakes = [even_odd_area([lake.outline, *lake.islands]) for lake in waters if isinstance(lake, Pond)]
    tree = shapely.STRtree([*lakes, *(shapely.linestrings(course[:, :2]) for course in courses)])
    for river, course in zip(rivers, courses, strict=True):
        here, reach = len(waters), course[:, 2] / 2 + 2 * survey.gauge.floor
        points, met = tree.query(shapely.points(course[:, :2]), "dwithin", reach)
        pinned = np.full(len(course), np.nan)
        for other in np.unique(met[met < here])[::-1].tolist():
            near, water = points[met == other], waters[other]
            if isinstance(water, Pond):
                pinned[near] = water.floor
            else:
                along = shapely.line_locate_point(tree.geometries[other], shapely.points(course[near, :2]))
                pinned[near] = piecewise_linear(along, arc_lengths(water.xz), water.floor)
        heads = met[(points == 0) & (met < len(lakes))].tolist()
        mouths = met[(points == len(course) - 1) & (met != here)].tolist()
        source = min(heads, default=None)
        if source is not None:
            waters[source] = replace(waters[source], outlet=here)
        # Two rivers that end together do not each run into the other.
        onward = [n for n in mouths if n < here or np.any(courses[n - len(lakes)][-1, :2] != course[-1, :2])]
        waters.append(_stream(survey, river, course, pinned, source, min(onward, default=None)))
    return waters


def _pond(survey: Survey, lake: kinds.Lake) -> Pond:
    gauge = survey.gauge
    outline, *islands = (curve.subdivided(gauge.pitch).xz for curve in lake.curves())
    floor = survey.heights(outline).min() if lake.height is None else lake.height + gauge.freeboard
    floor = max(float(floor), survey.sea_level + gauge.freeboard)
    return Pond(outline, floor, 0.0, lake.depth, side=lake.falloff, islands=tuple(islands))


def _course(survey: Survey, river: kinds.River) -> Float64Array:
    """Return rows of x, z, width, depth and the banks' greatest height, starting at the higher end."""
    gauge, (curve,) = survey.gauge, river.curves()
    curve = curve.subdivided(gauge.pitch / 2)
    given = river.width, river.depth, np.zeros(1) if river.height is None else river.height + gauge.freeboard
    course = np.column_stack([curve.xz, *(curve.profile(each).at(curve.along)[0] for each in given)])
    course = resampled(course, gauge.pitch)
    course[:, 2] = np.maximum(course[:, 2], 2 * gauge.narrowest)
    if river.height is None:
        course[:, 4] = read_banks(survey, course, course[:, 2] / 2).low
    is_reversed = course[-1, 4] > course[0, 4] + gauge.freeboard and not river.downstream
    return course[::-1].copy() if is_reversed else course


def _stream(
    survey: Survey,
    river: kinds.River,
    course: Float64Array,
    pinned: Float64Array,
    source: int | None,
    into: int | None,
) -> Stream:
    """Fit a falling floor to a course. `pinned` is the floor of any other water nearby, or NaN."""
    gauge, highest = survey.gauge, np.where(np.isnan(pinned), course[:, 4], pinned)
    floor = np.minimum.accumulate(highest)
    if river.height is None:
        floor = np.minimum(floor, smoothed(np.minimum(floor, smoothed(floor, 2)), 1))
    drops = arc_lengths(course) * (_STEEPEST_WITH_PATH if river.path else _STEEPEST)
    floor = np.minimum.accumulate((floor + drops)[::-1])[::-1] - drops
    # Its banks are built up where it must stay as high as the water that it runs into.
    floor = np.maximum(floor, np.maximum.accumulate(np.nan_to_num(pinned, nan=-np.inf)[::-1])[::-1])
    floor = np.minimum.accumulate(np.where(np.isnan(pinned), floor, pinned))
    floor = np.maximum(floor, survey.sea_level + gauge.freeboard)
    if river.height is not None and (course[:, 4] - np.minimum.accumulate(course[:, 4])).max() > _MOST_UPHILL:
        x, z = course[0, :2]
        message = f"the river from ({x:.0f}, {z:.0f}) has heights that rise: it stays level there"
        warnings.warn(message, HeadwaterWarning, stacklevel=2)
    level = np.where(floor <= survey.sea_level + gauge.freeboard, survey.sea_level, floor - gauge.freeboard)
    cut = np.abs(np.maximum(survey.heights(course), survey.sea_level) - floor)
    side = np.full(len(cut), river.falloff) if river.falloff else gauge.valley_side(upper_envelope(cut, 6))
    main = river.path and bool((level > survey.sea_level).sum() > 2)
    xz, half_width, depth = course[:, :2].copy(), course[:, 2] / 2, course[:, 3].copy()
    return Stream(xz, floor, np.zeros(len(floor)), level, half_width, depth, side, main, source, into)
