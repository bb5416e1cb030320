"""Which entities have a component, as arrays in id order; and, if it is packed, its columns."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from headwater.arrays import Int64Array
from headwater.components.columns import Column
from headwater.components.packing import Packed
from headwater.errors import HeadwaterError


class Table:
    """The entities that have one class of component. It catches up with its `dirty` entities when it is read.

    `ids`, `keys` and `rows` have an item for each entity. They are replaced, and never changed in place.
    """

    def __init__(
        self, kind: type, records: Mapping[int, dict[type, Any]], replace: Callable[[int, Any], None]
    ) -> None:
        self.kind, self._records, self._replace = kind, records, replace
        self.ids: Int64Array = np.zeros(0, np.int64)
        self.keys = self.rows = self.ids  # each component's `id`; and its row in the columns
        self.components: dict[int, Any] = {}
        self.dirty: set[int] = set()
        self.readers = 0  # open `World.arrays` blocks
        self._is_packed = issubclass(kind, Packed)
        types = kind._field_types if issubclass(kind, Packed) else {}
        self.columns = {name: Column(*each) for name, each in types.items()}
        self._uses: list[int] = []  # how many entities share each row
        self._free: list[int] = []

    @property
    def version(self) -> int:
        """A number that rises whenever a column may have changed."""
        return sum(column.version for column in self.columns.values())

    def update(self) -> None:
        """Catch up with the components that have been added and removed."""
        if not self.dirty:
            return
        now = {e: dict.get(self._records.get(e, {}), self.kind) for e in sorted(self.dirty)}
        changed = {entity: new for entity, new in now.items() if new is not self.components.get(entity)}
        added = {entity: new for entity, new in changed.items() if new is not None}
        if self._is_packed and (odd := [each for each in added.values() if not isinstance(each, self.kind)]):
            raise HeadwaterError(f"only a {self.kind.__name__} can be added as one, not {odd[0]!r:.80}")
        self.dirty.clear()
        if not changed:
            return
        gone = [entity for entity in changed if entity in self.components]
        for component in map(self.components.pop, gone):
            if self._is_packed:
                self._release(component)
        self.components |= added
        rows = self._attach(list(added.values())) if self._is_packed else [0] * len(added)
        new = np.array([list(added), list(map(id, added.values())), rows], np.int64)
        kept = np.delete([self.ids, self.keys, self.rows], self.ids.searchsorted(gone), axis=1)
        both = np.insert(kept, kept[0].searchsorted(new[0]), new, axis=1).copy(order="C")
        self.ids, self.keys, self.rows = both

    def merge(self) -> None:
        """Take in what a game has written to arrays. Call it before reading a column's `data`."""
        for column in self.columns.values():
            column.merge()

    def _attach(self, components: list[Any]) -> list[int]:
        """Move components' values into the columns, and return their rows."""
        free = [] if self.readers else self._free  # an open block may still write to a row that it had
        free.sort(reverse=True)
        fresh = []
        for component in components:
            if component._table is not self:
                if component._table is not None:
                    component._table._surrender(component)
                if not free:
                    self._uses.append(0)
                component._table, component._row = self, free.pop() if free else len(self._uses) - 1
                fresh.append(component)
            self._uses[component._row] += 1
        rows = [component._row for component in fresh]
        for name, column in self.columns.items() if fresh else ():
            if (size := len(column.data)) < len(self._uses):
                extra = np.zeros((len(self._uses) - size // 2, *column.data.shape[1:]), column.data.dtype)
                column.data = np.concatenate([column.data, extra])
            column.data[rows] = values = [component._values[name] for component in fresh]
            column.loans.update((r, v) for r, v in zip(rows, values, strict=True) if type(v) is np.ndarray)
            column.version += 1
        for component in fresh:
            del component._values
        return [component._row for component in components]

    def _release(self, component: Any) -> None:
        """Count one use less. A component that no entity has takes its values back."""
        row = component._row
        self._uses[row] -= 1
        if not self._uses[row]:
            values = {name: column.read(row) for name, column in self.columns.items()}
            component._values = {name: self.columns[name].loans.pop(row, v) for name, v in values.items()}
            component._table = None
            self._free.append(row)

    def _surrender(self, component: Any) -> None:
        """Give a component up to another world. Entities here that still have it get a copy."""
        self.update()
        if component._table is self:
            substitute = copy.copy(component)
            for entity in self.ids[self.rows == component._row].tolist():
                self._replace(entity, substitute)
            self.update()
