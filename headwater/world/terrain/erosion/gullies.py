"""Gullies finer than the erosion's grid, which run down its slopes.

An octave is a blend of corrugations across the slope. Each one steers the next, so small gullies branch from
the sides of large ones.
"""

import math

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.world.fields.gradients import STRIDE_I, STRIDE_J, scramble
from headwater.world.fields.grids import x_of, z_of
from headwater.world.fields.windows import Windows, window_of
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import inline, kernel, routine, u32

_WIDEST, _OCTAVES = 3.0, 4  # the first wavelength, in cells of the grid
_FINEST = 3.0  # the least wavelength, in the samples' spacing
_WIDEST_BETWEEN, _FINEST_BETWEEN, _COARSEST_SURVEY = 1.37, 3.0, 100.0  # likewise, between real samples
_DEPTH = 0.085  # of a wavelength, on a steep slope
_GENTLE, _STEEP = 0.1, 0.7  # the gradients between which gullies deepen
_PATCH = 1.6  # wavelengths along the side of a square that has one phase at each corner


@inline
def _rise(heights: Float32Array, row: int, column: int) -> tuple[float, float]:
    across = heights[row, column + 1] - np.float64(heights[row, column - 1])
    return across / 2, (heights[row + 1, column] - np.float64(heights[row - 1, column])) / 2


@inline
def _gradient(heights: Float32Array, u: float, v: float) -> tuple[float, float]:
    """Return the rise for each cell along x and z, at a place that is given in cells."""
    rows, columns = heights.shape
    u, v = min(max(u, 1.0), columns - 2.001), min(max(v, 1.0), rows - 2.001)
    i, j, east, south = int(u), int(v), 0.0, 0.0
    for corner in range(4):
        weight = (u - i if corner & 1 else 1 - u + i) * (v - j if corner & 2 else 1 - v + j)
        across, down = _rise(heights, j + (corner >> 1), i + (corner & 1))
        east, south = east + weight * across, south + weight * down
    return east, south


@inline
def _corrugation(x: float, z: float, across_x: float, across_z: float, seed: int) -> tuple[float, float]:
    """Return a height from −1 to 1 and the sign of its slope, at a place that is given in wavelengths."""
    u, v = x / _PATCH, z / _PATCH
    i, j = math.floor(u), math.floor(v)
    s, t, height, slope = smoothstep(u - i, 0.0, 1.0), smoothstep(v - j, 0.0, 1.0), 0.0, 0.0
    for corner in range(4):
        column, row = i + (corner & 1), j + (corner >> 1)
        bits = scramble(u32(u32(column) * STRIDE_I + u32(row) * STRIDE_J + u32(seed)))
        phase = ((u - column) * across_x + (v - row) * across_z) * _PATCH + bits * 2.0**-32
        saw = 4 * (phase - np.floor(phase)) - 2
        weight = (s if corner & 1 else 1 - s) * (t if corner & 2 else 1 - t)
        height += weight * (abs(saw) - 1)
        slope += weight * saw * (2 - abs(saw))
    return height, slope


@kernel
def add_gullies(
    heights: Float32Array, spacing: float, depth: float, seed: int, windows: Windows, out: Float64Array
) -> None:
    """Add gullies to `out`, for a grid of at least 4 × 4 `heights` that is centred on the origin."""
    middle_row, middle = (heights.shape[0] - 1) / 2, (heights.shape[1] - 1) / 2
    for row in range(len(out)):
        samples = window_of(windows, row // windows.each.rows)
        for column in range(samples.columns):
            x, z = x_of(samples, column), z_of(samples, row % samples.rows)
            east, south = _gradient(heights, x / spacing + middle, z / spacing + middle_row)
            finest, total = _FINEST * samples.spacing, out[row, column]
            out[row, column] = _with_gullies(
                total, x, z, east, south, spacing, _WIDEST * spacing, finest, depth, seed
            )


@kernel
def gullies_at(
    heights: Float32Array,
    spacing: float,
    centre: tuple[float, float],
    x: Float64Array,
    z: Float64Array,
    pitch: float,
    depth: float,
    seed: int,
) -> Float64Array:
    """Return the gullies at points that are `pitch` apart, for a grid whose middle is at `centre`."""
    out, middle_row, middle = np.empty(x.size), (heights.shape[0] - 1) / 2, (heights.shape[1] - 1) / 2
    for n in range(x.size):
        u, v = (x[n] - centre[0]) / spacing + middle, (z[n] - centre[1]) / spacing + middle_row
        east, south = _gradient(heights, u, v)
        widest, finest = _WIDEST * spacing, _FINEST * pitch
        out[n] = _with_gullies(0.0, x[n], z[n], east, south, spacing, widest, finest, depth, seed)
    return out


@inline
def _with_gullies(
    total: float,
    x: float,
    z: float,
    east: float,
    south: float,
    spacing: float,
    wavelength: float,
    finest: float,
    depth: float,
    seed: int,
) -> float:
    """Add the octaves to `total`, at a place that rises by `east` and `south` in each `spacing`."""
    strength = depth * _DEPTH * smoothstep(math.sqrt(east * east + south * south) / spacing, _GENTLE, _STEEP)
    for octave in range(_OCTAVES):
        if strength == 0 or wavelength < finest:
            break
        size = math.sqrt(east * east + south * south)
        across_x, across_z = -south / size, east / size
        height, slope = _corrugation(x / wavelength, z / wavelength, across_x, across_z, seed + octave)
        total += strength * wavelength * height
        east, south = east + 0.6 * size * slope * across_x, south + 0.6 * size * slope * across_z
        wavelength, strength = wavelength * 0.47, strength * 0.85
    return total


@routine
def _among_samples(
    heights: Float32Array,
    spacing: tuple[float, float],
    u: float,
    v: float,
    finest: float,
    depth: float,
    seed: int,
) -> float:
    east, south = _gradient(heights, u, v)
    x, z, widest = u * spacing[0], v * spacing[1], _WIDEST_BETWEEN * min(max(spacing), _COARSEST_SURVEY)
    return _with_gullies(0.0, x, z, east / spacing[0], south / spacing[1], 1.0, widest, finest, depth, seed)


@kernel
def add_between_samples(
    heights: Float32Array,
    spacing: tuple[float, float],
    depth: float,
    seed: int,
    windows: Windows,
    out: Float64Array,
) -> None:
    """Add gullies to `out`, less a smooth surface through their depths at the samples, which so stay put."""
    middle_row, middle = (heights.shape[0] - 1) / 2, (heights.shape[1] - 1) / 2
    finest, at = _FINEST_BETWEEN * windows.each.spacing, np.zeros(4)
    last = -(2**62), 0
    for row in range(len(out)):
        samples = window_of(windows, row // windows.each.rows)
        for column in range(samples.columns):
            u, v = (
                x_of(samples, column) / spacing[0] + middle,
                z_of(samples, row % samples.rows) / spacing[1] + middle_row,
            )
            i, j = math.floor(u), math.floor(v)
            if (i, j) != last:
                last = i, j
                for n in range(4):
                    at[n] = _among_samples(
                        heights, spacing, i + n % 2 + 0.0, j + n // 2 + 0.0, finest, depth, seed
                    )
            s, t = smoothstep(u - i, 0.0, 1.0), smoothstep(v - j, 0.0, 1.0)
            through = (at[0] + (at[1] - at[0]) * s) * (1 - t) + (at[2] + (at[3] - at[2]) * s) * t
            # The mesh takes the mean of the cells round a sample, so those keep still too.
            x, z = min(u - i, i + 1 - u) * spacing[0], min(v - j, j + 1 - v) * spacing[1]
            freedom = smoothstep(math.sqrt(x * x + z * z), 0.0, 0.25 * min(spacing))
            out[row, column] += freedom * (
                _among_samples(heights, spacing, u, v, finest, depth, seed) - through
            )
