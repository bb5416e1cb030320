"""The two stages that build a block. The systems and on-the-spot queries call the same ones."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.components.chunk import CHUNK_CELLS, COARSEST_LEVEL, Block
from headwater.components.surface import LAYERS, Surface, WaterSurface
from headwater.world.boxes import grown
from headwater.world.climate.climate import Climate, Country
from headwater.world.climate.water_distance import WaterDistance
from headwater.world.density.ground import MARGIN, Cubes, DensityGround
from headwater.world.editing.revision import UNEDITED, Place, Revision
from headwater.world.entities import FIRST_DERIVED_ID
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.grids import Samples, require_finite, sample_points
from headwater.world.graphs.ground import BESIDE_RADII, GraphGround
from headwater.world.graphs.levels import grid_of, read_levels
from headwater.world.land.blueprint import Blueprint
from headwater.world.land.cache import SurfaceCache
from headwater.world.land.finishing import Cut, finish_cells, finish_mesh, finish_patch
from headwater.world.land.flooding import lift_for
from headwater.world.land.grid import on_grid
from headwater.world.land.layers import overlay
from headwater.world.land.naming import field_set
from headwater.world.land.painting import Paint, Sources
from headwater.world.land.relief import Relief
from headwater.world.land.terracing import Terraced
from headwater.world.meshing.binning import index_triangles
from headwater.world.meshing.builder import TOP
from headwater.world.meshing.graph import graph_patch
from headwater.world.meshing.lattice import HALO_CELLS, Cells
from headwater.world.meshing.patch import Patch
from headwater.world.planning.rivers import plan_water
from headwater.world.scatter.scatterer import Scatterer
from headwater.world.shapes import kinds
from headwater.world.shapes.landmarks import footprints_of
from headwater.world.shapes.marks import marks_of
from headwater.world.shapes.sculpting import CLEARING
from headwater.world.shapes.settling import settle
from headwater.world.shapes.shaper import Shaper
from headwater.world.shapes.stamping import Stamper
from headwater.world.shapes.table import Known
from headwater.world.shapes.valleys import Valley
from headwater.world.water.carving import FAR, NO_VALLEY, SHORE, cut_channels, lower_land
from headwater.world.water.network import WaterNetwork, joined_valleys
from headwater.world.water.shapes import WaterPlan

_RIMMED_LEVELS = 2  # at coarser levels a wall's rim is thinner than a pixel
_GRAPH_LEVELS = 2  # coarser chunks of a graph are resampled to a lattice


class Reading(NamedTuple):
    """Everything that the recipe and the edits say about some cells."""

    cells: Cells
    country: Country
    valley: Float64Array


class Draft(NamedTuple):
    """A block's cells, perhaps among its neighbours'. A chunk holds it between generation and refinement."""

    block: Block
    ground: Cells | Patch | Cubes
    samples: Samples
    country: Country
    valley: Float64Array
    revision: Revision


class Land:
    """A recipe with its water planned, ready to build any block. Both stages are pure, for any thread."""

    def __init__(self, blueprint: Blueprint, before: "Land | None" = None) -> None:
        """`before` is the same land without its last shapes, which move no water."""
        settings, biomes, layers, catalogue, *_, levels, lift, plan, _, make_shape = blueprint
        self.settings, self.grid, sea = settings, grid_of(settings, levels), settings.sea_level
        colors = {**dict.fromkeys(LAYERS), **{layer.name: layer.color for layer in layers}}
        self.known = Known(settings.cell_size, colors, [biome.name for biome in biomes])
        self.shaper = shaper = Shaper(blueprint.shapes, settings, self.known)
        if lift is None and settings.water_fraction is not None:
            level = Relief(settings, field_set(blueprint, self.grid, 0.0), 0.0)
            lift = lift_for(settings.water_fraction, sea, self.grid, level, shaper)
        lift = lift or 0.0
        self.unshaped: FieldSet = before.unshaped if before else field_set(blueprint, self.grid, lift)
        self.relief: Relief = before.relief if before else Relief(settings, self.unshaped, lift)
        unshaped = self.unshaped
        plan = plan or plan_water(settings, self.grid, self.relief, shaper)
        self.water: WaterNetwork = (
            before.water if before else WaterNetwork(plan, settings, self.relief.terrace_edges)
        )
        self.graph = None
        self.is_lattice = not (settings.graph or settings.density)
        if settings.stamps and make_shape:
            stamper = Stamper(
                settings, self.grid, field_set(blueprint, self.grid, lift, shaper), shaper, self.water
            )
            blueprint = blueprint._replace(shapes=(*blueprint.shapes, *stamper.shapes(make_shape)))
            self.shaper = shaper = Shaper(blueprint.shapes, settings, self.known)
        fields = field_set(blueprint, self.grid, lift, shaper) if shaper.sculpts else unshaped
        if settings.graph:
            levels = read_levels(settings, settings.graph.step, levels, self.relief.smooth_height)
            self.graph = GraphGround(settings, settings.graph, levels, shaper, self.water)
        self.blueprint = blueprint._replace(levels=levels, lift=lift, plan=plan, make_shape=None)
        self.density = settings.density and DensityGround(
            settings.density, self.grid, unshaped, self.relief, shaper
        )
        settle(shaper, settings, (self.graph or self.density or self).beneath)
        if self.graph:
            self.graph.finish(self.relief.detail(np.ascontiguousarray(self.graph.quads.middles.T)))
        standing, first = footprints_of(shaper), FIRST_DERIVED_ID + len(plan.waters)
        self.footprints = dict(enumerate(standing.values(), first))
        self.landmark_shapes = dict(enumerate(standing, first))  # each entity's place among the shapes
        marks = marks_of(shaper, lambda places: self.broad_height(places.T.copy()))
        self.marks = dict(enumerate(marks, first + len(standing)))
        self.layer_names = tuple(colors)
        self._layer_fields = [f"layers.{layer.name}.weight" for layer in layers]
        self._overlaid = not all(fields.is_zero(layer.weight) for layer in layers)
        self._layer_tape = fields.tape(self._layer_fields, ("x", "z", "water_distance"))
        planned = self.water
        if drawn := sum(isinstance(shape, kinds.River | kinds.Lake) for shape in blueprint.shapes):
            planned = WaterNetwork(WaterPlan(plan.waters[drawn:]), settings, self.relief.terrace_edges)
        nearness = (
            before.nearness if before else WaterDistance(self.grid, settings, self.relief, shaper, planned)
        )
        self.nearness: WaterDistance = nearness
        self.climate = Climate(fields, unshaped, biomes, nearness, shaper, settings.cell_size)
        self.scatterer = Scatterer(catalogue, fields, self.climate, self.water, shaper, self.grid, sea)
        ground = settings.ground
        self._paint = Paint(
            sea + ground.shore_height, sea + ground.snow_height, ground.rock_gradient, sea, len(colors)
        )

    @property
    def overhang(self) -> float:
        """Cells by which a chunk's own triangles may reach past its square."""
        return BESIDE_RADII * self.graph.quads.radius / self.grid.cell_size if self.graph else 1.0

    @cached_property
    def edit_margins(self) -> list[float]:
        """For each level, the metres past an edit's box within which it can change a chunk."""
        margins = [(HALO_CELLS + CLEARING) * self.grid.spacing(level) for level in range(COARSEST_LEVEL + 1)]
        if self.graph:  # where the box includes the cells that share a changed corner or curve
            margins[:_GRAPH_LEVELS] = [self.overhang * self.grid.spacing(n) for n in range(_GRAPH_LEVELS)]
        return [margin + MARGIN for margin in margins] if self.density else margins

    def broad_height(self, points: Float64Array) -> Float64Array:
        """With shapes, but without terraces, valleys or detail, at the columns (x, z) of `points`."""
        return self.shaper.shaped(points, self.relief.smooth_height(points))

    def read(
        self, samples: Samples, revision: Revision = UNEDITED, memory: SurfaceCache | None = None
    ) -> Reading:
        country, valley = self.climate.over(samples, revision), self.water.valley(samples)
        if self.density:
            level = np.zeros((samples.rows, samples.columns))
            return Reading(
                Cells(self.heights(samples, revision), level, level, level + FAR, level), country, valley
            )
        if self.graph:
            cells = self.graph.resampled(sample_points(samples, 0), (samples.rows, samples.columns))
        else:
            cells = self._lattice_cells(samples, country, valley)
        if revision.edits:
            place = Place(
                sample_points(samples, 0), samples.spacing, lambda net: net.valley(samples), self.water.gauge
            )
            revision.shape_cells(cells, place, (memory, samples))
        return Reading(cells, country, joined_valleys(valley, revision.waters, samples))

    def heights(self, samples: Samples, revision: Revision) -> Float64Array:
        """Those that `read` gives. They are quicker where the biomes' detail is too fine to show."""
        if self.density:
            heights = self.density.heights(sample_points(samples, 0), samples.spacing, revision).ground
            return heights.reshape(samples.rows, samples.columns)
        if self.graph or revision.edits or samples.spacing <= self.climate.pitch:
            return self.read(samples, revision).cells.height
        shapes = self.shaper.sculptors(samples.region(0.0), samples.spacing)
        return self._ground(samples, self.relief.read(samples), self.water.valley(samples), shapes).height

    def generate(
        self, block: Block, revision: Revision = UNEDITED, memory: SurfaceCache | None = None
    ) -> Draft:
        """`memory` may keep the cells as they stand after these edits, for the next."""
        frame, graph = self.grid.frame(block), self.graph if block.level < _GRAPH_LEVELS else None
        more = max(math.ceil(2.4 * graph.quads.radius / frame.spacing) + 1 - HALO_CELLS, 0) if graph else 0
        side, i, j = block.size + 2 * (HALO_CELLS + more), frame.i - more, frame.j - more
        samples = Samples(frame.spacing, 0.5, frame.offset_x, frame.offset_z, i, j, side, side)
        if self.density:
            cubes = self.density.generate(block, revision)
            return Draft(block, cubes, samples, self.climate.over(samples, revision), NO_VALLEY, revision)
        if not graph:
            cells, country, valley = self.read(samples, revision, memory)
            return Draft(block, cells, samples, country, valley, revision)
        piece, cells, points = graph.piece(self.grid.square(block))
        gauge = self.water.gauge._replace(bank=self.water.gauge.floor)
        place = Place(points, graph.spacing, lambda net: net.valley_at(points), gauge)
        revision.shape_cells(cells, place, (memory, samples))
        valley = joined_valleys(self.water.valley(samples), revision.waters, samples)
        patch, country = graph_patch(piece, cells, graph.rules), self.climate.over(samples, revision)
        return Draft(block, patch, samples, country, valley, revision)

    def generate_together(self, blocks: Sequence[Block]) -> list[Draft]:
        """Unedited neighbours on a lattice, of one level and size. They share their halos and their calls."""
        frame, size = self.grid.frame(blocks[0]), blocks[0].size
        across, down = [block.i * size for block in blocks], [block.j * size for block in blocks]
        i, j = min(across) - HALO_CELLS, min(down) - HALO_CELLS
        columns, rows = max(across) + size + HALO_CELLS - i, max(down) + size + HALO_CELLS - j
        samples = Samples(frame.spacing, 0.5, frame.offset_x, frame.offset_z, i, j, columns, rows)
        cells, country, valley = self.read(samples)
        return [Draft(block, cells, samples, country, valley, UNEDITED) for block in blocks]

    def refine(self, draft: Draft) -> Surface:
        block, ground, samples, country, valley, revision = draft
        square, rim = self.grid.square(block), self.settings.ground.rim_depth * (block.level < _RIMMED_LEVELS)
        (x, z), hems = (on_grid(square[0]), on_grid(square[1])), None
        rest = Cut(square, (x, z), rim), Sources(country.looks, country.nodes, valley, samples), self._paint
        if isinstance(ground, Cells):
            made = finish_cells(ground, self.grid.frame(block), block.size + 2 * HALO_CELLS, *rest)
        elif isinstance(ground, Patch):
            made = finish_patch(ground, *rest)
        elif self.density:
            mesh, hems = self.density.refine(ground, square, revision)
            made = finish_mesh(mesh, *rest)
            self.density.darken(ground, square, revision, mesh.positions, made.looks)
        mesh, own, (layers, tints), heights, _ = made
        water = WaterSurface(*made.water)

        def vertices() -> tuple[Float64Array, BoolArray]:
            return np.ascontiguousarray((mesh.positions[:, ::2] + np.array([x, z])).T), mesh.part == TOP

        if self._overlaid and len(layers):
            weights = self._layer_tape(self.climate.with_water(points := vertices()[0]))
            require_finite(self._layer_fields, weights, points)
            overlay(self.blueprint.layers, weights, layers, tints)
        near = (
            grown(square, HALO_CELLS * samples.spacing) if isinstance(ground, Cells) else samples.region(0.0)
        )
        revision.paint(self.shaper, near, samples.spacing, vertices, (layers, tints))
        if not len(layers):  # a graph may leave a square bare
            heights = self.settings.sea_level, self.settings.sea_level, 0.0
        if valley.size and not self.water.has_channels(samples):
            index = index_triangles(mesh.positions, mesh.triangles, (x, 0.0, z), square, CHUNK_CELLS)
            for each in (self.water, *revision.waters):
                water = each.with_ribbons(water, index, square)
        arrays = mesh.positions, mesh.normals, layers, tints, mesh.water, mesh.triangles
        wet = water if len(water.triangles) else None
        return Surface((x, 0.0, z), *arrays, own, mesh.outline, *heights, wet, revision, hems)

    def _lattice_cells(self, samples: Samples, country: Country, valley: Float64Array) -> Cells:
        values = self.relief.read(samples)
        self.climate.add_detail(country, samples, values[1])
        terraced = self._ground(
            samples, values, valley, self.shaper.sculptors(samples.region(0.0), samples.spacing)
        )
        water = np.full_like(terraced.height, -self.water.gauge.freeboard)
        if valley.size:
            cut_channels(valley, values[0], self.water.gauge, terraced.height, water)
        shore = valley[..., SHORE].copy() if valley.size else np.full_like(water, FAR)
        return Cells(*terraced, shore, water)

    def _ground(
        self, samples: Samples, values: Float64Array, valley: Float64Array, shapes: Int64Array
    ) -> Terraced:
        """All but the channels. `values` are the smooth height and the detail, which the valley changes."""
        shared = Valley(valley, values[0].copy(), values[0]) if valley.size and shapes.size else None
        if valley.size:
            lower_land(valley, values[0], values[1])
        terraced = self.relief.terrace(samples, values, valley)
        if shapes.size:
            self.shaper.shape_cells(shapes, sample_points(samples, 0), samples.spacing, terraced, shared)
        return terraced

    def beneath(self, x: float, z: float, index: int) -> tuple[float, float]:
        samples = Samples(self.grid.cell_size, 0.0, x, z, 0, 0, 1, 1)
        values, shapes = self.relief.read(samples), self.shaper.sculptors((x, z, x, z), samples.spacing)
        values[1] = 0
        cell = self._ground(samples, values, self.water.valley(samples), shapes[shapes < index])
        height, tier, wall = (plane.item() for plane in cell)
        return height, height - wall * (0.5 - tier % 1)
