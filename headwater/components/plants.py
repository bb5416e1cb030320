"""What is scattered on the ground: props by the chunk, and grass by the batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import BoolArray, ByteArray, Float32Array, Float64Array, Int32Array, Int64Array, Region
from headwater.components.chunk import Block

BLADE = np.dtype(
    [
        ("position", "f4", 3),  # of the root, relative to the batch's origin
        ("rank", "f4"),  # from 0 to 1 along the batch; thinning drops the highest first
        ("color", "u1", 4),  # the ground's sRGB there, and how open to the sky it is
        ("normal", "i1", 4),  # the ground's, out of 127; the fourth is unused
        ("facing", "i2", 2),  # x and z of the way that it bends, out of 32767
        ("size", "u2", 2),  # the scale across and up, out of 1024
    ]
)
BLADE_HEIGHT = 0.42
"""The height of a blade of grass in metres, at a scale of 1."""


class Placements(NamedTuple):
    """Scattered instances, a row each."""

    rules: Int32Array  # indices into `Scatterer.rules`
    ids: Int64Array
    positions: Float64Array
    rotations: Float32Array
    scales: Float32Array
    looks: ByteArray  # the tint, in which 128 changes nothing, and the variant
    ranks: Float32Array  # from 0 to 1: those under any value are evenly spread
    grounds: ByteArray  # the surface's `tints` at the root
    normals: Float32Array  # the surface's smooth normal there

    def take(self, rows: NDArray[Any]) -> "Placements":
        return Placements(*(column[rows] for column in self))


def concat_placements(parts: Sequence[Placements]) -> Placements:
    return Placements(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Plants:
    """The props that a chunk shows, and the colour that they give its ground from afar."""

    props: Placements
    wash: ByteArray  # for each vertex of the surface: sRGB, and how much of it
    groups: int = 0  # how many of the groups of rules it has, from those that are seen furthest


@dataclass(eq=False)
class Cover:
    """The grass and the small props of one tile near a viewer. The batch arrays have a row for each batch."""

    tile: Block
    origin: tuple[float, float, float]
    props: Placements
    blades: NDArray[Any]  # of BLADE, batch after batch
    blade_ids: Int64Array  # the ids that `World.remove_prop` takes
    first: Int32Array
    count: Int32Array
    box: Float64Array  # the lowest x, y and z, then the highest
    places: Int64Array  # in the tile's square of batches, along x first
    edits: frozenset[Any] = frozenset()  # those that reach it


class GrassColumns(NamedTuple):
    """The state of every resident batch, tile after tile, so that a system is one kernel over arrays."""

    tile: Int32Array  # an index into `GrassTable.covers`
    first: Int32Array
    blades: Int32Array
    box: Float64Array
    kept: Int32Array
    visible: BoolArray


def no_grass() -> GrassColumns:
    tile, first, count, kept = np.zeros((4, 0), np.int32)
    return GrassColumns(tile, first, count, np.zeros((0, 6)), kept, np.zeros(0, np.bool_))


@dataclass(eq=False)
class GrassTable:
    """The resource that holds the resident tiles of grass, and the columns of their batches."""

    covers: list[Cover] = field(default_factory=list)
    columns: GrassColumns = field(default_factory=no_grass)
    first_rows: dict[Cover, int] = field(default_factory=dict)


class GrassBatch:
    """The blades on about 6 × 6 m of ground, in the order in which thinning keeps them."""

    __slots__ = ("_cover", "_index", "_table")
    BLADE_HEIGHT = BLADE_HEIGHT

    def __init__(self, table: GrassTable, cover: Cover, index: int) -> None:
        self._table, self._cover, self._index = table, cover, index

    def __repr__(self) -> str:
        return f"GrassBatch(count={self.count}, kept={self.kept}, visible={self.visible})"

    @property
    def count(self) -> int:
        return int(self._cover.count[self._index])

    @property
    def origin(self) -> tuple[float, float, float]:
        return self._cover.origin

    @property
    def blades(self) -> NDArray[Any]:
        """The blades as records of `BLADE`, ready for a renderer."""
        return self._cover.blades[self._cover.first[self._index] :][: self.count]

    @property
    def positions(self) -> Float64Array:
        """The blades' roots, in world space."""
        return self.blades["position"] + np.array(self.origin)  # type: ignore[no-any-return]

    @property
    def region(self) -> Region:
        """The region that bounds its blades, however the wind bends them."""
        x0, _, z0, x1, _, z1 = self._cover.box[self._index].tolist()
        return x0, z0, x1, z1

    @property
    def kept(self) -> int:
        """How many of the first blades are large enough on screen to draw. `thinning` writes this."""
        return int(self._table.columns.kept[self._rows()].sum())

    @kept.setter
    def kept(self, count: int) -> None:
        self._table.columns.kept[self._rows()] = min(max(count, 0), self.count)

    @property
    def visible(self) -> bool:
        """Whether it is in a camera's view. `culling` writes this."""
        return bool(self._table.columns.visible[self._rows()].any())

    @visible.setter
    def visible(self, value: bool) -> None:
        self._table.columns.visible[self._rows()] = value

    def _rows(self) -> slice:
        """Return its row of the table as a slice, which is empty once it is despawned."""
        first = self._table.first_rows.get(self._cover)
        return slice(0) if first is None else slice(first + self._index, first + self._index + 1)
