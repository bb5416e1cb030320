"""Search the walkability grid over some chunks."""

import heapq
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, ByteArray, Float32Array, Float64Array, Int64Array
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.components.walker import Walker
from headwater.world.kernels import inline, kernel
from headwater.world.navigation.walkability import WAYS, Limits, bake
from headwater.world.scatter.planter import Planter

_TILE = CHUNK_CELLS * CHUNK_CELLS
_SNAP = 3.0  # cells within which a place counts as being at a node


class _Graph(NamedTuple):
    """Node n is in tile n // _TILE."""

    open: ByteArray
    cost: Float32Array
    beside: Int64Array  # [tile, way]: the neighbouring tile, or −1


class WalkGrid:
    """Where `walker` can go within `blocks`, without jumping, dropping or swimming."""

    def __init__(self, planter: Planter, blocks: Iterable[Block], walker: Walker) -> None:
        source = planter.source
        slots = {block: slot for slot, block in enumerate(dict.fromkeys(blocks))}
        limits, self._cell_size = Limits.of(walker, source.land.settings.sea_level), source.grid.cell_size
        tiles = [bake(planter, block, limits) for block in slots]
        beside = [[slots.get(Block(0, block.i + di, block.j + dj), -1) for di, dj in WAYS] for block in slots]
        opens, height, cost = (np.array(part).ravel() for part in zip(*tiles, strict=True))
        self._graph = _Graph(opens, cost, np.array(beside))
        within = (np.stack(np.divmod(np.arange(_TILE), CHUNK_CELLS)[::-1], axis=1) + 0.5) * self._cell_size
        xz = np.array([source.grid.square(block)[:2] for block in slots])[:, None] + within
        self.positions: Float64Array = np.insert(xz.reshape(-1, 2), 1, height, axis=1)
        """(nodes, 3). The height is NaN where one cannot stand."""

    def keep_within(self, line: Float64Array, distance: float) -> None:
        """Close the nodes that are further than `distance` from every (x, z) of `line`."""
        for first in range(0, len(self.positions), _TILE):
            places = self.positions[first : first + _TILE, ::2]
            near = line[
                (np.abs(line - places.mean(axis=0)) < distance + CHUNK_CELLS * self._cell_size / 2).all(
                    axis=1
                )
            ]
            gaps = (places[:, :1] - near[:, 0]) ** 2 + (places[:, 1:] - near[:, 1]) ** 2
            self._graph.open[first : first + _TILE][~(gaps <= distance**2).any(axis=1)] = 0

    def reachable(self, start: Float64Array) -> BoolArray:
        """Which nodes can be walked to from an (x, z)."""
        return _explore(self._graph, self._node_at(start), -1) >= 0

    def path(self, start: Float64Array, goal: Float64Array) -> Float64Array | None:
        """The cheapest way between two (x, z), as (n, 3) waypoints; or None."""
        first, nodes = self._node_at(start), [self._node_at(goal)]
        came_from = _explore(self._graph, first, nodes[0])
        if nodes[0] < 0 or came_from[nodes[0]] < 0:
            return None
        while nodes[-1] != first:
            nodes.append(came_from[nodes[-1]])
        return self.positions[nodes[::-1]]

    def _node_at(self, place: Float64Array) -> int:
        gaps = ((self.positions[:, ::2] - place) ** 2).sum(axis=1)
        gaps[self._graph.open == 0] = np.inf
        return int(gaps.argmin()) if gaps.min() <= (_SNAP * self._cell_size) ** 2 else -1


def path_in_corridor(
    planter: Planter,
    line: Float64Array,
    reach: float,
    start: Float64Array,
    goal: Float64Array,
    walker: Walker,
) -> Float64Array | None:
    """Waypoints from `start` to `goal` that stay within `reach` of `line`, all given as (x, z); or None."""
    line = np.vstack([line[::3], line[-1:]])
    squares = ((x - reach, z - reach, x + reach, z + reach) for x, z in line.tolist())
    grid = WalkGrid(
        planter, (block for square in squares for block in planter.source.grid.blocks(square)), walker
    )
    grid.keep_within(line, reach)
    return grid.path(start, goal)


@inline
def _step(graph: _Graph, node: int, way: int) -> int:
    """The node that one step leads to, or −1."""
    if node < 0 or not graph.open[node] >> way & 1:
        return -1
    column, row = node % CHUNK_CELLS + WAYS[way][0], node % _TILE // CHUNK_CELLS + WAYS[way][1]
    tile = (
        node // _TILE
        if 0 <= min(column, row) <= max(column, row) < CHUNK_CELLS
        else graph.beside[node // _TILE, way]
    )
    other = tile * _TILE + row % CHUNK_CELLS * CHUNK_CELLS + column % CHUNK_CELLS
    return other if tile >= 0 and graph.open[other] >> (way + 2) % 4 & 1 else -1


@kernel
def _explore(graph: _Graph, start: int, goal: int) -> Int64Array:
    """Dijkstra's search, as far as `goal`. Each node gets the one before it, or −1."""
    came_from, spent = np.full(graph.open.size, -1), np.full(graph.open.size, np.inf)
    if start < 0:
        return came_from
    heap, came_from[start], spent[start] = [(0.0, start)], start, 0.0
    while heap:
        so_far, node = heapq.heappop(heap)
        if node == goal:
            break
        for move in range(8 if so_far == spent[node] else 0):
            way, length = move // 2, 1.0
            other = _step(graph, node, way)
            if move % 2:  # a diagonal, if both ways round are open
                turn = (way + 1) % 4
                other, length = _step(graph, other, turn), math.sqrt(2)
                other = other if other == _step(graph, _step(graph, node, turn), way) else -1
            if other >= 0 and so_far + length * graph.cost[other] < spent[other]:
                spent[other], came_from[other] = so_far + length * graph.cost[other], node
                heapq.heappush(heap, (spent[other], other))
    return came_from
