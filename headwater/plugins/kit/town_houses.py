"""Plain houses in many sizes, for mapped buildings. Each has its length along x, and a door to the north."""

import itertools
from typing import Any, NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.kit.blocks import Cuboid, block, to_mesh
from headwater.plugins.plants.parts import rgb

SIZES = [
    size
    for size in itertools.product((4, 6, 9, 13, 18, 26, 38, 55), (4, 6, 9, 13, 18, 26), (1, 2, 4, 7))
    if size[1] <= size[0]
]
"""Each house's length and depth in metres, and its storeys."""
_STOREY = 3.1
_PLINTH, _CELLAR = 0.4, -9.0  # it goes far down, since it stands on any slope
_BAY, _OVERHANG, _PITCH, _WIDEST_GABLE = 2.9, 0.35, 0.62, 13
_STONE, _FRAME, _GLASS = "#8f8a7f", "#f1ecdf", "#2f3e4a"


class _Style(NamedTuple):
    wall: str
    roof: str
    trim: str


STYLES = (
    _Style("#e6dcc4", "#a3573a", "#4f7058"),
    _Style("#dfc28a", "#7f4632", "#5a4634"),
    _Style("#d9d5cb", "#585e66", "#8a4536"),
    _Style("#b9775a", "#4c5058", "#3f4c58"),
)


def town_house(length: int, depth: int, storeys: int, variant: int) -> hw.Mesh:
    style = STYLES[variant]
    x, z, eaves = length / 2, depth / 2, _PLINTH + storeys * _STOREY
    shell = [
        block((-x, x), (_CELLAR, _PLINTH), (-z, z), _STONE, 1.0),
        block((-x, x), (_PLINTH, eaves), (-z, z), style.wall, 0.2),
        *_roof(x, z, eaves, style),
    ]
    trim = [block((-x - 0.12, x + 0.12), (eaves - 0.3, eaves - 0.02), (-z - 0.12, z + 0.12), _FRAME)]
    if storeys > 2:
        band = _PLINTH + _STOREY - 0.1, _PLINTH + _STOREY + 0.12
        trim.append(block((-x - 0.07, x + 0.07), band, (-z - 0.07, z + 0.07), _FRAME))
    top = eaves + _PITCH * min(z, 4.5)
    for at in np.arange(-x + 1.6, x - 1, 11) if length > 6 else ():
        trim.append(block((at, at + 0.7), (eaves, top + 0.9), (0.3, 1.0), _STONE, 1.0))
    random = np.random.default_rng([length, depth, variant])
    sizes = ((z, x) if turn % 2 else (x, z) for turn in range(4))
    walls = [_openings(*size, storeys, style, not turn, random) for turn, size in enumerate(sizes)]
    near, far = ([pair[n].moved(yaw=90 * turn) for turn, pair in enumerate(walls)] for n in (0, 1))
    return hw.Mesh.join([to_mesh([*shell, *trim]), *near], far=hw.Mesh.join([to_mesh(shell), *far]))


def _roof(x: float, z: float, eaves: float, style: _Style) -> list[Cuboid]:
    """Return courses of tiles, each a little proud of the one below. A deep house's roof is hipped."""
    is_hipped, run = 2 * z > _WIDEST_GABLE or eaves > 8, min(z, 4.5 if 2 * z > _WIDEST_GABLE else z)

    def tier(start: float, end: float, lift: float, inset: float, color: Any, stone: float) -> Cuboid:
        corners = []
        for east, inward, south in itertools.product((-1, 1), (start, end), (-1, 1)):
            across = x - inward if is_hipped else x + inset
            y = eaves + _PITCH * inward + lift
            corners.append((east * max(across, 0.01), y, south * max(z - inward, 0.01)))
        return Cuboid(corners, color, stone)

    if is_hipped:
        steps = itertools.pairwise(np.linspace(-_OVERHANG, run, 6))
        return [
            tier(a - 0.12, b, 0.25, 0, rgb(style.roof) * (1 - n % 2 / 14), 0.5)
            for n, (a, b) in enumerate(steps)
        ]
    parts = [tier(0, run, 0.0, 0.0, style.wall, 0.2)]
    for n, (a, b) in enumerate(itertools.pairwise(np.linspace(-_OVERHANG, run, 6))):
        for side in (-1, 1):
            ends = sorted([(side * (z - a + 0.08), _PITCH * a + 0.05), (side * (z - b), _PITCH * b)])
            corners = [
                (e * (x + _OVERHANG), eaves + y + up, at)
                for e in (-1, 1)
                for up in (0, 0.16)
                for at, y in ends
            ]
            parts.append(Cuboid(corners, rgb(style.roof) * (1 - n % 2 / 14), 0.5))
    return parts


def _openings(
    half: float, out: float, storeys: int, style: _Style, has_door: bool, random: np.random.Generator
) -> tuple[hw.Mesh, hw.Mesh]:
    """Return the windows of a wall that faces north: in full, and as they are from afar."""
    bays, near, far = max(int(2 * half / _BAY), 1), [], []
    for storey, bay in itertools.product(range(storeys), range(bays)):
        x, sill = (2 * bay + 1 - bays) * half / bays, _PLINTH + storey * _STOREY + 0.85
        if has_door and not storey and bay % 6 == min(bays // 2, 2):
            near.append((x - 0.7, x + 0.7, 0.0, 2.65, 0.03, _FRAME, 0.0))
            far.append(door := (x - 0.55, x + 0.55, 0.0, 2.5, 0.06, style.trim, 0.0))
            near.append(door)
            continue
        lit, head = float(random.choice((0.0, 0.0, 0.55, 1.0))), sill + 1.45
        near.append((x - 0.62, x + 0.62, sill - 0.12, head + 0.1, 0.03, _FRAME, 0.0))
        near += [(x + a, x + a + 0.48, sill, head, 0.06, _GLASS, lit) for a in (-0.52, 0.04)]
        if storeys < 3 and half / bays > 1.25:
            near += [
                (x + a, x + a + 0.45, sill - 0.05, head + 0.05, 0.05, style.trim, 0.0) for a in (-1.1, 0.65)
            ]
        far.append((x - 0.5, x + 0.5, sill, head, 0.12, _GLASS, lit))
    return _panels(near, out), _panels(far, out)


def _panels(panels: list[Any], out: float) -> hw.Mesh:
    """Return upright rectangles, from their left, right, foot, top, relief, colour and glow."""
    *numbers, colors, glow = zip(*panels, strict=True)
    left, right, foot, top, relief = np.array(numbers)
    corners = np.array([[left, left, right, right], [foot, top, top, foot], [-out - relief] * 4]).T
    quads = np.arange(0, 4 * len(panels), 4)[:, None] + np.array([0, 1, 2, 0, 2, 3])
    paints = {color: rgb(color) for color in set(colors)}
    painted = np.repeat([paints[color] for color in colors], 4, 0)
    return hw.Mesh(corners.reshape(-1, 3), quads.reshape(-1, 3), painted, glow=np.repeat(glow, 4))
