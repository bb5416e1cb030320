"""The `earth` preset's thick woods, and the biomes of land that a map shows to be built on or grazed."""

import headwater as hw

_GARDEN_TREES = hw.Scatter(
    "tree.garden",
    mesh="tree.birch",
    spacing=11,
    density="mask(plants, 0.3 * smoothstep(claim_distance, 3, 6))",
    scale=(0.6, 1.0),
    stretch=0.12,
    tint=((0.8, 0.9, 0.85), (1.1, 1.05, 0.85)),
    solid=(0.2, 8),
    clearance=2,
    reach=1500,
)


def earth(app: hw.Registry) -> None:
    app.add_biome(hw.Biome("town", where=0, grass="#6f9c45", dry_grass="#8fa550", scatter=[_GARDEN_TREES]))
    app.add_biome(hw.Biome("pasture", where=0, grass="#7aa548", dry_grass="#a3ad58"))
