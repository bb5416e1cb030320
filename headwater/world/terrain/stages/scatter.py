"""The stage that prepares a world's scatter rules. They run later, on each finished surface."""

from headwater.world.fields.compiler import FieldSet
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.scatter.scatterer import Scatterer
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.water.network import WaterNetwork


def build_scatterer(
    blueprint: Blueprint, grid: Grid, fields: FieldSet, climate: Climate, water: WaterNetwork, shaper: Shaper
) -> Scatterer:
    return Scatterer(blueprint.catalogue, fields, climate, water, shaper, grid, blueprint.settings.sea_level)
