"""An allocator for the rows of a growing array."""

import bisect


class RangeAllocator:
    """A first-fit allocator of row ranges. `end` is the high-water mark."""

    def __init__(self) -> None:
        self.end = 0
        self._gaps: list[tuple[int, int]] = []  # the first row and the one after the last, in order

    def take(self, count: int) -> range:
        for index, (start, stop) in enumerate(self._gaps):
            if stop - start >= count or stop == self.end:
                self._gaps[index : index + 1] = [(start + count, stop)] if start + count < stop else []
                break
        else:
            start = self.end
        self.end = max(self.end, start + count)
        return range(start, start + count)

    def free_rows(self, rows: range) -> None:
        if not rows:
            return
        start, stop = rows.start, rows.stop
        first = last = bisect.bisect(self._gaps, (start, stop))
        if first and self._gaps[first - 1][1] == start:
            first, start = first - 1, self._gaps[first - 1][0]
        if last < len(self._gaps) and self._gaps[last][0] == stop:
            last, stop = last + 1, self._gaps[last][1]
        self._gaps[first:last] = [(start, stop)]
