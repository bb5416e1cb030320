"""A* in three dimensions, through doors and over floors, where every move is tried with the real walker.

Open cells have one node each. A cell with a landmark, a collider or a roof has a lattice that is finer than
the walker is wide. A node lies where the walker really ended up, so it finds the middle of a tight gap.
"""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array, Region
from headwater.components.walker import Walker
from headwater.world.gameplay.navigation.dijkstra import MOVES
from headwater.world.gameplay.navigation.probing import Probe, footing, is_intricate, try_move
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.gameplay.walking.gathering import Scratch
from headwater.world.gameplay.walking.motion import Body
from headwater.world.gameplay.walking.tiles import Tiles, WalkingGround, find_tile, tile_at
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.triangles import Vector
from headwater.world.runtime.kernels import brief_kernel, inline, kernel, routine
from headwater.world.terrain.queries.colliders import ColliderSet
from headwater.world.terrain.terrain import Terrain

_FOUND, _EXHAUSTED, _FULL, _NEEDS_TILE, _NEEDS_ROOM = range(5)
_COUNT, _QUEUED = range(2)
_GREED = 1.2  # the heuristic's weight
_STRAY = 0.6  # of the lattice's pitch: how far from its point a node may lie
_BERTH = 0.3  # metres; nearer than this to a wall, every waypoint is kept
_LONGEST_LEG = 10.0  # metres
EVERYWHERE: Region = (-math.inf, -math.inf, math.inf, math.inf)


class _Nodes(NamedTuple):
    positions: Float64Array
    keys: Int64Array  # the lattice's column and row
    parents: Int64Array
    spent: Float64Array
    closed: BoolArray
    table: Int64Array  # open addressing by key: a node, or −1
    queue: Float64Array  # a binary heap, with rows of a rank and a node
    counts: Int64Array

    @classmethod
    def room_for(cls, count: int) -> "_Nodes":
        columns = (
            np.empty((count, 3)),
            np.empty((count, 2), np.int64),
            np.empty(count, np.int64),
            np.empty(count),
        )
        table, queue = np.full(2 << count.bit_length(), -1), np.empty((4 * count, 2))
        return cls(*columns, np.zeros(count, np.bool_), table, queue, np.zeros(2, np.int64))


class _Task(NamedTuple):
    goal: Vector
    box: Region  # the search also ends at the first open cell outside this
    most: float  # the greatest cost worth finding
    parts: int  # of a cell's side, in the fine lattice; odd, so that one point is the cell's middle


class Found(NamedTuple):
    """What a search found: waypoints, or None; and whether there was any more to search."""

    waypoints: Float64Array | None
    is_whole: bool  # they reach the goal; or, with none, every node was tried


class FineSearch:
    """Searches for one kind of walker, on one terrain and its colliders."""

    def __init__(self, terrain: Terrain, colliders: ColliderSet, walker: Walker, limits: Limits) -> None:
        self._ground, self._terrain = WalkingGround(terrain.provider.derived), terrain
        self._ground.begin(terrain)
        flattest = 1 / math.sqrt(1 + limits.gradient**2)
        body = Body(
            walker.radius + 0.005, limits.height, limits.step_height, flattest, 20.0, -math.inf, False
        )
        scratch, wanted = Scratch.of(1024, colliders.ids.size), np.zeros(1, np.int64)
        self._probe = Probe(self._ground.tiles, colliders, body, limits.water_depth, False, scratch, wanted)
        self._parts = min(math.ceil(terrain.cell_size / (1.4 * walker.radius)), 31) | 1

    def footing(self, x: float, y: float, z: float) -> Float64Array | None:
        """Return where the walker stands for an end of a path, whose y may be NaN; or None."""
        while True:
            place = footing(self._around((x, z, x, z)), x, y, z)
            if not self._enlarge():
                return None if math.isnan(place[1]) else np.array(place)

    def is_intricate(self, x: float, z: float) -> bool:
        return _is_intricate(self._around((x, z, x, z)), x, z)

    def run(
        self,
        start: Float64Array,
        goal: Float64Array,
        budget: int,
        box: Region = EVERYWHERE,
        most: float = math.inf,
        backward: bool = False,
    ) -> Found:
        """Search from a footing to another, or to an open cell outside `box`, over at most `budget` nodes."""
        nodes, task = _Nodes.room_for(budget + 16), _Task(tuple(goal.tolist()), box, most, self._parts)
        self._probe = self._probe._replace(backward=backward)
        _begin(self._probe.tiles, nodes, task, tuple(start.tolist()))
        while True:
            why, last, j = _search(self._probe, nodes, task)
            if why == _NEEDS_TILE:
                self._ground.load(last, j)
                self._probe = self._probe._replace(tiles=self._ground.tiles)
            elif why == _NEEDS_ROOM:
                self._enlarge()
            elif why != _FOUND:
                return Found(None, why == _EXHAUSTED)
            else:
                break
        trail = [goal] * j
        while last >= 0:
            trail.append(nodes.positions[last])
            last = int(nodes.parents[last])
        points = np.array(trail[::-1])
        return Found(points[_string_pull(self._probe, points)], bool(j))

    def _around(self, region: Region) -> Probe:
        reach = _margin(self._probe, self._terrain.cell_size)
        for block in self._terrain.planter.scatterer.tiles(grown(region, reach)):
            self._ground.load(block.i, block.j)
        self._probe = self._probe._replace(tiles=self._ground.tiles)
        return self._probe

    def _enlarge(self) -> bool:
        if wanted := int(self._probe.wanted[0]):
            self._probe = self._probe._replace(scratch=Scratch.of(2 * wanted, self._probe.colliders.ids.size))
            self._probe.wanted[0] = 0
        return bool(wanted)


def _margin(probe: Probe, cell: float) -> float:
    """Return how far from a node its moves may read the land."""
    return 3 * cell + 4 * probe.body.radius + probe.tiles.widest + 1


_kernel_margin = inline(_margin)


@brief_kernel
def _is_intricate(probe: Probe, x: float, z: float) -> bool:
    return is_intricate(probe, x, z, 1.5 * probe.tiles.side / probe.tiles.cells)


@inline
def _position(nodes: _Nodes, n: int) -> Vector:
    return nodes.positions[n, 0], nodes.positions[n, 1], nodes.positions[n, 2]


@routine
def _push(nodes: _Nodes, rank: float, node: int) -> None:
    queue, at = nodes.queue, nodes.counts[_QUEUED]
    nodes.counts[_QUEUED] += 1
    while at and queue[(at - 1) // 2, 0] > rank:
        queue[at, 0], queue[at, 1], at = queue[(at - 1) // 2, 0], queue[(at - 1) // 2, 1], (at - 1) // 2
    queue[at, 0], queue[at, 1] = rank, node


@routine
def _pop(nodes: _Nodes) -> int:
    nodes.counts[_QUEUED] -= 1
    queue, last, at, top = nodes.queue, nodes.counts[_QUEUED], 0, int(nodes.queue[0, 1])
    while 2 * at + 1 < last:
        child = 2 * at + 1
        child += child + 1 < last and queue[child + 1, 0] < queue[child, 0]
        if queue[child, 0] >= queue[last, 0]:
            break
        queue[at, 0], queue[at, 1], at = queue[child, 0], queue[child, 1], child
    queue[at, 0], queue[at, 1] = queue[last, 0], queue[last, 1]
    return top


@routine
def _slot(nodes: _Nodes, column: int, row: int, y: float, slack: float) -> int:
    """Return the slot of the node at a point of the lattice, within `slack` of a height; or an empty one."""
    slot = (column * 0x1E3779B1 + row * 0x05EBCA77 >> 5) & (nodes.table.size - 1)
    while nodes.table[slot] >= 0:
        n = nodes.table[slot]
        if nodes.keys[n, 0] == column and nodes.keys[n, 1] == row and abs(nodes.positions[n, 1] - y) < slack:
            break
        slot = (slot + 1) & (nodes.table.size - 1)
    return slot


@routine
def _offer(
    nodes: _Nodes, task: _Task, slot: int, key: tuple[int, int], at: Vector, spent: float, parent: int
) -> None:
    left = math.sqrt((at[0] - task.goal[0]) ** 2 + (at[1] - task.goal[1]) ** 2 + (at[2] - task.goal[2]) ** 2)
    n = nodes.table[slot]
    if n >= 0 and (nodes.closed[n] or nodes.spent[n] <= spent):
        return
    if spent + left <= task.most:
        if n < 0:
            n = nodes.table[slot] = nodes.counts[_COUNT]
            nodes.counts[_COUNT] += 1
        nodes.positions[n, 0], nodes.positions[n, 1], nodes.positions[n, 2] = at
        nodes.keys[n, 0], nodes.keys[n, 1], nodes.spent[n], nodes.parents[n] = key[0], key[1], spent, parent
        _push(nodes, spent + _GREED * left, n)


@brief_kernel
def _begin(tiles: Tiles, nodes: _Nodes, task: _Task, start: Vector) -> None:
    pitch = tiles.side / tiles.cells / task.parts
    key = math.floor((start[0] - tiles.offset_x) / pitch), math.floor((start[2] - tiles.offset_z) / pitch)
    _offer(nodes, task, nodes.table.size - 1, key, start, 0.0, -1)
    nodes.table[-1] = -1  # the start need not be on the lattice, so it leaves its point free


@inline
def _point(tiles: Tiles, parts: int, column: int, row: int) -> tuple[float, float]:
    pitch = tiles.side / tiles.cells / parts
    return tiles.offset_x + (column + 0.5) * pitch, tiles.offset_z + (row + 0.5) * pitch


@inline
def _middle(parts: int, along: int) -> int:
    return along // parts * parts + parts // 2


@inline
def _is_fine(probe: Probe, parts: int, column: int, row: int) -> bool:
    x, z = _point(probe.tiles, parts, _middle(parts, column), _middle(parts, row))
    return is_intricate(probe, x, z, probe.tiles.side / probe.tiles.cells / 2)


@routine
def _expand(probe: Probe, nodes: _Nodes, task: _Task, n: int, is_fine: bool) -> None:
    parts, here, slack = task.parts, _position(nodes, n), probe.body.height / 2
    own = _middle(parts, nodes.keys[n, 0]), _middle(parts, nodes.keys[n, 1])
    stray = _STRAY * probe.tiles.side / probe.tiles.cells / parts
    for move in range(len(MOVES)):
        stride = 1 if is_fine else parts // 2 + 1
        column = (nodes.keys[n, 0] if is_fine else own[0]) + MOVES[move, 0] * stride
        row = (nodes.keys[n, 1] if is_fine else own[1]) + MOVES[move, 1] * stride
        middle = _middle(parts, column), _middle(parts, row)
        if middle != own and not _is_fine(probe, parts, column, row):
            column, row = middle
        known = nodes.table[_slot(nodes, column, row, here[1], slack)]
        if known >= 0 and nodes.closed[known]:
            continue
        x, z = _point(probe.tiles, parts, column, row)
        there, cost = try_move(probe, probe.body, here, x, z, stray)
        if cost < math.inf and not probe.wanted[0]:
            slot = _slot(nodes, column, row, there[1], slack)
            _offer(nodes, task, slot, (column, row), there, nodes.spent[n] + cost, n)


@kernel
def _search(probe: Probe, nodes: _Nodes, task: _Task) -> tuple[int, int, int]:
    """Return why it stopped; then the last node and whether the goal follows, or a tile that it needs."""
    tiles, (goal_x, goal_y, goal_z) = probe.tiles, task.goal
    cell = tiles.side / tiles.cells
    margin = _kernel_margin(probe, cell)
    while nodes.counts[_QUEUED]:
        if nodes.counts[_COUNT] + 8 > nodes.spent.size or nodes.counts[_QUEUED] + 9 > len(nodes.queue):
            return _FULL, 0, 0
        x, _, z = here = _position(nodes, int(nodes.queue[0, 1]))
        (west, north), (east, south) = (
            tile_at(tiles, x - margin, z - margin),
            tile_at(tiles, x + margin, z + margin),
        )
        for j in range(north, south + 1):
            for i in range(west, east + 1):
                if not find_tile(tiles, i, j).used:
                    return _NEEDS_TILE, i, j
        rank, n = nodes.queue[0, 0], _pop(nodes)
        if nodes.closed[n]:
            continue
        if max(abs(x - goal_x), abs(z - goal_z)) < cell:
            there, cost = try_move(probe, probe.body, here, goal_x, goal_z, 0.01)
            if cost < math.inf and abs(there[1] - goal_y) < probe.body.height / 2:
                return _FOUND, n, 1
        is_fine, box = _is_fine(probe, task.parts, nodes.keys[n, 0], nodes.keys[n, 1]), task.box
        is_out = n > 0 and not (is_fine or (box[0] <= x <= box[2] and box[1] <= z <= box[3]))
        if is_out and not is_intricate(probe, x, z, 1.5 * cell):
            return _FOUND, n, 0
        _expand(probe, nodes, task, n, is_fine)
        if probe.wanted[0]:
            _push(nodes, rank, n)
            return _NEEDS_ROOM, 0, 0
        nodes.closed[n] = True
    return _EXHAUSTED, 0, 0


@kernel
def _string_pull(probe: Probe, points: Float64Array) -> BoolArray:
    """Return a mask of the waypoints that a wider walker could not go straight past."""
    kept, at, body = np.ones(len(points), np.bool_), 0, probe.body
    wide = Body(
        body.radius + _BERTH, body.height, body.step_height, body.flattest_normal, 20.0, -math.inf, False
    )
    for end in range(2, len(points)):
        start, x, z = (points[at, 0], points[at, 1], points[at, 2]), points[end, 0], points[end, 2]
        length = math.sqrt((x - start[0]) ** 2 + (z - start[2]) ** 2)
        there, cost = try_move(probe, wide, start, x, z, 1e-6) if length < _LONGEST_LEG else (start, math.inf)
        if cost < length + 1e-6 and abs(there[1] - points[end, 1]) < 0.01:
            kept[end - 1] = False
        else:
            at = end - 1
    return kept
