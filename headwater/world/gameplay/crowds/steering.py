"""Steering: an agent's desired direction, and the separation from its neighbours."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int32Array
from headwater.world.gameplay.crowds.area import CrowdArea, corner_at, has_room, node_centre
from headwater.world.gameplay.navigation.dijkstra import MOVES, NOWHERE, SOUTH_EAST, node_at
from headwater.world.runtime.kernels import allocating, inline, u32

_STEPS = np.vstack([MOVES, (0, 0)])
_UNITS = _STEPS / np.sqrt(np.maximum((_STEPS * _STEPS).sum(axis=1, keepdims=True), 1))
_RANGE, _PERSONAL, _TOUCHING = 1.4, 0.95, 0.6  # metres
_PUSH, _SHOVE, _SIDESTEP = 2.2, 14.0, 0.9  # metres a second
_SIGHT_STEPS = 8  # steps along a line of sight
_ROW_STRIDE = 7919  # buckets from one row of squares to the next


class SpatialHash(NamedTuple):
    """A spatial hash: points sorted by the bucket of their square."""

    firsts: Int32Array
    points: Float64Array  # x, y, z and its row before sorting


@inline
def _bucket(buckets: int, column: int, row: int) -> int:
    return (column + row * _ROW_STRIDE) & (buckets - 1)


@allocating
def build_spatial_hash(points: Float64Array) -> SpatialHash:
    buckets = 1 << max(math.ceil(math.log2(4 * len(points) + 1)), 6)
    found = SpatialHash(np.zeros(buckets + 1, np.int32), np.empty((len(points), 4)))
    bucket_of = np.empty(len(points), np.int64)
    for n in range(len(points)):
        bucket_of[n] = _bucket(buckets, math.floor(points[n, 0] / _RANGE), math.floor(points[n, 2] / _RANGE))
        found.firsts[bucket_of[n]] += 1
    for bucket in range(buckets):
        found.firsts[bucket + 1] += found.firsts[bucket]
    for n in range(len(points)):
        found.firsts[bucket_of[n]] -= 1
        row = found.points[found.firsts[bucket_of[n]]]
        row[0], row[1], row[2], row[3] = points[n, 0], points[n, 1], points[n, 2], n
    return found


@inline
def separation(
    near: SpatialHash, me: int, at: tuple[float, float, float], wish: tuple[float, float]
) -> tuple[float, float]:
    """Return a velocity away from close agents, and round those ahead: to the right, if dead ahead."""
    column, row, east, south = math.floor(at[0] / _RANGE), math.floor(at[2] / _RANGE), 0.0, 0.0
    buckets = near.firsts.size - 1
    for run in range(6):  # three squares side by side are one run of buckets, or two if that wraps
        first = _bucket(buckets, column - 1, row + (run >> 1) - 1) - buckets * (run & 1)
        if first < -2:
            continue
        for other in range(u32(near.firsts[max(first, 0)]), u32(near.firsts[min(first + 3, buckets)])):
            dx, dz = at[0] - near.points[other, 0], at[2] - near.points[other, 2]
            number = near.points[other, 3]
            if dx * dx + dz * dz >= _RANGE**2 or number == me or abs(at[1] - near.points[other, 1]) > 2:
                continue
            dx = dx if dx or dz else 1e-3 * (me - number)
            gap = math.sqrt(dx * dx + dz * dz)
            push = (_PUSH * max(1 - gap / _PERSONAL, 0.0) + _SHOVE * max(1 - gap / _TOUCHING, 0.0)) / gap
            ahead, right = max(-(dx * wish[0] + dz * wish[1]) / gap, 0.0), dz * wish[0] - dx * wish[1]
            aside = _SIDESTEP * ahead * (1 if right > -0.15 else -1) * min(2 - 2 * gap / _RANGE, 1.0)
            east, south = east + dx * push - wish[1] * aside, south + dz * push + wish[0] * aside
    return east, south


@inline
def _can_see(area: CrowdArea, x: float, z: float, target: tuple[float, float]) -> bool:
    clear = True
    for step in range(1, _SIGHT_STEPS):
        t = step / _SIGHT_STEPS
        clear = clear and has_room(area, x + (target[0] - x) * t, z + (target[1] - z) * t)
    return clear


@inline
def direction_to_goal(area: CrowdArea, goal: int, x: float, z: float) -> tuple[float, float, float]:
    """Return the direction to a goal, which may be 0, and the remaining cost in metres, which may be inf.

    In the open it blends the flows of the four nearest nodes. By a wall it heads for one that it can see.
    """
    row, column, down, across = corner_at(area, x, z)
    corner = node_at(area.graph, row, column)
    is_open = corner >= 0 and area.graph.links[corner] >> SOUTH_EAST & 1
    least, best, onward, east, south = math.inf, (row, column), NOWHERE, 0.0, 0.0
    for n in range(4):
        j, i = n // 2, n % 2
        node = node_at(area.graph, row + j, column + i)
        if node < 0:
            continue
        move, share = np.int64(area.moves[goal, node]), (1 - abs(down - j)) * (1 - abs(across - i))
        east, south = east + _UNITS[move, 0] * share, south + _UNITS[move, 1] * share
        cost = area.spent[goal, node] + 0.45 * math.sqrt((down - j) ** 2 + (across - i) ** 2)
        if cost < least and (is_open or _can_see(area, x, z, node_centre(area, row + j, column + i))):
            least, best, onward = cost, (row + j, column + i), move  # type: ignore[assignment]
    if least < math.inf and not (is_open and east * east + south * south > 0.5):
        target = node_centre(area, best[0] + _STEPS[onward, 1], best[1] + _STEPS[onward, 0])
        target = target if _can_see(area, x, z, target) else node_centre(area, best[0], best[1])
        east, south = target[0] - x, target[1] - z
    size = max(math.sqrt(east * east + south * south), 1e-9)
    return east / size, south / size, least * area.cell_size
