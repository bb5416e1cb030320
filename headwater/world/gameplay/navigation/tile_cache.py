"""Cache what is baked for each chunk, until an edit or the removal of a prop touches it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from headwater.arrays import Int64Array
from headwater.components.chunk import Block
from headwater.world.gameplay.navigation.walkability import Limits, WalkGeometry
from headwater.world.geometry.aabb import grown
from headwater.world.terrain.scatter.removed_props import isin_sorted
from headwater.world.terrain.terrain import Terrain

T = TypeVar("T")


class _Baked(NamedTuple):
    arrays: Any
    props: Int64Array  # the solid ones in reach, removed or not
    removed: bytes  # which of them were

    @property
    def nbytes(self) -> int:
        return int(sum(each.nbytes for each in self.arrays)) + self.props.nbytes


def cached_bake(
    terrain: Terrain, block: Block, limits: Limits, bake: Callable[[WalkGeometry, Limits], T]
) -> T:
    provider, removed = terrain.provider, terrain.planter.removed.ids
    entry = provider.derived.get(key := (provider.key(block, bake.__name__), limits))
    if not isinstance(entry, _Baked) or isin_sorted(entry.props, removed).tobytes() != entry.removed:
        near = grown(provider.grid.square(block), limits.radius + 2 * provider.grid.cell_size)
        props = np.concatenate([np.zeros(0, np.int64), *terrain.planter.solid_ids_near(near)])
        arrays = bake(WalkGeometry.on(terrain, block, limits), limits)
        entry = _Baked(arrays, props, isin_sorted(props, removed).tobytes())
        if removed is terrain.planter.removed.ids:  # on a worker, it may have changed meanwhile
            provider.derived.put(key, entry)
    return entry.arrays  # type: ignore[no-any-return]
