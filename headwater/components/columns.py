"""A column: one field of a packed component, for every entity that has it.

A game never holds the column's own memory, only copies. A lease is a copy of many rows, for `World.arrays`.
A loan is a copy of one row, such as a `Transform.position`. The column is the baseline of all of them:
wherever a copy differs from it, that copy has been written to, and a merge passes the value on.
"""

import functools
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Int64Array


class Rows:
    """Some rows of a table, in any order. A row is there twice if two entities share a component."""

    def __init__(self, numbers: Int64Array) -> None:
        self.numbers = numbers

    @functools.cached_property
    def run(self) -> slice | None:
        """The same rows as a slice, which is far quicker to copy, if they are consecutive."""
        first, count = int(self.numbers[0]) if self.numbers.size else 0, self.numbers.size
        return slice(first, first + count) if (np.diff(self.numbers) == 1).all() else None

    @functools.cached_property
    def are_distinct(self) -> bool:
        return bool(self.run or np.bincount(self.numbers).max() == 1)

    def where(self, row: int) -> list[int]:
        """Return the positions of a row among these."""
        order, ascending = self._sorted
        return order[ascending.searchsorted(row) : ascending.searchsorted(row, "right")].tolist()  # type: ignore[no-any-return]

    @functools.cached_property
    def _sorted(self) -> tuple[Int64Array, Int64Array]:
        return (order := np.argsort(self.numbers, kind="stable")), self.numbers[order]


class Column:
    """The values of one field, and the copies of them that are out."""

    def __init__(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        self.data: NDArray[Any] = np.zeros((0, *shape), dtype)
        self.version = 0  # it rises whenever `data` may have changed
        self.loans: dict[int, NDArray[Any]] = {}
        self.leases: dict[int, tuple[Rows, NDArray[Any]]] = {}  # by the copy's `id`

    def read(self, row: int) -> Any:
        """Return a row's value, as a number or as nested lists."""
        if self.leases or row in self.loans:
            self._merge_row(row)
        return self.data[row].tolist() if self.data.ndim > 1 else self.data.item(row)

    def write(self, row: int, value: Any) -> None:
        """Set a row. An earlier loan of it keeps the old value, as an array would that was replaced."""
        self.data[row] = value
        self.version += 1
        self.loans.pop(row, None)
        for copy in self._copies_of(row) if self.leases else ():
            copy[...] = value

    def lend(self, row: int) -> NDArray[Any]:
        """Return an array that stands for a row, for as long as the caller holds it."""
        if self.leases:
            self._merge_row(row)
        if (loan := self.loans.get(row)) is None:
            leased = self._copies_of(row) if self.leases else ()  # sharing one's memory, neither can go stale
            loan = self.loans[row] = leased[0][0] if leased else self.data[row].copy()
        return loan

    def lease(self, rows: Rows) -> NDArray[Any]:
        """Return an array that stands for some rows, until it is given to `end_lease`."""
        self.merge()
        copy = self._gather(rows)
        self.leases[id(copy)] = rows, copy
        return copy

    def end_lease(self, copy: NDArray[Any]) -> None:
        rows = self.leases[id(copy)][0]
        if len(self.leases) == 1 and not self.loans and rows.are_distinct:
            self.data[rows.run or rows.numbers] = copy
            self.version += 1
        else:
            self.merge()
        del self.leases[id(copy)]
        copy.flags.writeable = False

    def merge(self) -> None:
        """Bring the column and all of its copies up to date, and forget the loans that nobody holds."""
        if not (self.loans or self.leases):
            return
        copies = list(self.leases.values())
        if self.loans:
            copies.append((Rows(np.fromiter(self.loans, np.int64)), np.array(list(self.loans.values()))))
            held = [(row, weakref.ref(loan)) for row, loan in self.loans.items()]
            self.loans.clear()
            self.loans.update((row, loan) for row, ref in held if (loan := ref()) is not None)
        written = [np.nonzero(_differs(copy, self._gather(rows))) for rows, copy in copies]
        for (rows, copy), at in zip(copies, written, strict=True):
            self.data[rows.numbers[at[0]], *at[1:]] = copy[at]
        if any(at[0].size for at in written):
            self.publish()

    def publish(self) -> None:
        """Pass on to the copies what was written straight into `data` since the last `merge`."""
        self.version += 1
        for rows, copy in self.leases.values():
            copy[...] = self._gather(rows)
        for row, loan in self.loans.items():
            loan[...] = self.data[row]

    def _gather(self, rows: Rows) -> NDArray[Any]:
        return self.data[rows.run].copy() if rows.run else self.data.take(rows.numbers, axis=0)

    def _copies_of(self, row: int) -> list[NDArray[Any]]:
        copies = [copy[n : n + 1] for rows, copy in self.leases.values() for n in rows.where(row)]
        return [*copies, self.loans[row][None]] if row in self.loans else copies

    def _merge_row(self, row: int) -> None:
        own, copies = self.data[row : row + 1], self._copies_of(row)
        baseline = own.tobytes()
        if written := [(copy, _differs(copy, own)) for copy in copies if copy.tobytes() != baseline]:
            for copy, where in written:
                np.copyto(own, copy, where=where)
            for copy in copies:
                copy[...] = own
            self.version += 1


def _differs(one: NDArray[Any], other: NDArray[Any]) -> NDArray[np.bool_]:
    """Compare bit by bit, since a NaN is not equal to itself."""
    bits = f"u{one.itemsize}"
    return one.view(bits) != other.view(bits)  # type: ignore[no-any-return]
