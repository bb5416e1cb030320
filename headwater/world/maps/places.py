"""Draw roads, landmarks, settlements and places on a map."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from headwater.arrays import Region
from headwater.components.footprint import Footprint
from headwater.components.places import Place, Road, Settlement
from headwater.components.water import River
from headwater.world.geometry.aabb import overlap
from headwater.world.maps.legend import INK, PAPER, font_of
from headwater.world.terrain.scatter.catalogue import TOWN
from headwater.world.terrain.terrain import Terrain

_ROAD, _TOWN = (126, 78, 46), (168, 52, 44)
_BUILT, _WATER, _LAND = (104, 44, 116), (22, 70, 150), (74, 56, 36)
_SYMBOLS = {"summit": (3, _LAND), "pass": (6, _LAND), "cape": (6, _LAND)}  # a polygon's sides, and its colour
_SYMBOLS |= dict.fromkeys(("spring", "waterfall", "gorge", "lake"), (12, _WATER))
_MOST_PLACES = 120
_LEAST_NAMED = 300  # pixels of a river's length
_SMALLEST = 2.0  # pixels: anything smaller is drawn as a symbol


def draw_places(chart: Image.Image, terrain: Terrain, region: Region, spacing: float) -> None:
    near = region if terrain.provider.provinces else None
    draw, unit, towns = ImageDraw.Draw(chart), max(max(chart.size) // 100, 9), terrain.marks(Settlement, near)

    def pixels(points: np.ndarray) -> list[float]:
        return ((points[..., ::2] - region[:2]) / spacing).ravel().tolist()  # type: ignore[no-any-return]

    labelled: list[Region] = []

    def label(
        x: float, y: float, text: str, size: int, anchor: str, ink: Any = INK, must: bool = True
    ) -> bool:
        """Write a label, unless it need not show and has no room. Return whether it was written."""
        font, text = font_of(size), " ".join(text.split())[:60]
        box = draw.textbbox((x, y), text, font, anchor, stroke_width=1)
        is_whole = box[0] >= 0 and box[2] <= chart.width
        if fits := must or (is_whole and not any(overlap(box, other) for other in labelled)):
            draw.text((x, y), text, ink, font, anchor, stroke_width=1 + size // 14, stroke_fill=PAPER)
            labelled.append(box)
        return fits

    for road in terrain.marks(Road, near):
        if road.width < _SMALLEST * spacing:
            draw.line(pixels(road.course), _ROAD, 2 if road.width > spacing / 3 or unit > 12 else 1)
    middles, radii = np.reshape([town.position for town in towns], (-1, 3)), [town.radius for town in towns]
    for each in terrain.marks(Footprint, near):
        (x, y), outline = pixels(np.array(each.position)), pixels(each.outline)
        if max(outline[::2]) - min(outline[::2]) > 2 * _SMALLEST or each.mesh.startswith(TOWN):
            draw.polygon(outline, INK)
        elif not (np.linalg.norm((middles - each.position)[:, ::2], axis=1) < radii).any():
            half = 3 if each.name else 2
            draw.rectangle((x - half, y - half, x + half, y + half), INK, PAPER)
        if each.name and not each.mesh.startswith(TOWN):  # a mapped building is a place too
            label(x + 7, y, each.name, unit, "lm")
    for town in towns:
        (x, y), radius = pixels(np.array(town.position)), town.radius / spacing
        if radius < 12 * _SMALLEST:
            draw.circle((x, y), radius := unit / 3 + 1, _TOWN, PAPER)
        start = pixels(np.array(terrain.start))[1]  # whose own label is below it
        if y - radius - 4 * unit < start < y - radius:
            label(x, y + radius + 2 * unit, town.name, unit + 2, "ma", must=False)
        else:
            label(x, y - radius - 2, town.name, unit + 2, "md", must=False)
    places = [(place, pixels(np.array(place.position))) for place in terrain.marks(Place, near)]
    places = [each for each in places if overlap(each[1] * 2, (0, 0, *chart.size))]
    places = [
        places[n] for n in np.unique(np.arange(_MOST_PLACES) * len(places) // _MOST_PLACES)[: len(places)]
    ]
    for place, (x, y) in places:
        sides, color = _SYMBOLS.get(place.kind, (4, _BUILT))
        draw.regular_polygon((x, y, unit / 3 + 1), sides, 45 * (sides == 4), color, PAPER)
        labelled.append((x - 3, y - 3, x + 3, y + 3))
    for place, (x, y) in places:
        color, gap = _SYMBOLS.get(place.kind, (4, _BUILT))[1], unit / 3 + 4
        if not label(x + gap, y, place.name, unit - 1, "lm", color, must=False):
            label(x - gap, y, place.name, unit - 1, "rm", color, must=False)
    for river in terrain.marks(River, near):
        if river.length > _LEAST_NAMED * spacing:
            x, y = pixels(river.course[len(river.course) * 2 // 3])
            label(x + 4, y, river.name, unit - 1, "lm", _WATER, must=False)
