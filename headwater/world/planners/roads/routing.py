"""A* for a road over a lattice. The cost of climbing is quadratic, so roads follow the contours."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.world.runtime.kernels import inline, kernel

_MOVES = np.array([(i, j) for i in range(-2, 3) for j in range(-2, 3) if math.gcd(i, j) == 1])
_LENGTHS = np.sqrt((_MOVES * _MOVES).sum(axis=1))
_HEURISTIC = 0.9  # the estimated cost of a metre. It is over the least, trading optimality for speed.
_CLIMB_COST = 5.0  # what a metre costs at the steepest gradient that is wanted
_MAX_RISE = 30.0  # metres of cliff that a road may ramp through


class CostGrid(NamedTuple):
    """The costs of building a road over a lattice, whose nodes are counted along x first."""

    columns: int
    pitch: float
    gradient: float
    on_road: float  # the cost of a metre of existing road, where the easiest ground is 1
    height: Float64Array
    cost: Float64Array  # of a metre; inf where no road may go
    road: Int64Array  # the number of the road at a node, or −1
    leap: Int64Array  # the node that a bridge could lead to, or −1
    toll: Float64Array  # what that costs


@inline
def _cost_of(grid: CostGrid, node: int, other: int, move: int) -> float:
    metres, (i, j) = _LENGTHS[move] * grid.pitch, _MOVES[move]
    if grid.road[node] >= 0 and grid.road[node] == grid.road[other] and metres < 2 * grid.pitch:
        return metres * grid.on_road  # type: ignore[no-any-return]
    rise = abs(grid.height[other] - grid.height[node])
    if metres > 2 * grid.pitch:  # a knight's move passes between two nodes
        offset = int(j / 2) * grid.columns + int(i / 2)
        near, far = node + offset, other - offset
        middle = (grid.height[near] + grid.height[far]) / 2
        rise = abs(grid.height[other] - middle) + abs(middle - grid.height[node])
        rise = rise if grid.cost[near] + grid.cost[far] < math.inf else math.inf
    steepness = rise / (metres * grid.gradient)
    cost = metres * ((grid.cost[node] + grid.cost[other]) / 2 + _CLIMB_COST * steepness * steepness)
    return cost if rise < max(_MAX_RISE, 0.4 * metres) else math.inf


@kernel
def route(grid: CostGrid, start: int, goal: int, max_cost: float) -> tuple[Int64Array, BoolArray]:
    """Return the nodes from `start` to `goal`, or none if that costs over `max_cost`, and a visited mask.

    The search spreads from the goal, and only as far as the start.
    """
    count, columns = grid.cost.size, grid.columns
    spent, ahead, done = np.full(count, np.inf), np.empty(count, np.int64), np.zeros(count, np.bool_)
    heap, spent[goal] = [(0.0, goal)], 0.0
    while heap and not done[start]:
        estimate, node = heapq.heappop(heap)
        if done[node] or estimate > max_cost:
            continue
        done[node], row, column = True, node // columns, node % columns
        for move in range(len(_MOVES) + 1):
            if move == len(_MOVES):
                other = grid.leap[node]
            else:
                i, j = column + _MOVES[move, 0], row + _MOVES[move, 1]
                other = j * columns + i if 0 <= i < columns and 0 <= j * columns < count else -1
            if other < 0 or done[other]:
                continue
            cost = grid.toll[node] if move == len(_MOVES) else _cost_of(grid, node, other, move)
            total = spent[node] + cost
            if total < spent[other]:
                spent[other], ahead[other] = total, node
                across, down = other % columns - start % columns, other // columns - start // columns
                remaining = _HEURISTIC * grid.pitch * math.sqrt(across * across + down * down)
                heapq.heappush(heap, (total + remaining, other))
    nodes = [start]
    while done[start] and nodes[-1] != goal:
        nodes.append(ahead[nodes[-1]])
    return np.array(nodes)[: len(nodes) * done[start]], done
