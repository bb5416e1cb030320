"""The `opensimplex` package's own noise, called a point at a time since its array calls take only grids."""

import functools

import numpy as np
from opensimplex.internals import _init, _noise2, _noise3

from headwater.arrays import Float32Array, Float64Array, Int64Array
from headwater.world.runtime.kernels import allocating
from headwater.world.runtime.seeds import Seed, derive


@functools.lru_cache(maxsize=64)
def permutations(seed: Seed) -> Int64Array:
    """Return the two permutation tables, (2, 256), of `opensimplex.OpenSimplex(seed)`."""
    return np.stack(_init(derive(seed) if isinstance(seed, str) else seed))


@allocating
def classic_octave(tables: Int64Array, dimensions: int, at: Float64Array, out: Float32Array) -> None:
    """Fill `out` with the noise at the columns of `at`."""
    shuffle, gradients = tables[0], tables[1]
    for n in range(out.size):
        if dimensions == 2:
            out[n] = _noise2(at[0, n], at[1, n], shuffle)
        else:
            out[n] = _noise3(at[0, n], at[1, n], at[2, n], shuffle, gradients)
