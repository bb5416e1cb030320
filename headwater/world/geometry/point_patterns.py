"""The candidates of a region. Any region sees the same ones, so no border shows and no neighbour is asked."""

import functools
import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int64Array, Region
from headwater.world.geometry.hash_noise import part, stir
from headwater.world.runtime.kernels import brief_kernel, inline, kernel, routine

_PERIOD = 64  # spacings along the side of the Poisson tile
_BINS = 96  # along that side; a bin is too small for two points
_DARTS = 60_000
_POISSON_DENSITY = 0.62  # points to a square of one spacing, about


class Candidates(NamedTuple):
    points: Float64Array  # the rows x and z
    keys: Int64Array  # a hash of the pattern's seed and the candidate's cell
    ranks: Float32Array


def expected(pattern: str, spacing: float, region: Region) -> float:
    """About how many candidates a region has."""
    squares = (region[2] - region[0]) * (region[3] - region[1]) / spacing**2
    return squares * (_POISSON_DENSITY if pattern == "poisson" else 1.0)


def candidates(pattern: str, spacing: float, seed: int, region: Region, share: float) -> Candidates:
    """Those with a rank under `share`. A region holds its west and north edges, and not the others."""
    if pattern == "poisson":
        points, keys, ranks = _repeated(_poisson_tile(), spacing, seed, region, share)
    else:
        points, keys, ranks = _jittered(spacing, seed, region, share)
    return Candidates(points, keys, ranks)


@functools.cache
def _poisson_tile() -> Float64Array:
    return _throw_darts()


@routine
def _crowded(points: Float64Array, bins: Int64Array, x: float, z: float, radius: float) -> bool:
    scale = _BINS / _PERIOD
    for row in range(math.floor((z - radius) * scale), math.floor((z + radius) * scale) + 1):
        for column in range(math.floor((x - radius) * scale), math.floor((x + radius) * scale) + 1):
            other = bins[row % _BINS, column % _BINS]
            if other >= 0:
                dx, dz = abs(points[other, 0] - x), abs(points[other, 1] - z)
                if min(dx, _PERIOD - dx) ** 2 + min(dz, _PERIOD - dz) ** 2 < radius * radius:
                    return True
    return False


@brief_kernel
def _throw_darts() -> Float64Array:
    """Points at least 1 apart on a torus. The first keep further apart, so any number of them is even."""
    points, bins, count = np.empty((_BINS * _BINS, 2)), np.full((_BINS, _BINS), -1), 0
    for dart in range(_DARTS):
        bits = stir(0, dart)
        x, z = _PERIOD * part(bits, 0), _PERIOD * part(bits, 1)
        if not _crowded(points, bins, x, z, max(0.62 * _PERIOD / math.sqrt(count + 16), 1.000001)):
            points[count, 0], points[count, 1] = x, z
            bins[int(z * _BINS / _PERIOD), int(x * _BINS / _PERIOD)] = count
            count += 1
    return points[:count]


@inline
def _holds(region: Region, x: float, z: float) -> bool:
    return region[0] <= x < region[2] and region[1] <= z < region[3]


@brief_kernel
def _repeated(
    tile: Float64Array, spacing: float, seed: int, region: Region, share: float
) -> tuple[Float64Array, Int64Array, Float32Array]:
    """The tile wraps, so its copies keep the spacing where they meet."""
    shift_x, shift_z, side = part(seed, 0), part(seed, 1), _PERIOD * spacing
    west, east = math.floor(region[0] / side - shift_x - 1e-6), math.floor(region[2] / side - shift_x + 1e-6)
    north, south = (
        math.floor(region[1] / side - shift_z - 1e-6),
        math.floor(region[3] / side - shift_z + 1e-6),
    )
    used = math.ceil(len(tile) * share)
    most, count = (east - west + 1) * (south - north + 1) * used, 0
    points, keys, ranks = np.empty((2, most)), np.empty(most, np.int64), np.empty(most, np.float32)
    for j in range(north, south + 1):
        for i in range(west, east + 1):
            for n in range(used):
                x, z = (
                    (i + shift_x) * side + tile[n, 0] * spacing,
                    (j + shift_z) * side + tile[n, 1] * spacing,
                )
                if _holds(region, x, z):
                    points[0, count], points[1, count], ranks[count] = x, z, n / len(tile)
                    keys[count] = stir(stir(stir(seed, j), i), n)
                    count += 1
    return points[:, :count].copy(), keys[:count], ranks[:count]


@kernel
def _jittered(
    spacing: float, seed: int, region: Region, share: float
) -> tuple[Float64Array, Int64Array, Float32Array]:
    west, east = math.floor(region[0] / spacing), math.floor(region[2] / spacing)
    north, south = math.floor(region[1] / spacing), math.floor(region[3] / spacing)
    most, count = (east - west + 1) * (south - north + 1), 0
    points, keys, ranks = np.empty((2, most)), np.empty(most, np.int64), np.empty(most, np.float32)
    for j in range(north, south + 1):
        for i in range(west, east + 1):
            key = stir(stir(seed, j), i)
            x, z = (i + part(key, 0)) * spacing, (j + part(key, 1)) * spacing
            if part(key, 2) < share and _holds(region, x, z):
                points[0, count], points[1, count], keys[count], ranks[count] = x, z, key, part(key, 2)
                count += 1
    return points[:, :count].copy(), keys[:count], ranks[:count]
