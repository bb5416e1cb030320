"""Numbers that are derived from watched components, and worked out again only for those that change."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from headwater.arrays import Int64Array
from headwater.components.watching import changed_since
from headwater.errors import HeadwaterError
from headwater.world.ecs.joins import Join


class Derived:
    """A row of numbers for each entity of a join, which `describe` makes from its last component."""

    def __init__(self, describe: Callable[[Any], Sequence[Any]], width: int, dtype: DTypeLike) -> None:
        self._describe, self._serial = describe, 0
        self._ids: Int64Array = np.zeros(0, np.int64)
        self._keys, self.values = self._ids, np.zeros((0, width), dtype)
        self._join: Join | None = None
        self._held: dict[int, Any] = {}  # so that no other object can take the `id` of one that is known

    def update(self, join: Join) -> NDArray[Any]:
        """Return the rows. They are the same array as before if nothing has changed."""
        table, (changed, serial) = join.tables[-1], changed_since(self._serial)
        if join is self._join and changed == []:
            return self.values
        keys, values = table.keys[join.places[-1]], self.values
        stale = np.ones(keys.size, np.bool_)
        if self._ids.size and changed is not None:
            at = self._ids.searchsorted(join.ids).clip(max=self._ids.size - 1)
            stale = (self._ids[at] != join.ids) | (self._keys[at] != keys) | np.isin(keys, changed)
            values = values if keys.size == self._ids.size and not stale.any() else values[at]
        else:
            values = np.zeros((keys.size, values.shape[1]), values.dtype)
        entities = join.ids[stale].tolist()
        if entities:
            values[stale] = [self._row(entity, table.components[entity]) for entity in entities]
        if len(self._held) > 2 * keys.size:
            entities, self._held = join.ids.tolist(), {}
        self._held.update((entity, table.components[entity]) for entity in entities)
        self._ids, self._keys, self.values, self._serial = join.ids, keys, values, serial
        self._join = join
        return values

    def _row(self, entity: int, component: Any) -> Sequence[Any]:
        try:
            return self._describe(component)
        except ValueError as error:
            raise HeadwaterError(f"the {type(component).__name__} of entity {entity}: {error}") from None
