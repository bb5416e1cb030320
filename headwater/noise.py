"""Noise at any points: scalars, lists or arrays that broadcast together.

Each function is 2D over x and z, and 3D when `y` is given. `basis` is "opensimplex2s", "perlin" or
"opensimplex". The same arguments give the same bits on every machine.
"""

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, broadcast_args, coordinates
from headwater.errors import number
from headwater.world.fields.compiler import noise_tape
from headwater.world.fields.fractal import PointBlock, fractal_at
from headwater.world.fields.octaves import Fractal
from headwater.world.fields.tape import Step
from headwater.world.runtime.seeds import Seed, as_seed, derive

__all__ = ["fbm", "noise", "ridged", "warp"]


def noise(
    x: ArrayLike,
    z: ArrayLike,
    *,
    y: ArrayLike | None = None,
    seed: Seed = 0,
    frequency: float = 1.0,
    basis: str = "opensimplex2s",
) -> Float64Array:
    """Return one octave, from −1 to 1. Basis "opensimplex" equals that package's `noise2` and `noise3`."""
    return fbm(x, z, y=y, seed=seed, octaves=1, frequency=frequency, basis=basis)


def fbm(
    x: ArrayLike,
    z: ArrayLike,
    *,
    y: ArrayLike | None = None,
    seed: Seed = 0,
    octaves: int = 5,
    frequency: float = 1.0,
    lacunarity: float = 2.0,
    gain: float = 0.5,
    basis: str = "opensimplex2s",
) -> Float64Array:
    """Return a sum of octaves, from −1 to 1. Each is `lacunarity` times finer and `gain` times as strong."""
    return _sample(Fractal(basis, octaves, frequency, lacunarity, gain), seed, x, y, z)


def ridged(
    x: ArrayLike,
    z: ArrayLike,
    *,
    y: ArrayLike | None = None,
    seed: Seed = 0,
    octaves: int = 5,
    frequency: float = 1.0,
    lacunarity: float = 2.0,
    gain: float = 0.5,
    rounding: float = 0.0,
    basis: str = "opensimplex2s",
) -> Float64Array:
    """Return ridged noise, from 0 to 1. `rounding`, from 0 to 1, blunts the crests."""
    return _sample(Fractal(basis, octaves, frequency, lacunarity, gain, rounding), seed, x, y, z)


def warp(
    x: ArrayLike,
    z: ArrayLike,
    *,
    distance: float,
    y: ArrayLike | None = None,
    seed: Seed = 0,
    octaves: int = 3,
    frequency: float = 1.0,
    basis: str = "opensimplex2s",
) -> tuple[Float64Array, ...]:
    """Return the points, moved by fBm up to `distance` along every axis: (x, z), or (x, y, z) in 3D."""
    fractal, distance = Fractal(basis, octaves, frequency, 2.0, 0.5), number("distance", distance)
    axes = {"x": x, "z": z} if y is None else {"x": x, "y": y, "z": z}
    shifts = {axis: _sample(fractal, derive(as_seed(seed), "warp", axis), x, y, z) for axis in axes}
    return tuple(coordinates(axis, axes[axis]) + shift * distance for axis, shift in shifts.items())


def _sample(fractal: Fractal, seed: Seed, x: ArrayLike, y: ArrayLike | None, z: ArrayLike) -> Float64Array:
    given, shape = broadcast_args(x=x, z=z) if y is None else broadcast_args(x=x, y=y, z=z)
    broadcast = (each if each.shape == shape else np.broadcast_to(each, shape) for each in given)
    axes = [np.require(each, None, ("C", "W")).ravel() for each in broadcast]
    tape = noise_tape(fractal, as_seed(seed), len(axes))
    step = Step(*tape.steps[tape.results[0]].tolist())
    variant = step.basis, len(axes), bool(step.ridged)
    values = fractal_at(tape.octaves, variant, tape.tables, PointBlock(axes[0], axes[1], axes[-1]))
    return values.reshape(shape)[()]
