"""A thread-safe cache, limited by bytes, for recent surfaces and what is derived from them."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Protocol

_OVERHEAD = 2000  # bytes of Python objects round each value's arrays


class HasBytes(Protocol):
    @property
    def nbytes(self) -> int: ...


class LruCache:
    """A cache of at most `limit` bytes, which evicts the least recently used value first."""

    def __init__(self, limit: int, least: int = 0) -> None:
        """It keeps the `least` latest values, however large those are."""
        self.limit, self._least = limit, least
        self.nbytes = 0
        self._values: OrderedDict[Hashable, HasBytes] = OrderedDict()
        self._lock, self._idle = threading.Lock(), set[Hashable]()

    def get(self, key: Hashable) -> HasBytes | None:
        with self._lock:
            value = self._values.get(key)
            if value is not None:
                self._values.move_to_end(key)
                if self._idle:
                    self._idle.discard(key)
            return value

    def put(self, key: Hashable, value: HasBytes) -> None:
        with self._lock:
            if (old := self._values.pop(key, None)) is not None:
                self.nbytes -= old.nbytes + _OVERHEAD
            self._values[key] = value
            self._idle.discard(key)
            self.nbytes += value.nbytes + _OVERHEAD
            self._evict(self.limit)

    def shrink(self, share: float) -> None:
        """Evict down to a share of the limit, once."""
        with self._lock:
            self._evict(share * self.limit)

    def sweep(self) -> None:
        """Drop the values that nothing has asked for since the last sweep, though there is room for them."""
        with self._lock:
            for key in self._idle & self._values.keys():
                self.nbytes -= self._values.pop(key).nbytes + _OVERHEAD
            self._idle = set(self._values)

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
            self.nbytes = 0

    def _evict(self, most: float) -> None:
        while self.nbytes > most and len(self._values) > self._least:
            self.nbytes -= self._values.popitem(last=False)[1].nbytes + _OVERHEAD
