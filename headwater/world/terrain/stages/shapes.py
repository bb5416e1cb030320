"""The shapes' stages: authored shapes are indexed, copied by stamps, and sculpted into the cells."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.footprint import Footprint
from headwater.world.ecs.entities import FIRST_DERIVED_ID
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.windows import Sampled, Windows
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.provinces.province import MOST_WATERS, first_id
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.shapes.components import marks_of
from headwater.world.terrain.shapes.footprints import footprints_of
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.stamps import Stamper
from headwater.world.terrain.shapes.table import ShapeContext
from headwater.world.terrain.shapes.valleys import Valley
from headwater.world.terrain.stages.builtin_fields import field_set
from headwater.world.terrain.stages.relief import UnshapedFields
from headwater.world.terrain.water.network import WaterNetwork


class BroadHeight(NamedTuple):
    """The land's height with its shapes, but with no terraces, valleys or detail."""

    relief: Relief
    shaper: Shaper

    def at(self, points: Float64Array) -> Float64Array:
        """Return the height at each column (x, z) of `points`."""
        return self.shaper.shaped(points, self.relief.smooth_height(points))


class ShapeEntities(NamedTuple):
    """The components of the recipe's shapes, by the id of their entity."""

    footprints: dict[int, Footprint]
    shape_indices: dict[int, int]  # each footprint's place among the shapes
    marks: dict[int, Any]  # roads, plots, settlements and crowds


def index_shapes(blueprint: Blueprint, mesher: type[Mesher]) -> tuple[ShapeContext, Shaper]:
    """Check that the mesher allows every shape, and build their table and spatial index."""
    for shape in blueprint.shapes:
        mesher.check(shape)
    biomes = [biome.name for biome in blueprint.biomes]
    context = ShapeContext(blueprint.settings.cell_size, blueprint.layer_colors, biomes)
    return context, Shaper(blueprint.shapes, blueprint.settings, context)


def index_more_shapes(
    blueprint: Blueprint, mesher: type[Mesher], context: ShapeContext, graded: Shaper
) -> Shaper:
    """Add the shapes that a planner has appended. Those before keep their heights."""
    for shape in blueprint.shapes[len(graded.shapes) :]:
        mesher.check(shape)
    return Shaper(blueprint.shapes, blueprint.settings, context, graded.table)


def place_stamps(
    blueprint: Blueprint, grid: Grid, mesher: type[Mesher], shaper: Shaper, water: WaterNetwork
) -> tuple[Blueprint, Shaper]:
    """Add the copies of a new world's stamps to its shapes."""
    if blueprint.settings.stamps and (make := blueprint.make_shape):
        stamper = Stamper(blueprint.settings, grid, field_set(blueprint, grid, mesher, shaper), shaper, water)
        blueprint = blueprint._replace(shapes=(*blueprint.shapes, *stamper.shapes(make)))
        shaper = index_shapes(blueprint, mesher)[1]
    return blueprint._replace(make_shape=None), shaper


def shape_fields(
    blueprint: Blueprint, grid: Grid, mesher: type[Mesher], shaper: Shaper, unshaped: UnshapedFields
) -> FieldSet:
    """Make the fields in which `elevation` and `claim_distance` follow the shapes."""
    return field_set(blueprint, grid, mesher, shaper) if shaper.sculpts else unshaped


def describe_shapes(
    grid: Grid, relief: Relief, shaper: Shaper, water: WaterNetwork
) -> tuple[BroadHeight, ShapeEntities]:
    """Make the shapes' components, whose ids follow those of the rivers and lakes."""
    height, footprints = BroadHeight(relief, shaper), footprints_of(shaper)
    marks = marks_of(shaper, lambda places: height.at(places.T.copy()))
    if grid.territory:
        ids = {n: first_id(grid.territory.key) + MOST_WATERS + n for n in (*footprints, *marks)}
    else:
        ids = dict(zip((*footprints, *marks), itertools.count(FIRST_DERIVED_ID + len(water.plan.waters))))
    return height, ShapeEntities(
        {ids[n]: each for n, each in footprints.items()},
        {ids[n]: n for n in footprints},
        {ids[n]: each for n, each in marks.items()},
    )


def sculpt(shaper: Shaper, samples: Sampled, cells: Terraced, valley: Valley | None) -> Terraced:
    """Apply the shapes to the cells' heights and walls."""
    for layer in shaper.layers(samples.middles if isinstance(samples, Windows) else samples.region(0.0)):
        _sculpt_layer(layer, samples, cells, valley)
    return cells


def _sculpt_layer(shaper: Shaper, samples: Sampled, cells: Terraced, valley: Valley | None) -> None:
    if isinstance(samples, Windows):
        side = samples.each.rows
        for n in np.flatnonzero(shaper.reaches(samples.regions(), samples.spacing)).tolist():
            (i, j), rows = samples.corners[n].tolist(), slice(n * side, (n + 1) * side)
            part = valley and Valley(*(plane[rows] for plane in valley))
            _sculpt_layer(shaper, samples.each._replace(i=i, j=j), Terraced(*(p[rows] for p in cells)), part)
        return
    chosen = shaper.sculptors(samples.region(0.0), samples.spacing)
    if chosen.size:
        shaper.shape_cells(chosen, samples.points(), samples.spacing, cells, valley)
