"""A chapel, a well and gardens. Their fronts are to the north."""

import itertools
from typing import Any

import numpy as np

import headwater as hw
from headwater.plugins.kit.blocks import Cuboid, Span, block, rotated, to_mesh, wedge
from headwater.plugins.plants.parts import blend, icosphere

PLOT, CHURCHYARD = (15.0, 19.0), (13.0, 21.0)
"""The width and depth of a house's plot and of a churchyard."""
HOUSE_BACK, BED_BACK, CHAPEL_BACK = 6.6, 15.0, 11.0
"""The distance from the front of a plot to the origin of each mesh."""
GARDENS = 4


def _box(x: float, north: float, south: float) -> Any:
    return np.array([(-x, north), (x, north), (x, south), (-x, south)])


HOUSE_FOOTPRINTS = _box(4.9, -3.8, 3.3), _box(4.5, -4.0, 3.5), _box(6.1, -4.0, 3.5)
CHAPEL_FOOTPRINT = _box(4.2, -9.2, 7.6)

_STONE, _SLATE, _WOOD = ("#8d877b", "#c6bba3"), ("#4b5058", "#767a80"), ("#5d4a36", "#9a8260")
_DARK, _LEEKS = "#27313a", ("#3f6b35", "#6f9c48")
_GATE = 1.25  # half of its width


def _masonry(x: Span, y: Span, z: Span, tone: float) -> Cuboid:
    return block(x, y, z, blend(*_STONE, tone), 1.0)


def chapel(_: int) -> hw.Mesh:
    random, wall, eaves, ridge = np.random.default_rng(30), blend(*_STONE, 0.6), 4.6, 8.2
    shell = [_masonry((-3.5, 3.5), (-1, eaves), (-4.5, 7), 0.6)]
    shell.append(_masonry((-2, 2), (-1, 12.5), (-8.3, -4.3), 0.6))
    shell += [_masonry((-2.15, 2.15), (y, y + 0.25), (-8.45, -4.15), 0.9) for y in (4.6, 8.8, 12.4)]
    roof, parts = list[Cuboid](), [_masonry((-0.95, 0.95), (0, 2.9), (-8.42, -8), 0.95)]
    for side in (-1, 1):
        roof.append(wedge((-7, 4.5), (0, side * 3.5), (eaves, eaves), (ridge, eaves), wall, 1.0))
        for near, far in itertools.pairwise(np.linspace(0, 3.95, 10)):
            top, foot = (ridge - (ridge - eaves) * each / 3.5 for each in (near, far))
            for across in itertools.pairwise(np.linspace(-7.3, 4.4, 14)):
                color = blend(*_SLATE, random.normal(0.5, 0.17))
                span = side * near, side * far
                roof.append(wedge(across, span, (top, foot), (top + 0.1, foot + 0.2), color, 0.5))
        for z in (-4.2, -0.6, 3.0, 6.7):
            parts.append(_masonry((side * 3.4, side * 4.0), (-1, 3.2), (z - 0.3, z + 0.3), 0.35))
        for z in (-2.4, 1.2, 4.85):
            window = _lancet(z, 1.7, 3.5, 0.42)
            parts += [
                block((side * 3.4, side * 3.53), y, across, _DARK)._replace(glow=0.5) for y, across in window
            ]
    parts += [block(x, y, (-8.46, -8), "#5a3424") for y, x in _lancet(0, 0.15, 2.2, 0.7)]
    parts.append(_masonry((-1.2, 1.2), (-1, 0.15), (-9, -8), 0.5))
    parts += [block(x, y, (6.9, 7.03), _DARK) for y, x in _lancet(0, 2.2, 4.8, 0.7)]
    for low, high, half in ((9.7, 11.3, 0.45), (6.0, 7.0, 0.2)):
        parts += [block(x, y, (-8.33, -4.27), _DARK) for y, x in _lancet(0, low, high, half)]
        parts += [block((-2.03, 2.03), y, across, _DARK) for y, across in _lancet(-6.3, low, high, half)]
    corners = [
        (x * (2.3 if y < 13 else 0.04), y, -6.3 + z * (2.3 if y < 13 else 0.04))
        for x, y, z in itertools.product((-1, 1), (12.6, 19), (-1, 1))
    ]
    shell.append(Cuboid(corners, blend(*_SLATE, 0.4), 0.5))
    parts.append(block((-0.04, 0.04), (18.8, 20.2), (-6.34, -6.26), "#c9a445"))
    parts.append(block((-0.45, 0.3), (19.7, 19.9), (-6.32, -6.28), "#c9a445"))
    for x, z in itertools.product((-5.3, 5.3), (-2.5, 0.2, 2.9, 5.6)):
        height = random.uniform(0.6, 0.95)
        parts.append(_masonry((x - 0.3, x + 0.3), (-0.3, height), (z, z + 0.14), random.random() / 2))
    return hw.Mesh.join([to_mesh([*shell, *parts]), to_mesh(roof).moved(yaw=90)])


def _lancet(middle: float, sill: float, spring: float, half: float) -> list[Any]:
    """Return the heights and widths of the blocks of a pointed opening."""
    widths = enumerate((0.9, 0.7, 0.45, 0.18))
    steps = [(sill, spring, 1.0)]
    steps += [(spring + half * n / 3, spring + half * (n + 1) / 3, width) for n, width in widths]
    return [((low, high), (middle - half * share, middle + half * share)) for low, high, share in steps]


def well(_: int) -> hw.Mesh:
    random, wood = np.random.default_rng(31), blend(*_WOOD, 0.3)
    stones = []
    for n, y in itertools.product(range(12), (-0.3, 0.0, 0.3, 0.6)):
        stone = _masonry((-0.26, 0.26), (y, y + 0.29), (0.68, 0.98), random.uniform(0.1, 0.8))
        stones.append(rotated(stone, 30 * n + 50 * y))
    parts = [block((x - 0.07, x + 0.07), (0.8, 2.45), (-0.07, 0.07), wood) for x in (-0.85, 0.85)]
    parts.append(block((-1.1, 0.9), (1.6, 1.74), (-0.07, 0.07), wood))
    parts.append(block((-0.015, 0.015), (1.3, 1.6), (-0.015, 0.015), "#b8a57c"))
    for side in (-1, 1):
        parts.append(wedge((-1.15, 1.15), (0, side * 0.85), (2.5, 1.98), (2.6, 2.08), "#96553a", 0.6))
    water = hw.Mesh.cylinder((1.6, 0.5, 1.6), _DARK)
    bucket = hw.Mesh.cylinder((0.28, 0.28, 0.28), wood).moved((0, 1.05, 0))
    return hw.Mesh.join([to_mesh([*stones, *parts]), water, bucket])


def garden(variant: int) -> hw.Mesh:
    """Return all of a plot but its house: a fence with a gap, a path, a bed, and a woodpile or a shed."""
    random, (width, depth) = np.random.default_rng([32, variant]), PLOT
    x, north, south, side = width / 2 - 0.2, 0.2 - BED_BACK, depth - 0.2 - BED_BACK, (-1) ** variant
    front = (_pickets, _dry_stone, _rails, _pickets)[variant % GARDENS]
    rest = _dry_stone if front is _dry_stone else _rails
    runs = [(front, (start, north), x - _GATE, 0) for start in (-x, _GATE)]
    runs.append((rest, (-x, south), 2 * x, 0))
    runs += [(rest, (each, south), south - north, 90) for each in (-x, x)]
    fences = [
        to_mesh(make(length, random)).moved((at[0], 0, at[1]), yaw=yaw) for make, at, length, yaw in runs
    ]
    parts = [
        _masonry((shift - 0.5, shift + 0.5), (-0.1, 0.04), (z, z + 0.6), random.uniform(0.3, 0.9))
        for z, shift in zip(north - 1.3 + 0.72 * np.arange(6), random.normal(0, 0.06, 6), strict=True)
    ]
    parts += [block((-2.1, 2.1), (-0.1, 0.1), (z - 0.3, z + 0.3), "#57432f", 1.0) for z in (-0.8, 0, 0.8)]
    parts += _shed(side * 5.2) if variant % 4 < 2 else _woodpile(side * 5.6, random)
    points, faces = icosphere(0)
    crops = ("#4f7d45", "#8fb56a"), ("#b5651f", "#d98a2b") if side > 0 else ("#5d4a6b", "#7b8a6a"), _LEEKS
    places = np.array([(across, 0.2, z) for z in (-0.8, 0, 0.8) for across in np.linspace(-1.8, 1.8, 8)])
    heads = hw.Mesh(
        (places[:, None] + points * random.uniform(0.15, 0.23, (len(places), 1, 1))).reshape(-1, 3),
        (faces + len(points) * np.arange(len(places))[:, None, None]).reshape(-1, 3),
        np.vstack([blend(*crop, random.random(8)) for crop in crops]).repeat(len(points), axis=0),
    )
    rails = [to_mesh(_rails(length, random)).moved((at[0], 0, at[1]), yaw=yaw) for _, at, length, yaw in runs]
    far = hw.Mesh.join([*rails, to_mesh(parts)])
    return hw.Mesh.join([*fences, to_mesh(parts), heads], far=far if front is _pickets else None)


def _rails(length: float, random: np.random.Generator) -> list[Cuboid]:
    posts = np.linspace(0, length, round(length / 2.3) + 1)
    parts = [
        block((x - 0.06, x + 0.06), (-0.3, 1.1), (-0.06, 0.06), blend(*_WOOD, random.uniform(0.1, 0.6)))
        for x in posts
    ]
    return parts + [
        block((0, length), (y, y + 0.1), (-0.025, 0.025), blend(*_WOOD, random.uniform(0.5, 1)))
        for y in (0.42, 0.85)
    ]


def _pickets(length: float, random: np.random.Generator) -> list[Cuboid]:
    pickets = np.linspace(0.05, length - 0.05, round(length / 0.22))
    parts = [
        block((x - 0.05, x + 0.05), (0, random.uniform(0.94, 1.0)), (-0.03, 0), "#e4dfd0") for x in pickets
    ]
    parts += [block((x - 0.07, x + 0.07), (-0.3, 1.15), (-0.07, 0.07), "#e4dfd0") for x in (0, length)]
    return parts + [block((0, length), (y, y + 0.08), (0, 0.04), "#cfc9b8") for y in (0.25, 0.7)]


def _dry_stone(length: float, random: np.random.Generator) -> list[Cuboid]:
    parts = []
    for low, high, half, size in ((-0.3, 0.34, 0.24, 1.1), (0.34, 0.62, 0.21, 0.85), (0.62, 0.8, 0.24, 0.6)):
        for span in itertools.pairwise(np.linspace(0, length, round(length / size) + 1)):
            out, tone = half + random.normal(0, 0.015), random.uniform(0, 0.7)
            top = high + random.normal(0, 0.02)
            parts.append(_masonry((span[0] + 0.01, span[1] - 0.01), (low, top), (-out, out), tone))
    return parts


def _shed(x: float) -> list[Cuboid]:
    parts = []
    for n, a in enumerate(np.arange(-4, 4) * 0.3):
        color = blend(*_WOOD, 0.3 + 0.25 * (n * 0.618 % 1))
        parts.append(wedge((x + a, x + a + 0.29), (0.6, 2.8), (-0.3, -0.3), (2.3, 1.8), color))
    parts.append(block((x - 0.4, x + 0.4), (0, 1.9), (0.55, 0.7), blend(*_WOOD, 0)))
    roof = wedge((x - 1.4, x + 1.4), (0.3, 3.0), (2.36, 1.76), (2.46, 1.86), blend(*_SLATE, 0.3), 0.6)
    return [*parts, roof]


def _woodpile(x: float, random: np.random.Generator) -> list[Cuboid]:
    logs = []
    for row, y in enumerate(np.arange(5) * 0.22):
        for z in np.arange(11 - row) * 0.23 + 0.115 * row:
            ends = x - random.uniform(0.4, 0.5), x + random.uniform(0.4, 0.5)
            color = blend("#6b5238", "#c2a374", random.random())
            logs.append(block(ends, (y, y + 0.21), (z, z + 0.21), color))
    return logs
