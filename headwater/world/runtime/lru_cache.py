"""The surfaces built lately, and what is derived from them, shared by workers and queries."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Protocol

_OVERHEAD = 2000  # bytes of Python objects round each surface's arrays


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


class LruCache:
    """Holds at most `limit` bytes, and forgets the least recently used first."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.nbytes = 0
        self._surfaces: OrderedDict[Hashable, Sized] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Sized | None:
        with self._lock:
            surface = self._surfaces.get(key)
            if surface is not None:
                self._surfaces.move_to_end(key)
            return surface

    def put(self, key: Hashable, surface: Sized) -> None:
        with self._lock:
            if (old := self._surfaces.pop(key, None)) is not None:
                self.nbytes -= old.nbytes + _OVERHEAD
            self._surfaces[key] = surface
            self.nbytes += surface.nbytes + _OVERHEAD
            while self.nbytes > self.limit:
                self.nbytes -= self._surfaces.popitem(last=False)[1].nbytes + _OVERHEAD

    def clear(self) -> None:
        with self._lock:
            self._surfaces.clear()
            self.nbytes = 0
