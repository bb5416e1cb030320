"""Find a path of any length: first through areas of chunks, led by the guide, and then node by node.

An area is a part of one chunk that is joined within it. A chunk is baked only when the search enters it. The
search runs from both ends, so if either is shut in it soon runs dry.
"""

import heapq
import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, place_of
from headwater.components.chunk import Block
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, number
from headwater.world.gameplay.navigation.dijkstra import SIDE, TILE
from headwater.world.gameplay.navigation.grid import SNAP, WalkGrid
from headwater.world.gameplay.navigation.guide import guide_over
from headwater.world.gameplay.navigation.tile_cache import baked
from headwater.world.gameplay.navigation.walkability import WAYS, Limits, WalkTile, bake
from headwater.world.geometry.aabb import grown, within
from headwater.world.terrain.terrain import HasTerrain, Terrain, terrain_of

Area = tuple[Block, int]
Guess = Callable[[Float64Array], Float64Array]
"""The cost from the columns (x, z) to an end."""

_NEARBY, _GLANCE = 4, 24  # chunks between ends that are tried with no guide; and the areas entered then
_PATIENCE, _FOR_EACH_CHUNK = 400, 6  # areas entered; and more for each chunk of the guide's route
_ROOM = 24  # chunks round the ends that the guide covers, at least, where it cannot cover the world
_WHOLE = 256  # chunks along the side of a world that it can
_LONGEST = 4000  # chunks between the ends
_BEHIND = 0.4  # how much the way so far counts, beside the guess
_ALONG = np.arange(SIDE)
_EDGES = _ALONG * SIDE + SIDE - 1, TILE - SIDE + _ALONG, _ALONG * SIDE, _ALONG  # each side's nodes


def find_path(
    world: HasTerrain, start: ArrayLike, goal: ArrayLike, *, walker: Walker | None = None, effort: float = 1.0
) -> Float64Array | None:
    """Waypoints (n, 3) that `walker` can follow between two places, or None if it finds no way.

    `effort` multiplies how far it searches before it gives up.
    """
    terrain, ends = terrain_of(world), np.array([place_of("start", start), place_of("goal", goal)])
    limits, effort = Limits.of(walker, terrain.sea_level), number("effort", effort, 0.01, 1000)
    grid, side, gap = terrain.provider.grid, SIDE * terrain.cell_size, math.dist(*ends)
    first, last = (_area_at(terrain, end, limits) for end in ends)
    if first is None or last is None:
        return None
    if gap > _LONGEST * side:
        raise HeadwaterError(f"a path may span {_LONGEST * side:,.0f} m, not {gap:,.0f}: find it in stages")
    search, blocks = _Search(terrain, limits, (first, last), ends), None
    if gap < _NEARBY * side:
        blocks = search.run([_as_the_crow_flies(end) for end in ends[::-1]], _GLANCE)
    if blocks is None:
        region = grid.bounds
        if 2 * grid.half_size.max() > _WHOLE * side:
            box = grown(
                (*ends.min(axis=0), *ends.max(axis=0)), max(_ROOM * side, gap / 2) * max(effort, 1) ** 0.5
            )
            region = within(box, grid.bounds)
        guide = guide_over(terrain.provider, region, limits)
        flows = [guide.flow_to(end) for end in ends[::-1]]
        if (metres := guide.metres(flows[0], ends[0])) == np.inf:
            return None
        guesses = [lambda at, f=flow: f.spent[guide.nodes_at(at)] * guide.overview.pitch for flow in flows]
        blocks = search.run(guesses, int(effort * (_PATIENCE + _FOR_EACH_CHUNK * metres / side)))  # type: ignore[arg-type]
    if not blocks:
        return None
    widened = (near for block in blocks for near in grid.blocks(grown(grid.square(block), side / 2)))
    return WalkGrid(terrain, widened, limits).path(*ends)


def _as_the_crow_flies(end: Float64Array) -> Guess:
    return lambda at: np.sqrt((at[0] - end[0]) ** 2 + (at[1] - end[1]) ** 2)


def _area_at(terrain: Terrain, place: Float64Array, limits: Limits) -> Area | None:
    reach = (SNAP + 1) * terrain.cell_size
    if not (blocks := terrain.provider.grid.blocks(grown((*place, *place), reach))):
        return None
    grid = WalkGrid(terrain, blocks, limits)
    if (node := grid.node_near(place)) < 0:
        return None
    return grid.blocks[node // TILE], int(grid.tiles[node // TILE].areas.flat[node % TILE])


class _Search:
    def __init__(
        self, terrain: Terrain, limits: Limits, areas: tuple[Area, Area], ends: Float64Array
    ) -> None:
        self._terrain, self._limits, self._areas, self._ends = terrain, limits, areas, ends
        self._tiles: dict[Block, WalkTile] = {}
        self._order = itertools.count()

    def run(self, guesses: list[Guess], most: int) -> list[Block] | None:
        """The chunks of a way; none if there is no way; or None if it has entered `most` areas in vain."""
        came_from: list[dict[Area, Area | None]] = [{area: None} for area in self._areas]
        gates: list[list[tuple[float, int, float, tuple[float, float], Area, int]]] = [[], []]
        if self._areas[0] == self._areas[1]:
            return [self._areas[0][0]]
        for end in range(2):
            self._leave(self._areas[end], 0.0, tuple(self._ends[end]), guesses[end], gates[end])
        for turn in range(most):
            end, entered = turn % 2, list[Area]()
            while not entered:
                if not gates[end]:
                    return []
                _, _, gone, place, area, way = heapq.heappop(gates[end])
                entered = [each for each in self._through(area, way) if each not in came_from[end]]
            for other in entered:
                came_from[end][other] = area
                if other in came_from[1 - end]:
                    return [block for trail in came_from for block in _back_from(other, trail)]
                self._leave(other, gone, place, guesses[end], gates[end])
        return None

    def _tile(self, block: Block) -> WalkTile:
        if block not in self._tiles:
            self._tiles[block] = baked(self._terrain, block, self._limits, bake)
        return self._tiles[block]

    def _edge(self, area: Area, way: int) -> np.ndarray:
        """Which of a side's nodes are in the area, and open to that side."""
        tile, nodes = self._tile(area[0]), _EDGES[way]
        return (tile.areas.take(nodes) == area[1]) & (tile.open.take(nodes) & 1 << way != 0)  # type: ignore[no-any-return]

    def _leave(self, area: Area, gone: float, place: tuple[float, ...], guess: Guess, gates: list) -> None:  # type: ignore[type-arg]
        """Queue each side that it is open to, by the most promising point of that."""
        grid = self._terrain.provider.grid
        points = _BEYOND * grid.cell_size + np.reshape(grid.square(area[0])[:2], (2, 1))
        for way, costs in enumerate(guess(points).reshape(4, -1)):
            if (edge := np.flatnonzero(self._edge(area, way))).size:
                best = edge[costs[edge].argmin()]
                x, z = points[:, way * SIDE + best].tolist()
                further = gone + math.dist((x, z), place)
                if grid.bounds[0] < x < grid.bounds[2] and grid.bounds[1] < z < grid.bounds[3]:
                    rank = costs[best] + _BEHIND * further
                    heapq.heappush(gates, (rank, next(self._order), further, (x, z), area, way))

    def _through(self, area: Area, way: int) -> list[Area]:
        block, back = Block(0, area[0].i + WAYS[way][0], area[0].j + WAYS[way][1]), (way + 2) % 4
        nodes, tile = _EDGES[back][self._edge(area, way)], self._tile(block)
        found = tile.areas.take(nodes)[tile.open.take(nodes) & 1 << back != 0]
        return [(block, number) for number in sorted(set(found.tolist()))]


_BEYOND = np.hstack(
    [
        np.array(np.divmod(nodes, SIDE)[::-1]) + 0.5 + np.array(way)[:, None]
        for nodes, way in zip(_EDGES, WAYS, strict=True)
    ]
)
"""The nodes just outside each side, in cells from the chunk's corner."""


def _back_from(area: Area | None, came_from: dict[Area, Area | None]) -> list[Block]:
    blocks = []
    while area is not None:
        blocks.append(area[0])
        area = came_from[area]
    return blocks
