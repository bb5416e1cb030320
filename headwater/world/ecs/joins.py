"""The entities that have several components, and the arrays of their fields."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Int64Array
from headwater.components.columns import Rows
from headwater.errors import HeadwaterError, unknown
from headwater.world.ecs.tables import Table


class Join(NamedTuple):
    """The entities that are in all of some tables, in id order. It is out of date once one comes or goes."""

    ids: Int64Array
    tables: Sequence[Table]
    places: list[Int64Array]  # for each table, where they are among its `ids`
    rows: list[Rows]  # and in its columns
    sources: list[Int64Array]  # the tables' `ids` that it was made from

    @classmethod
    def of(cls, tables: Sequence[Table], stop: int) -> "Join":
        """Return the join of the entities whose ids are under `stop`."""
        ids = min((table.ids for table in tables), key=len)
        ids = ids[ids < stop]
        for table in tables if ids.size else ():
            ids = ids[table.ids.take(table.ids.searchsorted(ids), mode="clip") == ids]
        places = [table.ids.searchsorted(ids) for table in tables]
        rows = [Rows(table.rows[at]) for table, at in zip(tables, places, strict=True)]
        return cls(ids, tables, places, rows, [table.ids for table in tables])

    @property
    def is_current(self) -> bool:
        return all(table.ids is ids for table, ids in zip(self.tables, self.sources, strict=True))

    def read(self, table: int, field: str, some: slice = slice(None)) -> NDArray[Any]:
        """Return a copy of one field of the table at that position."""
        column = self.tables[table].columns[field]
        column.merge()
        return column.data.take(self.rows[table].numbers[some], axis=0)

    @contextlib.contextmanager
    def in_place(self, *written: str) -> Iterator[None]:
        """Let kernels work on the columns' own `data`, and write to the fields of those names."""
        for table in self.tables:
            table.merge()
        try:
            yield
        finally:
            for table in self.tables:
                for name in table.columns.keys() & written:
                    table.columns[name].publish()

    @contextlib.contextmanager
    def arrays(self) -> Iterator[tuple[Any, ...]]:
        """Yield the ids, and a `FieldArrays` for each table."""
        ids, views = self.ids.view(), list(map(FieldArrays, self.tables, self.rows))
        ids.flags.writeable = False
        try:
            yield ids, *views
        finally:
            for view in views:
                view._close()


class FieldArrays:
    """The fields of one packed class as writable arrays, each with a row for every entity of a join."""

    __slots__ = ("_arrays", "_is_open", "_rows", "_table")

    def __init__(self, table: Table, rows: Rows) -> None:
        for name, value in zip(self.__slots__, ({}, True, rows, table), strict=True):
            object.__setattr__(self, name, value)
        table.readers += 1

    def __dir__(self) -> list[str]:
        return list(self._table.columns)

    def __getattr__(self, name: str) -> Any:
        kind, columns = self._table.kind.__name__, self._table.columns
        if name not in columns:
            raise _NoFieldError(f"{kind}'s arrays: {unknown('field', name, columns)}")
        if not self._is_open:
            raise HeadwaterError(f"{kind}.{name} is used after the end of its `with world.arrays` block")
        if name in self._arrays:
            if columns[name].loans or len(columns[name].leases) > 1:
                columns[name].merge()
        else:
            self._arrays[name] = columns[name].lease(self._rows)
        return self._arrays[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if value is not (array := getattr(self, name)):
            try:
                np.copyto(array, value, "same_kind")
            except (TypeError, ValueError, OverflowError) as error:
                raise HeadwaterError(
                    f"{self._table.kind.__name__}.{name} cannot take that: {error}"
                ) from None

    def _close(self) -> None:
        object.__setattr__(self, "_is_open", False)
        self._table.readers -= 1
        while self._arrays:
            name, array = self._arrays.popitem()
            self._table.columns[name].end_lease(array)


class _NoFieldError(HeadwaterError, AttributeError):
    pass
