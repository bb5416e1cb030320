"""A fractal's settings, and the table of octaves that the kernel reads."""

import functools
from dataclasses import dataclass

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, number, unknown, whole_number
from headwater.world.fields.simplex import SKEW
from headwater.world.runtime.seeds import Seed, derive

BASES = ("opensimplex2s", "perlin", "opensimplex")
SIMPLEX, PERLIN, CLASSIC = range(len(BASES))

# The columns of an octave. A 3 × 4 matrix comes first; it takes (x, y, z, 1) to the basis's lattice.
AMPLITUDE, SEED, ROUNDING, COLUMNS = range(12, 16)

_MAX_FREQUENCY = 1e6
# Each octave turns by the angle of a 20-21-29 triangle: exact arithmetic, and no lattice lines up.
_ROTATION = (21 / 29, 20 / 29)


@dataclass(frozen=True)
class Fractal:
    """Octaves of one basis. Without `rounding` they add up to fBm; with it, to ridges."""

    basis: str
    octaves: int
    frequency: float
    lacunarity: float
    gain: float
    rounding: float | None = None

    def __post_init__(self) -> None:
        if self.basis not in BASES:
            raise HeadwaterError(unknown("noise basis", self.basis, BASES))
        octaves = whole_number("octaves", self.octaves, 1, 16)
        frequency = number("frequency", self.frequency, 1e-9, _MAX_FREQUENCY)
        lacunarity = number("lacunarity", self.lacunarity, 1, 8)
        number("gain", self.gain, 0, 2)
        if self.rounding is not None:
            number("rounding", self.rounding, 0, 1)
        if frequency * lacunarity ** (octaves - 1) > _MAX_FREQUENCY:
            raise HeadwaterError(f"the last octave's frequency is over {_MAX_FREQUENCY:g}: use fewer octaves")


@functools.lru_cache(maxsize=256)
def octave_table(fractal: Fractal, seed: Seed, dimensions: int) -> Float64Array:
    """Return a table with one row for each octave. The amplitudes sum to 1."""
    table = np.zeros((fractal.octaves, COLUMNS))
    frequency, amplitude, total, cos, sin = float(fractal.frequency), 1.0, 0.0, 1.0, 0.0
    for octave, row in enumerate(table):
        matrix = row[:AMPLITUDE].reshape(3, 4)
        east, up, south = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]) * frequency
        axes = [east, south] if dimensions == 2 else [east, up, south]
        if fractal.basis == BASES[SIMPLEX] and dimensions == 2:
            axes = [axis + (east + south) * SKEW for axis in axes]
        elif fractal.basis == BASES[SIMPLEX]:  # stand the cubes on a corner, so no face is level
            axes = [(east + up + south) * (2 / 3) - axis for axis in axes]
        matrix[:dimensions, :3] = axes
        # Gradient noise is 0 at lattice points, so octaves are moved off the origin. The package's first
        # octave stays, so that its values are the package's own.
        if octave or fractal.basis != BASES[CLASSIC]:
            matrix[:, 3] = [derive(seed, octave, axis) % 2**24 / 2**16 for axis in "uvw"]
        row[AMPLITUDE:] = amplitude, derive(seed, octave) % 2**32, fractal.rounding or 0.0
        total += amplitude
        frequency, amplitude = frequency * fractal.lacunarity, amplitude * fractal.gain
        cos, sin = cos * _ROTATION[0] - sin * _ROTATION[1], sin * _ROTATION[0] + cos * _ROTATION[1]
    table[:, AMPLITUDE] /= total
    return table
