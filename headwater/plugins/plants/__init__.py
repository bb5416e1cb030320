"""The built-in plants and rocks: their meshes, and the rules that scatter them."""

from functools import partial

import headwater as hw
from headwater.plugins.plants import herbs, rocks, trees
from headwater.plugins.plants.rules import RULES


def plants(app: hw.Registry) -> None:
    for tree in (trees.oak, trees.birch, trees.pine, trees.cypress, trees.apple):
        app.add_mesh(f"tree.{tree.__name__}", tree, variants=3)
    app.add_mesh("bush", trees.bush, variants=3)
    app.add_mesh("rock", rocks.boulder, variants=4)
    app.add_mesh("stone", rocks.stone, variants=2)
    app.add_mesh("grass", herbs.grass)
    app.add_mesh("reed", herbs.reeds, variants=2)
    app.add_mesh("flower.lupin", herbs.lupins)
    for name, bloom in herbs.BLOOMS.items():
        app.add_mesh(f"flower.{name}", partial(herbs.flowers, bloom))
    app.add_layer(hw.Layer("moor", color="#858350"))
    for rule in RULES:
        app.add_scatter(rule)
