"""A spatial hash of spheres of any size, in the ground plane, that is updated one sphere at a time.

Each sphere is filed by its centre, in the grid whose cells are the smallest that are as wide as it is. So it
reaches at most half a cell past its own.
"""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int32Array, Int64Array, Region
from headwater.world.runtime.kernels import brief_kernel, inline, routine

_SMALLEST, _LEVELS = 4.0, 32  # metres across the finest cells; grids, each twice as coarse as the last
_NEXT, _PREVIOUS, _LEVEL, _I, _J = range(5)
_FARTHEST = 4e9  # metres; a sphere beyond that, or with a NaN, is in no cell


class LooseGrid(NamedTuple):
    spheres: Float64Array  # rows of x, y, z and radius
    links: Int32Array  # each sphere's neighbours in its bucket's list, and its cell; level −1 if it has none
    heads: Int32Array  # the first sphere in each bucket, or −1
    counts: Int64Array  # of the spheres in each level

    @classmethod
    def empty(cls, count: int) -> "LooseGrid":
        links, heads = np.full((count, 5), -1, np.int32), np.full(2 << count.bit_length(), -1, np.int32)
        return cls(np.full((count, 4), np.nan), links, heads, np.zeros(_LEVELS, np.int64))

    def within(self, region: Region) -> Int64Array:
        """Return the spheres whose bounding boxes touch a region, in ascending order."""
        found = np.empty(len(self.spheres), np.int64)
        return found[: _search(self, region, found)]


@inline
def _bucket(grid: LooseGrid, level: int, i: int, j: int) -> int:
    return (i * 0x1E3779B1 + j * 0x05EBCA77 + level * 0x27D4EB2F) & (grid.heads.size - 1)


@routine
def _refile(grid: LooseGrid, n: int, level: int, i: int, j: int) -> None:
    links = grid.links
    if links[n, _LEVEL] == level and links[n, _I] == i and links[n, _J] == j:
        return
    if links[n, _LEVEL] >= 0:
        after, before = links[n, _NEXT], links[n, _PREVIOUS]
        if before >= 0:
            links[before, _NEXT] = after
        else:
            grid.heads[_bucket(grid, links[n, _LEVEL], links[n, _I], links[n, _J])] = after
        if after >= 0:
            links[after, _PREVIOUS] = before
        grid.counts[links[n, _LEVEL]] -= 1
    links[n, _LEVEL], links[n, _I], links[n, _J] = level, i, j
    if level >= 0:
        bucket = _bucket(grid, level, i, j)
        links[n, _NEXT], links[n, _PREVIOUS] = grid.heads[bucket], -1
        if grid.heads[bucket] >= 0:
            links[grid.heads[bucket], _PREVIOUS] = n
        grid.heads[bucket] = n
        grid.counts[level] += 1


@brief_kernel
def place_spheres(
    grid: LooseGrid, moved: Int64Array, centres: Float64Array, scales: Float64Array, radii: Float64Array
) -> None:
    """File the `moved` spheres anew. Each radius is multiplied by the largest part of its scale."""
    for n in moved:
        radius = radii[n] * max(abs(scales[n, 0]), abs(scales[n, 1]), abs(scales[n, 2])) if radii[n] else 0.0
        x, z, level, size = centres[n, 0], centres[n, 2], 0, _SMALLEST
        grid.spheres[n, 0], grid.spheres[n, 1], grid.spheres[n, 2] = x, centres[n, 1], z
        if abs(x) + abs(z) + radius < _FARTHEST:
            while size < 2 * radius:
                level, size = level + 1, 2 * size
            grid.spheres[n, 3] = radius
            _refile(grid, n, level, math.floor(x / size), math.floor(z / size))
        else:
            grid.spheres[n, 3] = math.nan
            _refile(grid, n, -1, 0, 0)


@inline
def _touches(grid: LooseGrid, n: int, region: Region) -> bool:
    x, z = grid.spheres[n, 0], grid.spheres[n, 2]
    return bool(max(region[0] - x, x - region[2], region[1] - z, z - region[3]) <= grid.spheres[n, 3])


@routine
def sort_first(values: Int64Array, count: int) -> None:
    """Shell-sort the first `count` values in place."""
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap:
        for n in range(gap, count):
            value, at = values[n], n
            while at >= gap and values[at - gap] > value:
                values[at], at = values[at - gap], at - gap
            values[at] = value
        gap //= 3


@routine
def search(grid: LooseGrid, region: Region, found: Int64Array) -> int:
    """Write to `found` the spheres whose boxes touch a region, in ascending order. Return how many."""
    count, size, left = 0, _SMALLEST / 2, len(grid.spheres)
    span = ((region[2] - region[0]) / _SMALLEST + 1) * ((region[3] - region[1]) / _SMALLEST + 1)
    if not span < left / 4:  # it is quicker to look at them all
        for n in range(left):
            if _touches(grid, n, region):
                found[count], count = n, count + 1
        return count
    for level in range(_LEVELS):
        size, left = 2 * size, left - grid.counts[level]
        west, east = math.floor(region[0] / size - 0.5), math.floor(region[2] / size + 0.5)
        for j in range(math.floor(region[1] / size - 0.5), math.floor(region[3] / size + 0.5) + 1):
            for i in range(west, east + 1 if grid.counts[level] else west):
                n = grid.heads[_bucket(grid, level, i, j)]
                while n >= 0:
                    links = grid.links
                    is_here = links[n, _I] == i and links[n, _J] == j and links[n, _LEVEL] == level
                    if is_here and _touches(grid, n, region):
                        found[count], count = n, count + 1
                    n = links[n, _NEXT]
        if not left:
            break
    sort_first(found, count)
    return count


@brief_kernel
def _search(grid: LooseGrid, region: Region, found: Int64Array) -> int:
    return search(grid, region, found)
