"""Where the built-in plants and rocks go. Within a group, an earlier rule has the first choice."""

from typing import Any

import headwater as hw

_WOODS = "smoothstep(grove + 1.5 * (moisture - 0.5), 0.12, 0.42)"
_GREENS = ((0.86, 0.92, 0.9), (1.16, 1.08, 0.92))


def _rule(name: str, density: str, **settings: Any) -> hw.Scatter:
    return hw.Scatter(name, density=f"mask(plants, {density})", **settings)


def _standing(name: str, density: str, **settings: Any) -> hw.Scatter:
    """Return a tree's or a boulder's rule. They share candidates, which leaves room to walk between them."""
    defaults = {"reach": 2600, "clearance": 1.3, "scale": (0.75, 1.25), "stretch": 0.12, "tint": _GREENS}
    defaults["layers"] = ["grass", "earth", "moor"]
    return _rule(name, density, group="standing", spacing=6.5, **{**defaults, **settings})


def _flower(name: str, wash: str, **settings: Any) -> hw.Scatter:
    return _rule(
        f"flower.{name}",
        f"(0.62 + 0.5 * clump) * (1 - 0.9 * {_WOODS})",
        pattern="grid",
        spacing=0.55,
        group="flowers",
        layers="grass",
        scale=(0.75, 1.25),
        tint=(0.92, 1.05),
        lean=0.3,
        reach=75,
        wash=wash,
        **{"wash_strength": 0.3, **settings},
    )


RULES = (
    _standing(
        "tree.pine",
        f"0.012 + 0.9 * smoothstep(temperature, 0.56, 0.42) * smoothstep(grove + moisture, 0.35, 0.7)"
        f" + 0.5 * {_WOODS} * smoothstep(noise(260), 0.3, 0.55)",
        biomes={"forest": 1, "meadow": 0.8, "scrub": 0.25, "alpine": 0.3},
        slope=(0, 40),
        solid=(0.3, 11),
        wash="#2f5538",
        wash_strength=0.85,
    ),
    _standing(
        "tree.birch",
        f"0.006 + 0.7 * {_WOODS} * smoothstep(noise(170), 0.1, 0.5)"
        " + 0.07 * smoothstep(water_distance, 40, 10)",
        biomes={"forest": 1, "meadow": 1, "wetland": 0.6},
        tint=((0.88, 0.95, 0.9), (1.16, 1.05, 0.85)),
        solid=(0.2, 8),
        wash="#5f8438",
        wash_strength=0.7,
    ),
    _standing(
        "tree.oak",
        f"0.012 + 0.6 * {_WOODS}",
        biomes={"forest": 1, "meadow": 0.9, "scrub": 0.3, "wetland": 0.2},
        scale=(0.75, 1.35),
        solid=(0.42, 5),
        wash="#3d6531",
        wash_strength=0.9,
    ),
    _standing(
        "tree.cypress",
        "0.004 + 0.4 * smoothstep(temperature, 0.52, 0.62) * smoothstep(grove, -0.3, 0.2)"
        " * smoothstep(noise(55), 0.4, 0.7)",
        biomes={"scrub": 1, "meadow": 0.3},
        solid=(0.3, 8),
    ),
    _standing(
        "rock",
        "0.012 + 0.3 * smoothstep(noise(70), 0.5, 0.8) + 0.12 * mountain",
        biomes={"*": 0.5, "scrub": 1, "alpine": 1},
        layers=["grass", "earth", "rock", "sand", "snow", "moor"],
        slope=(0, 42),
        scale=(0.55, 1.8),
        stretch=0.2,
        tint=((0.86, 0.88, 0.92), (1.06, 1.03, 0.98)),
        lean=1,
        reach=600,
        solid=(0.85, 0.9),
    ),
    _rule(
        "bush",
        f"(0.012 + {_WOODS} * (0.9 - 0.8 * {_WOODS}) + 0.2 * smoothstep(moisture, 0.4, 0.2))"
        " * smoothstep(clump, -0.2, 0.4)",
        spacing=2.8,
        biomes={"*": 1, "beach": 0.1, "alpine": 0.3},
        layers=["grass", "earth", "moor"],
        clearance=0.8,
        scale=(0.6, 1.45),
        stretch=0.2,
        tint=_GREENS,
        lean=0.6,
        reach=380,
    ),
    _rule(
        "stone",
        "(0.03 + 0.25 * mountain + 0.3 * smoothstep(water_distance, 20, 0)) * smoothstep(clump, 0.1, -0.5)",
        spacing=1.4,
        layers={"grass": 0.4, "earth": 1, "rock": 1, "sand": 0.8, "moor": 1},
        slope=(0, 45),
        clearance=0.25,
        scale=(0.4, 1.6),
        stretch=0.25,
        tint=(0.85, 1.05),
        lean=1,
        reach=70,
    ),
    _rule(
        "reed",
        "0.8 + 0.5 * clump",
        pattern="grid",
        spacing=0.5,
        patch_size=16,
        patch_cover=0.36,
        biomes={"*": 1, "beach": 0, "alpine": 0},
        layers=["grass", "earth", "sand"],
        water_distance=(0, 1.5),
        slope=(0, 45),
        scale=(0.65, 1.15),
        tint=_GREENS,
        reach=90,
    ),
    _flower("poppy", "#c8502e", patch_size=46, patch_cover=0.1, biomes={"meadow": 1, "scrub": 0.8}),
    _flower(
        "lupin",
        "#8878c4",
        patch_size=24,
        patch_cover=0.07,
        biomes={"meadow": 0.6, "forest": 0.7, "alpine": 0.5},
    ),
    _flower("buttercup", "#dcc83c", patch_size=38, patch_cover=0.14, biomes=["meadow", "wetland", "forest"]),
    _flower(
        "daisy", "#dfe2c4", patch_size=20, patch_cover=0.14, biomes={"*": 0.6, "beach": 0}, wash_strength=0.22
    ),
    _rule(
        "grass",
        "1",
        pattern="grid",
        spacing=0.18,
        layers={"grass": 1, "earth": 0.35, "rock": 0.2, "moor": 1},
        slope=(0, 90),
        scale=(0.7, 1.15),
        size="0.86 + 0.36 * clump - 0.25 * mountain",
        stretch=0.2,
        tint=((0.95, 0.98, 0.95), (1.08, 1.04, 0.96)),
        lean=0.3,
        reach=70,
    ),
)
