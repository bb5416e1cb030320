"""Perlin's gradient noise with the quintic fade. The arguments are as in `simplex`."""

from headwater.world.fields.gradients import STRIDE_I, STRIDE_J, STRIDE_K, grad2, grad3
from headwater.world.runtime.kernels import f32, inline, u32

# One over the distance from a cell's centre to its corners, so that values stay within ±1.
_SCALE_2D = 1.412
_SCALE_3D = 1.153


@inline
def _blend(a: float, b: float, t: float) -> float:
    return a + (b - a) * (t * t * t * (t * (t * f32(6) - f32(15)) + f32(10)))


@inline
def _row2(key: int, i: int, u: float, dy: float) -> float:
    return _blend(grad2(u32(key ^ i), u, dy), grad2(u32(key ^ u32(i + STRIDE_I)), u - f32(1), dy), u)


@inline
def perlin2(seed: int, i: int, j: int, u: float, v: float) -> float:
    far = _row2(u32(seed ^ u32(j + STRIDE_J)), i, u, v - f32(1))
    return _blend(_row2(u32(seed ^ j), i, u, v), far, v) * f32(_SCALE_2D)


@inline
def _row3(key: int, i: int, u: float, dy: float, dz: float) -> float:
    far = grad3(u32(key ^ u32(i + STRIDE_I)), u - f32(1), dy, dz)
    return _blend(grad3(u32(key ^ i), u, dy, dz), far, u)


@inline
def _face3(key: int, i: int, j: int, u: float, v: float, dz: float) -> float:
    far = _row3(u32(key ^ u32(j + STRIDE_J)), i, u, v - f32(1), dz)
    return _blend(_row3(u32(key ^ j), i, u, v, dz), far, v)


@inline
def perlin3(seed: int, i: int, j: int, k: int, u: float, v: float, w: float) -> float:
    far = _face3(u32(seed ^ u32(k + STRIDE_K)), i, j, u, v, w - f32(1))
    return _blend(_face3(u32(seed ^ k), i, j, u, v, w), far, w) * f32(_SCALE_3D)
