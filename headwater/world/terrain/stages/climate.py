"""The climate's stages: the distance to water, the blend of biomes, and the detail that they add."""

from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.grids import Samples
from headwater.world.fields.windows import Sampled, Windows
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.climate.climate import BiomeMap, Climate, Roughness
from headwater.world.terrain.climate.water_distance import WaterDistance
from headwater.world.terrain.edits.revision import Revision
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.stages.relief import SmoothGround, UnshapedFields
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import WaterPlan


def map_water_distance(
    blueprint: Blueprint, grid: Grid, relief: Relief, shaper: Shaper, water: WaterNetwork
) -> WaterDistance:
    """Map the distance to the sea and planned water, but not drawn water, which would alter far climates."""
    if drawn := sum(isinstance(shape, kinds.River | kinds.Lake) for shape in blueprint.shapes):
        water = WaterNetwork(WaterPlan(water.plan.waters[drawn:]), blueprint.settings, relief.terrace_edges)
    return WaterDistance(grid, blueprint.settings, relief, shaper, water)


def build_climate(
    blueprint: Blueprint, fields: FieldSet, unshaped: UnshapedFields, water: WaterDistance, shaper: Shaper
) -> Climate:
    return Climate(fields, unshaped, blueprint.biomes, water, shaper, blueprint.settings.cell_size)


def map_biomes(climate: Climate, samples: Samples, revision: Revision) -> tuple[BiomeMap, Roughness]:
    """Blend the biomes over a block's samples."""
    return climate.over(samples, revision)


def map_roughness(climate: Climate, windows: Windows) -> Roughness:
    """Blend only what the height needs of the biomes."""
    return climate.roughness(windows)


def add_detail(
    climate: Climate, roughness: Roughness, samples: Sampled, ground: SmoothGround
) -> SmoothGround:
    """Add the biomes' own height noise to the ground's detail."""
    climate.add_detail(roughness, samples, ground[1])
    return ground
