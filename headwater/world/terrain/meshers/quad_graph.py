"""The mesher of a graph of quads. A graph is finite, so its cells' heights are worked out once."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

import headwater.world.terrain.water.carving as plane
from headwater.arrays import Float64Array, Int64Array, Region
from headwater.components.chunk import Block
from headwater.world.fields.graph import Field
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.fields.nodes import call, ref
from headwater.world.geometry.aabb import extent_of, grown
from headwater.world.geometry.polylines import lengths
from headwater.world.recipes.settings import Graph, Settings
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.edits.revision import CellLocations, Revision
from headwater.world.terrain.mesher import CellData, Checkpoints, Draft, Hems, Valleys, paint_sources
from headwater.world.terrain.meshers.lattice import LatticeMesher
from headwater.world.terrain.meshing.graph_patch import GraphPiece, JoinRules, graph_patch
from headwater.world.terrain.meshing.lattice_patch import HALO_CELLS, Cells
from headwater.world.terrain.meshing.patch import BESIDE, HALO, OWN
from headwater.world.terrain.paint.mesh_kernels import MeshRegion, PaintedMesh, finish_patch
from headwater.world.terrain.paint.vertex_paint import PaintRules
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.quad_graph.levels import Levels, blend_cells, given_levels, read_levels
from headwater.world.terrain.relief.relief import SMOOTH_HEIGHT, Relief
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.shapes.distances import TERRACE
from headwater.world.terrain.shapes.height_effects import CLEARING
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.valleys import Valley
from headwater.world.terrain.stages.edits import apply_edits
from headwater.world.terrain.stages.water import find_valleys
from headwater.world.terrain.water.network import WaterNetwork, joined_valleys

# Distances from a square, in the largest cell's radii: to the middles of the cells that may curve into it,
# and to those of the cells that shape their corners and curves.
_BESIDE_RADII, _HALO_RADII = 1.3, 5.4
_SHALLOWEST = 1.5  # metres of water over a cell of the sea
_GRAPH_LEVELS = 2  # coarser chunks are resampled to a lattice


class QuadGraphMesher(LatticeMesher):
    terraced = batches = False
    level_effect = TERRACE

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        settings, found = parts[Settings], cast(Levels, parts[Blueprint].levels)
        graph, quads, levels = cast(Graph, settings.graph), found.quads, np.asarray(found.levels)
        self.quads, self.level_step, self._levels = quads, graph.step, levels
        self.spill = _BESIDE_RADII * quads.radius / self.grid.cell_size
        self._shaper, self._water = parts[Shaper], parts[WaterNetwork]
        sea, uphill = settings.sea_level, settings.uphill if graph.directional else (0.0, 0.0)
        self.rules = JoinRules(graph.slope_max_step, *uphill, sea, self._water.gauge.bank)
        heights = levels * graph.step
        self._heights = np.where(heights > sea, heights, np.minimum(heights, sea - _SHALLOWEST))
        inner = np.flatnonzero(quads.twins >= 0)
        gaps = lengths(quads.middles[inner // 4] - quads.middles[quads.twins[inner] // 4])
        self.spacing = max(float(gaps.max(initial=0)) / 1.45, settings.cell_size)
        """The equivalent lattice spacing: the cells beside an authored wall are within 1.5 of these."""
        self._planes = np.zeros((len(Cells._fields), 0))

    @classmethod
    def adapt(cls, blueprint: Blueprint) -> Blueprint:
        if levels := given_levels(cast(Graph, blueprint.settings.graph)):
            settings = blueprint.settings.model_copy(update={"cell_size": max(levels.quads.radius, 0.5)})
            return blueprint._replace(settings=settings, levels=levels)
        return blueprint

    @classmethod
    def height_fields(cls, blueprint: Blueprint, nodes: dict[str, Any]) -> dict[str, Field]:
        if not ((drawn := blueprint.levels) and drawn.given):
            return super().height_fields(blueprint, nodes)
        heights = np.array([drawn.levels]) * cast(Graph, blueprint.settings.graph).step
        nodes["(graph)"] = lambda x, z: np.nan_to_num(
            blend_cells(drawn.quads, heights, np.inf, np.array([x, z]))[0], nan=heights.min()
        )
        return {SMOOTH_HEIGHT: call("(graph)", ref("x"), ref("z"))}

    @classmethod
    def complete(cls, blueprint: Blueprint, relief: Relief) -> Blueprint:
        step = cast(Graph, blueprint.settings.graph).step
        levels = read_levels(blueprint.settings, step, blueprint.levels, relief.smooth_height)
        return blueprint._replace(levels=levels)

    def grade(self) -> None:
        """Grade the shapes, and then work out every cell."""
        super().grade()
        points = np.ascontiguousarray(self.quads.middles.T)
        heights = self._heights + self.parts[Relief].detail(points)
        ground, smooth, valley = self._shaped(points, heights, self._levels, len(self._shaper.shapes))
        water = np.full_like(smooth, -self._water.gauge.freeboard)
        plane.cut_channels(valley, smooth, self._water.gauge, ground.height, water)
        self._planes = np.concatenate([*ground, valley[..., plane.SHORE], water])

    def beneath(self, x: float, z: float, index: int) -> tuple[float, float]:
        cell = self.quads.cell_at(x, z)
        height = np.array([self.rules.sea_level if cell is None else self._heights[cell]])
        return (self._shaped(np.array([[x], [z]]), height, self._levels[:1], index)[0].height.item(),) * 2

    def read(self, samples: Samples, revision: Revision, checkpoints: Checkpoints = None) -> CellData:
        biomes, valleys = self.parts[Climate].over(samples, revision)[0], find_valleys(self._water, samples)
        cells = self._resampled(sample_points(samples, 0), (samples.rows, samples.columns))
        cells, valleys = apply_edits(revision, self._water, samples, cells, valleys, checkpoints)
        return CellData(cells, biomes, valleys)

    def heights(self, samples: Samples, revision: Revision) -> Float64Array:
        return self.read(samples, revision).cells.height

    def generate(self, blocks: Sequence[Block], revision: Revision, checkpoints: Checkpoints) -> list[Draft]:
        if blocks[0].level >= _GRAPH_LEVELS:
            return super().generate(blocks, revision, checkpoints)
        return [self._draft(block, revision, checkpoints) for block in blocks]

    def refine(self, draft: Draft, region: MeshRegion, paint: PaintRules) -> tuple[PaintedMesh, Hems]:
        if draft.block.level >= _GRAPH_LEVELS:
            return super().refine(draft, region, paint)
        return finish_patch(draft.ground, region, paint_sources(draft), paint), None

    def edit_margin(self, level: int) -> float:
        return self.spill * self.grid.spacing(level) if level < _GRAPH_LEVELS else super().edit_margin(level)

    def cell_at(self, x: float, z: float) -> tuple[tuple[float, float], float]:
        cell = self.quads.cell_at(x, z)
        return (x, z) if cell is None else tuple(self.quads.middles[cell].tolist()), 0.0

    def points_on_ground(self, lattice: Samples, most: int) -> Float64Array:
        return self.quads.middles[:: len(self.quads.middles) // most + 1].T.copy()  # type: ignore[no-any-return]

    def _draft(self, block: Block, revision: Revision, checkpoints: Checkpoints) -> Draft:
        halo = max(math.ceil(2.4 * self.quads.radius / self.grid.spacing(block.level)) + 1, HALO_CELLS)
        samples = self.grid.cells_around([block], halo)
        piece, cells, points = self._piece(self.grid.square(block))
        gauge = self._water.gauge._replace(bank=self._water.gauge.floor)
        locations = CellLocations(points, self.spacing, lambda net: net.valley_at(points), gauge)
        revision.shape_cells(cells, locations, (checkpoints, samples))
        valleys = Valleys(joined_valleys(self._water.valley(samples), revision.waters, samples))
        patch, biomes = graph_patch(piece, cells, self.rules), self.parts[Climate].over(samples, revision)[0]
        return Draft(block, patch, samples, samples.region(0.0), biomes, valleys, revision)

    def _piece(self, square: Region) -> tuple[GraphPiece, Cells, Float64Array]:
        """Return the part of the graph that meshing a square needs, with its cells and their middles."""
        quads = self.quads
        chosen = quads.within(grown(square, _HALO_RADII * quads.radius))
        beside = quads.inside(chosen, grown(square, _BESIDE_RADII * quads.radius))
        role = np.where(quads.inside(chosen, square), OWN, np.where(beside, BESIDE, HALO)).astype(np.uint8)
        twins, corner = quads.twins.reshape(-1, 4)[chosen].ravel(), quads.cells[chosen].ravel()
        indices = np.searchsorted(chosen, twins >> 2)
        in_piece = np.append(chosen, -2)[indices] == twins >> 2
        twin = np.where(in_piece, 4 * indices + (twins & 3), -1).astype(np.int32)
        piece = GraphPiece(quads.corners[corner], twin, np.argsort(corner, kind="stable"), corner, role)
        cells = Cells(*self._planes.take(chosen, axis=1)[:, None])
        return piece, cells, np.ascontiguousarray(quads.middles[chosen].T)

    def edit_box(self, box: Region, has_walls: bool) -> Region:
        """Return a box round the middles of the cells whose triangles may change if those in `box` do."""
        quads, box = self.quads, np.clip(grown(box, CLEARING * self.spacing * has_walls), -1e9, 1e9)  # type: ignore[assignment]
        near = quads.within(grown(box, 4 * quads.radius))
        chosen: Any = quads.inside(near, box)
        for _ in range(2):
            chosen = np.isin(quads.cells[near], quads.cells[near[chosen]]).any(axis=1)
        points = np.vstack([quads.middles[near[chosen]], np.reshape(grown(box, quads.radius), (2, 2))])
        return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())

    def _resampled(self, points: Float64Array, shape: tuple[int, int]) -> Cells:
        """Return the graph's cells resampled to a lattice with no walls, for maps and distant chunks."""
        planes = blend_cells(self.quads, self._planes, 2.5 * self.level_step, points)
        height, _, _, shore, water = planes.reshape(-1, *shape)
        outside = np.isnan(height)
        height[outside] = min(self._heights.min(), self.rules.sea_level - _SHALLOWEST)
        shore[outside], water[outside] = plane.FAR, -self._water.gauge.freeboard
        return Cells(height, np.zeros(shape), np.zeros(shape), shore, water)

    def _shaped(
        self, points: Float64Array, heights: Float64Array, levels: Int64Array, before: int
    ) -> tuple[Terraced, Float64Array, Float64Array]:
        """Apply valleys, and the shapes before an index. A cell's `wall` is what is left of its cliffs."""
        valley, smooth = self._water.valley_at(points), heights[None].copy()
        plane.lower_land(valley, smooth, np.zeros_like(smooth))
        ground = Terraced(smooth.copy(), levels[None] + np.float64(0.5), 1 - valley[..., plane.PULL])
        shapes = self._shaper.sculptors(extent_of(points, 0.0), self.spacing)
        shared = Valley(valley, heights[None].copy(), smooth)
        self._shaper.shape_cells(shapes[shapes < before], points, self.spacing, ground, shared)
        return ground, smooth, valley
