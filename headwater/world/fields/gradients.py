"""A random unit gradient for each lattice point, with no table to look up, so that loops vectorise."""

import math

import numpy as np

from headwater.world.runtime.kernels import f32, i32, inline, u32

# Odd constants that spread a lattice index over 32 bits, one for each axis.
STRIDE_I = np.uint32(0x9E3779B1)
STRIDE_J = np.uint32(0x85EBCA77)
STRIDE_K = np.uint32(0xC2B2AE3D)


@inline
def scramble(key: int) -> int:
    """Mix 32 bits twice. With one round, neighbouring gradients line up visibly."""
    key = u32(u32(key) * u32(0x7FEB352D))
    key = u32(key ^ u32(key >> u32(15)))
    return u32(key * u32(0x846CA68B))


@inline
def _dot_direction(bits: int, dx: float, dy: float) -> float:
    """Return (dx, dy) dotted with a direction: the top bit picks a half circle, and the rest an angle."""
    a = f32(i32(bits << u32(1))) * f32(2.0**-31)
    aa = a * a
    # Polynomials for the cosine and sine of a × 90°, within 0.001. The real functions differ by CPU.
    cosine = f32(0.9994) + aa * (f32(-1.2228) + aa * f32(0.2240))
    sine = a * (f32(1.57032) + aa * (f32(-0.64211) + aa * f32(0.07186)))
    along = cosine * dx + sine * dy
    return -along if i32(bits) < i32(0) else along


@inline
def grad2(key: int, dx: float, dy: float) -> float:
    """Return the gradient of the lattice point `key`, dotted with the offset from that point."""
    return _dot_direction(scramble(key), dx, dy)


@inline
def grad3(key: int, dx: float, dy: float, dz: float) -> float:
    """Return the 3D gradient dotted with the offset. A uniform height on a sphere is a uniform direction."""
    bits = scramble(key)
    up = f32(i32(bits << u32(11))) * f32(2.0**-31)
    return f32(math.sqrt(f32(1) - up * up)) * _dot_direction(bits, dx, dy) + up * dz
