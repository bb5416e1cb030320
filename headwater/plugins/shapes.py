"""The built-in kinds of shape, and the fields, lawns, orchards, hedges and flowerbeds that can be painted."""

import re
from functools import partial

import headwater as hw

_BEDDING = {"poppy": 0.3, "lupin": 0.25, "buttercup": 0.35, "daisy": 0.5}  # each takes from what is left
_HEDGE_TINT = (0.8, 0.88, 0.84), (1.08, 1.04, 0.9)
_hedge = partial(hw.Scatter, layers="hedge", stretch=0.2, tint=_HEDGE_TINT)
_blades = partial(hw.Scatter, mesh="grass", pattern="grid")
_apples = partial(hw.Scatter, mesh="tree.apple", scale=(0.85, 1.2), reach=1200, solid=(0.2, 2.5))
_flowers = partial(hw.Scatter, group="bedding", pattern="grid", layers="flowerbed", scale=(0.9, 1.35))


def shapes(app: hw.Registry) -> None:
    for name in hw.shapes.__all__:  # a kind's name is its class's in snake case
        app.add_shape(getattr(hw.shapes, name), re.sub(r"\B(?=[A-Z])", "_", name).lower())
    app.add_layer(hw.Layer("field", color="#d2b45a"))
    app.add_layer(hw.Layer("flowerbed", color="#66683c"))
    app.add_layer(hw.Layer("lawn", color="#6f9843"))
    app.add_layer(hw.Layer("orchard", color="#789a48"))
    app.add_layer(hw.Layer("hedge", color="#41602f"))
    app.require("plants")
    app.add_scatter(_hedge("hedgerow", mesh="bush", spacing=1.5, scale=(1.15, 1.6), reach=600))
    oaks = partial(_hedge, mesh="tree.oak", scale=(0.6, 1.0), reach=1500, solid=(0.42, 5))
    app.add_scatter(oaks("tree.hedgerow", spacing=6, density=0.25))
    app.add_scatter(_blades("turf", spacing=0.18, layers=["lawn", "orchard"], scale=(0.3, 0.5)))
    app.add_scatter(_apples("tree.specimen", spacing=11, density=0.3, layers="lawn", clearance=3))
    orchard = partial(_apples, pattern="rows", rows="(0.8 * x + 0.6 * z) / 9", layers="orchard")
    app.add_scatter(orchard("tree.apple", spacing=6.5, clearance=2.5))
    # Blades take the colour of the ground, so a field is whatever crop it is painted as.
    app.add_scatter(_blades("crop", spacing=0.17, layers="field", scale=(1.5, 1.9), tint=(0.95, 1.1)))
    for name, share in _BEDDING.items():
        density = f"{share} * (1 + 2 * noise(5))"
        app.add_scatter(_flowers(f"bedding.{name}", mesh=f"flower.{name}", spacing=0.3, density=density))
