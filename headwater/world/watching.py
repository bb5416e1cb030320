"""Make something again whenever a file that it was made from is saved."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from headwater.world.recipes.text import on_reading

T = TypeVar("T")
INTERVAL = 0.2
"""Seconds between looks."""


class Watch(Generic[T]):
    """Calling it calls `make`, and notes the files that are read meanwhile, even if it fails."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._looked = make, 0.0
        self._read: dict[Path, object] = {}
        self._seen: dict[Path, object] = {}

    def __call__(self) -> T:
        self._read = {}
        token = on_reading.set(lambda path: self._read.__setitem__(path, _stamp(path)))
        try:
            return self._make()
        finally:
            on_reading.reset(token)

    def is_stale(self) -> bool:
        """Whether a file has changed, and then been left alone since the last look, as a whole save is."""
        if time.monotonic() < self._looked + INTERVAL:
            return False
        before, self._seen = self._seen, {path: _stamp(path) for path in self._read}
        self._looked = time.monotonic()
        return self._seen == before != self._read


def _stamp(path: Path) -> object:
    try:
        facts = path.stat()
    except (OSError, ValueError):
        return None
    return facts.st_mtime_ns, facts.st_size, facts.st_ino
