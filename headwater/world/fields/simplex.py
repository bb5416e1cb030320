"""OpenSimplex2S: smooth, wide kernels on a triangular lattice, or a body-centred cubic one in 3D.

Each function takes a cell's hash keys (index × stride) and a position within the cell. The branches are
simple enough to compile to selects.
"""

import math

from headwater.world.fields.gradients import STRIDE_I, STRIDE_J, STRIDE_K, grad2, grad3
from headwater.world.runtime.kernels import f32, i32, inline, u32

SKEW = (math.sqrt(3) - 1) / 2
_UNSKEW = (3 - math.sqrt(3)) / 6
# One over the largest sum that unit gradients can reach, so that values stay within ±1.
_SCALE_2D = 18.1
_SCALE_3D = 11.5


@inline
def _contribution2(key: int, dx: float, dy: float) -> float:
    falloff = f32(2 / 3) - dx * dx - dy * dy
    falloff = falloff if falloff > f32(0) else f32(0)
    falloff = falloff * falloff
    return falloff * falloff * grad2(key, dx, dy)


@inline
def _neighbour2(seed: int, i: int, j: int, x: float, y: float, di: float, dj: float) -> float:
    key = u32(u32(i + u32(i32(di)) * STRIDE_I) ^ u32(j + u32(i32(dj)) * STRIDE_J) ^ seed)
    unskew = (di + dj) * f32(_UNSKEW)
    return _contribution2(key, x - di + unskew, y - dj + unskew)


@inline
def simplex2(seed: int, i: int, j: int, u: float, v: float) -> float:
    """Return 2D noise from four lattice points: the ends of the cell's short diagonal, and one each side."""
    one, zero = f32(1), f32(0)
    unskew = (u + v) * f32(_UNSKEW)
    x, y = u - unskew, v - unskew
    total = _neighbour2(seed, i, j, x, y, zero, zero) + _neighbour2(seed, i, j, x, y, one, one)
    # On each side it is the cell's own corner, or the point beyond it past one end of the diagonal.
    near_u, near_v = u + u - v, v + v - u
    past_u, past_v = one if near_u > one else zero, one if near_v > one else zero
    short_u, short_v = one if near_u < zero else zero, one if near_v < zero else zero
    upper = u + v > one
    first_i = past_u + past_u if upper else one - short_u - short_u
    second_j = past_v + past_v if upper else one - short_v - short_v
    other = one if upper else zero
    total += _neighbour2(seed, i, j, x, y, first_i, other)
    total += _neighbour2(seed, i, j, x, y, other, second_j)
    return total * f32(_SCALE_2D)


@inline
def _nearer_end(
    seed: int, keys: tuple[int, int, int], at: tuple[float, float, float], flip_j: bool, flip_k: bool
) -> float:
    """Return the contribution of a cube's diagonal. It is two radii long, so only its nearer end counts."""
    u, v, w = at
    half = f32(0.5)
    far = (u - half) + (half - v if flip_j else v - half) + (half - w if flip_k else w - half) > f32(0)
    step_j, step_k = far != flip_j, far != flip_k
    dx, dy, dz = u - f32(1) if far else u, v - f32(1) if step_j else v, w - f32(1) if step_k else w
    i = u32(keys[0] + STRIDE_I) if far else keys[0]
    j = u32(keys[1] + STRIDE_J) if step_j else keys[1]
    k = u32(keys[2] + STRIDE_K) if step_k else keys[2]
    falloff = f32(0.75) - dx * dx - dy * dy - dz * dz
    falloff = falloff if falloff > f32(0) else f32(0)
    falloff = falloff * falloff
    return falloff * falloff * grad3(u32(i ^ j ^ k ^ seed), dx, dy, dz)


@inline
def _cube(seed: int, keys: tuple[int, int, int], at: tuple[float, float, float]) -> float:
    no, yes = bool(0), bool(1)  # not literals, for each of which numba would compile a copy
    total = _nearer_end(seed, keys, at, no, no) + _nearer_end(seed, keys, at, yes, no)
    return total + _nearer_end(seed, keys, at, no, yes) + _nearer_end(seed, keys, at, yes, yes)


@inline
def _shift_half_cell(key: int, stride: int, at: float) -> tuple[int, float]:
    if at >= f32(0.5):
        return u32(key + stride), at - f32(0.5)
    return u32(key), at + f32(0.5)


@inline
def simplex3(seed: int, i: int, j: int, k: int, u: float, v: float, w: float) -> float:
    """Return 3D noise as the sum over two cubic lattices, half a cell apart."""
    total = _cube(seed, (i, j, k), (u, v, w))
    i2, u2 = _shift_half_cell(i, u32(STRIDE_I), u)
    j2, v2 = _shift_half_cell(j, u32(STRIDE_J), v)
    k2, w2 = _shift_half_cell(k, u32(STRIDE_K), w)
    return (total + _cube(u32(seed ^ u32(0x5BD1E995)), (i2, j2, k2), (u2, v2, w2))) * f32(_SCALE_3D)
