"""The ground that a crowd walks on, with a flow field to each of its places."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, ByteArray, Float32Array, Float64Array, Region
from headwater.errors import HeadwaterError
from headwater.world.gameplay.crowds.floor import bake_floor
from headwater.world.gameplay.navigation.dijkstra import SIDE, TILE, NavGraph
from headwater.world.gameplay.navigation.flow import chunks_of
from headwater.world.gameplay.navigation.grid import WalkGrid
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.tile_cache import cached_bake
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.runtime.kernels import inline, u32

_MAX_BYTES = 2**29
_FLOOR_BYTES, _FLOW_BYTES = 100, 5  # for each node, about


class CrowdArea(NamedTuple):
    """A crowd's navigation graph, floor and flow fields, as arrays for the kernels."""

    graph: NavGraph
    west: float  # the corner of its first row and column
    north: float
    cell_size: float
    heights: Float32Array  # each tile's `Floor`
    room: BoolArray
    spent: Float32Array  # [place, node]: each place's `Flow`
    moves: ByteArray
    covered: BoolArray  # whether a landmark is over each node


def build_crowd_area(land: Obstructed, places: Float64Array, region: Region) -> CrowdArea:
    blocks, limits = chunks_of(land.terrain, region, "a crowd"), Limits.of(None, land.terrain.sea_level)
    if len(blocks) * TILE * (_FLOOR_BYTES + _FLOW_BYTES * len(places)) > _MAX_BYTES:
        raise HeadwaterError(
            f"{len(places):,} places so far apart are too many for one crowd: split it into several"
        )
    grid = WalkGrid(land, blocks, limits)
    floors = [cached_bake(land, block, limits, bake_floor) for block in blocks]
    heights, room = map(np.array, zip(*floors, strict=True))
    spent, moves = (np.empty((len(places), grid.heights.size), kind) for kind in (np.float32, np.uint8))
    for n in range(len(places)):
        spent[n], moves[n] = grid.flow_to(places[n : n + 1])
    return CrowdArea(grid.graph, *grid.corner, grid.cell_size, heights, room, spent, moves, grid.covered)


@inline
def _square_at(area: CrowdArea, x: float, z: float) -> tuple[int, float, float]:
    """Return the tile under a point, or −1, and the point's row and column in that tile's floor."""
    across = (x - area.west) / (SIDE * area.cell_size)
    down = (z - area.north) / (SIDE * area.cell_size)
    if not (0 <= down < area.graph.slots.shape[0] and 0 <= across < area.graph.slots.shape[1]):
        return -1, 0.0, 0.0
    row, column, side = int(down), int(across), area.room.shape[1] - 1e-9
    return np.int64(area.graph.slots[u32(row), u32(column)]), (down - row) * side, (across - column) * side  # type: ignore[return-value]


@inline
def has_room(area: CrowdArea, x: float, z: float) -> bool:
    tile, row, column = _square_at(area, x, z)
    return tile >= 0 and bool(area.room[u32(tile), u32(row), u32(column)])


@inline
def height_at(area: CrowdArea, x: float, z: float) -> float:
    """Return the floor's height at a point, which must have room."""
    tile, row, column = _square_at(area, x, z)
    j, i, heights = int(row), int(column), area.heights
    north = heights[tile, j, i] + (heights[tile, j, i + 1] - heights[tile, j, i]) * (column - i)
    south = heights[tile, j + 1, i] + (heights[tile, j + 1, i + 1] - heights[tile, j + 1, i]) * (column - i)
    return north + (south - north) * (row - j)  # type: ignore[no-any-return]


@inline
def node_centre(area: CrowdArea, row: int, column: int) -> tuple[float, float]:
    return area.west + (column + 0.5) * area.cell_size, area.north + (row + 0.5) * area.cell_size


@inline
def corner_at(area: CrowdArea, x: float, z: float) -> tuple[int, int, float, float]:
    """Return the row and column of the node north-west of a point, and its fractions of a cell past it."""
    across, down = (x - area.west) / area.cell_size - 0.5, (z - area.north) / area.cell_size - 0.5
    return math.floor(down), math.floor(across), down - np.floor(down), across - np.floor(across)
