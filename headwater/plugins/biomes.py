"""The built-in biomes. Meadow comes first, so it also takes whatever climate no other does."""

import math

import headwater as hw

BIOMES = (
    hw.Biome(
        "meadow",
        moisture=(0.33, 0.6),
        grass="#64904a",
        dry_grass="#92a254",
        detail="0.2 * fbm(36, octaves=2)",
    ),
    hw.Biome(
        "forest", moisture=(0.6, 1), grass="#4b7645", dry_grass="#688849", detail="0.32 * fbm(24, octaves=2)"
    ),
    hw.Biome(
        "scrub",
        moisture=(0, 0.33),
        grass="#8f9650",
        dry_grass="#b5a35c",
        earth=0.24,
        detail="0.26 * fbm(17, octaves=2)",
    ),
    hw.Biome(
        "wetland",
        moisture=(0.68, 1),
        elevation=(-5, 9),
        strength=5,
        grass="#4a7d52",
        dry_grass="#748444",
        earth=0.16,
        detail="0.1 * noise(9)",
    ),
    hw.Biome(
        "beach",
        elevation=(-math.inf, 1.2),
        strength=40,
        grass="#8ea45a",
        dry_grass="#b2b26c",
        sand=0.7,
        detail="0.12 * noise(28)",
    ),
    hw.Biome(
        "alpine",
        temperature=(0, 0.3),
        strength=6,
        grass="#6b8660",
        dry_grass="#94946a",
        rock=0.27,
        detail="0.55 * fbm(22, octaves=2)",
    ),
)


def biomes(app: hw.Registry) -> None:
    for biome in BIOMES:
        app.add_biome(biome)
