"""The two stages that build a block. The systems and on-the-spot queries call the same ones."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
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
from headwater.world.land.palette import LAYER_COLORS
from headwater.world.land.relief import Relief
from headwater.world.land.shaping import Shaper
from headwater.world.meshing.binning import measure_heights
from headwater.world.meshing.lattice import HALO_CELLS, Cells, lattice_patch
from headwater.world.meshing.patch import Patch
from headwater.world.meshing.refine import refine_patch
from headwater.world.planning.rivers import plan_water
from headwater.world.scatter.scatterer import Scatterer
from headwater.world.water.carving import FAR, SHORE, cut_channels, lower_land
from headwater.world.water.network import WaterNetwork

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
        if lift is None and settings.water_fraction is not None:
            level = Relief(settings, field_set(blueprint, self.grid, 0.0), 0.0)
            lift = lift_for(settings.water_fraction, sea, self.grid, level)
        fields = field_set(blueprint, self.grid, lift := lift or 0.0)
        self.relief, self._shaper = Relief(settings, fields, lift), Shaper(blueprint.shapes)
        plan = plan or plan_water(settings, self.grid, self.relief)
        self.blueprint = blueprint._replace(lift=lift, plan=plan)
        self.water = WaterNetwork(plan, settings, self.relief.terrace_edges)
        self.layer_names = (*LAYERS, *(layer.name for layer in layers))
        self.layer_colors = np.vstack(
            [LAYER_COLORS, *(np.divide(x.color, 255) for x in layers)], dtype=np.float32
        )
        self._layer_fields = [f"layers.{layer.name}.weight" for layer in layers]
        self._layer_tape = fields.tape(self._layer_fields, ("x", "z", "water_distance"))
        nearness = WaterDistance(self.grid, settings.rivers.spacing, self.relief, self.water, sea)
        self.climate = Climate(fields, biomes, nearness, settings.cell_size)
        self.scatterer = Scatterer(catalogue, fields, self.climate, self.water, self.grid, sea)
        ground = settings.ground
        self._paint = Paint(sea + ground.shore_height, sea + ground.snow_height, ground.rock_gradient)

    def read(self, samples: Samples) -> Reading:
        values, country, valley = (
            self.relief.read(samples),
            self.climate.over(samples),
            self.water.valley(samples),
        )
        self.climate.add_detail(country, samples, values[1])
        if valley.size:
            lower_land(valley, values[0], values[1])
        terraced = self.relief.terrace(samples, values, valley)
        self._shaper.apply(samples, terraced.height)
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
        if self._layer_fields:
            points = np.ascontiguousarray((mesh.positions[:, ::2] + np.array([x, z])).T)
            weights = self._layer_tape(self.climate.with_water(points))
            require_finite(self._layer_fields, weights, points)
            layers = overlay(self.blueprint.layers, weights, layers, tints)
        arrays = mesh.positions, mesh.normals, layers, tints, mesh.water, mesh.triangles
        surface = Surface(
            (x, 0.0, z), *arrays, own, mesh.outline, *measure_heights(mesh.positions, mesh.triangles)
        )
        if not valley.size:
            return surface
        return replace(surface, water=self.water.surface(surface, mesh, valley, samples, square))
