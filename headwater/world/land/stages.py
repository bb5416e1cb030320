"""The two stages that build a block. The systems and on-the-spot queries call the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.chunk import Block
from headwater.components.surface import Surface
from headwater.world.climate.biome import Biome
from headwater.world.climate.climate import Climate, Country
from headwater.world.climate.water_distance import WaterDistance
from headwater.world.fields.grids import Samples
from headwater.world.land.flooding import lift_for
from headwater.world.land.grid import Grid, on_grid
from headwater.world.land.naming import field_set
from headwater.world.land.painting import Paint, Sources, paint_vertices
from headwater.world.land.relief import Relief
from headwater.world.meshing.binning import measure_heights
from headwater.world.meshing.lattice import HALO_CELLS, Cells, lattice_patch
from headwater.world.meshing.patch import Patch
from headwater.world.meshing.refine import refine_patch
from headwater.world.planning.rivers import plan_water
from headwater.world.recipes.settings import Settings
from headwater.world.scatter.catalogue import Catalogue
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

    def __init__(self, settings: Settings, biomes: Sequence[Biome], catalogue: Catalogue) -> None:
        self.settings, self.grid = settings, Grid.of(settings)
        fields, sea = field_set(settings, self.grid, biomes, catalogue.rules, 0.0), settings.sea_level
        self.relief = Relief(settings, fields, 0.0)
        if settings.water_fraction is not None:
            lift = lift_for(settings.water_fraction, sea, self.grid, self.relief)
            fields = field_set(settings, self.grid, biomes, catalogue.rules, lift)
            self.relief = Relief(settings, fields, lift)
        self.water = WaterNetwork(
            plan_water(settings, self.grid, self.relief), settings, self.relief.terrace_edges
        )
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
        arrays = mesh.positions, mesh.normals, layers, tints, mesh.water, mesh.triangles
        surface = Surface(
            (x, 0.0, z), *arrays, own, mesh.outline, *measure_heights(mesh.positions, mesh.triangles)
        )
        if not valley.size:
            return surface
        return replace(surface, water=self.water.surface(surface, mesh, valley, samples, square))
