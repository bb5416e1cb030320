"""The props that a game has taken away."""

import numpy as np

from headwater.arrays import BoolArray, Int64Array
from headwater.errors import whole_number


class RemovedProps:
    def __init__(self) -> None:
        self.ids: Int64Array = np.zeros(0, np.int64)
        """The ids, sorted. A change makes a new array, so that other threads can go on reading the old."""

    def set(self, prop: int, removed: bool) -> bool:
        """Mark a prop as removed or not, and return whether that changed anything."""
        whole_number("a prop's id", prop, 0, 2**63)
        prop = min(int(prop), 2**63 - 1)
        at = int(np.searchsorted(self.ids, prop))
        if removed == (at < self.ids.size and self.ids[at] == prop):
            return False
        self.ids = np.insert(self.ids, at, prop) if removed else np.delete(self.ids, at)
        return True


def isin_sorted(ids: Int64Array, sorted_ids: Int64Array) -> BoolArray:
    if not sorted_ids.size:
        return np.zeros(ids.size, np.bool_)
    return sorted_ids.take(np.searchsorted(sorted_ids, ids), mode="clip") == ids  # type: ignore[no-any-return]
