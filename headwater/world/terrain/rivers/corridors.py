"""The ground that accepted rivers and lakes have taken."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.runtime.kernels import brief_kernel, inline

_BUCKETS = 2**16


class Contact(NamedTuple):
    """The place where a line first overlaps a claimed corridor."""

    at: int  # the first point of a line that comes too near
    owner: int  # what it comes near to
    point: int  # the nearest point of that


class Corridors:
    """Points with a radius each, in a spatial hash. `tile` is at least the sum of any two radii."""

    def __init__(self, tile: float) -> None:
        self._tile, self._count = tile, 0
        self._heads = np.full(_BUCKETS, -1)
        self._entries = np.empty((0, 6))  # x, z, radius, owner, point, and the next in its bucket

    def claim(self, owner: int, line: Float64Array, radii: Float64Array) -> None:
        first, self._count = self._count, self._count + len(line)
        if self._count > len(self._entries):
            self._entries = np.resize(self._entries, (2 * self._count, 6))
        new = self._entries[first : self._count]
        new[:, :2], new[:, 2], new[:, 3], new[:, 4] = line[:, :2], radii, owner, np.arange(len(line))
        _link(self._heads, self._entries, first, self._count, self._tile)

    def first_contact(self, line: Float64Array, radii: Float64Array) -> Contact | None:
        circles = np.column_stack([line[:, :2], radii])
        at, entry = _first_contact(self._heads, self._entries, self._tile, circles)
        return None if at < 0 else Contact(at, int(self._entries[entry, 3]), int(self._entries[entry, 4]))


@inline
def _bucket(i: int, j: int) -> int:
    return (i * 0x1E3779B1 + j * 0x05EBCA77) & (_BUCKETS - 1)


@brief_kernel
def _link(heads: Int64Array, entries: Float64Array, first: int, last: int, tile: float) -> None:
    for entry in range(first, last):
        bucket = _bucket(math.floor(entries[entry, 0] / tile), math.floor(entries[entry, 1] / tile))
        entries[entry, 5], heads[bucket] = heads[bucket], entry


@brief_kernel
def _first_contact(
    heads: Int64Array, entries: Float64Array, tile: float, line: Float64Array
) -> tuple[int, int]:
    for at in range(len(line)):
        x, z, deepest, found = line[at, 0], line[at, 1], 0.0, -1
        for near in range(9):
            entry = heads[_bucket(math.floor(x / tile) + near % 3 - 1, math.floor(z / tile) + near // 3 - 1)]
            while entry >= 0:
                dx, dz = entries[entry, 0] - x, entries[entry, 1] - z
                overlap = line[at, 2] + entries[entry, 2] - math.sqrt(dx * dx + dz * dz)
                if overlap > deepest:
                    deepest, found = overlap, entry
                entry = int(entries[entry, 5])
        if found >= 0:
            return at, found
    return -1, -1


@brief_kernel
def last_loop(line: Float64Array, radii: Float64Array, pitch: float) -> int:
    """Return the last point from which the line later curls back into its own corridor, or −1."""
    for at in range(len(line) - 1, -1, -1):
        other = at + int(4 * radii[at] / pitch) + 1
        while other < len(line):
            dx, dz = line[other, 0] - line[at, 0], line[other, 1] - line[at, 1]
            clearance = math.sqrt(dx * dx + dz * dz) - radii[at] - radii[other]
            if clearance < 0:
                return at
            other += int(clearance / (2 * pitch)) + 1
    return -1
