"""Fill the stack of sectors over some columns with densities, computing only those near the surface.

Interval bounds cull space in three steps: whole sectors, layers of bricks, and each column's bricks.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, ByteArray, Float32Array, Float64Array, Int64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.grids import require_finite
from headwater.world.fields.intervals import bounds
from headwater.world.fields.tape import Tape
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.runtime.kernels import brief_kernel, kernel
from headwater.world.terrain.density.volumes import LIFT, Lattice, dig, index_ranges

_BRICK = 4  # cells tall
_UNKNOWN, _AIR, _ROCK = range(3)
_MARGIN = 1e-3  # how far from 0 a bound must be to settle a brick
_FARTHEST = 1.04 * MAX_HEIGHT
_MOST_CELLS = 16_384  # up a column


class SectorStack:
    """The sectors over a lattice. `columns` comes from `DensityFunction.columns`."""

    def __init__(
        self, tape: Tape, lattice: Lattice, columns: Float64Array, pieces: Any, sector_size: float
    ) -> None:
        self._tape, self._lattice, self._columns, self._pieces = tape, lattice, columns, pieces
        self._bricks = max(round(sector_size / lattice.spacing / _BRICK), 1)  # up a sector
        self._extremes = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
        self.dug = np.zeros((lattice.z.size, lattice.x.size), np.bool_)
        """The columns that volumes have changed, in the sectors so far."""

    def __iter__(self) -> Iterator[tuple[int, Float32Array]]:
        """Yield the first layer and [y, z, x] values of each sector's part near ground, lowest first."""
        tall, spacing = self._bricks, self._lattice.spacing
        most = math.ceil(_FARTHEST / (tall * _BRICK * spacing))
        sectors = np.arange(-most, most) * tall
        states = self._joint_states(sectors, tall)
        too_tall = (states == _UNKNOWN).sum() * tall * _BRICK > _MOST_CELLS + 2 * tall * _BRICK
        if states[0] != _ROCK or states[-1] != _AIR or too_tall:
            raise HeadwaterError(
                "a term or a hollow of the density may go on for ever up or down, or for over "
                f"{_MOST_CELLS:,} cells: set density.range to the lowest and highest ground"
            )
        for sector in sectors[states == _UNKNOWN].tolist():
            layers = self._joint_states(np.arange(sector, sector + tall), 1)
            if (open_layers := np.flatnonzero(layers == _UNKNOWN)).size:
                low, high = open_layers[[0, -1]].tolist()
                yield (sector + low) * _BRICK, self._evaluate(sector + low, layers[low : high + 1])

    def _joint_states(self, bricks: Int64Array, tall: int) -> ByteArray:
        """Return the state of all the columns together, from each of `bricks` to `tall` above it."""
        states = self._states(*self._extremes, bricks, tall)[:, 0]
        if len(self._pieces):
            low, high = (self._pieces["box"][:, :, 1].T / self._lattice.spacing - LIFT + [[-2], [2]]) / _BRICK
            begun = np.searchsorted(np.sort(low), bricks + tall)
            ended = np.searchsorted(np.sort(high), bricks)
            states[begun > ended] = _UNKNOWN
        return states

    def _states(self, low: Float64Array, high: Float64Array, bricks: Int64Array, tall: int) -> ByteArray:
        """Classify bricks as [brick, column]. A brick includes the layers at both of its ends."""
        ends = np.empty((2, len(low), bricks.size, low.shape[1]))
        ends[0], ends[1] = low[:, None], high[:, None]
        heights = (np.array([bricks, bricks + tall])[..., None] * _BRICK + LIFT) * self._lattice.spacing
        ends[:, -1] = heights - ends[::-1, -1]
        least, most = bounds(self._tape, *ends.reshape(2, len(low), -1))
        states: ByteArray = (least > _MARGIN) * np.uint8(_ROCK) + (most < -_MARGIN) * np.uint8(_AIR)
        return states.reshape(bricks.size, -1)

    def _evaluate(self, brick: int, layers: ByteArray) -> Float32Array:
        """Return the densities from `brick` up. `layers` has the joint state of each of those bricks."""
        lattice, unknown = self._lattice, np.flatnonzero(layers == _UNKNOWN)
        states = layers[:, None].repeat(self._columns.shape[1], axis=1)
        states[unknown] = self._states(self._columns, self._columns, brick + unknown, 1)
        states = states.reshape(-1, *self.dug.shape)
        if len(self._pieces):
            _mark_unknown(self._pieces, lattice, brick, states)
        values, wanted, inputs = _gather_inputs(states, self._columns, brick * _BRICK, lattice.spacing)
        require_finite(("density",), found := self._tape(inputs), inputs)
        values.ravel()[wanted] = found[0]
        if len(self._pieces):
            dig(self._pieces, lattice, brick * _BRICK, values, self.dug)
        return values


@brief_kernel
def _mark_unknown(pieces: Any, lattice: Lattice, brick: int, states: ByteArray) -> None:
    for index in range(len(pieces)):
        layers, rows, columns = index_ranges(pieces[index], lattice)
        low, high = (layers[0] - 1) // _BRICK - brick, (layers[1] - 1) // _BRICK + 1 - brick
        for layer in range(max(low, 0), min(high, len(states))):
            for row in range(*rows):
                for column in range(*columns):
                    states[layer, row, column] = _UNKNOWN


@kernel
def _gather_inputs(
    states: ByteArray, columns: Float64Array, first: int, spacing: float
) -> tuple[Float32Array, Int64Array, Float64Array]:
    """Return values of the right sign where it is known, the indices to evaluate, and their inputs."""
    bricks, rows, across = states.shape
    values = np.empty((bricks * _BRICK + 1, rows, across), np.float32)
    exact: BoolArray = np.zeros(values.shape, np.bool_)
    for brick in range(bricks):
        for row in range(rows):
            here = states[brick, row]
            north, south = states[brick, max(row - 1, 0)], states[brick, min(row + 1, rows - 1)]
            for column in range(across):
                agreed = here[column] & north[column] & south[column]
                agreed &= here[max(column - 1, 0)] & here[min(column + 1, across - 1)]
                for layer in range(brick * _BRICK, (brick + 1) * _BRICK + 1):
                    values[layer, row, column] = 1 if here[column] == _ROCK else -1
                    exact[layer, row, column] |= agreed == _UNKNOWN
    count = exact.sum()
    wanted, inputs, flat, n = np.empty(count, np.int64), np.empty((len(columns), count)), exact.ravel(), 0
    for layer in range(len(values)):
        for column in range(rows * across):
            if flat[layer * rows * across + column]:
                for source in range(len(columns) - 1):
                    inputs[source, n] = columns[source, column]
                wanted[n] = layer * rows * across + column
                inputs[-1, n] = (first + layer + LIFT) * spacing - columns[-1, column]
                n += 1
    return values, wanted, inputs
