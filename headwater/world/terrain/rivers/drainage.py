"""Flow routing and accumulation on a coarse graph of nodes."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from headwater.world.runtime.kernels import i64, inline, kernel, routine, u32
from headwater.world.terrain.rivers.bit_queue import make_queue, pop, push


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
def _distance(nodes: Nodes, a: int, b: int) -> float:
    dx, dz = nodes.xz[a, 0] - nodes.xz[b, 0], nodes.xz[a, 1] - nodes.xz[b, 1]
    return math.sqrt(dx * dx + dz * dz)


def _by_height(height: Float64Array) -> tuple[Int64Array, Float64Array]:
    """Return a stable `argsort`, and the heights in that order.

    NumPy sorts integers several times as fast, so most of each height's bits are sorted with its index in
    the rest. That leaves little for the stable sort to do.
    """
    low, keys = (1 << height.size.bit_length()) - 1, (height + 0.0).view(np.int64)
    keys ^= (keys >> 63) & np.iinfo(np.int64).max
    keys &= ~low
    keys |= np.arange(height.size)
    keys.sort()
    keys &= low
    ordered = height.take(keys)
    if (ordered[1:] < ordered[:-1]).any():
        exact = np.argsort(ordered, kind="stable")
        return keys.take(exact), ordered.take(exact)
    return keys, ordered


@kernel
def _flood(
    by_height: Int64Array, ordered: Float64Array, columns: int, outlets: BoolArray
) -> tuple[Int32Array, Float64Array]:
    """Priority-flood from the outlets. Ordering by true height makes routes follow a basin's floor.

    Return each node's turn, and the level of the flood by then. This visits nodes far apart, so it touches
    as little memory as it can. The grid has a border, so that no step needs a check.
    """
    count, queue, width = outlets.size, make_queue(outlets.size), columns + 1
    rank, place = np.full((count // columns + 2) * width + 1, -1, np.int32), np.empty(count, np.int32)
    for index in range(count):
        place[index] = by_height[index] + i64(u32(by_height[index]) // u32(columns)) + width + 1
        rank[place[index]] = index
    for node in range(count):
        if outlets[node]:
            outlet = node + node // columns + width + 1
            push(queue, rank[outlet])
            rank[outlet] = -1
    steps = -width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1
    levels, highest, found = np.empty(count), 0, np.empty(len(steps), np.int64)
    for turn in range(count):
        lowest, new = pop(queue), 0
        at, highest = place[lowest], max(highest, lowest)
        rank[at], levels[turn] = -1 - turn, ordered[highest]
        for step in steps:
            found[new] = at + step
            new += rank[np.uint64(at + step)] >= 0
        for index in range(new):
            push(queue, rank[found[index]])
            rank[found[index]] = -1
    for row in range(count // columns):
        for column in range(columns):
            place[row * columns + column] = -1 - rank[(row + 1) * width + column + 1]
    return place, levels


@routine
def _offer(
    xz: Float64Array,
    heights: Float64Array,
    turn: Int32Array,
    runs: tuple[slice, slice],
    best: Float64Array,
    receiver: Int64Array,
) -> None:
    """Offer each of a run of nodes its neighbour in another run. `xz` is flat, so that this vectorises."""
    own, other = runs
    here, there = xz[2 * own.start :], xz[2 * other.start :]
    height, beyond = heights[own], heights[other]
    mine, theirs = turn[own], turn[other]
    for n in range(receiver.size):
        dx, dz = here[2 * n] - there[2 * n], here[2 * n + 1] - there[2 * n + 1]
        gradient = (height[n] - beyond[n]) / math.sqrt(dx * dx + dz * dz)
        merit = gradient if gradient > 0 else -float(theirs[n])
        is_better = (theirs[n] < mine[n]) & (merit > best[n])
        best[n], receiver[n] = merit if is_better else best[n], other.start + n if is_better else receiver[n]


@kernel
def _receivers(nodes: Nodes, outlets: BoolArray, turn: Int32Array) -> Int64Array:
    """Return the steepest way down among the neighbours that were flooded earlier, or else the earliest."""
    columns, rows = nodes.columns, turn.size // nodes.columns
    receiver, best, xz = np.full(turn.size, -1), np.empty(columns), nodes.xz.ravel()
    for row in range(rows):
        best[:] = -np.inf
        for other_row in range(max(row - 1, 0), min(row + 2, rows)):
            for aside in -1, 0, 1:
                start, step = row * columns + max(-aside, 0), (other_row - row) * columns + aside
                own, merits = slice(start, start + columns - abs(aside)), best[max(-aside, 0) :]
                if step:
                    runs = own, slice(own.start + step, own.stop + step)
                    _offer(xz, nodes.height, turn, runs, merits, receiver[own])
    for node in range(turn.size):
        receiver[node] = -1 if outlets[node] else receiver[node]
    return receiver


@kernel
def _accumulate(
    nodes: Nodes, receiver: Int64Array, turn: Int32Array, least: int, height_weight: float
) -> tuple[Int64Array, Int64Array, Int64Array]:
    """Walk down from each source for as long as every donor of the next node is done."""
    count = turn.size
    catchment, upstream, outlet = np.ones(count, np.int64), np.full(count, -1), np.empty(count, np.int64)
    score, waiting, order, done = np.empty(count), np.zeros(count, np.int8), np.empty(count, np.int32), 0
    for node in range(count):
        if receiver[node] >= 0:
            waiting[receiver[node]] += 1
    for source in range(count):
        node = source
        while node >= 0 and waiting[node] == 0:
            waiting[node], order[done], below = -1, node, receiver[node]
            done += 1
            if upstream[node] < 0:
                score[node] = nodes.height[node] * height_weight
            if below >= 0:
                waiting[below] -= 1
                catchment[below] += catchment[node]
                onward, rival = score[node] + _distance(nodes, node, below), upstream[below]
                if catchment[node] >= least and (
                    rival < 0
                    or onward > score[below]
                    or (onward == score[below] and turn[node] > turn[rival])
                ):
                    upstream[below], score[below] = node, onward
            node = below
    for index in range(count - 1, -1, -1):
        node = order[index]
        outlet[node] = node if receiver[node] < 0 else outlet[receiver[node]]
    return catchment, upstream, outlet


def drain(nodes: Nodes, outlets: BoolArray, least_catchment: int, height_weight: float) -> Drainage:
    """Route the flow. A main stem is the longest, with `height_weight` added per metre of source height."""
    turn, levels = _flood(*_by_height(nodes.height), nodes.columns, outlets)
    receiver, filled = _receivers(nodes, outlets, turn), levels.take(turn)
    return Drainage(receiver, filled, *_accumulate(nodes, receiver, turn, least_catchment, height_weight))
