"""Build the blocks of a world whose ground is a density."""

import math
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import BoolArray, ByteArray, Float32Array, Float64Array, Int64Array, Region
from headwater.components.chunk import Block
from headwater.world.boxes import extent_of, grown, within
from headwater.world.density import shade
from headwater.world.density.digging import Lattice
from headwater.world.density.function import DensityFunction, Heights
from headwater.world.density.marching import Marched, march, stacked
from headwater.world.density.sectors import Stack
from headwater.world.density.skirts import skirts
from headwater.world.density.surfacing import STEPS, in_metres, own_part, welded
from headwater.world.editing.revision import UNEDITED, Revision
from headwater.world.fields.compiler import FieldSet
from headwater.world.land.grid import Grid
from headwater.world.land.relief import Relief
from headwater.world.meshing.builder import FACE, TOP, Geometry
from headwater.world.recipes.settings import Density
from headwater.world.shapes.sculpting import HEIGHT, PLANES, SAID
from headwater.world.shapes.shaper import Shaper
from headwater.world.shapes.volumes import NO_PIECES

MARGIN = shade.REACH + 2 * shade.PITCH
"""Metres past a block within which a change can alter its light."""
_WALL = 0.1  # a normal that rises less is on a wall or a roof
_DRY = -1.0  # the depth of fresh water


class Cubes(NamedTuple):
    """A block's marched cells, with a ring round them."""

    marched: Marched
    lattice: Lattice
    tops: Float64Array  # [row, column]: the highest ground
    dug: BoolArray


class DensityGround:
    def __init__(
        self, density: Density, grid: Grid, fields: FieldSet, relief: Relief, shaper: Shaper
    ) -> None:
        self._density, self._grid, self._relief, self._shaper = density, grid, relief, shaper
        self._function = DensityFunction(fields)
        self.beneath(*grid.middle, 0)  # a density that has no end is reported now

    def heights(
        self, points: Float64Array, spacing: float, revision: Revision, shapes: Int64Array | None = None
    ) -> Heights:
        ground = np.zeros((PLANES, points.shape[1]))
        ground[HEIGHT] = natural = self._relief.smooth_height(points) + self._relief.detail(points)
        shapes = self._shaper.sculptors(extent_of(points, 0.0), spacing) if shapes is None else shapes
        self._shaper.sculpt(shapes, points, spacing, ground)
        revision.sculpt_dry(points, spacing, ground)
        return Heights(ground[HEIGHT], 1 - ground[SAID], ground[HEIGHT] - natural)

    def beneath(self, x: float, z: float, index: int) -> tuple[float, float]:
        """The top of the ground under the shape of some index, as `settle` asks for it."""
        lattice = Lattice(np.array([x]), np.array([z]), 0, 0, self._grid.cell_size)
        shapes = self._shaper.sculptors((x, z, x, z), lattice.spacing)
        top = self._tops(self._stack(lattice, UNEDITED, NO_PIECES, shapes[shapes < index]), lattice).item()
        return top, top

    def generate(self, block: Block, revision: Revision) -> Cubes:
        spacing = self._grid.spacing(block.level)
        lattice = self._lattice(grown(self._grid.square(block), spacing), spacing)
        stack, parts = self._stack(lattice, revision, self._pieces(lattice, revision)), []
        tops = np.empty(stack.dug.shape)
        for first, values in stack:
            parts.append(march(values, (lattice.i, first, lattice.j), STEPS * self._density.smooth))
            shade.raise_tops(values, first, spacing, tops)
        return Cubes(stacked([part for part in parts if len(part.places)]), lattice, tops, stack.dug)

    def refine(self, cubes: Cubes, square: Region, revision: Revision) -> tuple[Geometry, Float32Array]:
        """The triangles in a square, from its corner; and the hems of their skirts."""
        points, triangles = in_metres(cubes.marched.places, cubes.lattice), cubes.marched.triangles
        if self._density.smooth:
            triangles, moved = welded(cubes.marched, cubes.lattice, cubes.dug)
            if moved.size:
                heights = self.heights(points[moved, ::2].T.copy(), cubes.lattice.spacing, revision).ground
                points[moved, 1] = heights.astype(np.float32)
        positions, normals, triangles = own_part(points, triangles, square)
        inner = np.subtract(self._grid.bounds, square) * (-1, -1, 1, 1) > 0
        outline, hems = skirts(
            positions, triangles, np.where(inner, np.subtract(square, square[:2] * 2), np.nan)
        )
        part, level = (
            np.where(normals[:, 1] > _WALL, TOP, FACE).astype(np.uint8),
            np.zeros(len(positions), np.float32),
        )
        return Geometry(positions, normals, part, level, level + np.float32(_DRY), triangles, outline), hems

    def darken(
        self,
        cubes: Cubes,
        square: Region,
        revision: Revision,
        positions: Float32Array,
        looks: tuple[ByteArray, ByteArray],
    ) -> None:
        """Change the layers and tints of what lies under rock."""
        cover = shade.covered(positions, square[:2], cubes.lattice, cubes.tops)
        if cover.any():
            pitch = max(shade.PITCH, cubes.lattice.spacing)
            lattice = self._lattice(grown(square, shade.REACH), pitch)
            tops = self._tops(self._stack(lattice, revision, self._pieces(lattice, revision)), lattice)
            shade.darken(positions, square[:2], cover, (lattice, tops), looks)

    def _lattice(self, region: Region, spacing: float) -> Lattice:
        """The columns that enclose as much of a region as is in the world."""
        grid, firsts, lines = self._grid, [], []
        for offset, (low, high), ends in zip(
            (grid.offset_x, grid.offset_z),
            np.reshape(within(region, grid.bounds), (2, 2)).T,
            (grid.bounds[::2], grid.bounds[1::2]),
            strict=True,
        ):
            firsts.append(math.floor((low - offset) / spacing))
            lines.append(
                (np.arange(firsts[-1], math.ceil((high - offset) / spacing) + 1) * spacing + offset).clip(
                    *ends
                )
            )
        return Lattice(lines[0], lines[1], firsts[0], firsts[1], spacing)

    def _pieces(self, lattice: Lattice, revision: Revision) -> Any:
        return revision.pieces(
            self._shaper, grown((lattice.x[0], lattice.z[0], lattice.x[-1], lattice.z[-1]), lattice.spacing)
        )

    def _stack(
        self, lattice: Lattice, revision: Revision, pieces: Any, shapes: Int64Array | None = None
    ) -> Stack:
        points = lattice.points()
        columns = self._function.columns(points, self.heights(points, lattice.spacing, revision, shapes))
        return Stack(self._function.tape, lattice, columns, pieces, self._density.sector_size)

    @staticmethod
    def _tops(stack: Stack, lattice: Lattice) -> Float64Array:
        tops = np.empty(stack.dug.shape)
        for first, values in stack:
            shade.raise_tops(values, first, lattice.spacing, tops)
        return tops
