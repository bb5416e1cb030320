"""Redraw the pictures in docs/images."""

from pathlib import Path

from headwater.cli import app

IMAGES = Path(__file__).parent / "images"
PICTURES = {
    "continent": "shot --at -2531 2003 --look -2160 1779 --height 2.3 --pitch 2 --time 16:20 --size 1600x800",
    "woods": "shot --at -2342 -1991 --look -1854 -1840 --height 2.6 --pitch 1 --size 1200x600",
    "evening": "shot --at -2900 2100 --look -2160 1500 --height 40 --pitch -4 --time 17:15 --size 1200x600",
    "map": "map --size 1000",
    "biomes": "map --layer biome --size 900",
}

for name, command in PICTURES.items():
    app([*command.split(), "-o", str(IMAGES / f"{name}.jpg")], standalone_mode=False)
