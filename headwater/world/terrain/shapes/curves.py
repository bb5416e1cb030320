"""Turn a shape's points into the line that is used: rounded, made ragged, and with values along it.

Only arithmetic that is exact on every CPU is used, since these lines shape the ground.
"""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.compiler import noise_tape
from headwater.world.fields.octaves import Fractal
from headwater.world.geometry.polylines import lengths
from headwater.world.terrain.shapes.rings import MAX_POINTS

_PIECES, _SHORTEST_PIECE = 16, 3.0  # of the curve between two points; metres
_WAVELENGTH, _RAGGED_PITCH = 9.0, 0.5  # of the broadest noise, and between points, for each metre of `ragged`
_RAGGED = Fractal("opensimplex2s", 4, 1.0, 2.1, 0.5)


class Profile(NamedTuple):
    """A value along a line: cubics between knots, which never overshoot and are level at the ends."""

    knots: Float64Array  # distances along the line
    values: Float64Array

    def at(self, along: Float64Array) -> tuple[Float64Array, Float64Array]:
        """Return the values at some distances along the line, and their slopes per metre."""
        widths = np.maximum(np.diff(self.knots), 1e-9)
        rises = np.diff(self.values) / widths
        before, after = rises[:-1], rises[1:]
        agree, slopes = before * after > 0, np.zeros(len(self.knots))
        slopes[1:-1][agree] = 2 * before[agree] * after[agree] / (before + after)[agree]
        k = np.clip(np.searchsorted(self.knots, along, "right") - 1, 0, len(widths) - 1)
        t = np.clip((along - self.knots[k]) / widths[k], 0, 1)
        square, cube = 3 * rises[k] - 2 * slopes[k] - slopes[k + 1], slopes[k] + slopes[k + 1] - 2 * rises[k]
        value = self.values[k] + widths[k] * t * (slopes[k] + t * (square + t * cube))
        return value, slopes[k] + t * (2 * square + 3 * t * cube)


class Curve(NamedTuple):
    """A polyline, with the distance along it to each point."""

    xz: Float64Array  # a ring ends with its first point. A tunnel's has y too.
    along: Float64Array  # the distance to each point, before it was made ragged
    given: Float64Array  # the same for each of the shape's own points

    def profile(self, values: Float64Array) -> Profile:
        """Return a profile of one value for each given point, or of any other number spread evenly."""
        if len(values) == len(self.given):
            return Profile(self.given, values)
        values = values.repeat(2) if len(values) == 1 else values
        return Profile(np.arange(len(values)) * (self.along[-1] / (len(values) - 1)), values)

    def with_points(self, along: Float64Array) -> "Curve":
        """Return the same line, with points at these distances too."""
        along = np.union1d(self.along, along)
        along = along[np.diff(along, prepend=-1.0) > 1e-6]
        xz = np.column_stack([np.interp(along, self.along, axis) for axis in self.xz.T])
        xz[-1] = self.xz[-1]
        return Curve(xz, along, self.given)

    def subdivided(self, pitch: float) -> "Curve":
        """Return the same line, with no piece longer than `pitch`."""
        widths = np.diff(self.along)
        piece, t = _subdivide(np.ceil(widths / pitch))
        return self.with_points(self.along[piece] + widths[piece] * t)


def curve_through(points: Float64Array, smooth: bool, ragged: float) -> Curve:
    xz, given = _rounded(points) if smooth and len(points) > 2 else (points, np.arange(len(points)))
    along = np.concatenate([[0.0], np.cumsum(_norms(np.diff(xz, axis=0)))])
    curve = Curve(xz, along, along[given])
    if not ragged:
        return curve
    curve = curve.subdivided(max(_RAGGED_PITCH * ragged, 1.0))
    # Its seed is fixed, since no world's seed may move what is authored.
    places = np.ascontiguousarray(curve.xz.T / (_WAVELENGTH * ragged))
    shifts = np.column_stack([noise_tape(_RAGGED, axis, 2)(places)[0] for axis in (1, 2)])
    shifts *= 2 / np.sqrt(1 + 4 * lengths(shifts) ** 2)[:, None]  # under 1 long
    return curve._replace(xz=curve.xz + ragged * shifts)


def _norms(vectors: Float64Array) -> Float64Array:
    """Return the lengths of vectors, which are 2D, or 3D for a tunnel."""
    return np.sqrt(sum(axis * axis for axis in vectors.T))  # type: ignore[no-any-return]


def _subdivide(counts: Float64Array) -> tuple[Int64Array, Float64Array]:
    """Split spans into `counts` pieces. Return each piece's span, and how far along that it starts."""
    if counts.sum() > 4 * MAX_POINTS:
        raise HeadwaterError(f"its line would take over {4 * MAX_POINTS:,} points: is it in metres?")
    whole = np.maximum(counts, 1).astype(np.int64)
    span = np.arange(len(whole)).repeat(whole)
    return span, (np.arange(len(span)) - (np.cumsum(whole) - whole)[span]) / whole[span]


def _rounded(points: Float64Array) -> tuple[Float64Array, Int64Array]:
    """Return a cubic through the points, with tangents that bisect the chords, and the points' indices."""
    chords = np.diff(points, axis=0)
    norms = _norms(chords)[:, None]
    units, loop = chords / norms, (points[0] == points[-1]).all()
    units = np.concatenate([units[-1:] if loop else units[:1], units, units[:1] if loop else units[-1:]])
    tangents = units[:-1] + units[1:]
    tangents /= np.maximum(_norms(tangents), 1.0)[:, None]
    span, t = _subdivide(np.minimum(np.ceil(norms[:, 0] / _SHORTEST_PIECE), _PIECES))
    t, s = t[:, None], 1 - t[:, None]
    bend = (tangents[span] * s - tangents[span + 1] * t) * norms[span] * t * s
    xz = np.concatenate([points[span] + chords[span] * t * t * (3 - 2 * t) + bend, points[-1:]])
    return xz, np.append(np.flatnonzero(t == 0), len(span))
