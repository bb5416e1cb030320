"""Turn a shape's points into the line that is used: rounded, made ragged, and with values along it.

Only arithmetic that is exact on every CPU is used, since these lines shape the ground.
"""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.compiler import noise_tape
from headwater.world.fields.octaves import Fractal
from headwater.world.geometry.polylines import lengths
from headwater.world.runtime.kernels import brief_kernel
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
        return _cubics(*map(np.ascontiguousarray, (self.knots, self.values, along)))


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
        return Curve(
            *_with_points(np.ascontiguousarray(self.xz), self.along, np.sort(np.append(self.along, along))),
            self.given,
        )

    def subdivided(self, pitch: float) -> "Curve":
        """Return the same line, with no piece longer than `pitch`."""
        _refuse_too_many(self.along[-1] / pitch)
        return self.with_points(_divisions(self.along, pitch))


def curve_through(points: Float64Array, smooth: bool, ragged: float) -> Curve:
    xz, given = _rounded(points) if smooth and len(points) > 2 else (points, np.arange(len(points)))
    along = np.append(0.0, _norms(xz[1:] - xz[:-1]).cumsum())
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


def _refuse_too_many(count: float) -> None:
    if count > 4 * MAX_POINTS:
        raise HeadwaterError(f"its line would take over {4 * MAX_POINTS:,} points: is it in metres?")


@brief_kernel
def _divisions(along: Float64Array, pitch: float) -> Float64Array:
    """Return the distances that cut each piece of a line into equal parts, none longer than `pitch`."""
    cuts, count = np.empty(int(along[-1] / pitch) + 2 * along.size), 0
    for n in range(along.size - 1):
        width = along[n + 1] - along[n]
        parts = max(math.ceil(width / pitch), 1)
        for part in range(parts):
            cuts[count], count = along[n] + width * (part / parts), count + 1
    return cuts[:count]


@brief_kernel
def _with_points(
    xz: Float64Array, along: Float64Array, wanted: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """Return a line's points at some rising distances, and those, less any that all but repeat."""
    points, kept, count, k = np.empty((wanted.size, xz.shape[1])), np.empty(wanted.size), 0, 0
    for n in range(wanted.size):
        if wanted[n] - (wanted[n - 1] if n else -1.0) <= 1e-6:
            continue
        while k + 1 < along.size and along[k + 1] <= wanted[n]:
            k += 1
        for axis in range(xz.shape[1]):
            points[count, axis] = xz[k, axis]
            if k + 1 < along.size and wanted[n] > along[k]:
                slope = (xz[k + 1, axis] - xz[k, axis]) / (along[k + 1] - along[k])
                points[count, axis] += slope * (wanted[n] - along[k])
        kept[count], count = wanted[n], count + 1
    for axis in range(xz.shape[1]):
        points[count - 1, axis] = xz[-1, axis]
    return points[:count], kept[:count]


@brief_kernel
def _cubics(
    knots: Float64Array, values: Float64Array, along: Float64Array
) -> tuple[Float64Array, Float64Array]:
    widths, rises, slopes = np.empty(knots.size - 1), np.empty(knots.size - 1), np.zeros(knots.size)
    for k in range(widths.size):
        widths[k] = max(knots[k + 1] - knots[k], 1e-9)
        rises[k] = (values[k + 1] - values[k]) / widths[k]
        if k and rises[k - 1] * rises[k] > 0:
            slopes[k] = 2 * rises[k - 1] * rises[k] / (rises[k - 1] + rises[k])
    found, gradients, k = np.empty(along.size), np.empty(along.size), 0
    for n in range(along.size):
        while k and knots[k] > along[n]:
            k -= 1
        while k + 1 < widths.size and knots[k + 1] <= along[n]:
            k += 1
        t = min(max((along[n] - knots[k]) / widths[k], 0.0), 1.0)
        square, cube = 3 * rises[k] - 2 * slopes[k] - slopes[k + 1], slopes[k] + slopes[k + 1] - 2 * rises[k]
        found[n] = values[k] + widths[k] * t * (slopes[k] + t * (square + t * cube))
        gradients[n] = slopes[k] + t * (2 * square + 3 * t * cube)
    return found, gradients


def _subdivide(counts: Float64Array) -> tuple[Int64Array, Float64Array]:
    """Split spans into `counts` pieces. Return each piece's span, and how far along that it starts."""
    _refuse_too_many(counts.sum())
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
