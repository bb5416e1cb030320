"""Chunks: the squares of the quadtree that streams round the viewers."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int32Array, Region

CHUNK_CELLS = 32
COARSEST_LEVEL = 7


class Block(NamedTuple):
    """A square of `size` × `size` cells, each 2 ** `level` times the world's. `i` and `j` count squares."""

    level: int
    i: int
    j: int
    size: int = CHUNK_CELLS

    def chunk(self) -> "Block":
        """The chunk that holds it."""
        return Block(self.level, self.i * self.size // CHUNK_CELLS, self.j * self.size // CHUNK_CELLS)

    def children(self) -> list["Block"]:
        return [Block(self.level - 1, 2 * self.i + di, 2 * self.j + dj) for dj in (0, 1) for di in (0, 1)]


class Stage(IntEnum):
    """How far a chunk has come."""

    UNUSED = 0
    WANTED = 1
    GENERATING = 2
    GENERATED = 3
    REFINING = 4
    READY = 5
    FAILED = 6


class ChunkColumns(NamedTuple):
    """The state of every chunk, a row each, so that a system is one kernel over arrays."""

    stage: Int32Array
    level: Int32Array
    parent: Int32Array  # a row; 0, which is never used, for a root
    children: Int32Array  # how many there are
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
        types = "i4", "i4", "i4", "i4", "6f8", "f8", "f8", "?", "?", "?", "f8", "i4", "i4", "?", "?"
        return cls(*(np.zeros(rows, dtype) for dtype in types))


class ChunkTable:
    """A resource: the columns, and the chunk and entity of each row."""

    def __init__(self) -> None:
        self.columns = ChunkColumns.zeros(1)
        self.chunks: dict[int, Chunk] = {}
        self.entities: dict[int, int] = {}
        self.rows: dict[Block, int] = {}
        self.free: list[int] = []
        self.version = 0  # rises whenever a chunk comes, goes or changes stage or plants
        self.showing = 0  # rises whenever a chunk is newly shown
        self.revised = 0  # rises whenever chunks are given edited ground
        self.skirted = 0  # what that was when skirts were last hung


class Chunk:
    """A chunk's place and state. Its entity gains a `Surface` once that is built."""

    __slots__ = ("block", "region", "row", "table")

    def __init__(self, block: Block, region: Region, table: ChunkTable, row: int) -> None:
        self.block, self.region, self.table, self.row = block, region, table, row

    def __repr__(self) -> str:
        return f"Chunk(level={self.level}, region={self.region}, shown={self.shown})"

    @property
    def level(self) -> int:
        """0 is full detail, and each level above has cells twice as wide."""
        return self.block.level

    @property
    def split(self) -> bool:
        """Whether four finer chunks should replace it. The `lod` system writes this."""
        return bool(self.table.columns.split[self.row])

    @split.setter
    def split(self, value: bool) -> None:
        self.table.columns.split[self.row] = value

    @property
    def shown(self) -> bool:
        """Whether it stands for its ground now. Shown chunks never overlap."""
        return bool(self.table.columns.shown[self.row])

    @property
    def visible(self) -> bool:
        """Whether it is shown and in a camera's view."""
        return bool(self.table.columns.visible[self.row])

    @property
    def skirt_floor(self) -> float:
        """How low skirts must hang from its outline to hide gaps to other levels; inf if it needs none."""
        return float(self.table.columns.skirt_floor[self.row])
