"""Gather the triangles round a walker into one soup: ground, trunks, boulders, landmarks and colliders."""

import math
from typing import Any, NamedTuple

import numpy as np

import headwater.world.terrain.chunks.planter as solid
from headwater.arrays import Float64Array, Int64Array, Region
from headwater.components.surface import TriangleIndex
from headwater.world.gameplay.walking.tiles import Tiles, find_tile, ground_of, tile_at
from headwater.world.geometry.loose_grid import search, sort_first
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Triangle, bin_of, corners
from headwater.world.runtime.kernels import inline, routine
from headwater.world.runtime.pointers import array_at
from headwater.world.terrain.queries.colliders import GIRTH, ColliderSet, faces_of, placed_triangle

# A circle, counter-clockwise from above. It is rounded, since the last bit of a sine differs by machine.
_RING = np.round([(math.cos(n * math.tau / 12), -math.sin(n * math.tau / 12)) for n in range(13)], 6)
# A cylinder lower than so many radii has a top to stand on. A walker put inside a taller one just walks out.
_MAX_CAPPED_HEIGHT = 2.5
PLANNER = -2
"""Stands for the own collider of a path's search, to which no walker's collider is solid."""
_VEHICLE = 3.0  # a walker's collider that is so many times as wide as another's is a solid to that one
_SLACK = 1e-3  # metres, since landmarks are binned by their 32-bit corners


class Scratch(NamedTuple):
    """Room for one walker's triangles. A count past its end means that it must be made larger."""

    soup: Float64Array
    owners: Int64Array  # the row of each triangle's collider; only those of colliders are written
    items: Int64Array
    near: Int64Array  # room for every collider

    @classmethod
    def of(cls, triangles: int, colliders: int) -> "Scratch":
        return cls(
            np.empty((triangles, 3, 3)), *(np.empty(n, np.int64) for n in (triangles, triangles, colliders))
        )


@inline
def _append(soup: Float64Array, count: int, triangle: Triangle) -> int:
    if count < len(soup):
        for corner in range(3):
            soup[count, corner, 0], soup[count, corner, 1], soup[count, corner, 2] = triangle[corner]
    return count + 1


@inline
def _overlaps(triangle: Triangle, region: Region) -> bool:
    a, b, c = triangle
    is_across = min(a[0], b[0], c[0]) <= region[2] and max(a[0], b[0], c[0]) >= region[0]
    return is_across and min(a[2], b[2], c[2]) <= region[3] and max(a[2], b[2], c[2]) >= region[1]


@inline
def _binned(
    index: TriangleIndex, first: Any, items: Any, region: Region, slack: float, out: Int64Array
) -> int:
    """Write the items in a region's bins to `out`, sorted but with repeats, and return how many there are."""
    west, east = (
        bin_of(index, region[0] - slack - index.corner_x),
        bin_of(index, region[2] + slack - index.corner_x),
    )
    north = bin_of(index, region[1] - slack - index.corner_z)
    count = 0
    for row in range(north, bin_of(index, region[3] + slack - index.corner_z) + 1):
        for item in range(first[row * index.bins + west], first[row * index.bins + east + 1]):
            out[min(count, out.size - 1)], count = items[item], count + 1
    sort_first(out, min(count, out.size))
    return count


@inline
def _add_ground(index: TriangleIndex, region: Region, scratch: Scratch, count: int) -> int:
    items = scratch.items
    found = _binned(index, index.first, index.items, region, 0.0, items)
    if found > items.size:
        return count + found
    for n in range(found):
        if not n or items[n] != items[n - 1]:
            count = _append(scratch.soup, count, corners(index, items[n]))
    return count


@routine
def _add_structures(index: TriangleIndex, tile: Any, region: Region, scratch: Scratch, count: int) -> int:
    soup, items = array_at(tile.soup[0], (tile.soup[1], 3, 3), np.float64), scratch.items
    first = array_at(tile.soup_first[0], (tile.soup_first[1],), np.int32)
    binned = array_at(tile.soup_items[0], (tile.soup_items[1],), np.int32)
    found = _binned(index, first, binned, region, _SLACK, items)
    if found > items.size:
        return count + found
    for n in range(found):
        if (not n or items[n] != items[n - 1]) and _overlaps(triangle_of(soup, items[n]), region):
            count = _append(scratch.soup, count, triangle_of(soup, items[n]))
    return count


@inline
def _is_removed(removed: Int64Array, prop: int) -> bool:
    low, high = 0, removed.size
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if removed[middle] < prop else (low, middle)
    return low < removed.size and removed[low] == prop


@routine
def _add_prism(cylinder: Float64Array, soup: Float64Array, count: int) -> int:
    x, z, radius = cylinder[solid.X], cylinder[solid.Z], cylinder[solid.RADIUS]
    low, high = cylinder[solid.Y] - radius - 1, cylinder[solid.Y] + cylinder[solid.HEIGHT]
    for side in range(len(_RING) - 1):
        x0, z0 = x + _RING[side, 0] * radius, z + _RING[side, 1] * radius
        x1, z1 = x + _RING[side + 1, 0] * radius, z + _RING[side + 1, 1] * radius
        count = _append(soup, count, ((x0, low, z0), (x1, low, z1), (x1, high, z1)))
        count = _append(soup, count, ((x0, low, z0), (x1, high, z1), (x0, high, z0)))
        if cylinder[solid.HEIGHT] < _MAX_CAPPED_HEIGHT * radius:
            count = _append(soup, count, ((x0, high, z0), (x1, high, z1), (x, high, z)))
    return count


@inline
def _add_solids(tiles: Tiles, tile: Any, region: Region, soup: Float64Array, count: int) -> int:
    cylinders = array_at(tile.cylinders[0], (tile.cylinders[1], 5), np.float64)
    for n in range(len(cylinders)):
        x, z = cylinders[n, solid.X], cylinders[n, solid.Z]
        if max(region[0] - x, x - region[2], region[1] - z, z - region[3]) < cylinders[n, solid.RADIUS]:
            prop = array_at(tile.props[0], (tile.props[1],), np.int64)[n]
            count = count if _is_removed(tiles.removed, prop) else _add_prism(cylinders[n], soup, count)
    return count


@routine
def gather_land(tiles: Tiles, region: Region, only_ground: bool, scratch: Scratch) -> tuple[int, int, int]:
    """Put the land's triangles in the soup, and return how many; or −1, and a tile that is not resident."""
    count, margin = 0, 0.0 if only_ground else tiles.widest
    west, north = tile_at(tiles, region[0] - margin, region[1] - margin)
    east, south = tile_at(tiles, region[2] + margin, region[3] + margin)
    for j in range(north, south + 1):
        for i in range(west, east + 1):
            tile = find_tile(tiles, i, j)
            if not tile.used:
                return -1, i, j
            is_under = tile.corner_x <= region[2] and tile.corner_x + tiles.side >= region[0]
            if is_under and tile.corner_z <= region[3] and tile.corner_z + tiles.side >= region[1]:
                count = _add_ground(ground_of(tiles, tile), region, scratch, count)
                if tile.soup[1] and not only_ground:
                    count = _add_structures(ground_of(tiles, tile), tile, region, scratch, count)
            if not only_ground:
                count = _add_solids(tiles, tile, region, scratch.soup, count)
    return count, 0, 0


@routine
def has_structures(tiles: Tiles, region: Region, scratch: Scratch) -> bool:
    """Return whether a landmark or a fence reaches a region, whose tiles must be resident."""
    (west, north), (east, south) = tile_at(tiles, region[0], region[1]), tile_at(tiles, region[2], region[3])
    for j in range(north, south + 1):
        for i in range(west, east + 1):
            tile = find_tile(tiles, i, j)
            if tile.soup[1] and _add_structures(ground_of(tiles, tile), tile, region, scratch, 0):
                return True
    return False


@inline
def girth_of(colliders: ColliderSet, n: int) -> float:
    """Return half of a collider's greater width."""
    scale = colliders.poses.scale
    return colliders.shapes[n, GIRTH] * max(abs(scale[n, 0]), abs(scale[n, 2]))  # type: ignore[no-any-return]


@inline
def are_peers(colliders: ColliderSet, one: int, other: int) -> bool:
    """Return whether two walkers' colliders keep apart as cylinders, being of about one size."""
    a, b = girth_of(colliders, one), girth_of(colliders, other)
    return a <= _VEHICLE * b and b <= _VEHICLE * a


@routine
def gather_colliders(colliders: ColliderSet, own: int, region: Region, scratch: Scratch, count: int) -> int:
    """Add the triangles of the colliders that are solid to a walker, whose own is `own`, or −1 for none."""
    for n in scratch.near[: search(colliders.grid, region, scratch.near)]:
        if n >= colliders.shared or n == own or (own == PLANNER and colliders.walks[n]):
            continue
        if own >= 0 and colliders.walks[n] and girth_of(colliders, n) <= _VEHICLE * girth_of(colliders, own):
            continue
        for face in faces_of(colliders, n):
            triangle = placed_triangle(colliders, n, face)
            if _overlaps(triangle, region):
                scratch.owners[min(count, scratch.owners.size - 1)] = n
                count = _append(scratch.soup, count, triangle)
    return count
