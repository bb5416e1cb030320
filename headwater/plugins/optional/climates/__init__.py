"""Six more biomes and their plants: conifer forest, autumn woods, tundra, snow, steppe and desert."""

import headwater as hw
from headwater.plugins.optional.climates import meshes
from headwater.plugins.optional.climates.landscape import BIOMES


def climates(app: hw.Registry) -> None:
    for tree in (meshes.spruce, meshes.maple, meshes.juniper):
        app.add_mesh(f"tree.{tree.__name__}", tree, variants=3)
    for herb in (meshes.fern, meshes.sage, meshes.heather, meshes.tussock, meshes.cactus):
        app.add_mesh(herb.__name__, herb, variants=2)
    for biome in BIOMES:
        app.add_biome(biome)
