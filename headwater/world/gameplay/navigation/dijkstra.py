"""A graph of nodes in square tiles, and the cheapest routes over it."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array, Int32Array, Int64Array
from headwater.components.chunk import CHUNK_CELLS
from headwater.world.gameplay.navigation.walkability import CLEAR, ON_PATH
from headwater.world.runtime.kernels import i64, inline, kernel, u32

SIDE, TILE = CHUNK_CELLS, CHUNK_CELLS * CHUNK_CELLS
MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
"""The eight moves as (dx, dz): east, south, west, north, and then south-east and so on."""
SOUTH_EAST, NOWHERE = 4, 8
_BITS, _LAST = SIDE.bit_length() - 1, SIDE - 1
_OFFSETS = MOVES[:, 1] * SIDE + MOVES[:, 0]
_HALF_LENGTHS = np.array([0.5] * 4 + [math.sqrt(0.5)] * 4)


class NavGraph(NamedTuple):
    """A grid graph in square tiles. Node n is in tile n // TILE, where nodes are counted along x first."""

    slots: Int32Array  # [row, column] of tiles: which is there, or −1. It has a rim of −1.
    places: Int32Array  # (tiles, 2): the row and column of each
    links: ByteArray  # a bit for each of MOVES that can be made from a node
    cost: Float32Array  # of crossing a cell; never under ON_PATH


class Flow(NamedTuple):
    """A flow field: each node's cost to the nearest goal, and its first move."""

    spent: Float64Array  # the cost, in cells of plain ground; inf where there is no route
    moves: ByteArray  # indices of MOVES; NOWHERE at a goal, and where there is no route


def graph_of(places: Int32Array, opens: ByteArray, cost: Float32Array) -> NavGraph:
    """Return the graph of the tiles at `places`, whose rows and columns must be at least 1."""
    slots = np.full(places.max(axis=0) + 2, -1, np.int32)
    slots[places[:, 0], places[:, 1]] = np.arange(len(places))
    graph = NavGraph(slots, places, np.zeros(opens.size, np.uint8), cost.ravel())
    _link(graph, opens.ravel())
    return graph


@inline
def node_at(graph: NavGraph, row: int, column: int) -> int:
    """Return the node at a row and column, or −1 if no tile has it."""
    if min(row, column) < 0 or row >= SIDE * graph.slots.shape[0] or column >= SIDE * graph.slots.shape[1]:
        return -1
    slot = graph.slots[u32(row >> _BITS), u32(column >> _BITS)]
    return slot * TILE + (row & _LAST) * SIDE + (column & _LAST) if slot >= 0 else -1


@inline
def cell_of(graph: NavGraph, node: int) -> tuple[int, int]:
    """Return a node's row and column."""
    tile = node // TILE
    return graph.places[tile, 0] * SIDE + node % TILE // SIDE, graph.places[tile, 1] * SIDE + node % SIDE


@inline
def neighbour(graph: NavGraph, node: int, move: int) -> int:
    if 0 < node & _LAST < _LAST and SIDE <= node & (TILE - 1) < TILE - SIDE:
        return node + _OFFSETS[move]  # type: ignore[no-any-return]
    row, column = cell_of(graph, node)
    return node_at(graph, row + MOVES[move, 1], column + MOVES[move, 0])


@kernel
def _link(graph: NavGraph, opens: ByteArray) -> None:
    """Link the nodes that are open to each other, and the diagonals of clear squares with linked sides."""
    links = graph.links
    for node in range(opens.size):
        for move in range(2):
            other = neighbour(graph, node, move)
            if other >= 0 and opens[node] >> move & opens[other] >> (move + 2) & 1:
                links[node] |= 1 << move
                links[other] |= 4 << move
    for node in range(opens.size):
        if links[node] & 3 == 3 and opens[node] & CLEAR:
            east, south = neighbour(graph, node, 0), neighbour(graph, node, 1)
            if links[east] & 2 and links[south] & 1:
                links[node] |= 16
                links[east] |= 32
                links[neighbour(graph, node, SOUTH_EAST)] |= 64
                links[south] |= 128


@kernel
def flow_field(graph: NavGraph, goals: Int64Array, until: int) -> Flow:
    """Run Dijkstra's search out from the goals, as far as the node `until`, or everywhere if that is −1.

    The queue is a ring of buckets, each no wider than the cheapest move. So nothing in a bucket can improve
    on anything else in it, and they need no order.
    """
    count, cost = graph.links.size, graph.cost
    flow, done = Flow(np.full(count, np.inf), np.full(count, NOWHERE, np.uint8)), np.zeros(count, np.bool_)
    ring = 1 << math.ceil(math.log2(1.5 * cost.max() / ON_PATH + 2))
    heads, entries = np.full(ring, -1, np.int32), np.empty((4 * count + goals.size, 2), np.int32)
    used = waiting = goals.size
    for n in range(used):  # an entry is a node and the next in its bucket; a link gives one at most
        flow.spent[goals[n]], entries[n, 0], entries[n, 1], heads[0] = 0.0, goals[n], n - 1, n
    bucket = 0
    while waiting:
        entry = heads[bucket]
        if entry < 0:
            bucket = (bucket + 1) & (ring - 1)
            continue
        node, heads[bucket], waiting = i64(entries[entry, 0]), entries[entry, 1], waiting - 1
        if node == until:
            break
        links, done[node] = 0 if done[node] else graph.links[node], True
        for move in range(8 if links else 0):
            if links >> move & 1:
                other = neighbour(graph, node, move)
                total = flow.spent[node] + _HALF_LENGTHS[move] * (np.float64(cost[node]) + cost[other])
                if total < flow.spent[other] and not done[other]:
                    flow.spent[other], flow.moves[other] = total, move ^ 2
                    into = int(total / ON_PATH) & (ring - 1)
                    entries[used, 0], entries[used, 1], heads[into] = other, heads[into], used
                    used, waiting = used + 1, waiting + 1
    return flow


@kernel
def trace_route(graph: NavGraph, flow: Flow, node: int) -> Int64Array:
    """Return the nodes from `node` to its goal. It must have a route."""
    nodes = [node]
    while flow.moves[node] != NOWHERE:
        node = neighbour(graph, node, i64(flow.moves[node]))
        nodes.append(node)
    return np.array(nodes)
