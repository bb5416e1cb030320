"""Draw roads, landmarks and settlements on a map."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from headwater.arrays import Region
from headwater.components.places import Road, Settlement
from headwater.world.maps.legend import INK, PAPER
from headwater.world.terrain.terrain import Terrain

_ROAD, _TOWN = (126, 78, 46), (168, 52, 44)
_SMALLEST = 2.0  # pixels: anything smaller is drawn as a symbol


def draw_places(chart: Image.Image, terrain: Terrain, region: Region, spacing: float) -> None:
    draw, unit, towns = ImageDraw.Draw(chart), max(max(chart.size) // 100, 9), terrain.marks(Settlement)

    def pixels(points: np.ndarray) -> list[float]:
        return ((points[..., ::2] - region[:2]) / spacing).ravel().tolist()  # type: ignore[no-any-return]

    def label(x: float, y: float, text: str, size: int, anchor: str) -> None:
        font, text = ImageFont.load_default(size), " ".join(text.split())[:60]
        draw.text((x, y), text, INK, font, anchor, stroke_width=1 + size // 14, stroke_fill=PAPER)

    for road in terrain.marks(Road):
        if road.width < _SMALLEST * spacing:
            draw.line(pixels(road.course), _ROAD, 2 if road.width > spacing / 3 or unit > 12 else 1)
    middles, radii = np.reshape([town.position for town in towns], (-1, 3)), [town.radius for town in towns]
    for each in (footprint for landmarks in terrain.landmarks for footprint in landmarks.footprints.values()):
        (x, y), outline = pixels(np.array(each.position)), pixels(each.outline)
        if max(outline[::2]) - min(outline[::2]) > 2 * _SMALLEST:
            draw.polygon(outline, INK)
        elif not (np.linalg.norm((middles - each.position)[:, ::2], axis=1) < radii).any():
            half = 3 if each.name else 2
            draw.rectangle((x - half, y - half, x + half, y + half), INK, PAPER)
        if each.name:
            label(x + 7, y, each.name, unit, "lm")
    for town in towns:
        (x, y), radius = pixels(np.array(town.position)), town.radius / spacing
        if radius < 12 * _SMALLEST:
            draw.circle((x, y), radius := unit / 3 + 1, _TOWN, PAPER)
        start = pixels(np.array(terrain.start))[1]  # whose own label is below it
        if y - radius - 4 * unit < start < y - radius:
            label(x, y + radius + 2 * unit, town.name, unit + 2, "ma")
        else:
            label(x, y - radius - 2, town.name, unit + 2, "md")
