"""Blur and resize grids, in a fixed order of arithmetic so that every machine gets the same bits."""

import math
from typing import TypeVar

import numpy as np

from headwater.arrays import Float64Array, Int32Array
from headwater.world.geometry.hash_noise import hash64, hash_fraction
from headwater.world.runtime.kernels import kernel

Grid = TypeVar("Grid", Float64Array, Int32Array)


def blurred(grid: Float64Array, radius: int) -> Float64Array:
    """Return a grid after two box blurs of `radius` cells. Its edges are taken to run on level."""
    down = transposed(_blur_down(_blur_down(grid, radius), radius))
    return transposed(_blur_down(_blur_down(down, radius), radius))


@kernel
def transposed(grid: Grid) -> Grid:
    """Return a transposed copy. It goes in strips, which is several times as fast as NumPy on large grids."""
    rows, columns = grid.shape
    out = np.empty((columns, rows), grid.dtype)
    for first in range(0, rows, 8):
        for column in range(columns):
            for row in range(first, min(first + 8, rows)):
                out[column, row] = grid[row, column]
    return out


@kernel
def _blur_down(grid: Float64Array, radius: int) -> Float64Array:
    out, total, last = np.empty_like(grid), np.zeros(grid.shape[1]), len(grid) - 1
    for row in range(-2 * radius, last + 1):
        added, dropped = grid[min(max(row + radius, 0), last)], grid[max(row - radius, 0)]
        for n in range(total.size):
            total[n] += added[n]
        if row >= 0:
            for n in range(total.size):
                out[row, n] = total[n] / (2 * radius + 1)
                total[n] -= dropped[n]
    return out


@kernel
def softened(grid: Float64Array, share: Float64Array) -> Float64Array:
    """Return a grid in which each inner cell has gone its `share` of the way to a 3 × 3 binomial mean."""
    out = grid.copy()
    for row in range(1, len(grid) - 1):
        north, here, south = grid[row - 1], grid[row], grid[row + 1]
        for n in range(1, here.size - 1):
            sides = north[n] + south[n] + here[n - 1] + here[n + 1]
            corners = north[n - 1] + north[n + 1] + south[n - 1] + south[n + 1]
            out[row, n] += ((4 * here[n] + 2 * sides + corners) / 16 - here[n]) * share[row, n]
    return out


@kernel
def gradients(grid: Float64Array) -> Float64Array:
    """Return the size of the rise from one cell to the next, by central differences."""
    out, (rows, columns) = np.empty_like(grid), grid.shape
    for row in range(rows):
        north, south = grid[max(row - 1, 0)], grid[min(row + 1, rows - 1)]
        for n in range(columns):
            across, down = grid[row, min(n + 1, columns - 1)] - grid[row, max(n - 1, 0)], south[n] - north[n]
            out[row, n] = math.sqrt(across * across + down * down) / 2
    return out


@kernel
def resized(grid: Float64Array, size: tuple[int, ...], jitter: float, seed: int) -> Float64Array:
    """Return a grid interpolated to another size, corner to corner.

    Each sample is moved at random by up to `jitter` of the old cells, to hide the old grid's lines.
    """
    rows, columns = size
    out, last_row, last = np.empty((rows, columns)), len(grid) - 1, grid.shape[1] - 1
    across, down = last / (columns - 1), last_row / (rows - 1)
    for row in range(rows):
        for column in range(columns):
            u, v = column * across, row * down
            if jitter:
                bits = hash64(row * columns + column, seed)
                u += jitter * (2 * hash_fraction(bits, 0) - 1)
                v += jitter * (2 * hash_fraction(bits, 1) - 1)
            u, v = min(max(u, 0.0), last), min(max(v, 0.0), last_row)
            i, j = min(int(u), last - 1), min(int(v), last_row - 1)
            north = grid[j, i] + (grid[j, i + 1] - grid[j, i]) * (u - i)
            south = grid[j + 1, i] + (grid[j + 1, i + 1] - grid[j + 1, i]) * (u - i)
            out[row, column] = north + (south - north) * (v - j)
    return out
