"""A map's legend, scale bar and other annotations."""

import contextlib
import functools
import math
import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from headwater.arrays import ByteArray, Region
from headwater.world.maps.layers import Legend
from headwater.world.terrain.terrain import Terrain

INK, PAPER = (30, 36, 44), (250, 248, 240)


@functools.lru_cache(16)
def font_of(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Return the system's font, since Pillow's own has no accents, and real names have them."""
    for name in ("DejaVuSans.ttf", "segoeui.ttf", "Helvetica.ttc"):
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def annotate(chart: ByteArray, legend: Legend, region: Region, terrain: Terrain) -> ByteArray:
    """Add the legend, a scale bar, the region's corners, a mark at the start, and any credit."""
    start = terrain.start
    image = Image.fromarray(chart)
    draw, unit = ImageDraw.Draw(image), max(max(image.size) // 70, 9)
    font, metres = font_of(unit), (region[2] - region[0]) / image.width

    def write(at: tuple[float, float], text: str, anchor: str) -> None:
        draw.text(at, text, PAPER, font, anchor, stroke_width=max(unit // 8, 1), stroke_fill=INK)

    x, y = (start[0] - region[0]) / metres, (start[2] - region[1]) / metres
    draw.ellipse((x - unit / 3, y - unit / 3, x + unit / 3, y + unit / 3), (214, 58, 48), PAPER, 2)
    write((x, y + unit / 2), "start", "ma")
    write((unit, unit), f"x {region[0]:g}, z {region[1]:g}", "la")
    write((image.width - unit, image.height - unit), f"x {region[2]:g}, z {region[3]:g}", "rd")
    for row, line in enumerate(
        reversed(textwrap.wrap(terrain.credit, max(int(1.2 * image.width / unit), 1)))
    ):
        write((image.width - unit, image.height - unit * (2.4 + 1.3 * row)), line, "rd")
    length = round_length(image.width * metres / 4)
    quarter, top = length / metres / 4, image.height - 1.5 * unit
    for part in range(4):
        box = unit + part * quarter, top, unit + (part + 1) * quarter, top + unit / 2
        draw.rectangle(box, INK if part % 2 else PAPER, INK)
    write((unit, top - unit / 3), f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m", "ld")
    right = image.width - unit
    write((right, unit), legend.title, "ra")
    for row, (label, color) in enumerate(legend.entries):
        top = unit * (2.6 + 1.3 * row)
        draw.rectangle((right - 1.3 * unit, top, right, top + 1.3 * unit), color, INK)
        write((right - 1.8 * unit, top + 0.65 * unit), label, "rm")
    return np.asarray(image)


def round_length(most: float) -> float:
    """Return the largest of 1, 2 or 5 times a power of ten that is no more than `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return max(digit * power for digit in (1, 2, 5) if digit * power <= most * (1 + 1e-9))
