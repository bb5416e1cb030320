"""Flow routing and accumulation on a coarse graph of nodes."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from headwater.world.runtime.kernels import inline, kernel, routine
from headwater.world.terrain.rivers.bit_queue import make_queue, pop, push

_QUEUED, _DONE = 1, 2
_NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))


class Nodes(NamedTuple):
    """A rectangle of nodes, row by row. Their positions are jittered, so routes favour no direction."""

    xz: Float64Array
    height: Float64Array
    columns: int


class Drainage(NamedTuple):
    """The flow tree, with an entry in each array for each node."""

    receiver: Int64Array  # where its water goes; −1 at an outlet
    filled: Float64Array  # its height once basins are filled, which never rises downstream
    catchment: Int64Array  # how many nodes drain through it
    upstream: Int64Array  # the neighbour that its main stem comes from; −1 at a source
    outlet: Int64Array  # where its water ends


@inline
def _neighbour(node: int, step: tuple[int, int], columns: int, count: int) -> int:
    column, other = node % columns + step[1], node + step[0] * columns + step[1]
    return other if 0 <= column < columns and 0 <= other < count else -1


@inline
def _distance(nodes: Nodes, a: int, b: int) -> float:
    dx, dz = nodes.xz[a, 0] - nodes.xz[b, 0], nodes.xz[a, 1] - nodes.xz[b, 1]
    return math.sqrt(dx * dx + dz * dz)


@routine
def _rank(height: Float64Array, by_height: Int64Array, rank: Int32Array, tied: Int32Array) -> None:
    """Give each node its index in `by_height`. Ties go by node number, however they were sorted."""
    first = 0
    for index in range(by_height.size):
        first = first if height[by_height[index]] == height[by_height[first]] else index
        rank[by_height[index]] = first
    for node in range(rank.size):
        first = rank[node]
        rank[node], tied[first] = first + tied[first], tied[first] + 1
        by_height[rank[node]] = node


@kernel
def _flood(
    nodes: Nodes, outlets: BoolArray, by_height: Int64Array
) -> tuple[Int64Array, Float64Array, Int64Array]:
    """Priority-flood from the outlets. Ordering by true height makes routes follow a basin's floor."""
    height, count, columns = nodes.height, nodes.height.size, nodes.columns
    receiver, order, filled = np.full(count, -1), np.empty(count, np.int64), np.empty(count)
    state, rank, queue = np.zeros(count, np.uint8), np.empty(count, np.int32), make_queue(count)
    _rank(height, by_height, rank, np.zeros(count, np.int32))
    for node in range(count):
        if outlets[node]:
            state[node], filled[node] = _QUEUED, height[node]
            push(queue, rank[node])
    for index in range(count):
        node = by_height[pop(queue)]
        order[index], state[node], steepest = node, _DONE, 0.0
        for step in _NEIGHBOURS:
            other = _neighbour(node, step, columns, count)
            if other < 0:
                continue
            if not state[other]:
                state[other], receiver[other], filled[other] = _QUEUED, node, max(height[other], filled[node])
                push(queue, rank[other])
            elif state[other] == _DONE and not outlets[node] and filled[other] <= filled[node]:
                gradient = (height[node] - height[other]) / _distance(nodes, node, other)
                if gradient > steepest:
                    steepest, receiver[node] = gradient, other
    return receiver, filled, order


@kernel
def _accumulate(
    nodes: Nodes, receiver: Int64Array, order: Int64Array, least: int, height_weight: float
) -> tuple[Int64Array, Int64Array, Int64Array]:
    count = order.size
    catchment, upstream, outlet = np.ones(count, np.int64), np.full(count, -1), np.empty(count, np.int64)
    score = np.empty(count)
    for index in range(count - 1, -1, -1):
        node, below = order[index], receiver[order[index]]
        if upstream[node] < 0:
            score[node] = nodes.height[node] * height_weight
        if below >= 0:
            catchment[below] += catchment[node]
            onward = score[node] + _distance(nodes, node, below)
            if catchment[node] >= least and (upstream[below] < 0 or onward > score[below]):
                upstream[below], score[below] = node, onward
    for node in order:
        outlet[node] = node if receiver[node] < 0 else outlet[receiver[node]]
    return catchment, upstream, outlet


def drain(nodes: Nodes, outlets: BoolArray, least_catchment: int, height_weight: float) -> Drainage:
    """Route the flow. A main stem is the longest, with `height_weight` added per metre of source height."""
    receiver, filled, order = _flood(nodes, outlets, np.argsort(nodes.height))
    return Drainage(receiver, filled, *_accumulate(nodes, receiver, order, least_catchment, height_weight))
