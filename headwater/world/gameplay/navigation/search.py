"""Hierarchical pathfinding: first through the areas of chunks, led by the guide, and then node by node.

An area is a connected component of one chunk. A chunk is baked only when the search enters it. The search
is bidirectional, so it ends early if either end is enclosed.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.chunk import Block
from headwater.world.gameplay.navigation.dijkstra import SIDE, TILE
from headwater.world.gameplay.navigation.grid import SNAP, WalkGrid
from headwater.world.gameplay.navigation.guide import guide_over
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.tile_cache import cached_bake
from headwater.world.gameplay.navigation.walkability import WAYS, Limits, WalkTile, bake
from headwater.world.geometry.aabb import grown, intersection

Area = tuple[Block, int]
Heuristic = Callable[[Float64Array], Float64Array]
"""A function that estimates the cost to one end of the path from points, given as a (2, n) array."""

_NEARBY, _NEARBY_BUDGET = 4, 24  # ends within so many chunks are first tried with no guide, for so many areas
_BUDGET, _BUDGET_PER_CHUNK = 400, 6  # areas to enter; and more for each chunk of the guide's route
_GUIDE_MARGIN = 24  # chunks round the ends that the guide covers, at least, where it cannot cover the world
_MAX_GUIDE_SIDE = 256  # chunks along the side of the largest world that it covers whole
_PATH_WEIGHT = 0.4  # the weight of the distance travelled, where the heuristic's is 1
_ALONG = np.arange(SIDE)
_EDGES = _ALONG * SIDE + SIDE - 1, TILE - SIDE + _ALONG, _ALONG * SIDE, _ALONG  # each side's nodes


class GridPath(NamedTuple):
    """The waypoints that the grid's search found; or, if there are none, where it looked."""

    waypoints: Float64Array | None
    shut_in: int | None = None  # the end, 0 or 1, from which it tried everything
    squares: Sequence[Region] = ()  # the chunks that it entered from that end, or from both if it gave up


def grid_path(land: Obstructed, limits: Limits, ends: Float64Array, effort: float) -> GridPath:
    """Search for a path between two rows of (x, z), over the topmost floor."""
    terrain, (first, last) = land.terrain, (_area_at(land, end, limits) for end in ends)
    grid, side, gap = terrain.provider.grid, SIDE * terrain.cell_size, math.dist(*ends)
    if first is None or last is None:
        x, z = ends[end := int(first is not None)].tolist()
        return GridPath(None, end, [grown((x, z, x, z), (SNAP + 1) * terrain.cell_size)])
    search, blocks = _Search(land, limits, (first, last), ends), None
    if gap < _NEARBY * side:
        blocks = search.run([_euclidean(end) for end in ends[::-1]], _NEARBY_BUDGET)
    if blocks is None:
        region = grid.bounds
        if 2 * grid.half_size.max() > _MAX_GUIDE_SIDE * side:
            margin = max(_GUIDE_MARGIN * side, gap / 2) * max(effort, 1) ** 0.5
            region = intersection(grown((*ends.min(axis=0), *ends.max(axis=0)), margin), grid.bounds)
        guide = guide_over(terrain.provider, region, limits)
        flows = [guide.flow_to(end) for end in ends[::-1]]
        if (metres := guide.distance_left(flows[0], ends[0])) == np.inf:  # only a game's own bridge would do
            built = land.colliders.fixtures(between := (*ends.min(axis=0), *ends.max(axis=0)))
            return GridPath(None, None, [between] if built.size else [])
        heuristics = [lambda at, f=flow: f.spent[guide.nodes_at(at)] * guide.overview.pitch for flow in flows]
        blocks = search.run(heuristics, int(effort * (_BUDGET + _BUDGET_PER_CHUNK * metres / side)))  # type: ignore[arg-type]
    if not blocks:
        trails = search.came_from if search.shut_in is None else [search.came_from[search.shut_in]]
        return GridPath(None, search.shut_in, [grid.square(area[0]) for trail in trails for area in trail])
    widened = (near for block in blocks for near in grid.blocks(grown(grid.square(block), side / 2)))
    return GridPath(WalkGrid(land, widened, limits).path(*ends))


def top_at(land: Obstructed, limits: Limits, x: float, z: float) -> float:
    """Return the height of the grid's one floor in the cell at a point, or NaN."""
    if not (blocks := land.terrain.provider.grid.blocks(grown((x, z, x, z), 0.01))):
        return math.nan
    grid = WalkGrid(land, blocks, limits)
    return float(grid.heights[grid.nodes_under(np.array([x]), np.array([z]))[0]])


def _euclidean(end: Float64Array) -> Heuristic:
    return lambda at: np.sqrt((at[0] - end[0]) ** 2 + (at[1] - end[1]) ** 2)


def _area_at(land: Obstructed, place: Float64Array, limits: Limits) -> Area | None:
    reach = (SNAP + 1) * land.terrain.cell_size
    if not (blocks := land.terrain.provider.grid.blocks(grown((*place, *place), reach))):
        return None
    grid = WalkGrid(land, blocks, limits)
    if (node := grid.node_near(place)) < 0:
        return None
    return grid.blocks[node // TILE], int(grid.tiles[node // TILE].areas.flat[node % TILE])


class _Search:
    def __init__(
        self, land: Obstructed, limits: Limits, areas: tuple[Area, Area], ends: Float64Array
    ) -> None:
        self._land, self._limits, self._areas, self._ends = land, limits, areas, ends
        self._tiles: dict[Block, WalkTile] = {}
        self._order = itertools.count()
        self.came_from: list[dict[Area, Area | None]] = []
        self.shut_in: int | None = None

    def run(self, heuristics: list[Heuristic], budget: int) -> list[Block] | None:
        """Return a path's chunks, [] if there is no path, or None after entering `budget` areas in vain."""
        came_from = self.came_from = [{area: None} for area in self._areas]
        heaps: list[list[tuple[float, int, float, tuple[float, float], Area, int]]] = [[], []]
        if self._areas[0] == self._areas[1]:
            return [self._areas[0][0]]
        for end in range(2):
            self._expand(self._areas[end], 0.0, tuple(self._ends[end]), heuristics[end], heaps[end])
        for turn in range(budget):
            end, entered = turn % 2, list[Area]()
            while not entered:
                if not heaps[end]:
                    self.shut_in = end
                    return []
                _, _, length, place, area, side = heapq.heappop(heaps[end])
                entered = [each for each in self._areas_across(area, side) if each not in came_from[end]]
            for other in entered:
                came_from[end][other] = area
                if other in came_from[1 - end]:
                    return [block for trail in came_from for block in _backtrack(other, trail)]
                self._expand(other, length, place, heuristics[end], heaps[end])
        return None

    def _tile(self, block: Block) -> WalkTile:
        if block not in self._tiles:
            self._tiles[block] = cached_bake(self._land, block, self._limits, bake)
        return self._tiles[block]

    def _edge(self, area: Area, side: int) -> np.ndarray:
        """Return a mask of a side's nodes that are in the area, and open to that side."""
        tile, nodes = self._tile(area[0]), _EDGES[side]
        return (tile.areas.take(nodes) == area[1]) & (tile.open.take(nodes) & 1 << side != 0)  # type: ignore[no-any-return]

    def _expand(
        self, area: Area, length: float, place: tuple[float, ...], estimate: Heuristic, heap: list[Any]
    ) -> None:
        """Queue each side that an area is open to, ranked by that side's most promising point."""
        grid = self._land.terrain.provider.grid
        points = _BEYOND * grid.cell_size + np.reshape(grid.square(area[0])[:2], (2, 1))
        for side, costs in enumerate(estimate(points).reshape(4, -1)):
            if (edge := np.flatnonzero(self._edge(area, side))).size:
                best = edge[costs[edge].argmin()]
                x, z = points[:, side * SIDE + best].tolist()
                total = length + math.dist((x, z), place)
                if grid.bounds[0] < x < grid.bounds[2] and grid.bounds[1] < z < grid.bounds[3]:
                    rank = costs[best] + _PATH_WEIGHT * total
                    heapq.heappush(heap, (rank, next(self._order), total, (x, z), area, side))

    def _areas_across(self, area: Area, side: int) -> list[Area]:
        block, back = Block(0, area[0].i + WAYS[side][0], area[0].j + WAYS[side][1]), (side + 2) % 4
        nodes, tile = _EDGES[back][self._edge(area, side)], self._tile(block)
        found = tile.areas.take(nodes)[tile.open.take(nodes) & 1 << back != 0]
        return [(block, number) for number in sorted(set(found.tolist()))]


_BEYOND = np.hstack(
    [np.array(np.divmod(_EDGES[n], SIDE)[::-1]) + 0.5 + np.array(WAYS[n])[:, None] for n in range(4)]
)
"""The nodes just outside each side, in cells from the chunk's corner."""


def _backtrack(area: Area | None, came_from: dict[Area, Area | None]) -> list[Block]:
    blocks = []
    while area is not None:
        blocks.append(area[0])
        area = came_from[area]
    return blocks
