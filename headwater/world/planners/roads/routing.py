"""The cheapest line for a road over a lattice. Climbing costs by the square, so it follows the contours."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.world.runtime.kernels import inline, kernel

_MOVES = np.array([(i, j) for i in range(-2, 3) for j in range(-2, 3) if math.gcd(i, j) == 1])
_LENGTHS = np.sqrt((_MOVES * _MOVES).sum(axis=1))
_HOPE = 0.9  # what a metre is guessed to cost. It is over the least, which trades a little for speed.
_CLIMBING = 5.0  # what a metre costs at the steepest gradient that is wanted
_TALLEST = 30.0  # metres of cliff that a road may ramp through


class CostGrid(NamedTuple):
    """Nodes are counted along x first."""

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
def _cost_of(going: CostGrid, node: int, other: int, move: int) -> float:
    metres, (i, j) = _LENGTHS[move] * going.pitch, _MOVES[move]
    if going.road[node] >= 0 and going.road[node] == going.road[other] and metres < 2 * going.pitch:
        return metres * going.on_road  # type: ignore[no-any-return]
    rise = abs(going.height[other] - going.height[node])
    if metres > 2 * going.pitch:  # a knight's move passes between two nodes
        near, far = (
            node + int(j / 2) * going.columns + int(i / 2),
            other - int(j / 2) * going.columns - int(i / 2),
        )
        middle = (going.height[near] + going.height[far]) / 2
        rise = abs(going.height[other] - middle) + abs(middle - going.height[node])
        rise = rise if going.cost[near] + going.cost[far] < math.inf else math.inf
    steepness = rise / (metres * going.gradient)
    cost = metres * ((going.cost[node] + going.cost[other]) / 2 + _CLIMBING * steepness * steepness)
    return cost if rise < max(_TALLEST, 0.4 * metres) else math.inf


@kernel
def route(going: CostGrid, start: int, goal: int, most: float) -> tuple[Int64Array, BoolArray]:
    """The nodes from `start` to `goal`, or none if that costs over `most`; and all that were reached.

    It is a flow field to the goal, spread only as far as the start.
    """
    count, columns = going.cost.size, going.columns
    spent, ahead, done = np.full(count, np.inf), np.empty(count, np.int64), np.zeros(count, np.bool_)
    heap, spent[goal] = [(0.0, goal)], 0.0
    while heap and not done[start]:
        guess, node = heapq.heappop(heap)
        if done[node] or guess > most:
            continue
        done[node], row, column = True, node // columns, node % columns
        for move in range(len(_MOVES) + 1):
            if move == len(_MOVES):
                other = going.leap[node]
            else:
                i, j = column + _MOVES[move, 0], row + _MOVES[move, 1]
                other = j * columns + i if 0 <= i < columns and 0 <= j * columns < count else -1
            if other < 0 or done[other]:
                continue
            total = spent[node] + (
                going.toll[node] if move == len(_MOVES) else _cost_of(going, node, other, move)
            )
            if total < spent[other]:
                spent[other], ahead[other] = total, node
                across, down = other % columns - start % columns, other // columns - start // columns
                heapq.heappush(
                    heap, (total + _HOPE * going.pitch * math.sqrt(across * across + down * down), other)
                )
    nodes = [start]
    while done[start] and nodes[-1] != goal:
        nodes.append(ahead[nodes[-1]])
    return np.array(nodes)[: len(nodes) * done[start]], done
