"""Sum a fractal's octaves over a block of points.

Octaves are the outer loop and each step is a short loop of its own, which is what lets LLVM vectorise
them. Positions are float64 until they are split into a cell and a fraction, so distance costs no quality.
"""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int64Array, UInt32Array
from headwater.world.fields.classic import classic_octave
from headwater.world.fields.gradients import STRIDE_I, STRIDE_J, STRIDE_K
from headwater.world.fields.octaves import AMPLITUDE, CLASSIC, ROUNDING, SEED, SIMPLEX
from headwater.world.fields.perlin import perlin2, perlin3
from headwater.world.fields.simplex import simplex2, simplex3
from headwater.world.runtime.kernels import (
    allocating,
    f32,
    i64,
    inline,
    kernel,
    routine,
    u32,
    use_widest_vectors,
)

_STRIDES = (STRIDE_I, STRIDE_J, STRIDE_K)
_CACHE_LINE = 16  # float32s in a cache line
_BLOCK = 256  # points
_LOW_BITS = 1.5 * 2.0**52  # adding this to a whole float64 leaves the number in its low bits


class Scratch(NamedTuple):
    """Working memory for one block. Two-dimensional arrays have a row for each axis."""

    place: Float64Array
    key: UInt32Array
    fraction: Float32Array
    value: Float32Array
    total: Float32Array
    weight: Float32Array


class PointBlock(NamedTuple):
    x: Float64Array
    y: Float64Array
    z: Float64Array


@allocating
def make_scratch(size: int) -> Scratch:
    """Allocate a `Scratch` aligned to cache lines: a vector that straddles two takes twice as long."""
    size = (size + _CACHE_LINE - 1) // _CACHE_LINE * _CACHE_LINE
    memory = np.empty(9 * size + _CACHE_LINE, np.float32)
    first = (_CACHE_LINE - i64(memory.ctypes.data) // 4 % _CACHE_LINE) % _CACHE_LINE
    rows = memory[first : first + 9 * size].reshape(9, size)
    return Scratch(np.empty((3, size)), rows[:3].view(np.uint32), rows[3:6], rows[6], rows[7], rows[8])


@routine
def _to_lattice(row: Float64Array, dimensions: int, at: PointBlock, out: Float64Array) -> None:
    x, y, z = at
    along_x, along_y, along_z, shift = row[0], row[1], row[2], row[3]
    if dimensions == 2:
        for n in range(x.size):
            out[n] = x[n] * along_x + z[n] * along_z + shift
    else:
        for n in range(x.size):
            out[n] = x[n] * along_x + y[n] * along_y + z[n] * along_z + shift


@inline
def _split(place: float, stride: int) -> tuple[int, float]:
    cell = np.floor(place)
    return u32(u32(np.float64(cell + _LOW_BITS).view(np.int64)) * stride), f32(place - cell)


@routine
def _to_cells(
    row: Float64Array, dimensions: int, at: PointBlock, stride: int, key: UInt32Array, fraction: Float32Array
) -> None:
    """Transform the points as `_to_lattice` does, and split each result into a cell's key and a fraction."""
    use_widest_vectors()
    x, y, z = at
    along_x, along_y, along_z, shift = row[0], row[1], row[2], row[3]
    if dimensions == 2:
        for n in range(x.size):
            key[n], fraction[n] = _split(x[n] * along_x + z[n] * along_z + shift, stride)
    else:
        for n in range(x.size):
            key[n], fraction[n] = _split(x[n] * along_x + y[n] * along_y + z[n] * along_z + shift, stride)


@routine
def _evaluate_basis(basis: int, dimensions: int, seed: int, scratch: Scratch, out: Float32Array) -> None:
    use_widest_vectors()
    i, j, k = scratch.key[0], scratch.key[1], scratch.key[2]
    u, v, w = scratch.fraction[0], scratch.fraction[1], scratch.fraction[2]
    if basis == SIMPLEX and dimensions == 2:
        for n in range(out.size):
            out[n] = simplex2(seed, i[n], j[n], u[n], v[n])
    elif basis == SIMPLEX:
        for n in range(out.size):
            out[n] = simplex3(seed, i[n], j[n], k[n], u[n], v[n], w[n])
    elif dimensions == 2:
        for n in range(out.size):
            out[n] = perlin2(seed, i[n], j[n], u[n], v[n])
    else:
        for n in range(out.size):
            out[n] = perlin3(seed, i[n], j[n], k[n], u[n], v[n], w[n])


@routine
def _accumulate(octave: Float64Array, ridged: bool, value: Float32Array, scratch: Scratch) -> None:
    total, weight = scratch.total, scratch.weight
    amplitude, rounding = f32(octave[AMPLITUDE]), f32(octave[ROUNDING])
    if not ridged:
        for n in range(value.size):
            total[n] += value[n] * amplitude
        return
    for n in range(value.size):
        crest = f32(1) + rounding - f32(math.sqrt(value[n] * value[n] + rounding * rounding))
        crest = crest * crest * weight[n]
        total[n] += crest * amplitude
        weight[n] = crest + crest if crest < f32(0.5) else f32(1)  # finer ridges only grow on high ground


@routine
def sum_octaves(
    octaves: Float64Array,
    style: tuple[int, int, bool],
    tables: Int64Array | None,
    at: PointBlock,
    scratch: Scratch,
) -> None:
    """Leave the fractal in `scratch.total`. `style` is (basis, dimensions, ridged)."""
    use_widest_vectors()
    basis, dimensions, ridged = style
    count = at.x.size
    value = scratch.value[:count]
    scratch.total[:count] = 0
    scratch.weight[: count * ridged] = 1
    for index in range(len(octaves)):
        octave = octaves[index]
        if basis != CLASSIC:
            for axis in range(dimensions):
                key, fraction = scratch.key[axis], scratch.fraction[axis]
                _to_cells(octave[4 * axis :], dimensions, at, u32(_STRIDES[axis]), key, fraction)
            _evaluate_basis(basis, dimensions, u32(octave[SEED]), scratch, value)
        elif tables is not None:
            for axis in range(dimensions):
                _to_lattice(octave[4 * axis :], dimensions, at, scratch.place[axis])
            classic_octave(tables[int(octave[SEED])], dimensions, scratch.place, value)
        _accumulate(octave, ridged, value, scratch)


@kernel
def fractal_at(
    octaves: Float64Array, style: tuple[int, int, bool], tables: Int64Array | None, at: PointBlock
) -> Float64Array:
    """Return one fractal at any number of points, without the copying that a tape does."""
    out, scratch = np.empty(at.x.size), make_scratch(min(_BLOCK, at.x.size))
    for start in range(0, out.size, _BLOCK):
        block = slice(start, start + _BLOCK)
        sum_octaves(octaves, style, tables, PointBlock(at.x[block], at.y[block], at.z[block]), scratch)
        part, total = out[block], scratch.total
        for n in range(part.size):
            part[n] = total[n]
    return out
