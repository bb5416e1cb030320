"""Random numbers hashed from a key, and the tileable fBm that clusters scatter candidates into patches."""

import functools
import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from headwater.arrays import Float32Array
from headwater.world.runtime.kernels import inline

u64 = cast(Callable[[Any], int], np.uint64)

_SIDE, _PATCHES = 256, 16  # points, and patches, along the side of the fBm's tile


@inline
def hash64(key: int, salt: int) -> int:
    """Return a 64-bit hash of a key and a salt, by the finaliser of SplitMix64."""
    bits = u64(key) + (u64(salt) + u64(1)) * u64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D049BB133111EB)
    return bits ^ (bits >> u64(31))


@inline
def hash_fraction(bits: int, index: int) -> float:
    """Return one of a hash's four 16-bit fields as a uniform number between 0 and 1."""
    return (np.int64((u64(bits) >> u64(16 * index)) & u64(0xFFFF)) + 0.5) / 65536


@functools.cache
def patch_tile() -> Float32Array:
    """Return a tile of three octaves of value noise, equalised so that a fraction s of it is under s."""
    total = np.zeros((_SIDE, _SIDE))
    for octave in range(3):
        count = _PATCHES << octave
        # NumPy promises that a bit generator's raw stream never changes; its distributions may.
        values = (np.random.PCG64(octave).random_raw((count, count)) >> np.uint64(40)) / 2.0**octave
        before, t = np.divmod((np.arange(_SIDE) + 5 * octave) * count / _SIDE, 1)
        before, t = before.astype(int) % count, t * t * (3 - 2 * t)
        for _ in range(2):
            values = (values[:, before] * (1 - t) + values[:, (before + 1) % count] * t).T
        total += values
    ranks = np.argsort(np.argsort(total, axis=None, kind="stable"), kind="stable")
    return ((ranks.reshape(_SIDE, _SIDE) + 0.5) / total.size).astype(np.float32)


@inline
def patch_share(tile: Float32Array, seed: int, x: float, z: float, size: float, cover: float) -> float:
    """Return 1 inside a patch and 0 between patches, with a soft edge."""
    if cover >= 1:
        return 1.0
    across = x * (_SIDE / _PATCHES) / size + _SIDE * hash_fraction(seed, 0)
    down = z * (_SIDE / _PATCHES) / size + _SIDE * hash_fraction(seed, 1)
    column, row = math.floor(across), math.floor(down)
    s, t, last = across - column, down - row, _SIDE - 1
    north = tile[row & last, column & last] * (1 - s) + tile[row & last, (column + 1) & last] * s
    south = tile[(row + 1) & last, column & last] * (1 - s) + tile[(row + 1) & last, (column + 1) & last] * s
    edge = max(min(cover, 1 - cover), 1e-9)
    return min(max(0.5 + (cover - north - (south - north) * t) / edge, 0.0), 1.0)
