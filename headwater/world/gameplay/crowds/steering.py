"""Which way an agent wishes to go, and how its neighbours push it."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int32Array
from headwater.world.gameplay.crowds.area import CrowdArea, corner_at, has_room, middle_of
from headwater.world.gameplay.navigation.dijkstra import MOVES, NOWHERE, SOUTH_EAST, node_at
from headwater.world.runtime.kernels import allocating, inline, u32

_STEPS = np.vstack([MOVES, (0, 0)])
_UNITS = _STEPS / np.sqrt(np.maximum((_STEPS * _STEPS).sum(axis=1, keepdims=True), 1))
_NOTICED, _PERSONAL, _TOUCHING = 1.4, 0.95, 0.6  # metres
_PUSH, _SHOVE, _SIDESTEP = 2.2, 14.0, 0.9  # metres a second
_GLANCES = 8
_ROW = 7919  # buckets from one row of squares to the next


class Neighbours(NamedTuple):
    """Points sorted by a hash of their square."""

    firsts: Int32Array
    points: Float64Array  # x, y, z and its row before sorting


@inline
def _bucket(buckets: int, column: int, row: int) -> int:
    return (column + row * _ROW) & (buckets - 1)


@allocating
def neighbours_of(points: Float64Array) -> Neighbours:
    buckets = 1 << max(math.ceil(math.log2(4 * len(points) + 1)), 6)
    found = Neighbours(np.zeros(buckets + 1, np.int32), np.empty((len(points), 4)))
    homes = np.empty(len(points), np.int64)
    for n in range(len(points)):
        homes[n] = _bucket(buckets, math.floor(points[n, 0] / _NOTICED), math.floor(points[n, 2] / _NOTICED))
        found.firsts[homes[n]] += 1
    for bucket in range(buckets):
        found.firsts[bucket + 1] += found.firsts[bucket]
    for n in range(len(points)):
        found.firsts[homes[n]] -= 1
        row = found.points[found.firsts[homes[n]]]
        row[0], row[1], row[2], row[3] = points[n, 0], points[n, 1], points[n, 2], n
    return found


@inline
def push_on(
    near: Neighbours, me: int, at: tuple[float, float, float], wish: tuple[float, float]
) -> tuple[float, float]:
    """Away from those who are close, and round those who are ahead: to the right, if they are dead ahead."""
    column, row, east, south = math.floor(at[0] / _NOTICED), math.floor(at[2] / _NOTICED), 0.0, 0.0
    buckets = near.firsts.size - 1
    for run in range(6):  # three squares side by side are one run of buckets, or two if that wraps
        first = _bucket(buckets, column - 1, row + (run >> 1) - 1) - buckets * (run & 1)
        if first < -2:
            continue
        for other in range(u32(near.firsts[max(first, 0)]), u32(near.firsts[min(first + 3, buckets)])):
            dx, dz, number = (
                at[0] - near.points[other, 0],
                at[2] - near.points[other, 2],
                near.points[other, 3],
            )
            if dx * dx + dz * dz >= _NOTICED**2 or number == me or abs(at[1] - near.points[other, 1]) > 2:
                continue
            dx = dx if dx or dz else 1e-3 * (me - number)
            gap = math.sqrt(dx * dx + dz * dz)
            push = (_PUSH * max(1 - gap / _PERSONAL, 0.0) + _SHOVE * max(1 - gap / _TOUCHING, 0.0)) / gap
            ahead, right = max(-(dx * wish[0] + dz * wish[1]) / gap, 0.0), dz * wish[0] - dx * wish[1]
            aside = _SIDESTEP * ahead * (1 if right > -0.15 else -1) * min(2 - 2 * gap / _NOTICED, 1.0)
            east, south = east + dx * push - wish[1] * aside, south + dz * push + wish[0] * aside
    return east, south


@inline
def _sees(grounds: CrowdArea, x: float, z: float, target: tuple[float, float]) -> bool:
    clear = True
    for glance in range(1, _GLANCES):
        t = glance / _GLANCES
        clear = clear and has_room(grounds, x + (target[0] - x) * t, z + (target[1] - z) * t)
    return clear


@inline
def wish_at(grounds: CrowdArea, goal: int, x: float, z: float) -> tuple[float, float, float]:
    """A direction, which may be 0; and the cost of the rest of the way in metres, which may be inf.

    In the open it blends the flows of the four nodes round it. By a wall it heads for one that it can see.
    """
    row, column, down, across = corner_at(grounds, x, z)
    corner = node_at(grounds.graph, row, column)
    is_open = corner >= 0 and grounds.graph.links[corner] >> SOUTH_EAST & 1
    least, best, onward, east, south = math.inf, (row, column), NOWHERE, 0.0, 0.0
    for n in range(4):
        j, i = n // 2, n % 2
        node = node_at(grounds.graph, row + j, column + i)
        if node < 0:
            continue
        move, share = np.int64(grounds.moves[goal, node]), (1 - abs(down - j)) * (1 - abs(across - i))
        east, south = east + _UNITS[move, 0] * share, south + _UNITS[move, 1] * share
        cost = grounds.spent[goal, node] + 0.45 * math.sqrt((down - j) ** 2 + (across - i) ** 2)
        if cost < least and (is_open or _sees(grounds, x, z, middle_of(grounds, row + j, column + i))):
            least, best, onward = cost, (row + j, column + i), move  # type: ignore[assignment]
    if least < math.inf and not (is_open and east * east + south * south > 0.5):
        target = middle_of(grounds, best[0] + _STEPS[onward, 1], best[1] + _STEPS[onward, 0])
        target = target if _sees(grounds, x, z, target) else middle_of(grounds, best[0], best[1])
        east, south = target[0] - x, target[1] - z
    size = max(math.sqrt(east * east + south * south), 1e-9)
    return east / size, south / size, least * grounds.cell_size
