"""Sort a surface's triangles into a uniform grid of bins, so that a query tests only a few."""

import math

import numpy as np

from headwater.arrays import Float32Array, Int32Array, Region
from headwater.components.surface import TriangleIndex
from headwater.world.geometry.triangles import Vector
from headwater.world.runtime.kernels import brief_kernel, inline, routine


@inline
def _span(a: float, b: float, c: float, start: float, scale: float, bins: int) -> tuple[int, int]:
    """Return the first and last bin that a triangle enters on one axis. Merely touching does not count."""
    first = math.floor((min(a, b, c) - start) * scale)
    last = max(math.ceil((max(a, b, c) - start) * scale) - 1, first)
    if (min(a, b, c) - start) * scale == bins:  # but it does at the border, where a wall may stand
        first = bins - 1
    if max(a, b, c) == start:
        last = 0
    return max(first, 0), min(last, bins - 1)


@routine
def _fill_spans(
    positions: Float32Array, triangles: Int32Array, grid: tuple[float, float, float, int], spans: Int32Array
) -> None:
    start_x, start_z, scale, bins = grid
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        across = _span(positions[a, 0], positions[b, 0], positions[c, 0], start_x, scale, bins)
        down = _span(positions[a, 2], positions[b, 2], positions[c, 2], start_z, scale, bins)
        spans[index, 0], spans[index, 1], spans[index, 2], spans[index, 3] = across + down


def index_triangles(
    positions: Float32Array, triangles: Int32Array, origin: Vector, square: Region, bins: int
) -> TriangleIndex:
    (x, _, z), size = origin, (square[2] - square[0]) / bins
    found = _bin_triangles(positions, triangles, (square[0] - x, square[1] - z), size, bins)
    return TriangleIndex(positions, triangles, *found, x, z, square[0], square[1], size, bins)


@brief_kernel
def _bin_triangles(
    positions: Float32Array, triangles: Int32Array, corner: tuple[float, float], size: float, bins: int
) -> tuple[Int32Array, Int32Array]:
    """Return the `first` and `items` of a `TriangleIndex`. `corner` is relative to the surface's origin."""
    spans = np.empty((len(triangles), 4), np.int32)
    _fill_spans(positions, triangles, (corner[0], corner[1], 1 / size, bins), spans)
    first = np.zeros(bins * bins + 1, np.int32)
    for index in range(len(spans)):
        for row in range(spans[index, 2], spans[index, 3] + 1):
            for column in range(spans[index, 0], spans[index, 1] + 1):
                first[row * bins + column] += 1
    for index in range(1, first.size):
        first[index] += first[index - 1]
    items = np.empty(first[-1], np.int32)
    for index in range(len(spans)):
        for row in range(spans[index, 2], spans[index, 3] + 1):
            for column in range(spans[index, 0], spans[index, 1] + 1):
                first[row * bins + column] -= 1
                items[first[row * bins + column]] = index
    return first, items


@routine
def measure_heights(positions: Float32Array, triangles: Int32Array) -> tuple[float, float, float]:
    """Return the lowest and highest y, and the height of the tallest triangle."""
    low, high, relief = np.inf, -np.inf, 0.0
    for index in range(len(triangles)):
        a, b = positions[triangles[index, 0], 1], positions[triangles[index, 1], 1]
        c = positions[triangles[index, 2], 1]
        bottom, top = min(a, b, c), max(a, b, c)
        low, high, relief = min(low, bottom), max(high, top), max(relief, top - bottom)
    return low, high, relief
