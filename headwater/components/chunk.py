"""Chunks: the squares of the quadtree that streams round the viewers."""

import math
import weakref
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int32Array, Region
from headwater.components.surface import Surface

CHUNK_CELLS = 32
COARSEST_LEVEL = 7


class Block(NamedTuple):
    """A square of `size` × `size` cells, each 2 ** `level` times the world's. `i` and `j` count squares."""

    level: int
    i: int
    j: int
    size: int = CHUNK_CELLS

    def chunk(self) -> "Block":
        """Return the chunk that contains this block."""
        return Block(self.level, self.i * self.size // CHUNK_CELLS, self.j * self.size // CHUNK_CELLS)

    def children(self) -> list["Block"]:
        return [Block(self.level - 1, 2 * self.i + di, 2 * self.j + dj) for dj in (0, 1) for di in (0, 1)]


class ChunkState(IntEnum):
    """The stages of a chunk's life, in order."""

    UNUSED = 0
    WANTED = 1
    GENERATING = 2
    GENERATED = 3
    REFINING = 4
    READY = 5
    FAILED = 6


class ChunkColumns(NamedTuple):
    """The state of every chunk, a row each, so that a system is one kernel over arrays."""

    state: Int32Array
    level: Int32Array
    parent: Int32Array  # a row; 0, which is never used, for a root
    children: Int32Array  # how many there are
    quarters: Int32Array  # how many it takes to cover it: four, or fewer at the world's edge
    box: Float64Array  # (rows, 6): the lowest x, y and z, then the highest
    relief: Float64Array  # the height of the tallest triangle
    distance: Float64Array  # to the nearest viewer
    split: BoolArray
    shown: BoolArray
    visible: BoolArray
    skirt_floor: Float64Array
    planted: Int32Array  # how many groups of scatter rules it has been given; −1 before any
    plantings: Int32Array  # rises whenever its `Plants` are replaced
    awaited: BoolArray  # its surface is ready, but it is not to be shown yet
    stale: BoolArray  # an edit may have changed it

    @classmethod
    def zeros(cls, rows: int) -> "ChunkColumns":
        types = *["i4"] * 5, "6f8", "f8", "f8", "?", "?", "?", "f8", "i4", "i4", "?", "?"
        return cls(*(np.zeros(rows, dtype) for dtype in types))


class ChunkTable:
    """The resource that holds the `ChunkColumns`, and the chunk and entity of each row."""

    def __init__(self, layer_count: int) -> None:
        self.layer_count = layer_count  # how many columns `Surface.layers` has in this world
        self.columns = ChunkColumns.zeros(1)
        self.chunks: dict[int, Chunk] = {}
        self.entities: dict[int, int] = {}
        self.rows: dict[Block, int] = {}
        self.entity_rows: dict[int, int] = {}
        self.surfaces = weakref.WeakValueDictionary[int, Surface]()  # each finished row's surface
        self.eyes = np.zeros((0, 3))  # the viewers' eye positions, from which distances are measured
        self.free: list[int] = []
        self.version = 0  # rises whenever a chunk comes, goes or changes stage or plants
        self.showing = 0  # rises whenever a chunk is newly shown
        self.revised = 0  # rises whenever chunks are given edited ground
        self.skirted = 0  # the value of `revised` when skirts were last hung


_NO_TABLE = ChunkTable(0)


class Chunk:
    """A square of ground that is streamed. Its entity is finished once it has a `Surface`."""

    __slots__ = ("block", "region", "row", "table")

    def __init__(self, block: Block, region: Region) -> None:
        self.block, self.region = block, region
        self.table, self.row = _NO_TABLE, 0  # the row is 0 until it is spawned, and after it is despawned

    def __repr__(self) -> str:
        return f"Chunk(level={self.level}, region={self.region}, shown={self.shown})"

    @property
    def level(self) -> int:
        """The level of detail: 0 is full detail, and each level above has cells twice as wide."""
        return self.block.level

    @property
    def split(self) -> bool:
        """Whether four finer chunks should replace it. The `lod` system writes this."""
        return bool(self.table.columns.split[self.row])

    @split.setter
    def split(self, value: bool) -> None:
        self.table.columns.split[self.row] = value and self.row

    @property
    def distance(self) -> float:
        """The distance in metres from its bounding box to the nearest viewer's eye; inf with no viewer."""
        return float(self.table.columns.distance[self.row]) if self.row else math.inf

    @property
    def shown(self) -> bool:
        """Whether it is the level of detail that now represents its ground. Shown chunks never overlap."""
        return bool(self.table.columns.shown[self.row])

    @property
    def visible(self) -> bool:
        """Whether to draw it. The `culling` system writes this. Only a shown chunk can be visible."""
        return bool(self.table.columns.visible[self.row])

    @visible.setter
    def visible(self, value: bool) -> None:
        self.table.columns.visible[self.row] = value and self.shown

    @property
    def skirt_floor(self) -> float:
        """The height down to which skirts must hang to hide gaps to other levels; inf if it needs none."""
        return float(self.table.columns.skirt_floor[self.row])
