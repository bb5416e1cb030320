"""The two stages that build a block. The systems and on-the-spot queries call the same ones."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.chunk import Block
from headwater.components.surface import LAYERS, Surface
from headwater.world.climate.climate import Climate, Country
from headwater.world.climate.water_distance import WaterDistance
from headwater.world.fields.grids import Samples, require_finite
from headwater.world.land.blueprint import Blueprint
from headwater.world.land.flooding import lift_for
from headwater.world.land.grid import Grid, on_grid
from headwater.world.land.layers import overlay
from headwater.world.land.naming import field_set
from headwater.world.land.painting import Paint, Sources, paint_vertices
from headwater.world.land.relief import Relief
from headwater.world.land.terracing import Terraced
from headwater.world.meshing.binning import measure_heights
from headwater.world.meshing.builder import TOP
from headwater.world.meshing.lattice import HALO_CELLS, Cells, lattice_patch
from headwater.world.meshing.patch import Patch
from headwater.world.meshing.refine import refine_patch
from headwater.world.planning.rivers import plan_water
from headwater.world.scatter.scatterer import Scatterer
from headwater.world.shapes import kinds
from headwater.world.shapes.landmarks import Landmarks
from headwater.world.shapes.marking import paint
from headwater.world.shapes.settling import settle
from headwater.world.shapes.shaper import Shaper
from headwater.world.shapes.table import Known
from headwater.world.shapes.valleys import Valley
from headwater.world.water.carving import FAR, SHORE, cut_channels, lower_land
from headwater.world.water.network import WaterNetwork
from headwater.world.water.shapes import WaterPlan

_RIMMED_LEVELS = 2  # at coarser levels a wall's rim is thinner than a pixel


class Reading(NamedTuple):
    """Everything that the recipe says about some cells."""

    samples: Samples
    cells: Cells
    country: Country
    valley: Float64Array


@dataclass(frozen=True, eq=False)
class Draft:
    """A block's cells and corners. A chunk holds it between generation and refinement."""

    block: Block
    patch: Patch
    reading: Reading


class Land:
    """A recipe with its water planned, ready to build any block. Both stages are pure, for any thread."""

    def __init__(self, blueprint: Blueprint) -> None:
        settings, biomes, layers, catalogue, *_, lift, plan = blueprint
        self.settings, self.grid, sea = settings, Grid.of(settings), settings.sea_level
        colors = {**dict.fromkeys(LAYERS), **{layer.name: layer.color for layer in layers}}
        known = Known(settings.cell_size, colors, [biome.name for biome in biomes])
        self.shaper = shaper = Shaper(blueprint.shapes, settings, known)
        if lift is None and settings.water_fraction is not None:
            level = Relief(settings, field_set(blueprint, self.grid, 0.0), 0.0)
            lift = lift_for(settings.water_fraction, sea, self.grid, level, shaper)
        unshaped = field_set(blueprint, self.grid, lift := lift or 0.0)
        fields = field_set(blueprint, self.grid, lift, shaper) if shaper.sculpts else unshaped
        self.relief = Relief(settings, unshaped, lift)
        plan = plan or plan_water(settings, self.grid, self.relief, shaper)
        self.blueprint = blueprint._replace(lift=lift, plan=plan)
        self.water = WaterNetwork(plan, settings, self.relief.terrace_edges)
        settle(shaper, settings, self._beneath)
        self.landmarks, self.layer_names = Landmarks(shaper, catalogue), tuple(colors)
        self._layer_fields = [f"layers.{layer.name}.weight" for layer in layers]
        self._overlaid = not all(fields.is_zero(layer.weight) for layer in layers)
        self._layer_tape = fields.tape(self._layer_fields, ("x", "z", "water_distance"))
        planned = self.water
        if drawn := sum(isinstance(shape, kinds.River | kinds.Lake) for shape in blueprint.shapes):
            planned = WaterNetwork(WaterPlan(plan.waters[drawn:]), settings, self.relief.terrace_edges)
        nearness = WaterDistance(self.grid, settings, self.relief, shaper, planned)
        self.climate = Climate(fields, unshaped, biomes, nearness, shaper, settings.cell_size)
        self.scatterer = Scatterer(catalogue, fields, self.climate, self.water, shaper, self.grid, sea)
        ground = settings.ground
        self._paint = Paint(
            sea + ground.shore_height, sea + ground.snow_height, ground.rock_gradient, len(colors)
        )

    def broad_height(self, points: Float64Array) -> Float64Array:
        """With shapes, but without terraces, valleys or detail, at the columns (x, z) of `points`."""
        return self.shaper.shaped(points, self.relief.smooth_height(points))

    def read(self, samples: Samples) -> Reading:
        values, country, valley = (
            self.relief.read(samples),
            self.climate.over(samples),
            self.water.valley(samples),
        )
        self.climate.add_detail(country, samples, values[1])
        terraced = self._ground(
            samples, values, valley, self.shaper.sculptors(samples.region(0.0), samples.spacing)
        )
        water = np.full_like(terraced.height, -self.water.gauge.freeboard)
        if valley.size:
            cut_channels(valley, values[0], self.water.gauge, terraced.height, water)
        shore = valley[..., SHORE].copy() if valley.size else np.full_like(water, FAR)
        return Reading(samples, Cells(*terraced, shore, water), country, valley)

    def generate(self, block: Block) -> Draft:
        frame, side = self.grid.frame(block), block.size + 2 * HALO_CELLS
        reading = self.read(
            Samples(frame.spacing, 0.5, frame.offset_x, frame.offset_z, frame.i, frame.j, side, side)
        )
        return Draft(block, lattice_patch(reading.cells, frame), reading)

    def refine(self, draft: Draft) -> Surface:
        square, (samples, _, country, valley) = self.grid.square(draft.block), draft.reading
        x, z = on_grid(square[0]), on_grid(square[1])
        rim = self.settings.ground.rim_depth if draft.block.level < _RIMMED_LEVELS else 0.0
        mesh, own = refine_patch(draft.patch, square, (x, z), rim)
        sources = Sources(country.looks, country.nodes, valley, samples)
        layers, tints = paint_vertices(mesh, (x, z), sources, self._paint)
        painters = self.shaper.painters(square, samples.spacing)
        if self._overlaid or painters.size:
            points = np.ascontiguousarray((mesh.positions[:, ::2] + np.array([x, z])).T)
            if self._overlaid:
                weights = self._layer_tape(self.climate.with_water(points))
                require_finite(self._layer_fields, weights, points)
                overlay(self.blueprint.layers, weights, layers, tints)
            paint(self.shaper.table, painters, points, samples.spacing, mesh.part == TOP, layers, tints)
        arrays = mesh.positions, mesh.normals, layers, tints, mesh.water, mesh.triangles
        surface = Surface(
            (x, 0.0, z), *arrays, own, mesh.outline, *measure_heights(mesh.positions, mesh.triangles)
        )
        if not valley.size:
            return surface
        return replace(surface, water=self.water.surface(surface, mesh, valley, samples, square))

    def _ground(
        self, samples: Samples, values: Float64Array, valley: Float64Array, shapes: Int64Array
    ) -> Terraced:
        """All but the channels. `values` are the smooth height and the detail, which the valley changes."""
        shared = Valley(valley, values[0].copy(), values[0]) if valley.size and shapes.size else None
        if valley.size:
            lower_land(valley, values[0], values[1])
        terraced = self.relief.terrace(samples, values, valley)
        if shapes.size:
            self.shaper.shape_cells(shapes, samples, terraced, shared)
        return terraced

    def _beneath(self, x: float, z: float, index: int) -> tuple[float, float]:
        samples = Samples(self.grid.cell_size, 0.0, x, z, 0, 0, 1, 1)
        values, shapes = self.relief.read(samples), self.shaper.sculptors((x, z, x, z), samples.spacing)
        values[1] = 0
        cell = self._ground(samples, values, self.water.valley(samples), shapes[shapes < index])
        height, tier, wall = (plane.item() for plane in cell)
        return height, height - wall * (0.5 - tier % 1)
