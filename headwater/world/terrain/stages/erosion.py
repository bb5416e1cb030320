"""The erosion's stages: it is solved once on a coarse grid, and its gullies are added to each block."""

import math
from dataclasses import replace

from headwater.world.fields.grids import require_finite
from headwater.world.fields.heightmap import Heightmap
from headwater.world.fields.windows import Sampled, Windows
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.runtime import progress
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.erosion import gullies
from headwater.world.terrain.erosion.land import ErodedLand, grid_spacing
from headwater.world.terrain.erosion.rerouting import flow_along
from headwater.world.terrain.erosion.sampling import erode_grid, grid_points, read_formulas
from headwater.world.terrain.erosion.survey import surveyed
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.relief.relief import SMOOTH_HEIGHT, Relief
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.table import ShapeContext
from headwater.world.terrain.stages.builtin_fields import field_set
from headwater.world.terrain.stages.relief import SmoothGround, UnshapedFields, build_relief, compile_fields
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import Stream

LANDFORMS = kinds.Coastline, kinds.Ridge, kinds.HeightPoints
"""The shapes that erosion wears. The others act after it."""


def erode(
    blueprint: Blueprint, grid: Grid, mesher: type[Mesher], context: ShapeContext, shaper: Shaper
) -> tuple[Blueprint, Shaper]:
    """Erode a new world's height, with the shapes that draw its landforms, which the result replaces."""
    settings = blueprint.settings
    if settings.erosion and not blueprint.eroded:
        progress.report("Eroding the land")
        spacing, fields = grid_spacing(settings.erosion, grid), field_set(blueprint, grid, mesher)
        columns, rows = (
            max(math.ceil(2 * max(map(abs, grid.bounds[n::2])) / spacing - 1e-6) + 1, 4) for n in (0, 1)
        )
        points = grid_points(rows, columns, spacing)
        require_finite(["height"], height := fields.tape([SMOOTH_HEIGHT])(points), points, MAX_HEIGHT)
        if settings.erosion.surveyed:
            land = ErodedLand.of(
                surveyed(height.reshape(rows, columns), spacing, settings.sea_level), spacing
            )
            return blueprint._replace(eroded=land), shaper
        landforms = Shaper(
            [shape for shape in blueprint.shapes if isinstance(shape, LANDFORMS)], settings, context
        )
        height = landforms.shaped(points, height[0]).reshape(rows, columns)
        formulas = read_formulas(fields, points)
        eroded = erode_grid(height, formulas, spacing, settings.erosion, settings.sea_level, settings.seed)
        others = tuple(shape for shape in blueprint.shapes if not isinstance(shape, LANDFORMS))
        blueprint = blueprint._replace(eroded=ErodedLand.of(eroded, spacing), shapes=others)
        shaper = Shaper(others, settings, context) if landforms.shapes else shaper
    return blueprint, shaper


def follow_rivers(
    blueprint: Blueprint,
    grid: Grid,
    mesher: type[Mesher],
    water: WaterNetwork,
    fields: UnshapedFields,
    relief: Relief,
) -> tuple[Blueprint, UnshapedFields, Relief]:
    """Move a new world's `flow` onto its rivers, and make again what has read it."""
    if (land := blueprint.eroded) and blueprint.make_shape:
        courses = [each.xz - land.centre for each in water.plan.waters if isinstance(each, Stream)]
        blueprint = blueprint._replace(
            eroded=replace(land, flow=flow_along(land.flow, land.spacing, courses))
        )
        fields = compile_fields(blueprint, grid, mesher)
        relief = build_relief(blueprint, fields, mesher)
    return blueprint, fields, relief


def add_gullies(blueprint: Blueprint, samples: Sampled, ground: SmoothGround) -> SmoothGround:
    """Add the gullies to the detail, so that they fade out beside rivers."""
    if not (erosion := blueprint.settings.erosion):
        return ground
    seed = derive(blueprint.settings.seed, "gullies") % 2**31
    if blueprint.settings.provinces and (source := blueprint.atlas or blueprint.eroded):
        x, z = samples.points()
        ground[1] += source.gullies(x, z, samples.spacing, erosion.gullies, seed).reshape(ground[1].shape)
    elif land := blueprint.eroded:
        windows, grid = (
            Windows.of(samples),
            blueprint.heightmap or Heightmap(land.height, (land.spacing,) * 2),
        )
        if not erosion.surveyed:
            gullies.add_gullies(land.height, land.spacing, erosion.gullies, seed, windows, ground[1])
        elif min(grid.heights.shape) >= 4:
            gullies.add_between_samples(grid.heights, grid.spacing, erosion.gullies, seed, windows, ground[1])
    return ground
