"""The part of the plane that one province has."""

from dataclasses import dataclass

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Region
from headwater.world.fields.distance_maps import spline_at
from headwater.world.fields.grids import Samples
from headwater.world.fields.tape import Tape
from headwater.world.runtime.seeds import Seed

Key = tuple[int, int]
"""A province's column and row."""

OVERLAP = 1.8
"""The layout's cells by which a province's land is solved past its border."""

_WANDER, _WANDER_SCALE = 0.55, 3.0  # cells: how far a border strays from the nodes, and between its bends
_CORE = 1.7  # cells inside its border, from where no neighbour's land shows


@dataclass(frozen=True, eq=False)
class Territory:
    """A province's place in the layout. Its rivers and buildings keep to its core, which is its alone."""

    key: Key
    seed: Seed  # for what differs from one province to the next, such as names
    lattice: Samples  # the layout's nodes over all of its land
    depths: Float64Array  # at each: the cells to its border, negative outside
    wander: tuple[Tape, Tape]  # noise along x and z, which all provinces share, so no border runs straight

    @property
    def bounds(self) -> Region:
        return self.lattice.region(0.0)

    def depth(self, points: Float64Array) -> Float64Array:
        """Return `depths` at the columns (x, z) of `points`."""
        cell = self.lattice.spacing
        scaled = points[:2] / (_WANDER_SCALE * cell)
        moved = points[:2] + _WANDER * cell * np.vstack([noise(scaled) for noise in self.wander])
        return spline_at(self.depths, self.lattice, moved)

    def in_core(self, points: Float64Array, margin: float = 0.0) -> BoolArray:
        """Return which points are in the core by `margin` metres."""
        return self.depth(points) >= _CORE + margin / self.lattice.spacing
