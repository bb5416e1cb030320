"""Keep what is baked for each chunk until an edit or the removal of a prop touches it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from headwater.arrays import Int64Array
from headwater.components.chunk import Block
from headwater.world.boxes import grown
from headwater.world.navigation.walkability import Footing, Limits
from headwater.world.scatter.removals import among
from headwater.world.terrain import Terrain

T = TypeVar("T")


class _Baked(NamedTuple):
    arrays: Any
    props: Int64Array  # the solid ones in reach, removed or not
    removed: bytes  # which of them were

    @property
    def nbytes(self) -> int:
        return int(sum(each.nbytes for each in self.arrays)) + self.props.nbytes


def baked(terrain: Terrain, block: Block, limits: Limits, bake: Callable[[Footing, Limits], T]) -> T:
    source, removed = terrain.source, terrain.planter.removals.ids
    kept = source.derived.get(key := (source.key(block, bake.__name__), limits))
    if not isinstance(kept, _Baked) or among(kept.props, removed).tobytes() != kept.removed:
        near = grown(source.grid.square(block), limits.radius + 2 * source.grid.cell_size)
        props = np.concatenate([np.zeros(0, np.int64), *terrain.planter.solid_ids_near(near)])
        arrays = bake(Footing.on(terrain, block, limits), limits)
        kept = _Baked(arrays, props, among(props, removed).tobytes())
        if removed is terrain.planter.removals.ids:  # on a worker, it may have changed meanwhile
            source.derived.put(key, kept)
    return kept.arrays  # type: ignore[no-any-return]
