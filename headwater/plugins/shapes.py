"""The built-in kinds of shape, and the fields, lawns, orchards, hedges and flowerbeds that can be painted."""

import re
from typing import Any

import headwater as hw

_BEDDING = {"poppy": 0.3, "lupin": 0.25, "buttercup": 0.35, "daisy": 0.5}  # each takes from what is left


def shapes(app: hw.Registry) -> None:
    for name in hw.shapes.__all__:  # a kind's name is its class's in snake case
        app.add_shape(getattr(hw.shapes, name), re.sub(r"\B(?=[A-Z])", "_", name).lower())
    app.add_layer(hw.Layer("field", color="#d2b45a"))
    app.add_layer(hw.Layer("flowerbed", color="#66683c"))
    app.add_layer(hw.Layer("lawn", color="#6f9843"))
    app.add_layer(hw.Layer("orchard", color="#789a48"))
    app.add_layer(hw.Layer("hedge", color="#41602f"))
    app.require("plants")
    hedged: dict[str, Any] = {
        "layers": "hedge",
        "stretch": 0.2,
        "tint": ((0.8, 0.88, 0.84), (1.08, 1.04, 0.9)),
    }
    app.add_scatter(hw.Scatter("hedgerow", mesh="bush", spacing=1.5, scale=(1.15, 1.6), reach=600, **hedged))
    app.add_scatter(
        hw.Scatter(
            "tree.hedgerow",
            mesh="tree.oak",
            spacing=6,
            density=0.25,
            scale=(0.6, 1.0),
            reach=1500,
            solid=(0.42, 5),
            **hedged,
        )
    )
    app.add_scatter(
        hw.Scatter(
            "turf", mesh="grass", pattern="grid", spacing=0.18, layers=["lawn", "orchard"], scale=(0.3, 0.5)
        )
    )
    trees: dict[str, Any] = {"mesh": "tree.apple", "scale": (0.85, 1.2), "reach": 1200, "solid": (0.2, 2.5)}
    app.add_scatter(hw.Scatter("tree.specimen", spacing=11, density=0.3, layers="lawn", clearance=3, **trees))
    app.add_scatter(
        hw.Scatter(
            "tree.apple",
            pattern="rows",
            rows="(0.8 * x + 0.6 * z) / 9",
            spacing=6.5,
            layers="orchard",
            clearance=2.5,
            **trees,
        )
    )
    # Blades take the colour of the ground, so a field is whatever crop it is painted as.
    app.add_scatter(
        hw.Scatter(
            "crop",
            mesh="grass",
            pattern="grid",
            spacing=0.17,
            layers="field",
            scale=(1.5, 1.9),
            tint=(0.95, 1.1),
        )
    )
    for name, share in _BEDDING.items():
        app.add_scatter(
            hw.Scatter(
                f"bedding.{name}",
                mesh=f"flower.{name}",
                group="bedding",
                pattern="grid",
                spacing=0.3,
                density=f"{share} * (1 + 2 * noise(5))",
                layers="flowerbed",
                scale=(0.9, 1.35),
            )
        )
