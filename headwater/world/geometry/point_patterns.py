"""Candidate points for scattering. They do not depend on the region, so tiles join without seams."""

import functools
import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int64Array, Region
from headwater.world.geometry.hash_noise import hash64, hash_fraction
from headwater.world.runtime.kernels import brief_kernel, inline, kernel, routine

_PERIOD = 64  # spacings along the side of the Poisson tile
_BINS = 96  # along that side; a bin is too small for two points
_DARTS = 60_000
_POISSON_DENSITY = 0.62  # approximate points per square of one spacing


class Candidates(NamedTuple):
    """The points of a pattern in a region, each with a key and a rank from 0 to 1 for thinning."""

    points: Float64Array  # the rows x and z
    keys: Int64Array  # a hash of the pattern's seed and the candidate's cell
    ranks: Float32Array


def expected_count(pattern: str, spacing: float, region: Region) -> float:
    """Return about how many candidates a region has."""
    squares = (region[2] - region[0]) * (region[3] - region[1]) / spacing**2
    return squares * (_POISSON_DENSITY if pattern == "poisson" else 1.0)


def candidates(pattern: str, spacing: float, seed: int, region: Region, share: float) -> Candidates:
    """Return a region's candidates whose rank is under `share`. It owns its west and north edges."""
    if pattern == "poisson":
        return Candidates(*_tiled(_poisson_tile(), spacing, seed, region, share))
    return Candidates(*_jittered_grid(spacing, seed, region, share))


@functools.cache
def _poisson_tile() -> Float64Array:
    return _throw_darts()


@routine
def _has_neighbour(points: Float64Array, bins: Int64Array, x: float, z: float, radius: float) -> bool:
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
    """Return points at least 1 apart on a torus. Early ones are further apart, so any prefix is even."""
    points, bins, count = np.empty((_BINS * _BINS, 2)), np.full((_BINS, _BINS), -1), 0
    for dart in range(_DARTS):
        bits = hash64(0, dart)
        x, z = _PERIOD * hash_fraction(bits, 0), _PERIOD * hash_fraction(bits, 1)
        if not _has_neighbour(points, bins, x, z, max(0.62 * _PERIOD / math.sqrt(count + 16), 1.000001)):
            points[count, 0], points[count, 1] = x, z
            bins[int(z * _BINS / _PERIOD), int(x * _BINS / _PERIOD)] = count
            count += 1
    return points[:count]


@inline
def _contains(region: Region, x: float, z: float) -> bool:
    return region[0] <= x < region[2] and region[1] <= z < region[3]


@brief_kernel
def _tiled(
    tile: Float64Array, spacing: float, seed: int, region: Region, share: float
) -> tuple[Float64Array, Int64Array, Float32Array]:
    """Return the candidates from copies of a Poisson tile. It wraps, so the spacing holds at the seams."""
    shift_x, shift_z, side = hash_fraction(seed, 0), hash_fraction(seed, 1), _PERIOD * spacing
    west = math.floor(region[0] / side - shift_x - 1e-6)
    east = math.floor(region[2] / side - shift_x + 1e-6)
    north = math.floor(region[1] / side - shift_z - 1e-6)
    south = math.floor(region[3] / side - shift_z + 1e-6)
    used = math.ceil(len(tile) * share)
    size, count = (east - west + 1) * (south - north + 1) * used, 0
    points, keys, ranks = (np.empty((2, size)), np.empty(size, np.int64), np.empty(size, np.float32))
    for j in range(north, south + 1):
        for i in range(west, east + 1):
            for n in range(used):
                x = (i + shift_x) * side + tile[n, 0] * spacing
                z = (j + shift_z) * side + tile[n, 1] * spacing
                if _contains(region, x, z):
                    points[0, count], points[1, count], ranks[count] = x, z, n / len(tile)
                    keys[count] = hash64(hash64(hash64(seed, j), i), n)
                    count += 1
    return points[:, :count].copy(), keys[:count], ranks[:count]


@kernel
def _jittered_grid(
    spacing: float, seed: int, region: Region, share: float
) -> tuple[Float64Array, Int64Array, Float32Array]:
    west, east = math.floor(region[0] / spacing), math.floor(region[2] / spacing)
    north, south = math.floor(region[1] / spacing), math.floor(region[3] / spacing)
    size, count = (east - west + 1) * (south - north + 1), 0
    points, keys, ranks = (np.empty((2, size)), np.empty(size, np.int64), np.empty(size, np.float32))
    for j in range(north, south + 1):
        for i in range(west, east + 1):
            key = hash64(hash64(seed, j), i)
            x, z = (i + hash_fraction(key, 0)) * spacing, (j + hash_fraction(key, 1)) * spacing
            if hash_fraction(key, 2) < share and _contains(region, x, z):
                points[0, count], points[1, count], keys[count], ranks[count] = (
                    x,
                    z,
                    key,
                    hash_fraction(key, 2),
                )
                count += 1
    return points[:, :count].copy(), keys[:count], ranks[:count]
