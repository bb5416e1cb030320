"""Follow where entities are: which have moved, and which are near a place."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.world.ecs.joins import Join
from headwater.world.geometry.loose_grid import LooseGrid, place_spheres
from headwater.world.runtime.kernels import brief_kernel

_NONE = np.zeros(0, np.int64)


class Poses(NamedTuple):
    """The fields of some entities' transforms, a row each."""

    position: Float64Array
    rotation: Float64Array
    scale: Float64Array


class PoseTracker:
    """A copy of the poses of a join's entities. The join's first table must be that of `Transform`."""

    def __init__(self) -> None:
        self.ids, self.poses = _NONE, Poses(np.zeros((0, 3)), np.zeros((0, 4)), np.zeros((0, 3)))
        self._join: Join | None = None
        self._versions = dict.fromkeys(Poses._fields, -1)

    def update(self, join: Join) -> Int64Array | None:
        """Return the rows that have changed, or None if the entities have, and so all of the arrays."""
        is_new = join is not self._join and not np.array_equal(join.ids, self.ids)
        if is_new:
            self.ids = join.ids
            self.poses = Poses(*(np.zeros((join.ids.size, each.shape[1])) for each in self.poses))
        moved = None
        for name, copy in zip(Poses._fields, self.poses, strict=True):
            column = join.tables[0].columns[name]
            column.merge()
            if join is not self._join or column.version != self._versions[name]:
                moved = np.zeros(join.ids.size, np.bool_) if moved is None else moved
                _copy_changes(column.data.view(np.int64), join.rows[0].numbers, copy.view(np.int64), moved)
                self._versions[name] = column.version
        self._join = join
        return None if is_new else _NONE if moved is None else np.flatnonzero(moved)


class SpatialIndex(PoseTracker):
    """The poses of a join's entities, and a grid of their bounding spheres."""

    def __init__(self) -> None:
        super().__init__()
        self.grid, self._radii = LooseGrid.empty(0), np.zeros(0)

    def refresh(self, join: Join, radii: Float64Array | None = None) -> Int64Array:
        """Catch up, and return the rows that may have changed. Without `radii`, each entity is a point."""
        moved = self.update(join)
        if moved is None:
            self.grid, self._radii = LooseGrid.empty(self.ids.size), np.zeros(self.ids.size)
            moved = np.arange(self.ids.size)
        elif radii is not None and radii is not self._radii:
            moved = np.union1d(moved, np.flatnonzero(radii != self._radii))
        self._radii = self._radii if radii is None else radii
        if moved.size:
            place_spheres(self.grid, moved, self.poses.position, self.poses.scale, self._radii)
        return moved


@brief_kernel
def _copy_changes(column: Int64Array, rows: Int64Array, copy: Int64Array, moved: BoolArray) -> None:
    """The values are floats as their bits, so that a NaN equals itself."""
    width, source, target = copy.shape[1], column.ravel(), copy.ravel()
    for n in range(rows.size):
        at, to = np.uint64(rows[n] * width), np.uint64(n * width)
        one, two, last = np.uint64(1), np.uint64(2), np.uint64(width - 1)
        first_differ = (source[at] ^ target[to]) | (source[at + one] ^ target[to + one])
        if first_differ | (source[at + two] ^ target[to + two]) | (source[at + last] ^ target[to + last]):
            moved[n] = True
            for part in range(width):
                copy[n, part] = column[rows[n], part]
