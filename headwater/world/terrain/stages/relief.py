"""The relief's stages: the recipe's fields give a smooth height, which is cut into terraces."""

from typing import NewType

from headwater.arrays import Float64Array
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.windows import Sampled
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Mesher, Valleys
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.stages.builtin_fields import field_set
from headwater.world.terrain.stages.water_fraction import lift_for

UnshapedFields = NewType("UnshapedFields", FieldSet)
"""The recipe's fields as they are with no shapes."""
SmoothGround = NewType("SmoothGround", Float64Array)
"""The height before terracing, and the detail that is added after it, as [field, row, column]."""


def meet_water_fraction(blueprint: Blueprint, grid: Grid, mesher: type[Mesher], shaper: Shaper) -> Blueprint:
    """Find how far a new world must be lifted to have its share of sea."""
    settings, lift = blueprint.settings, blueprint.lift
    if lift is None and settings.water_fraction is not None:
        unlifted = Relief(settings, field_set(blueprint, grid, mesher), 0.0, mesher.terraced)
        lift = lift_for(settings.water_fraction, settings.sea_level, grid, unlifted, shaper)
    return blueprint._replace(lift=lift or 0.0)


def compile_fields(blueprint: Blueprint, grid: Grid, mesher: type[Mesher]) -> UnshapedFields:
    """Compile the recipe's fields as they are before any shape acts."""
    return UnshapedFields(field_set(blueprint, grid, mesher))


def build_relief(blueprint: Blueprint, fields: UnshapedFields, mesher: type[Mesher]) -> Relief:
    return Relief(blueprint.settings, fields, blueprint.lift or 0.0, mesher.terraced)


def read_height(relief: Relief, samples: Sampled) -> SmoothGround:
    """Sample the smooth height and its detail."""
    return SmoothGround(relief.read(samples))


def drop_detail(ground: SmoothGround) -> SmoothGround:
    """Zero the detail, so that roads and landmarks are graded on smooth ground."""
    ground[1] = 0
    return ground


def cut_terraces(relief: Relief, samples: Sampled, ground: SmoothGround, valleys: Valleys) -> Terraced:
    return relief.terrace(samples, ground, valleys)
