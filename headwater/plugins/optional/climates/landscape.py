"""Where those biomes lie, and what grows in each."""

from typing import Any

import headwater as hw


def _tree(name: str, density: str, **settings: Any) -> hw.Scatter:
    """Return a rule that shares its candidates with the built-in trees."""
    defaults = {"reach": 2600, "clearance": 1.3, "scale": (0.7, 1.25), "stretch": 0.12, "tint": (0.88, 1.1)}
    return hw.Scatter(
        name, density=f"mask(plants, {density})", group="standing", spacing=6.5, **defaults | settings
    )


def _herb(name: str, spacing: float, density: str, **settings: Any) -> hw.Scatter:
    defaults = {"scale": (0.7, 1.4), "stretch": 0.2, "tint": (0.88, 1.1), "lean": 0.6, "clearance": 0.4}
    return hw.Scatter(name, spacing=spacing, density=f"mask(plants, {density})", **defaults | settings)


BIOMES = (
    hw.Biome(
        "conifer",
        moisture=(0.52, 1),
        temperature=(0.33, 0.52),
        strength=9,
        grass="#3f6440",
        dry_grass="#5d6d3c",
        earth=0.26,
        detail="0.4 * noise(19)",
        scatter=[
            _tree(
                "tree.spruce",
                "0.03 + 0.8 * smoothstep(grove, -0.75, -0.35)",
                slope=(0, 44),
                solid=(0.5, 18),
                wash="#22432f",
                wash_strength=0.95,
            ),
            _herb("fern", 1.3, "0.4 + 0.8 * clump"),
        ],
    ),
    hw.Biome(
        "autumn",
        moisture=(0.44, 0.8),
        temperature=(0.5, 1),
        elevation=(12, 400),
        where="smoothstep(noise(1700), 0.1, 0.3)",
        strength=8,
        grass="#85903f",
        dry_grass="#b0913f",
        earth=0.16,
        detail="0.28 * noise(24)",
        scatter=[
            _tree(
                "tree.maple",
                "0.02 + 0.62 * smoothstep(grove, -0.4, 0)",
                solid=(0.34, 6),
                wash="#a85f22",
                wash_strength=0.95,
            )
        ],
    ),
    hw.Biome(
        "tundra",
        temperature=(0, 0.3),
        strength=20,
        grass="#7d8558",
        dry_grass="#9c8a5e",
        rock=0.14,
        detail="0.35 * noise(11)",
        scatter=[_herb("heather", 1.4, "0.3 + 0.9 * clump", wash="#86584c", wash_strength=0.3)],
    ),
    hw.Biome(
        "snowfield",
        temperature=(0, 0.13),
        strength=400,
        grass="#b9c2cc",
        dry_grass="#b9c2cc",
        snow=1,
        detail="0.5 * noise(17)",
    ),
    hw.Biome(
        "steppe",
        moisture=(0.14, 0.31),
        temperature=(0.33, 1),
        strength=4,
        grass="#a5a355",
        dry_grass="#cdb66c",
        detail="0.18 * noise(40)",
        scatter=[
            _herb("tussock", 1.1, "0.35 + 0.8 * clump"),
            _herb("sage", 3.2, "0.25 * smoothstep(grove, -0.3, 0.5)", reach=260),
        ],
    ),
    hw.Biome(
        "desert",
        moisture=(0, 0.13),
        temperature=(0.36, 1),
        strength=14,
        grass="#b86a42",
        dry_grass="#d18d57",
        sand=0.85,
        rock=0.2,
        detail="0.45 * noise(26)",
        scatter=[
            _tree("tree.juniper", "0.05", layers=["grass", "earth", "sand"], solid=(0.3, 2)),
            _tree("cactus", "0.035", layers=["grass", "earth", "sand"], solid=(0.3, 4), reach=700),
            _herb("sage.desert", 3.6, "0.2 + 0.3 * clump", mesh="sage", layers=["earth", "sand"], reach=260),
        ],
    ),
)
