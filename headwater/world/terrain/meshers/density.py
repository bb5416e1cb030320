"""The mesher of a 3D density, whose ground can overhang."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from headwater.arrays import BoolArray, ByteArray, Float32Array, Float64Array, Int64Array, Region
from headwater.components.chunk import Block
from headwater.errors import HeadwaterError
from headwater.world.fields.graph import Field
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.fields.nodes import add, ref
from headwater.world.geometry.aabb import extent_of, grown, intersection
from headwater.world.recipes.settings import Density, Settings
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.density import occlusion
from headwater.world.terrain.density.function import DensityFunction, Heights, density_fields
from headwater.world.terrain.density.marching_cubes import Isosurface, march, stacked
from headwater.world.terrain.density.sectors import SectorStack
from headwater.world.terrain.density.skirts import skirts
from headwater.world.terrain.density.vertices import STEPS, crop_mesh, in_metres, welded
from headwater.world.terrain.density.volumes import Lattice
from headwater.world.terrain.edits.revision import UNEDITED, Revision
from headwater.world.terrain.mesher import (
    CellData,
    Checkpoints,
    Draft,
    Hems,
    Mesher,
    Valleys,
    lifted,
    paint_sources,
)
from headwater.world.terrain.meshing.builder import FACE, TOP, Geometry
from headwater.world.terrain.meshing.lattice_patch import Cells
from headwater.world.terrain.paint.mesh_kernels import MeshRegion, PaintedMesh, finish_mesh
from headwater.world.terrain.paint.vertex_paint import PaintRules
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.relief.relief import SMOOTH_HEIGHT, Relief
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.height_effects import HEIGHT, PLANES, REPLACED
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.volumes import NO_PIECES
from headwater.world.terrain.stages.relief import UnshapedFields
from headwater.world.terrain.water.carving import FAR, NO_VALLEY

_LIGHT_MARGIN = occlusion.REACH + 2 * occlusion.PITCH
"""Metres past a block within which a change can alter its light."""
_WALL = 0.1  # a normal that rises less is on a wall or a roof
_DRY = -1.0  # the depth of fresh water
_NO_VALLEYS = Valleys(NO_VALLEY)


class Cubes(NamedTuple):
    """A block's marched cells, with a ring round them."""

    marched: Isosurface
    lattice: Lattice
    tops: Float64Array  # [row, column]: the highest ground
    dug: BoolArray


class DensityMesher(Mesher):
    overhangs = True

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._density = cast(Density, parts[Settings].density)
        self._function = DensityFunction(parts[UnshapedFields])
        self._relief, self._shaper = parts[Relief], parts[Shaper]
        self.beneath(*self.grid.middle, 0)  # a density that has no end is reported now

    @classmethod
    def adapt(cls, blueprint: Blueprint) -> Blueprint:
        """Refuse terraces and rivers, and put the cells' edges where a vertex can be."""
        settings = blueprint.settings
        terraced = [f"terraces.{name}.levels = 0" for name, band in settings.terraces.items() if band.levels]
        if changes := terraced + ["rivers.count = 0"] * bool(settings.rivers.count):
            raise HeadwaterError(f"a density world has no terraces or rivers: set {', '.join(changes)}")
        cell_size = round(settings.cell_size * 128) / 128
        return blueprint._replace(settings=settings.model_copy(update={"cell_size": cell_size}))

    @classmethod
    def check(cls, shape: object) -> None:
        if isinstance(shape, kinds.River | kinds.Lake):
            raise HeadwaterError(
                f"{shape.error_name} cannot be in a density world, whose only water is the sea: "
                "for a pond, lower the ground below sea_level"
            )

    @classmethod
    def height_fields(cls, blueprint: Blueprint, nodes: dict[str, Any]) -> dict[str, Field]:
        settings = blueprint.settings
        named, level_terms = density_fields(cast(Density, settings.density), settings.fields)
        return named | {SMOOTH_HEIGHT: lifted(add([ref("height"), *level_terms]), blueprint)}

    def read(self, samples: Samples, revision: Revision, checkpoints: Checkpoints = None) -> CellData:
        zeros = np.zeros((samples.rows, samples.columns))
        cells = Cells(self.heights(samples, revision), zeros, zeros, zeros + FAR, zeros)
        return CellData(cells, self.parts[Climate].over(samples, revision)[0], _NO_VALLEYS)

    def heights(self, samples: Samples, revision: Revision) -> Float64Array:
        heights = self._heights(sample_points(samples, 0), samples.spacing, revision).ground
        return heights.reshape(samples.rows, samples.columns)

    def generate(self, blocks: Sequence[Block], revision: Revision, checkpoints: Checkpoints) -> list[Draft]:
        drafts = []
        for block in blocks:
            samples, cubes = self.grid.cells_around([block]), self._march(block, revision)
            biomes = self.parts[Climate].over(samples, revision)[0]
            drafts.append(Draft(block, cubes, samples, samples.region(0.0), biomes, _NO_VALLEYS, revision))
        return drafts

    def refine(self, draft: Draft, region: MeshRegion, paint: PaintRules) -> tuple[PaintedMesh, Hems]:
        mesh, hems = self._geometry(draft.ground, region.square, draft.revision)
        painted = finish_mesh(mesh, region, paint_sources(draft), paint)
        self._darken(draft, region.square, mesh.positions, painted.looks)
        return painted, hems

    def edit_margin(self, level: int) -> float:
        return super().edit_margin(level) + _LIGHT_MARGIN

    def _heights(
        self, points: Float64Array, spacing: float, revision: Revision, shapes: Int64Array | None = None
    ) -> Heights:
        ground = np.zeros((PLANES, points.shape[1]))
        ground[HEIGHT] = natural = self._relief.smooth_height(points) + self._relief.detail(points)
        shapes = self._shaper.sculptors(extent_of(points, 0.0), spacing) if shapes is None else shapes
        self._shaper.sculpt(shapes, points, spacing, ground)
        revision.sculpt_dry(points, spacing, ground)
        return Heights(ground[HEIGHT], 1 - ground[REPLACED], ground[HEIGHT] - natural)

    def beneath(self, x: float, z: float, index: int) -> tuple[float, float]:
        lattice = Lattice(np.array([x]), np.array([z]), 0, 0, self.grid.cell_size)
        shapes = self._shaper.sculptors((x, z, x, z), lattice.spacing)
        top = self._tops(self._stack(lattice, UNEDITED, NO_PIECES, shapes[shapes < index]), lattice).item()
        return top, top

    def _march(self, block: Block, revision: Revision) -> Cubes:
        spacing = self.grid.spacing(block.level)
        lattice = self._lattice(grown(self.grid.square(block), spacing), spacing)
        stack, parts = self._stack(lattice, revision, self._pieces(lattice, revision)), []
        tops = np.empty(stack.dug.shape)
        for first, values in stack:
            parts.append(march(values, (lattice.i, first, lattice.j), STEPS * self._density.smooth))
            occlusion.raise_tops(values, first, spacing, tops)
        return Cubes(stacked([part for part in parts if len(part.places)]), lattice, tops, stack.dug)

    def _geometry(self, cubes: Cubes, square: Region, revision: Revision) -> tuple[Geometry, Float32Array]:
        """Return the triangles in a square, relative to its corner, and the hems of their skirts."""
        points, triangles = in_metres(cubes.marched.places, cubes.lattice), cubes.marched.triangles
        if self._density.smooth:
            triangles, moved = welded(cubes.marched, cubes.lattice, cubes.dug)
            if moved.size:
                heights = self._heights(points[moved, ::2].T.copy(), cubes.lattice.spacing, revision).ground
                points[moved, 1] = heights.astype(np.float32)
        positions, normals, triangles = crop_mesh(points, triangles, square)
        inner = np.subtract(self.grid.bounds, square) * (-1, -1, 1, 1) > 0
        borders = np.where(inner, np.subtract(square, square[:2] * 2), np.nan)
        outline, hems = skirts(positions, triangles, borders)
        part = np.where(normals[:, 1] > _WALL, TOP, FACE).astype(np.uint8)
        level = np.zeros(len(positions), np.float32)
        return Geometry(positions, normals, part, level, level + np.float32(_DRY), triangles, outline), hems

    def _darken(
        self, draft: Draft, square: Region, positions: Float32Array, looks: tuple[ByteArray, ByteArray]
    ) -> None:
        """Darken the layers and tints of what lies under rock."""
        cubes, revision = draft.ground, draft.revision
        cover = occlusion.covered(positions, square[:2], cubes.lattice, cubes.tops)
        if cover.any():
            pitch = max(occlusion.PITCH, cubes.lattice.spacing)
            lattice = self._lattice(grown(square, occlusion.REACH), pitch)
            tops = self._tops(self._stack(lattice, revision, self._pieces(lattice, revision)), lattice)
            occlusion.darken(positions, square[:2], cover, (lattice, tops), looks)

    def _lattice(self, region: Region, spacing: float) -> Lattice:
        """Return the lattice of columns that encloses the part of a region that is in the world."""
        grid, firsts, lines = self.grid, [], []
        spans = np.reshape(intersection(region, grid.bounds), (2, 2)).T
        for axis, offset in enumerate((grid.offset_x, grid.offset_z)):
            low, high = spans[axis]
            first, last = math.floor((low - offset) / spacing), math.ceil((high - offset) / spacing)
            firsts.append(first)
            line = np.arange(first, last + 1) * spacing + offset
            lines.append(line.clip(grid.bounds[axis], grid.bounds[axis + 2]))
        return Lattice(lines[0], lines[1], firsts[0], firsts[1], spacing)

    def _pieces(self, lattice: Lattice, revision: Revision) -> Any:
        extent = lattice.x[0], lattice.z[0], lattice.x[-1], lattice.z[-1]
        return revision.pieces(self._shaper, grown(extent, lattice.spacing))

    def _stack(
        self, lattice: Lattice, revision: Revision, pieces: Any, shapes: Int64Array | None = None
    ) -> SectorStack:
        points = lattice.points()
        columns = self._function.columns(points, self._heights(points, lattice.spacing, revision, shapes))
        return SectorStack(self._function.tape, lattice, columns, pieces, self._density.sector_size)

    @staticmethod
    def _tops(stack: SectorStack, lattice: Lattice) -> Float64Array:
        tops = np.empty(stack.dug.shape)
        for first, values in stack:
            occlusion.raise_tops(values, first, lattice.spacing, tops)
        return tops
