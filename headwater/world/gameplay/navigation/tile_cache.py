"""Cache what is baked for each chunk, until an edit, a collider or the removal of a prop touches it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from headwater.arrays import Int64Array
from headwater.components.chunk import Block
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.walkability import Limits, WalkGeometry
from headwater.world.geometry.aabb import grown
from headwater.world.terrain.scatter.removed_props import isin_sorted

T = TypeVar("T")


class _Baked(NamedTuple):
    arrays: Any
    props: Int64Array  # the solid ones in reach, removed or not
    removed: bytes  # which of them were
    colliders: bytes  # the signature of those in reach

    def is_for(self, removed: Int64Array, colliders: bytes) -> bool:
        return self.colliders == colliders and isin_sorted(self.props, removed).tobytes() == self.removed

    @property
    def nbytes(self) -> int:
        return int(sum(each.nbytes for each in self.arrays)) + self.props.nbytes + len(self.colliders)


def cached_bake(
    land: Obstructed, block: Block, limits: Limits, bake: Callable[[WalkGeometry, Limits], T]
) -> T:
    terrain, provider, removed = land.terrain, land.terrain.provider, land.terrain.planter.removed.ids
    near = grown(provider.grid.square(block), limits.radius + 2 * provider.grid.cell_size)
    signature = land.colliders.signature(rows := land.colliders.fixtures(near))
    entry = provider.derived.get(key := (provider.key(block, bake.__name__), limits, bool(signature)))
    if not (isinstance(entry, _Baked) and entry.is_for(removed, signature)):
        props = np.concatenate([np.zeros(0, np.int64), *terrain.planter.solid_ids_near(near)])
        arrays = bake(WalkGeometry.on(land, block, limits, rows), limits)
        entry = _Baked(arrays, props, isin_sorted(props, removed).tobytes(), signature)
        if removed is terrain.planter.removed.ids:  # on a worker, it may have changed meanwhile
            provider.derived.put(key, entry)
    return entry.arrays  # type: ignore[no-any-return]
