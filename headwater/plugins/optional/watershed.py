"""The `watershed` preset's settings, and its scree."""

from dataclasses import dataclass

import headwater as hw

_RUBBLE = hw.Scatter(
    "rubble",
    mesh="stone",
    spacing=0.9,
    density="0.7 + 0.5 * clump",
    layers=["rock", "earth"],
    slope=(0, 48),
    scale=(0.6, 2.4),
    stretch=0.3,
    tint=(0.85, 1.08),
    lean=1,
)
_SCREE = hw.Biome(
    "scree", where="scree", strength=12, grass="#76865a", dry_grass="#96946a", rock=0.8, scatter=[_RUBBLE]
)

_BOULDERS = hw.Scatter(
    "rock.torrent",
    mesh="rock",
    spacing=1.7,
    density="smoothstep(gradient, 0.04, 0.14) * (0.5 + 0.6 * clump)",
    layers=["grass", "earth", "rock", "sand"],
    water_distance=(0, 1.6),
    wade=0.8,
    slope=(0, 60),
    scale=(0.4, 1.1),
    stretch=0.25,
    tint=(0.78, 1.0),
    lean=1,
    reach=220,
)


@dataclass
class Watershed:
    form: str | None = None  # range, archipelago, plateau, volcano or fjords; by default, the seed picks one


def watershed(app: hw.Registry) -> None:
    app.add_settings(Watershed)
    app.add_biome(_SCREE)
    app.add_scatter(_BOULDERS)
