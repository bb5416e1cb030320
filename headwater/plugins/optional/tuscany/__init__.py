"""Tuscany's biomes, crops, trees and farmhouses. The `tuscany` preset says where each goes."""

import functools

import headwater as hw
from headwater.plugins.optional.tuscany import farmhouse, meshes
from headwater.plugins.optional.tuscany.landscape import BIOMES, LAYERS, RULES

_farmhouse = functools.cache(farmhouse.farmhouse)


def tuscany(app: hw.Registry) -> None:
    app.add_mesh("farmhouse", _farmhouse, variants=3)
    app.add_mesh("tree.olive", meshes.olive, variants=3)
    app.add_mesh("tree.stone_pine", meshes.stone_pine, variants=2)
    app.add_mesh("vine", meshes.vine, variants=2)
    app.add_mesh("bale", meshes.bale)
    for biome in BIOMES:
        app.add_biome(biome)
    for layer in LAYERS:
        app.add_layer(layer)
    for rule in RULES:
        app.add_scatter(rule)
