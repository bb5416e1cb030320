"""Where cells and chunks lie in the world."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Region
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.world.fields.grids import Samples
from headwater.world.geometry.aabb import intersection
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.meshing.lattice_patch import HALO_CELLS, LatticeFrame
from headwater.world.terrain.meshing.patch import CORNER_GRID
from headwater.world.terrain.territory import Territory

ENDLESS: Region = (-math.inf, -math.inf, math.inf, math.inf)


def snap_corner(value: float) -> float:
    """Return the nearest coordinate that a corner can have."""
    return math.floor(value * CORNER_GRID + 0.5) / CORNER_GRID


@dataclass(frozen=True)
class Grid:
    """The world's lattice of cells: their size, their origin and the world's bounds."""

    cell_size: float
    offset_x: float  # of cell 0; half a cell where an odd count is centred on the origin
    offset_z: float
    bounds: Region
    territory: Territory | None = None  # if it is one province of an endless world

    @classmethod
    def of(cls, settings: Settings) -> "Grid":
        size = settings.cell_size
        if settings.cells == "endless":
            return cls(size, 0.0, 0.0, ENDLESS)
        offset_x, offset_z = (-size / 2 if count % 2 else 0.0 for count in settings.cells)
        (west, east), (north, south) = (
            (snap_corner(offset - count // 2 * size), snap_corner(offset + (count - count // 2) * size))
            for offset, count in zip((offset_x, offset_z), settings.cells, strict=True)
        )
        return cls(size, offset_x, offset_z, (west, north, east, south))

    @property
    def middle(self) -> tuple[float, float]:
        x0, z0, x1, z1 = self.bounds
        return (0.0, 0.0) if self.bounds == ENDLESS else ((x0 + x1) / 2, (z0 + z1) / 2)

    @property
    def half_size(self) -> Float64Array:
        return np.subtract(self.bounds[2:], self.middle)

    def owns(self, points: Float64Array, margin: float = 0.0) -> BoolArray:
        """Return which columns (x, z) may be planned on: in a province, those `margin` within its core."""
        if self.territory is None:
            return np.ones(points.shape[1], np.bool_)
        return self.territory.in_core(np.ascontiguousarray(points), margin)

    def spacing(self, level: int) -> float:
        return self.cell_size * (1 << level)

    def square(self, block: Block) -> Region:
        side = self.spacing(block.level) * block.size
        x, z = self.offset_x + block.i * side, self.offset_z + block.j * side
        return x, z, x + side, z + side

    def clip(self, region: Region) -> Region | None:
        """Return the part of `region` that is in the world, if any."""
        x0, z0, x1, z1 = intersection(region, self.bounds)
        return (x0, z0, x1, z1) if x1 - x0 > 0.5 / CORNER_GRID and z1 - z0 > 0.5 / CORNER_GRID else None

    def coarse_lattice(self, cells_apart: int, most: int = 1500) -> Samples:
        """Return points over a whole bounded world, spaced wider if a side would have over `most`."""
        x0, z0, x1, z1 = self.bounds
        spacing = max(cells_apart * self.cell_size, max(x1 - x0, z1 - z0) / most)
        columns, rows = (max(round(side / spacing), 1) for side in (x1 - x0, z1 - z0))
        west, north = (x0 + x1 - columns * spacing) / 2, (z0 + z1 - rows * spacing) / 2
        return Samples(spacing, 0.5, west, north, 0, 0, columns, rows)

    def frame(self, block: Block) -> LatticeFrame:
        i, j = block.i * block.size - HALO_CELLS, block.j * block.size - HALO_CELLS
        return LatticeFrame(self.spacing(block.level), self.offset_x, self.offset_z, i, j, self.bounds)

    def cells_around(self, blocks: Sequence[Block], halo: int = HALO_CELLS) -> Samples:
        """Return the cell centres in the bounding box of blocks of one level and size, with a halo."""
        level, _, _, size = blocks[0]
        across, down = [block.i * size for block in blocks], [block.j * size for block in blocks]
        i, j = min(across) - halo, min(down) - halo
        columns, rows = max(across) + size + halo - i, max(down) + size + halo - j
        return Samples(self.spacing(level), 0.5, self.offset_x, self.offset_z, i, j, columns, rows)

    def ranges(self, region: Region, level: int = 0, size: int = CHUNK_CELLS) -> tuple[range, range]:
        """Return the ranges of `i` and `j` of the blocks that overlap `region` within the world."""
        x0, z0, x1, z1 = self.bounds
        side, slack = self.spacing(level) * size, 1 / CORNER_GRID  # the bounds are rounded to that grid
        west, east = max(region[0], x0 + slack) - self.offset_x, min(region[2], x1 - slack) - self.offset_x
        north, south = max(region[1], z0 + slack) - self.offset_z, min(region[3], z1 - slack) - self.offset_z
        if west > east or north > south:
            return range(0), range(0)
        across = range(math.floor(west / side), math.ceil(east / side))
        return across, range(math.floor(north / side), math.ceil(south / side))

    def blocks(self, region: Region, level: int = 0) -> list[Block]:
        across, down = self.ranges(region, level)
        return [Block(level, i, j) for j in down for i in across]
