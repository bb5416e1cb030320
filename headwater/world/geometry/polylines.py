"""Polylines, as rows of points whose first two columns are x and z.

Only arithmetic that is exact on every CPU is used, since these lines shape the ground.
"""

import math

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.runtime.kernels import brief_kernel


def lengths(vectors: Float64Array) -> Float64Array:
    return np.sqrt(vectors[..., 0] * vectors[..., 0] + vectors[..., 1] * vectors[..., 1])


def arc_lengths(line: Float64Array) -> Float64Array:
    """Return the distance along the line to each point."""
    return np.concatenate([[0.0], np.cumsum(lengths(line[1:] - line[:-1]))])


def resampled(line: Float64Array, pitch: float) -> Float64Array:
    """Return the line at even steps of about `pitch`, with the same ends."""
    return _resampled(np.array(line, np.float64, order="C"), float(pitch))


@brief_kernel
def _resampled(line: Float64Array, pitch: float) -> Float64Array:
    along = np.zeros(len(line))
    for n in range(1, len(line)):
        dx, dz = line[n, 0] - line[n - 1, 0], line[n, 1] - line[n - 1, 1]
        along[n] = along[n - 1] + math.sqrt(dx**2 + dz**2)
    count, at = max(round(along[-1] / pitch), 1), 0
    out = np.empty((count + 1, line.shape[1]))
    for n in range(count + 1):
        wanted = n * (along[-1] / count) if n < count else along[-1]
        while at + 1 < len(line) and along[at + 1] <= wanted:
            at += 1
        for column in range(line.shape[1]):
            out[n, column] = line[at, column]
            if at + 1 < len(line):
                slope = (line[at + 1, column] - line[at, column]) / (along[at + 1] - along[at])
                out[n, column] += slope * (wanted - along[at])
    return out


def smoothed(values: Float64Array, radius: int, closed: bool = False) -> Float64Array:
    """Return the values after two running means of `radius` points each side. An open line keeps its ends."""
    columns, radius = values.reshape(len(values), -1).copy(), min(radius, len(values) - 1)
    return _running_mean(_running_mean(columns, radius, closed), radius, closed).reshape(values.shape)


@brief_kernel
def _running_mean(values: Float64Array, radius: int, closed: bool) -> Float64Array:
    out, last = np.empty_like(values), len(values) - 1
    for row in range(last + 1):
        for column in range(values.shape[1]):
            total = 0.0
            for other in range(row - radius, row + radius + 1):
                if 0 <= other <= last:
                    total += values[other, column]
                elif closed:
                    total += values[other % (last + 1), column]
                else:  # mirrored through the end
                    end = 0 if other < 0 else last
                    total += 2 * values[end, column] - values[2 * end - other, column]
            out[row, column] = total / (2 * radius + 1)
    return out


def upper_envelope(values: Float64Array, radius: int) -> Float64Array:
    """Return a smooth curve that stays near the local maximum of `values`."""
    padded = np.concatenate([values[:1].repeat(radius), values, values[-1:].repeat(radius)])
    peaks = padded[: len(values)]
    for shift in range(1, 2 * radius + 1):
        peaks = np.maximum(peaks, padded[shift : shift + len(values)])
    return smoothed(peaks, radius // 2)


def right_normals(line: Float64Array) -> Float64Array:
    """Return the unit normal at each point, to the right of the direction of travel."""
    tangents = np.concatenate([line[1:2] - line[:1], line[2:] - line[:-2], line[-1:] - line[-2:-1]])[:, :2]
    return tangents[:, ::-1] * (-1, 1) / np.maximum(lengths(tangents), 1e-9)[:, None]


def encloses(outline: Float64Array, points: Float64Array) -> BoolArray:
    """Return whether each point is inside a closed outline, whose last point repeats its first."""
    return _encloses(np.ascontiguousarray(outline), np.ascontiguousarray(points))


@brief_kernel
def _encloses(outline: Float64Array, points: Float64Array) -> BoolArray:
    inside = np.zeros(len(points), np.bool_)
    for edge in range(len(outline) - 1):
        ax, az, bx, bz = outline[edge, 0], outline[edge, 1], outline[edge + 1, 0], outline[edge + 1, 1]
        for n in range(len(points)):
            x, z = points[n, 0], points[n, 1]
            if (az > z) != (bz > z):
                inside[n] ^= ((x - ax) * (bz - az) < (bx - ax) * (z - az)) == (bz > az)
    return inside
