"""Validate the points that users give, and normalise outlines however they were drawn."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array, coordinates
from headwater.errors import HeadwaterError, HeadwaterWarning

MAX_POINTS = 1_000_000
"""The most points in a shape, and in a file of shapes."""
_FEW = 24  # points; a smaller ring is tested for convexity before shapely is asked


class TooFewPoints(HeadwaterError):
    """The error for a line of no length, or an outline with no area. File readers skip such shapes."""


def as_numbers(value: Any) -> Float64Array:
    """Return a value as an array of checked coordinates. Numbers may be in quotes."""
    try:
        given = np.asarray(value)
        given = given.astype(np.float64) if given.dtype.kind == "U" else given
    except ValueError:
        raise ValueError(f"must be numbers, in rows of one length, not {value!r:.80}") from None
    return coordinates("it", given) + 0.0


def as_points(value: Any) -> Float64Array:
    points = as_numbers(value)
    if points.ndim != 2 or points.shape[1] != 2 or not len(points):
        raise ValueError(f"must be a list of [x, z], not {value!r:.80}")
    if len(points) > MAX_POINTS:
        raise ValueError(f"there are {len(points):,}, and the limit is {MAX_POINTS:,}")
    return points


def not_repeated(points: Float64Array) -> BoolArray:
    """Return which points differ from the one before."""
    return np.concatenate([[True], (points[1:] != points[:-1]).any(axis=1)])


def closed(ring: Float64Array) -> Float64Array:
    return np.concatenate([ring, ring[:1]])


def tidy_rings(rings: Iterable[Float64Array], what: str) -> list[Float64Array]:
    """Return the rings open, wound one way and starting at the north-west, split where they self-cross."""
    import shapely

    tidy = []
    for ring in rings:
        if len(ring) < _FEW and _is_convex(ring.tolist()):
            tidy.append(_canonical(ring))
            continue
        ring = ring[not_repeated(ring)]
        ring = ring[:-1] if (ring[0] == ring[-1]).all() else ring
        if len(ring) < 3:
            continue
        if shapely.is_simple(shapely.linearrings(ring)):
            tidy.append(_canonical(ring))
        elif parts := rings_of(shapely.make_valid(shapely.polygons(ring))):
            message = f"the outline of {what} at ({ring[0, 0]:g}, {ring[0, 1]:g}) crosses itself"
            warnings.warn(f"{message}, and was repaired", HeadwaterWarning, stacklevel=2)
            tidy.extend(parts)
    if not tidy:
        raise TooFewPoints(f"{what} needs three or more points that enclose some ground")
    return tidy


def _is_convex(ring: list[list[float]]) -> bool:
    """Return whether a ring turns one way at every corner and goes round once. It is quicker than shapely."""
    sides = [(b[0] - a[0], b[1] - a[1]) for a, b in zip(ring, ring[1:] + ring[:1], strict=True)]
    pairs = list(zip(sides, sides[1:] + sides[:1], strict=True))
    turns = [a[0] * b[1] - a[1] * b[0] for a, b in pairs]
    return (min(turns) > 0 or max(turns) < 0) and sum((a[0] > 0) != (b[0] > 0) for a, b in pairs) == 2


def rings_of(geometry: Any) -> list[Float64Array]:
    """Return the normalised rings of every polygon in a shapely geometry."""
    import shapely

    rings = shapely.get_rings(shapely.get_parts(shapely.get_parts(geometry)))
    return [_canonical(shapely.get_coordinates(ring)[:-1]) for ring in rings]


def even_odd_area(rings: Sequence[Float64Array]) -> Any:
    """Return what lies within an odd number of the rings, as a shapely geometry."""
    import shapely

    area = shapely.make_valid(shapely.polygons(rings[0]))
    for ring in rings[1:]:
        area = shapely.symmetric_difference(area, shapely.make_valid(shapely.polygons(ring)))
    return area


def _canonical(ring: Float64Array) -> Float64Array:
    first = int(np.lexsort((ring[:, 0], ring[:, 1]))[0])
    ring = np.concatenate([ring[first:], ring[:first]])
    (ax, az), (bx, bz) = ring[1] - ring[0], ring[-1] - ring[0]  # the first corner is convex
    return ring if ax * bz > az * bx else np.concatenate([ring[:1], ring[:0:-1]])
