"""Sky occlusion: darken the vertices that lie under rock, and strip the grass from them."""

import math

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import brief_kernel, kernel
from headwater.world.terrain.density.volumes import LIFT, Lattice
from headwater.world.terrain.paint.vertex_paint import EARTH, GRASS, ROCK

REACH, PITCH = 20.0, 4.0
"""How far daylight reaches under a roof, and the spacing of the columns that sample it, in metres."""
_DARKEST = 0.42  # of the light in the open
_DUST = 132.0, 116.0, 94.0  # sRGB


@brief_kernel
def raise_tops(values: Float32Array, first: int, spacing: float, tops: Float64Array) -> None:
    """Write the highest ground of each column that has any in `values`, which begin at the layer `first`."""
    for layer in range(len(values) - 1):
        for row in range(tops.shape[0]):
            for column in range(tops.shape[1]):
                under, over = np.float64(values[layer, row, column]), values[layer + 1, row, column]
                if under > 0 >= over:
                    tops[row, column] = (first + layer + under / (under - over) + LIFT) * spacing


@brief_kernel
def covered(
    positions: Float32Array, origin: tuple[float, float], lattice: Lattice, tops: Float64Array
) -> Float64Array:
    """Return each vertex's cover, from 0 to 1: whether all the nearest columns have rock well above it."""
    out = np.empty(len(positions))
    for n in range(out.size):
        x, z = positions[n, 0] + origin[0], positions[n, 2] + origin[1]
        east, south = np.searchsorted(lattice.x, x), np.searchsorted(lattice.z, z)
        west, north = east - (lattice.x[east] > x), south - (lattice.z[south] > z)
        roof = min(tops[north, west], tops[north, east], tops[south, west], tops[south, east])
        out[n] = smoothstep(roof - positions[n, 1], 1.0, 4.0)
    return out


@kernel
def darken(
    positions: Float32Array,
    origin: tuple[float, float],
    cover: Float64Array,
    sky: tuple[Lattice, Float64Array],
    looks: tuple[ByteArray, ByteArray],
) -> None:
    """Darken covered vertices by their distance to open sky: where `sky`'s top is not much higher."""
    (lattice, tops), (layers, tints) = sky, looks
    for n in range(cover.size):
        if cover[n] == 0:
            continue
        x, y, z, light = positions[n, 0] + origin[0], positions[n, 1], positions[n, 2] + origin[1], 0.0
        for row in range(np.searchsorted(lattice.z, z - REACH), np.searchsorted(lattice.z, z + REACH)):
            for column in range(np.searchsorted(lattice.x, x - REACH), np.searchsorted(lattice.x, x + REACH)):
                distance = math.sqrt((lattice.x[column] - x) ** 2 + (lattice.z[row] - z) ** 2)
                light = max(light, (1 - distance / REACH) * smoothstep(tops[row, column] - y, 6.0, 1.0))
        tints[n, 3] = int(255 * (1 - (1 - _DARKEST) * cover[n] * (1 - light)) + 0.5)
        share = cover[n] * smoothstep(light, 0.95, 0.7)
        for channel in range(3):  # the shader lets the tint show between other layers
            tints[n, channel] = int(tints[n, channel] + (_DUST[channel] - tints[n, channel]) * share + 0.5)
        bare = int(layers[n, GRASS] * share + 0.5)
        layers[n, GRASS] -= bare
        layers[n, EARTH] += bare // 2
        layers[n, ROCK] += bare - bare // 2
