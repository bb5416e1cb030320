"""What `rivers.varied` adds to a river: changes of width, plunge pools, a lake on its way, and oxbows."""

from collections.abc import Iterator

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import (
    arc_lengths,
    lengths,
    resampled,
    right_normals,
    smoothed,
    upper_envelope,
)
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond, Stream

_FALL, _POOL_WIDENING, _POOL_DEPTH = 3.0, 4.5, 0.7  # metres: the least drop; more half-width; more depth
_POOL = np.array([0.1, 0.6, 1.0, 0.7, 0.2])  # the share of those at each point below a fall
_STEEPEST_POOL = 1.2  # metres from one point to the next, below a fall
_SAFE_BROOK = 2.0  # metres of half-width
_LAKE_POINTS, _LAKE_MARGIN = 84, 10  # of a course: in its lake, and level beyond each end of that
_LAKE_REACHES = np.arange(20.0, 170.0, 10.0)  # the metres to each side that are tried for its shore
_LAKE_DROP, _LAKE_CUT, _LAKE_DEPTH = 9.0, 10.0, 4.0  # metres: that the river may fall there; of land flooded
_ISLAND_ROOM, _LEAST_ISLAND = 55.0, 8.0  # metres: between the river's course and the shore; of radius
_OXBOW_SPACING, _OXBOW_HALF_WIDTH, _OXBOW_RELIEF = 90, 8.0, 3.5  # points; of the river, at least; metres


def with_varied_catchment(survey: Survey, course: Float64Array) -> Float64Array:
    """Return a course whose catchment, and so its width, swells in pools and estuaries."""
    along, ground = arc_lengths(course), smoothed(survey.heights(course), 6)
    steep = smoothstep_array(-np.gradient(ground) / survey.gauge.pitch, 0.03, 0.2)
    reaches, pools = (survey.noise(np.column_stack([along / n, along * 0 + course[0, 0]])) for n in (130, 24))
    estuary = smoothstep_array(ground - survey.sea_level, 5.0, 0.5)
    share = (1 + 0.5 * reaches + 0.7 * pools * steep).clip(0.3) * (1 - 0.5 * steep) * (1 + 1.6 * estuary)
    return np.column_stack([course[:, :2], course[:, 2] * share])


def with_plunge_pools(
    level: Float64Array, cliff: Float64Array, half_width: Float64Array, depth: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """Return a river's half-widths and depths with a basin at its spring, and a pool under each fall."""
    drops = -np.diff(level, prepend=level[0])
    falls = (drops > _FALL + np.roll(drops, -2)) & (np.roll(drops, -2) < _STEEPEST_POOL) & (cliff > 0)
    falls[-12:] = False
    pool = np.convolve(falls, _POOL)[: len(level)].clip(0, 1)
    half_width = half_width + _POOL_WIDENING * pool
    # On a slope, a sudden widening would reach back up the river, and take the banks from under it.
    between_falls = level + np.cumsum(drops * falls)
    flare = np.cumsum(
        np.clip((0.12 + 0.5 * pool) / (0.08 - np.gradient(smoothed(between_falls, 2)) / 2), 0.3, 1.5 + pool)
    )
    half_width = np.minimum.accumulate(half_width - flare) + flare
    half_width = np.minimum.accumulate((half_width + flare)[::-1])[::-1] - flare
    # Beside a wall, a wider channel or its own head, the mesh is cut in a way that would dam a narrow brook.
    beside = upper_envelope(np.append((-np.diff(level) > 1.0) & (cliff[1:] > 0), True) * 1.0, 2)
    beside[:2] = beside[-8:] = 1
    half_width = np.maximum(half_width, _SAFE_BROOK * beside)
    return half_width, depth + _POOL_DEPTH * pool


def lakes_along(
    survey: Survey, course: Float64Array, floor: Float64Array
) -> Iterator[tuple[Pond, Float64Array]]:
    """Yield lakes that a river could run through, widest first, each with the floor that it would have."""
    import shapely

    spine, span = smoothed(smoothed(course[:, :2], 14), 14), _LAKE_POINTS + 2 * _LAKE_MARGIN
    across, lowest = right_normals(spine), survey.sea_level + 4
    highest = survey.relief.terrace_edges.min(initial=np.inf)
    found = []
    for first in range(60, len(course) - span - 60, 30):
        level, wet = floor[first + span], slice(first + _LAKE_MARGIN, first + span - _LAKE_MARGIN)
        strayed = lengths(spine[wet] - course[wet, :2]).max()
        if lowest < level and floor[first] < min(level + _LAKE_DROP, highest) and strayed < 70:
            sides = across[wet, None] * np.array([[[[1]]], [[[-1]]]]) * _LAKE_REACHES[:, None]
            flooded = np.cumprod(survey.heights(spine[wet, None] + sides) < level + _LAKE_CUT, axis=2)
            found.append((smoothed(_LAKE_REACHES[0] + 10.0 * flooded.sum(axis=2).T, 4), first, wet))
    for reaches, first, wet in sorted(found, key=lambda each: -each[0].sum()):
        ends = np.linspace(-1, 1, _LAKE_POINTS)[:, None]
        bays = survey.noise(np.stack([spine[wet] / 110, spine[wet] / 110 + 9], axis=1))
        middle = spine[wet] + (course[wet, :2] - spine[wet]) * ends * ends
        aside = ((course[wet, :2] - middle) * across[wet]).sum(axis=1, keepdims=True) * (1, -1)
        reaches = reaches * np.sqrt(1.001 - ends * ends) * (0.78 + 0.3 * bays)
        reaches = smoothed(
            np.maximum(reaches, aside + 1.3 * survey.gauge.half_widths(course[wet, 2:]) + 12), 2
        )
        right, left = (middle + across[wet] * reaches[:, [n]] * sign for n, sign in enumerate((1, -1)))
        shore = _ring(survey, np.vstack([right, left[::-1]]))
        level, eased = floor[first + span], floor.copy()
        eased[first : first + span] = level
        eased[first - 50 : first] -= (floor[first] - level) * smoothstep_array(np.arange(50.0), 0, 50)
        islands = tuple(_islands(survey, course[wet, :2], right, left))
        beyond = np.delete(course, np.s_[first : first + span], axis=0)
        room = lengths(beyond[:, None, :2] - shore[::4]).min(axis=1) - survey.gauge.half_widths(beyond[:, 2])
        # Inside a tight bend, the shore may cross itself, or touch the river where that is at another level.
        if room.min() > 2 * survey.gauge.floor and shapely.Polygon(shore, islands).is_valid:
            yield Pond(shore, float(level), 0.0, _LAKE_DEPTH, islands=islands), eased


def _islands(survey: Survey, river: Float64Array, *shores: Float64Array) -> Iterator[Float64Array]:
    """Yield an island halfway to each shore, where that is furthest from the river."""
    for shore in shores:
        gaps = lengths(shore[:, None] - river).min(axis=1)
        if gaps[at := gaps.argmax()] > _ISLAND_ROOM:
            middle = (shore[at] + river[lengths(river - shore[at]).argmin()]) / 2
            radius = 0.5 * min(lengths(shore - middle).min(), lengths(river - middle).min())
            spokes = _spokes(np.linspace(-1, 1, 24, endpoint=False))
            if radius > _LEAST_ISLAND:
                radii = radius * (1 + 0.4 * survey.noise(spokes + middle))
                yield _ring(survey, middle + spokes * radii[:, None])


def oxbows_beside(survey: Survey, stream: Stream) -> Iterator[Pond]:
    """Yield crescent lakes on the level ground beside a wide river, where it might once have run."""
    across = right_normals(smoothed(stream.xz, 10))
    for at in range(_OXBOW_SPACING // 2, len(stream.xz) - 30, _OXBOW_SPACING):
        half_width, floor = min(stream.half_width[at], 11.0), float(stream.floor[at])
        if half_width < _OXBOW_HALF_WIDTH or floor < survey.sea_level + 2 or stream.cliff[at]:
            continue
        turns = np.linspace(-0.6, 0.6, 40)
        spokes, radius = _spokes(turns), 6 * half_width
        swell = half_width * np.sqrt(1.3 - turns * turns / 0.36)[:, None]
        local = np.vstack([spokes * (radius + swell), (spokes * (radius - swell))[::-1]])
        local[:, 0] += stream.half_width[at] + 0.4 * radius + 55
        for out in (across[at], -across[at]):
            shore = stream.xz[at] + local[:, :1] * out + local[:, 1:] * np.array([-out[1], out[0]])
            ground = survey.heights(shore)
            if np.ptp(ground) < _OXBOW_RELIEF and abs(ground.min() - floor) < _OXBOW_RELIEF:
                yield Pond(_ring(survey, shore), float(ground.min()), 0.0, 1.2)
                break


def _spokes(turns: Float64Array) -> Float64Array:
    """Return unit vectors at about `turns` of 180° from +x. It avoids sine, which varies by CPU."""
    sine, cosine = turns * (1.5 - 0.5 * turns * turns), 1 - turns * turns
    spokes = np.column_stack([cosine * cosine - sine * sine, 2 * sine * cosine])
    return spokes / lengths(spokes)[:, None]


def _ring(survey: Survey, points: Float64Array) -> Float64Array:
    ring = smoothed(resampled(np.vstack([points, points[:1]]), survey.gauge.pitch)[:-1], 1, closed=True)
    return np.vstack([ring, ring[:1]])
