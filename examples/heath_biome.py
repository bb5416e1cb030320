"""Add a biome with its own ground and plants. Walk in it with `headwater walk --plugin heath_biome.py`."""

from collections import Counter

import numpy as np

import headwater as hw

HEATHER = hw.Scatter(
    "heather",
    mesh="bush",
    spacing=1.6,
    density="smoothstep(clump, -0.3, 0.3)",
    scale=(0.25, 0.5),
    tint=((1.3, 0.6, 1.7), (1.7, 0.8, 2.0)),
    wash="#85607f",
    wash_strength=0.7,
)


def plugin(app: hw.Registry) -> None:
    colors = {"grass": "#6f7248", "dry_grass": "#8f7f5a"}
    app.add_biome(
        hw.Biome("heath", moisture=(0.2, 0.6), elevation=(20, 140), strength=4, scatter=[HEATHER], **colors)
    )
    app.add_layer(
        hw.Layer("peat", color="#43362b", weight="smoothstep(noise(40), 0.6, 0.7) * threshold(elevation, 20)")
    )


if __name__ == "__main__":
    with hw.World("continent", plugins=[plugin]) as world:
        ground = world.terrain.sample(*np.random.default_rng(1).uniform(-4000, 4000, (2, 300)))
        print("Of 300 places:", Counter(ground.biome.tolist()).most_common())
