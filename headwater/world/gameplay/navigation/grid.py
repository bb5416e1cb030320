"""The walkability of several chunks, joined into one graph."""

import math
from collections.abc import Iterable

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.components.chunk import Block
from headwater.world.gameplay.navigation.dijkstra import (
    SIDE,
    SOUTH_EAST,
    TILE,
    Flow,
    NavGraph,
    cell_of,
    flow_field,
    graph_of,
    node_at,
    trace_route,
)
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.tile_cache import cached_bake
from headwater.world.gameplay.navigation.walkability import COVERED, Limits, bake
from headwater.world.runtime.kernels import brief_kernel, inline, routine

SNAP = 2.5
"""The distance in cells within which a place snaps to a node."""
_MAX_LEG = 6  # nodes
_NEIGHBOURHOOD = np.mgrid[-3:4, -3:4].reshape(2, -1)


class WalkGrid:
    """Where a walker can go within `blocks`, without jumping, dropping or swimming."""

    def __init__(self, land: Obstructed, blocks: Iterable[Block], limits: Limits) -> None:
        terrain = land.terrain
        self.blocks, self.terrain, self.cell_size = list(dict.fromkeys(blocks)), terrain, terrain.cell_size
        self.tiles = [cached_bake(land, block, limits, bake) for block in self.blocks]
        self._opens, self.heights, cost, _ = (np.ravel(part) for part in zip(*self.tiles, strict=True))
        self.covered = self._opens & COVERED != 0
        places = np.array([(block.j, block.i) for block in self.blocks])
        j, i = (places.min(axis=0) - 1).tolist()
        self.corner = terrain.provider.grid.square(Block(0, i, j))[:2]
        self.graph = graph_of((places - (j, i)).astype(np.int32), self._opens, cost)

    def positions(self, nodes: Int64Array) -> Float64Array:
        """Return the nodes' positions (n, 3). The height is NaN where a walker cannot stand."""
        cells = self.graph.places[nodes // TILE] * SIDE + np.column_stack(np.divmod(nodes % TILE, SIDE))
        xz = (cells[:, ::-1] + 0.5) * self.cell_size + self.corner
        return np.insert(xz, 1, self.heights[nodes], axis=1)  # type: ignore[no-any-return]

    def nodes_under(self, x: Float64Array, z: Float64Array) -> Int64Array:
        """Return the node of the cell that holds each point, or −1."""
        rows, columns = (z - self.corner[1]) / self.cell_size, (x - self.corner[0]) / self.cell_size
        return _nodes_at(self.graph, np.floor(rows).astype(np.int64), np.floor(columns).astype(np.int64))

    def node_near(self, place: Float64Array) -> int:
        """Return the best node for an (x, z), or −1: near it, on its side of a wall, and outdoors."""
        nodes = self.nodes_under(*(place[:, None] + _NEIGHBOURHOOD * self.cell_size))
        nodes = nodes[(nodes >= 0) & (self.graph.links[nodes] != 0)]
        x, y, z = self.positions(nodes).T
        distances = np.sqrt((x - place[0]) ** 2 + (z - place[1]) ** 2) / self.cell_size
        if not (distances <= SNAP).any():
            return -1
        own = self.heights[self.nodes_under(*place[:, None])[0]]
        ground = float(self.terrain.sample(*place).height)
        ground = own if own > ground + 1 and distances.min() < 0.71 and not self._is_walled(place) else ground
        penalty = distances + 2 * np.nan_to_num(np.abs(y - ground)) + 2 * self.covered[nodes]
        return int(nodes[np.where(distances <= SNAP, penalty, np.inf).argmin()])

    def keep_within(self, line: Float64Array, distance: float) -> None:
        """Close the nodes that are further than `distance` from every (x, z) of `line`."""
        for first in range(0, self._opens.size, TILE):
            places = self.positions(np.arange(first, first + TILE))[:, ::2]
            near = line[np.abs(line - places.mean(axis=0)).max(axis=1) < distance + SIDE * self.cell_size / 2]
            squares = (places[:, :1] - near[:, 0]) ** 2 + (places[:, 1:] - near[:, 1]) ** 2
            self._opens[first : first + TILE][~(squares <= distance**2).any(axis=1)] = 0
        self.graph = graph_of(self.graph.places, self._opens, self.graph.cost)

    def flow_to(self, places: Float64Array, until: int = -1) -> Flow:
        """Return the flow field to the nearest of some rows of (x, z)."""
        goals = np.array([self.node_near(place) for place in places], np.int64)
        return flow_field(self.graph, goals[goals >= 0], until)

    def path(self, start: Float64Array, goal: Float64Array) -> Float64Array | None:
        """Return the cheapest path between two (x, z) as waypoints (n, 3), or None."""
        first = self.node_near(start)
        return None if first < 0 else self.route(self.flow_to(goal[None], first), start, goal[None])

    def route(self, flow: Flow, start: Float64Array, goals: Float64Array) -> Float64Array | None:
        """Return waypoints down a flow field, or None. The ends are exact if clear, or else nearby nodes."""
        if (first := self.node_near(start)) < 0 or flow.spent[first] == np.inf:
            return None
        nodes = trace_route(self.graph, flow, first)
        goal = goals[((goals - self.positions(nodes[-1:])[0, ::2]) ** 2).sum(axis=1).argmin()]
        for place in (goal, start):  # so that it does not step back to the nearest node
            if nodes.size > 2 and self._leg(place, self.positions(nodes[-2:-1])[0]):
                nodes = nodes[:-1]
            nodes = nodes[::-1].copy()
        waypoints = self.positions(nodes[_string_pull(self.graph, nodes)])
        first_leg, last_leg = self._leg(start, waypoints[0]), self._leg(goal, waypoints[-1])
        if nodes.size == 1 and first_leg and last_leg:
            waypoints = waypoints[:0]
        return np.vstack([*first_leg, waypoints, *last_leg])

    def _leg(self, place: Float64Array, node: Float64Array) -> list[Float64Array]:
        """Return [the place as a waypoint] if a walker can go straight there from a node, or else []."""
        if not 0 < np.abs(place - node[::2]).max() <= self.cell_size or self._is_walled(place):
            return []
        height = float(self.terrain.sample(*place).height)
        return [np.array([place[0], node[1] if node[1] > height + self.cell_size else height, place[1]])]

    def _is_walled(self, place: Float64Array) -> bool:
        """Return whether anything stands between the four nodes round a place."""
        corner = self.nodes_under(*(place[:, None] - self.cell_size / 2))[0]
        return bool(corner < 0 or not self.graph.links[corner] >> SOUTH_EAST & 1)


@brief_kernel
def _nodes_at(graph: NavGraph, rows: Int64Array, columns: Int64Array) -> Int64Array:
    nodes = np.empty(rows.size, np.int64)
    for n in range(rows.size):
        nodes[n] = node_at(graph, rows[n], columns[n])
    return nodes


@inline
def _is_clear(graph: NavGraph, row: float, column: float, max_cost: float) -> bool:
    """Return whether a point between nodes is clear, on ground that costs at most `max_cost`."""
    corner = node_at(graph, math.floor(row), math.floor(column))
    if corner < 0 or not graph.links[corner] >> SOUTH_EAST & 1:
        return False
    return bool(graph.cost[node_at(graph, math.floor(row + 0.5), math.floor(column + 0.5))] <= max_cost)


@routine
def _can_shortcut(graph: NavGraph, nodes: Int64Array) -> bool:
    """Return whether a straight line between the end nodes is clear, and on no costlier ground."""
    (row, column), (end_row, end_column), max_cost = cell_of(graph, nodes[0]), cell_of(graph, nodes[-1]), 0.0
    for node in nodes:
        max_cost = max(max_cost, graph.cost[node])
    steps = 4 * nodes.size
    for step in range(steps):
        t = (step + 0.5) / steps
        if not _is_clear(graph, row + (end_row - row) * t, column + (end_column - column) * t, max_cost):
            return False
    return True


@brief_kernel
def _string_pull(graph: NavGraph, nodes: Int64Array) -> BoolArray:
    """Return a mask of the nodes that are left once the path is string-pulled."""
    kept, at = np.zeros(nodes.size, np.bool_), 0
    kept[0] = True
    while at < nodes.size - 1:
        end = min(at + _MAX_LEG, nodes.size - 1)
        while end > at + 1 and not _can_shortcut(graph, nodes[at : end + 1]):
            end -= 1
        kept[end], at = True, end
    return kept
