"""Tuscany's biomes, layers and scatter rules. The formulas read the preset's fields."""

import math
from typing import Any

import headwater as hw

BIOMES = (
    hw.Biome("campagna", moisture=(0.25, 0.7), grass="#7c8c44", dry_grass="#a9a152"),
    hw.Biome("macchia", moisture=(0.7, 1), grass="#59693a", dry_grass="#757c42"),
    hw.Biome(
        "garrigue",
        moisture=(0, 0.25),
        grass="#94955c",
        dry_grass="#b3a570",
        earth=0.14,
        rock=0.4,
        detail="0.7 * fbm(15, octaves=2)",
    ),
    hw.Biome(
        "dunes", elevation=(-math.inf, 1.6), strength=40, grass="#9c9f5c", dry_grass="#b8ae70", sand=0.7
    ),
)


def _crop(low: float, high: float) -> str:
    """Return a formula that is 1 in the fields whose `crop` is in a range."""
    return f"farmed * threshold(crop, {low}) * threshold({high}, crop)"


_WHEAT, _STUBBLE, _TILLED = _crop(0, 0.27), _crop(0.27, 0.49), _crop(0.49, 0.58)
_VINES, _OLIVES = _crop(0.58, 0.69), _crop(0.69, 0.83)  # what is left is pasture

LAYERS = (
    hw.Layer("wheat", color="#bfa352", weight=_WHEAT),
    hw.Layer("stubble", color="#bdad78", weight=_STUBBLE),
    hw.Layer("tilled", color="#968a66", weight=f"{_TILLED} + 0.4 * {_VINES}"),
)
_SOIL = ["grass", "earth", "wheat", "stubble", "tilled"]
_STONY = ["grass", "earth", "rock"]


def _cypresses(name: str, density: str, rows: str) -> hw.Scatter:
    tint = (0.72, 0.76, 0.76), (0.92, 0.9, 0.8)
    looks: dict[str, Any] = {"mesh": "tree.cypress", "scale": (1.0, 1.3), "stretch": 0.1, "tint": tint}
    placed: dict[str, Any] = {"pattern": "rows", "rows": rows, "spacing": 7, "density": density}
    return hw.Scatter(name, layers=_SOIL, reach=3200, solid=(0.3, 8), **placed, **looks)


def _blades(layer: str, scale: tuple[float, float]) -> hw.Scatter:
    return hw.Scatter(
        layer, mesh="grass", pattern="grid", spacing=0.18, layers=layer, scale=scale, tint=(0.95, 1.1)
    )


RULES = (
    _cypresses(
        "cypress.avenue",
        "0.95 * threshold(5, claim_distance) * threshold(claim_distance, 2)"
        " * smoothstep(2 * rolls + noise(600), -0.2, -0.1)",
        "(claim_distance - 3.5) / 20",
    ),
    _cypresses(
        "cypress.row", "open * smoothstep(noise(330), 0.3, 0.36) * threshold(claim_distance, 12)", "strip"
    ),
    hw.Scatter(
        "hedge",
        mesh="bush",
        pattern="rows",
        rows="plot",
        spacing=4,
        density="0.85 * open * smoothstep(noise(170), -0.05, 0.3)",
        layers=_SOIL,
        scale=(1.2, 3.0),
        stretch=0.2,
        tint=((0.85, 0.82, 0.72), (1.2, 1.0, 0.8)),
        clearance=1.5,
        reach=1500,
    ),
    hw.Scatter(
        "tree.olive",
        pattern="rows",
        rows="(0.8 * x + 0.6 * z) / 11",
        spacing=9,
        density=f"0.96 * threshold({_OLIVES}, 0.8)",
        scale=(0.85, 1.2),
        tint=(0.9, 1.08),
        clearance=2,
        reach=2200,
        solid=(0.3, 3),
    ),
    hw.Scatter(
        "vine",
        pattern="rows",
        rows="(0.8 * z - 0.6 * x) / 5.2",
        spacing=1.5,
        density=f"threshold({_VINES}, 0.9)",
        layers=_SOIL,
        scale=(0.92, 1.1),
        tint=((0.9, 0.95, 0.9), (1.12, 1.04, 0.9)),
        reach=520,
        wash="#6b843a",
        wash_strength=0.5,
    ),
    hw.Scatter(
        "tree.holm_oak",
        mesh="tree.oak",
        group="tuscan trees",
        spacing=7.5,
        density="0.0012 + 0.9 * woods",
        biomes={"*": 1, "dunes": 0},
        layers=_SOIL,
        scale=(0.8, 1.3),
        stretch=0.12,
        tint=((0.8, 0.74, 0.72), (1.12, 0.92, 0.8)),
        clearance=4,
        reach=2600,
        solid=(0.42, 5),
        wash="#45532f",
        wash_strength=0.9,
    ),
    hw.Scatter(
        "tree.stone_pine",
        group="tuscan trees",
        spacing=7.5,
        density="0.0006 + 0.3 * smoothstep(elevation, 9, 4) * smoothstep(noise(200), -0.1, 0.3)",
        height=(1.5, math.inf),
        scale=(0.85, 1.25),
        clearance=4,
        reach=2600,
        solid=(0.35, 10),
    ),
    hw.Scatter(
        "outcrop",
        mesh="rock",
        spacing=3.6,
        density="0.6 * stony * smoothstep(noise(24), -0.3, 0.4)",
        layers=_STONY,
        scale=(0.4, 1.9),
        stretch=0.25,
        tint=((0.98, 0.95, 0.9), (1.22, 1.14, 1.02)),
        lean=1,
        clearance=1,
        reach=700,
        solid=(0.85, 0.9),
    ),
    hw.Scatter(
        "broom",
        mesh="bush",
        spacing=3.1,
        density="0.35 * stony * smoothstep(noise(18), -0.1, 0.5)",
        layers=_STONY,
        scale=(0.5, 1.2),
        tint=((1.0, 0.95, 0.9), (1.6, 1.25, 0.75)),
        reach=600,
    ),
    hw.Scatter(
        "bale", spacing=19, density=0.55, layers="stubble", lean=1, clearance=3, reach=900, solid=(0.8, 1.5)
    ),
    hw.Scatter(
        "poppies",
        mesh="flower.poppy",
        pattern="grid",
        spacing=0.55,
        density="0.5 + 0.5 * clump",
        patch_size=30,
        patch_cover=0.14,
        biomes="campagna",
        layers={"grass": 1, "wheat": 0.2},
        scale=(0.9, 1.3),
        reach=75,
    ),
    _blades("wheat", (1.5, 1.9)),
    _blades("stubble", (0.45, 0.65)),
)
