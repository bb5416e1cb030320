"""Watched components: ordinary objects that log each change, so that nothing has to poll them."""

import collections
import itertools
from pathlib import PurePath
from typing import Any

import numpy as np

_LOG = collections.deque[tuple[int, int]](maxlen=50_000)  # a serial number, and the `id` of what changed
_SERIALS = itertools.count(1)


class Watched:
    """The base of a component whose changes are logged. A list or an array of numbers becomes a tuple,
    and a path becomes text.
    """

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, (list, np.ndarray)):  # a change inside one would go unseen
            value = tuple(value) if np.iterable(value) else value.item()
        elif isinstance(value, PurePath):
            value = value.as_posix()
        object.__setattr__(self, name, value)
        log_change(self)


def log_change(component: object) -> None:
    _LOG.append((next(_SERIALS), id(component)))


def changed_since(serial: int) -> tuple[list[int] | None, int]:
    """Return the `id` of each component that changed after a serial number, and the latest such number.

    The first is None if the log does not go back so far.
    """
    if not _LOG or _LOG[-1][0] == serial:
        return [], serial
    count = min(max(_LOG[-1][0] - serial, 0) + 64, len(_LOG))  # threads may log a little out of order
    entries = list(itertools.islice(reversed(_LOG), count))
    is_whole = entries[-1][0] <= serial + 1
    return [key for number, key in entries if number > serial] if is_whole else None, max(entries)[0]
