"""The ground that walkers stand on, kept in small tiles that one kernel can read for all of them.

A kernel cannot be given thousands of arrays, so each tile's record holds their addresses. `WalkingGround`
keeps those arrays alive for as long as the record is in its table.
"""

import math
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import ByteArray, Float32Array, Float64Array, Int64Array, Region
from headwater.components.chunk import Block
from headwater.components.surface import TriangleIndex
from headwater.world.geometry.soup_index import index_soup
from headwater.world.geometry.triangle_bins import index_triangles
from headwater.world.geometry.triangles import floor_under, interpolate
from headwater.world.runtime.kernels import brief_kernel, inline, routine
from headwater.world.runtime.lru_cache import LruCache
from headwater.world.runtime.pointers import array_at
from headwater.world.terrain.meshing.patch import CORNER_GRID
from headwater.world.terrain.terrain import Terrain

_GROUND = "positions", "triangles", "first", "items", "depths"
_ARRAYS = *_GROUND, "cylinders", "props", "soup", "soup_first", "soup_items"
_RECORD = np.dtype(
    [
        *((name, "i8") for name in ("i", "j", "used")),  # `used` is the last pass that read it; 0 if empty
        *((name, "f8") for name in ("origin_x", "origin_z", "corner_x", "corner_z")),
        *((name, "i8", 2) for name in _ARRAYS),  # an address and a length
    ]
)
_SPARE, _IDLE_PASSES = 256, 100  # tiles are dropped once so many have not been read for so many passes
_INSET = 1 / CORNER_GRID  # the world's edge belongs to the tile inside it


class Tile(NamedTuple):
    """The ground and all that is fixed on it, in one square."""

    block: Block
    key: object  # it differs if an edit has changed the tile
    record: bytes
    data: ByteArray  # every array that the record points into

    @property
    def nbytes(self) -> int:
        return self.data.nbytes


class Tiles(NamedTuple):
    """The table of resident tiles, as kernels read it."""

    records: NDArray[Any]  # open addressing, by i and j
    side: float  # metres
    cells: int
    offset_x: float
    offset_z: float
    bounds: Region
    sea_level: float
    widest: float  # the largest radius of a trunk or a boulder
    removed: Int64Array  # the ids of props that are gone
    now: int


def build_tile(terrain: Terrain, block: Block) -> Tile:
    """Mesh one tile, and place its solid props. Any thread may. It leaves the chunks' cache alone."""
    provider, square = terrain.provider, terrain.provider.grid.square(block)
    ground = provider.uncached(block)
    index = index_triangles(ground.positions, ground.triangles, ground.origin, square, block.size)
    solids = terrain.planter.solids_on(block, ground, index)
    soups = [
        *provider.fences_near(square),
        *(s for each in terrain.landmarks_near(square) for s in each.near(square)),
    ]
    soup = np.concatenate([np.zeros((0, 3, 3)), *soups])
    bins = index_soup(soup, square, block.size)[2:4] if len(soup) else (index.first[:0], index.items[:0])
    depths = ground.depths if ground.water else ground.depths[:0]
    found: tuple[Any, ...] = *index[:4], depths, solids.cylinders, solids.ids, soup, *bins
    parts = [each.tobytes() for each in found]
    parts = [part + bytes(-len(part) % 8) for part in parts]
    data = np.frombuffer(b"".join(parts), np.uint8)
    addresses = zip(accumulate(map(len, parts), initial=data.ctypes.data), map(len, found), strict=False)
    return Tile(
        block,
        _key_of(terrain, block),
        np.array([(*block[1:3], 1, *index[4:8], *addresses)], _RECORD).tobytes(),
        data,
    )


def _key_of(terrain: Terrain, block: Block) -> object:
    square = terrain.provider.grid.square(block)
    landmarks = [each.within(square) for each in terrain.landmarks]
    return terrain.provider.edits.at(block).stamp, landmarks, terrain.removed_landmarks


class WalkingGround:
    """The resource that keeps the tiles under walkers, however many those are. It changes no result."""

    def __init__(self, cache: LruCache | None = None) -> None:
        self._cache = cache  # where a search leaves its tiles for the next
        self._tiles: dict[tuple[int, int], Tile] = {}
        self._records = np.zeros(64, _RECORD)
        self._terrain: Terrain | None = None
        self._now, self._tidy_at = 1, _SPARE

    def __len__(self) -> int:
        return len(self._tiles)

    def begin(self, terrain: Terrain) -> None:
        """Start a pass over a terrain. Drop the tiles that it has changed, and those that nobody is on."""
        self._now += 1
        if terrain is not self._terrain:
            self._terrain = terrain
            self._drop([at for at, tile in self._tiles.items() if tile.key != _key_of(terrain, tile.block)])
        if len(self._tiles) > self._tidy_at:
            used = self._records["used"]
            idle = self._records[(used > 0) & (used < self._now - _IDLE_PASSES)]
            oldest = np.sort(idle[["used", "i", "j"]], order="used")[: max(len(idle) - _SPARE // 2, 0)]
            self._drop([(i, j) for _, i, j in oldest.tolist()])
            self._tidy_at = len(self._tiles) + max(_SPARE // 2, len(self._tiles) // 16)

    @property
    def tiles(self) -> Tiles:
        assert self._terrain
        grid, planter = self._terrain.provider.grid, self._terrain.planter
        cells = planter.scatterer.tile_cells
        lattice = cells * grid.cell_size, cells, grid.offset_x, grid.offset_z, grid.bounds
        sea, removed = float(self._terrain.sea_level), planter.removed.ids
        return Tiles(self._records, *lattice, sea, float(planter.widest), removed, self._now)

    def block(self, i: int, j: int) -> Block:
        assert self._terrain
        return Block(0, i, j, self._terrain.planter.scatterer.tile_cells)

    def load(self, i: int, j: int) -> None:
        assert self._terrain
        if (i, j) in self._tiles:
            return
        block, terrain = self.block(i, j), self._terrain
        tile = self._cache.get(key := terrain.provider.key(block, "walking")) if self._cache else None
        if not isinstance(tile, Tile) or tile.key != _key_of(terrain, block):
            tile = build_tile(terrain, block)
            if self._cache:
                self._cache.put(key, tile)
        self.keep(tile, terrain)

    def keep(self, tile: Tile, built_on: Terrain) -> None:
        """Add a tile, unless it is there already or its terrain is no longer the one in use."""
        if built_on is self._terrain and (at := (tile.block.i, tile.block.j)) not in self._tiles:
            self._tiles[at] = tile
            if 2 * len(self._tiles) > self._records.size:
                self._rehash(self._records["used"] > 0)
            record = np.frombuffer(tile.record, _RECORD).copy()
            record["used"] = self._now
            _insert(self._records, record)

    def heights(self, points: Float64Array) -> Float64Array:
        """Return the ground's height and the water's level at rows of (x, y, z), as two rows."""
        levels, done = np.empty((2, len(points))), 0
        while done < len(points):
            done, i, j = _heights(self.tiles, points, done, levels)
            if done < len(points):
                self.load(i, j)
        return levels

    def _drop(self, places: list[tuple[int, int]]) -> None:
        if places:
            kept = self._records["used"] > 0
            kept[_slots_of(self._records, np.array(places))] = False
            self._rehash(kept)
            for place in places:
                del self._tiles[place]

    def _rehash(self, kept: NDArray[np.bool_]) -> None:
        records = self._records[kept]
        self._records = np.zeros(max(64, 2 << (len(records) + 2).bit_length()), _RECORD)
        _insert(self._records, records)


@inline
def _slot(records: NDArray[Any], i: int, j: int) -> int:
    """Return the slot that has a tile, or else the empty one where it would go."""
    slot = (i * 0x1E3779B1 + j * 0x05EBCA77 >> 7) & (records.size - 1)
    while records[slot].used and (records[slot].i != i or records[slot].j != j):
        slot = (slot + 1) & (records.size - 1)
    return slot


@brief_kernel
def _slots_of(records: NDArray[Any], places: Int64Array) -> Int64Array:
    slots = np.empty(len(places), np.int64)
    for n in range(len(places)):
        slots[n] = _slot(records, places[n, 0], places[n, 1])
    return slots


@brief_kernel
def _insert(records: NDArray[Any], new: NDArray[Any]) -> None:
    for n in range(len(new)):
        records[_slot(records, new[n].i, new[n].j)] = new[n]


@inline
def find_tile(tiles: Tiles, i: int, j: int) -> Any:
    """Return a tile's record, and note that it is in use. Its `used` is 0 if it is not resident."""
    record = tiles.records[_slot(tiles.records, i, j)]
    if record.used:
        record.used = tiles.now
    return record


@inline
def tile_at(tiles: Tiles, x: float, z: float) -> tuple[int, int]:
    """Return the i and j of the tile at a point, or of the nearest one in the world."""
    x = min(max(x, tiles.bounds[0] + _INSET), tiles.bounds[2] - _INSET)
    z = min(max(z, tiles.bounds[1] + _INSET), tiles.bounds[3] - _INSET)
    return math.floor((x - tiles.offset_x) / tiles.side), math.floor((z - tiles.offset_z) / tiles.side)


@inline
def ground_of(tiles: Tiles, tile: Any) -> TriangleIndex:
    return TriangleIndex(
        array_at(tile.positions[0], (tile.positions[1], 3), np.float32),
        array_at(tile.triangles[0], (tile.triangles[1], 3), np.int32),
        array_at(tile.first[0], (tile.first[1],), np.int32),
        array_at(tile.items[0], (tile.items[1],), np.int32),
        tile.origin_x,
        tile.origin_z,
        tile.corner_x,
        tile.corner_z,
        tiles.side / tiles.cells,
        tiles.cells,
    )


@routine
def water_level(tiles: Tiles, tile: Any, x: float, z: float) -> float:
    if not tile.depths[1]:
        return tiles.sea_level
    index = ground_of(tiles, tile)
    depths: Float32Array = array_at(tile.depths[0], (tile.depths[1],), np.float32)
    height, triangle = floor_under(index, x, z, math.inf)
    if triangle < 0:
        return tiles.sea_level
    depth = interpolate(index, triangle, depths, x, z)
    return max(height + depth, tiles.sea_level) if depth > 0 else tiles.sea_level


@brief_kernel
def _heights(tiles: Tiles, points: Float64Array, first: int, out: Float64Array) -> tuple[int, int, int]:
    """Return how far it got, and the tile that it then lacked."""
    for n in range(first, len(points)):
        x, z = points[n, 0], points[n, 2]
        out[0, n], out[1, n] = math.nan, tiles.sea_level
        if tiles.bounds[0] <= x <= tiles.bounds[2] and tiles.bounds[1] <= z <= tiles.bounds[3]:
            i, j = tile_at(tiles, x, z)
            tile = find_tile(tiles, i, j)
            if not tile.used:
                return n, i, j
            height, triangle = floor_under(ground_of(tiles, tile), x, z, math.inf)
            out[0, n], out[1, n] = height if triangle >= 0 else math.nan, water_level(tiles, tile, x, z)
    return len(points), 0, 0
