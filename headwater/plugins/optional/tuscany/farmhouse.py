"""A farmhouse: plain blocks of stone or ochre plaster under shallow tiled roofs, with a tower and wings."""

import itertools
from typing import NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.kit.blocks import Cuboid, Span, block, to_mesh
from headwater.plugins.plants.parts import blend

_STOREY, _PITCH, _EAVES, _FOUNDATION = 3.1, 0.36, 0.55, -2.0
_TILES, _DRESSING, _DARK = ("#934c30", "#cf8a58"), ("#a08d70", "#d6c5a2"), "#2a2622"
_BAY, _TILE = 3.3, 0.42


class _Wing(NamedTuple):
    x: float  # of its middle
    z: float
    half_length: float  # along x; no less than its half depth
    half_depth: float
    storeys: int
    arches: bool = False  # in the place of the windows of its front's ground floor


class _Farm(NamedTuple):
    wall: str
    stone: float
    shutter: str
    wings: tuple[_Wing, ...]


_FARMS = (
    _Farm(
        "#c9b088",
        0.9,
        "#55694a",
        (_Wing(0, 0, 8.4, 5.2, 2), _Wing(0, 0.6, 2.6, 2.6, 4), _Wing(12.6, 0.8, 5, 3.8, 1, True)),
    ),
    _Farm(
        "#dcb070",
        0.3,
        "#4c6650",
        (_Wing(0, 0, 8.4, 5, 2, True), _Wing(-9.6, 1.6, 3, 3, 3), _Wing(5, 7, 4.4, 3.4, 1)),
    ),
    _Farm(
        "#c4a47e",
        1.0,
        "#69482f",
        (_Wing(0, 0, 5.4, 5, 3), _Wing(-10, 0.7, 5.2, 4, 2), _Wing(9.8, -0.4, 5, 3.6, 1, True)),
    ),
)


def farmhouse(variant: int) -> hw.Mesh:
    """Return a farmhouse whose front is to the north."""
    farm, random = _FARMS[variant % 3], np.random.default_rng([24, variant])
    shells, tiles = [], []
    for wing in farm.wings:
        (x, z), eaves, at = wing[2:4], _STOREY * wing.storeys + 0.4, (wing.x, 0, wing.z)
        shells.append(
            to_mesh([block((-x, x), (_FOUNDATION, eaves), (-z, z), farm.wall, farm.stone)]).moved(at)
        )
        for turn in range(4):
            half, out = (z, x) if turn % 2 else (x, z)
            slope, ribs = _roof(half + _EAVES, out + _EAVES, z + _EAVES, eaves - 0.1, random)
            wall = _wall(farm, wing, half, out, not turn, random)
            shells.append(to_mesh([slope, *wall]).moved(at, yaw=90 * turn))
            tiles.append(to_mesh(ribs).moved(at, yaw=90 * turn))
    return hw.Mesh.join([*shells, *tiles], far=hw.Mesh.join(shells))


def _roof(
    half: float, out: float, run: float, eaves: float, random: np.random.Generator
) -> tuple[Cuboid, list[Cuboid]]:
    """Return the slope of a hipped roof that faces north, and the ribs of tiles down it."""

    def piece(lower: Span, upper: Span, up: Span, lift: Span, tone: float) -> Cuboid:
        """Return a slab. `lower` and `upper` are its x extents at its two ends, `up` from the eaves."""
        ends = zip((lower, upper), up, strict=True)
        corners = [
            (across[side], eaves + _PITCH * inset + y, inset - out)
            for side, y, (across, inset) in itertools.product((0, 1), lift, ends)
        ]
        return Cuboid(corners, blend(*_TILES, tone), 0.5)

    ribs = []
    for x in np.arange(-half + _TILE / 2, half, _TILE):
        span, length = (x - 0.11, x + 0.11), min(half - abs(x), run)
        for up in itertools.pairwise(np.linspace(-0.06, length, int(length / 1.5) + 2)):
            ribs.append(piece(span, span, up, (0.1, random.uniform(0.22, 0.26)), random.normal(0.68, 0.2)))
    ridge = half - run + 0.01
    return piece((-half, half), (-ridge, ridge), (0, run), (0, 0.16), 0.42), ribs


def _wall(
    farm: _Farm, wing: _Wing, half: float, out: float, main: bool, random: np.random.Generator
) -> list[Cuboid]:
    """Return the cornerstones and openings of a wall that faces north, `out` from the middle."""

    def piece(x: Span, y: Span, relief: float, color: object) -> Cuboid:
        return block(x, y, (-out - relief, -out + 0.01), color)

    def arch(x: float, radius: float, spring: float, relief: float, color: object) -> list[Cuboid]:
        heights = np.sin(np.linspace(0, np.pi / 2, 7))
        widths = radius * np.sqrt(1 - ((heights[1:] + heights[:-1]) / 2) ** 2)
        steps = zip(widths, itertools.pairwise(spring + radius * heights), strict=True)
        return [piece((x - w, x + w), y, relief, color) for w, y in ((radius, (-0.5, spring)), *steps)]

    parts, bays = [], max(int(2 * half / _BAY), 1)
    for course, y in enumerate(np.arange(0, _STOREY * wing.storeys, 0.55)):
        for side in (-1, 1):
            span = side * (half + 0.03), side * (half - 0.35 - 0.3 * (course % 2))
            parts.append(piece(span, (y, y + 0.48), 0.03, blend(*_DRESSING, random.normal(0.55, 0.2))))
    for storey, bay in itertools.product(range(wing.storeys), range(bays)):
        x, sill = (bay + 0.5 - bays / 2) * _BAY, storey * _STOREY + 1.2
        if main and not storey and (wing.arches or bay == bays // 2):
            radius, inside = (1.15, _DARK) if wing.arches else (0.8, "#563b27")
            parts += [*arch(x, radius + 0.25, 1.7, 0.04, "#b07450"), *arch(x, radius, 1.7, 0.06, inside)]
        elif main or random.random() < 0.7:
            frame = blend(*_DRESSING, 0.9)
            parts.append(piece((x - 0.55, x + 0.55), (sill - 0.14, sill + 1.42), 0.05, frame))
            parts.append(piece((x - 0.42, x + 0.42), (sill, sill + 1.28), 0.06, _DARK)._replace(glow=0.7))
            for side in (-1, 1) if storey else ():
                shutter = x + side * 0.44, x + side * 0.88
                parts.append(piece(shutter, (sill, sill + 1.28), 0.1, farm.shutter))
    return parts
