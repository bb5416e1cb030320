"""Redraw the pictures in docs/images."""

from pathlib import Path

from headwater.cli import app

IMAGES = Path(__file__).parent / "images"
PICTURES = {
    "continent": "shot --height 5 --pitch 2 --size 1600x800",
    "map": "map --size 1000",
    "biomes": "map --layer biome --size 900",
}

for name, command in PICTURES.items():
    app([*command.split(), "-o", str(IMAGES / f"{name}.jpg")], standalone_mode=False)
