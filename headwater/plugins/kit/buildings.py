"""A house and a bridge, from blocks."""

import itertools
from typing import Any, NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.kit.blocks import Cuboid, Span, block, to_mesh, wedge
from headwater.plugins.plants.parts import blend

_TIMBER, _GLASS, _STONE = "#57412e", "#2b3944", ("#86827a", "#bdb39d")


class _House(NamedTuple):
    half_length: float  # along x
    half_depth: float
    storeys: int
    wall: str
    roof: tuple[str, str]
    shutter: str


_HOUSES = (
    _House(4.6, 3.0, 1, "#e6dcc4", ("#8f4a32", "#bd7048"), "#4f7058"),
    _House(4.2, 3.2, 2, "#dfc79a", ("#86452f", "#b06a46"), "#4d6a80"),
    _House(5.8, 3.2, 1, "#d9d2c2", ("#4f545c", "#757a80"), "#8a4536"),
)
_STOREY, _PLINTH, _PITCH = 2.7, 0.45, 0.8


def house(variant: int) -> hw.Mesh:
    """Return a timbered house whose door is to the north."""
    plan, random = _HOUSES[variant % 3], np.random.default_rng([8, variant])
    (x, z), eaves = plan[:2], _PLINTH + _STOREY * plan.storeys
    ridge = eaves + _PITCH * z
    shell = [
        block((-x - 0.07, x + 0.07), (-1.5, _PLINTH), (-z - 0.07, z + 0.07), blend(*_STONE, 0.3), 1.0),
        *(wedge((-x, x), (0, side * z), (0, 0), (ridge, eaves), plan.wall, 0.25) for side in (-1, 1)),
        block((x - 1.7, x - 0.8), (eaves, ridge + 0.9), (0.1, 0.9), blend(*_STONE, 0.4), 1.0),
    ]
    parts = [block((x - 1.8, x - 0.7), (ridge + 0.9, ridge + 1.05), (0, 1), blend(*_STONE, 0.1), 1.0)]
    parts.append(block((-x - 0.5, x + 0.5), (ridge + 0.1, ridge + 0.33), (-0.13, 0.13), plan.roof[0]))
    for side in (-1, 1):
        edge = ridge - _PITCH * (z + 0.55)
        slab = (-x - 0.4, x + 0.4), (0, side * (z + 0.55)), (ridge, edge), (ridge + 0.14, edge + 0.14)
        shell.append(wedge(*slab, blend(*plan.roof, 0.4)))
        parts += _tiles(plan, side, ridge + 0.14, random)
    walls = [
        _wall(plan, *((z, x) if turn % 2 else (x, z)), not turn).moved(yaw=90 * turn) for turn in range(4)
    ]
    return hw.Mesh.join([to_mesh([*shell, *parts]), *walls], far=hw.Mesh.join([to_mesh(shell), *walls]))


def _tiles(plan: _House, side: int, top: float, random: np.random.Generator) -> list[Cuboid]:
    tiles, courses = [], np.linspace(0, plan.half_depth + 0.62, 11)
    for course, (start, end) in enumerate(itertools.pairwise(courses)):
        limit = plan.half_length + 0.46
        joints = np.clip(np.arange(-12, 13) * 0.62 + 0.31 * (course % 2), -limit, limit)
        upper, lower = top - _PITCH * start, top - _PITCH * end
        for across in itertools.pairwise(np.unique(joints)):
            color, lift = blend(*plan.roof, random.normal(0.55, 0.17)), random.uniform(0.08, 0.12)
            heights = (upper - 0.03, lower - 0.03), (upper + 0.02, lower + lift)
            tiles.append(wedge(across, (side * start, side * end), *heights, color, 0.5))
    return tiles


def _wall(plan: _House, half: float, out: float, door: bool) -> hw.Mesh:
    """Return the timbers and openings of a wall that faces north, `out` from the middle."""

    def piece(x: Span, y: Span, relief: float, color: Any) -> Cuboid:
        return block(x, y, (-out - relief, -out + relief / 2), color)  # so that no two faces share a plane

    eaves, bays = _PLINTH + _STOREY * plan.storeys, 3 if half > 4 else 1
    posts = np.linspace(-half + 0.08, half - 0.08, bays + 1)
    parts = [piece((x - 0.13, x + 0.13), (_PLINTH, eaves), 0.06, _TIMBER) for x in posts]
    for storey in range(plan.storeys):
        floor = _PLINTH + storey * _STOREY
        parts.append(piece((-half, half), (floor + _STOREY - 0.24, floor + _STOREY), 0.05, _TIMBER))
        for bay, x in enumerate((posts[1:] + posts[:-1]) / 2):
            if door and not storey and bay == 1:
                parts.append(piece((x - 0.72, x + 0.72), (0.2, 2.45), 0.09, _TIMBER))
                planks = np.arange(-2, 2) * 0.28
                parts += [piece((x + a, x + a + 0.26), (0.2, 2.3), 0.12, plan.shutter) for a in planks]
                parts.append(piece((x - 0.9, x + 0.9), (-1, 0.2), 0.7, blend(*_STONE, 0.6)))
                continue
            sill, head = floor + 0.8, floor + 1.95
            lit = (1.0, 0.55, 0.0, 0.8)[(bay + 2 * storey + 3 * door) % 4]
            parts.append(piece((x - 0.54, x + 0.54), (sill - 0.08, head + 0.08), 0.04, "#efe9da"))
            parts.append(piece((x - 0.62, x + 0.62), (sill - 0.16, sill - 0.07), 0.16, _TIMBER))
            for side in (-1, 1):
                shutter = x + side * 0.55, x + side * 1.0
                parts.append(piece(shutter, (sill - 0.05, head + 0.05), 0.07, plan.shutter))
                for pane in ((sill, sill + 0.54), (sill + 0.61, head)):
                    parts.append(
                        piece((x + side * 0.035, x + side * 0.46), pane, 0.065, _GLASS)._replace(glow=lit)
                    )
    return to_mesh(parts)


def bridge(_: int) -> hw.Mesh:
    """Return a stone arch 12 m wide, under a deck that runs 28 m along z and is 5 m across."""
    random, joints, parts = np.random.default_rng(9), np.linspace(-14, 14, 57), list[Cuboid]()

    def deck(z: Any) -> Any:
        near = 1 - (z / 14) ** 2
        return 2.05 * near * (0.5 + 0.5 * near) - 0.15

    def underside(z: Any) -> Any:
        return np.where(np.abs(z) <= 6, 3.1 * np.sqrt(np.maximum(1 - (z / 6.2) ** 2, 0)) - 1.9, -4.0)

    def tone(mean: float) -> Any:
        return blend(*_STONE, random.normal(mean, 0.16))

    body, mortar = [], blend(*_STONE, 0.25)
    for span in itertools.pairwise(joints):
        z = np.array(span)
        top, under = deck(z), underside(z) if abs(z.mean()) < 6 else np.full(2, -4.0)
        body.append(wedge((-2.5, 2.5), span, under, top, mortar, 1.0))
        cobbles = np.linspace(-2.1, 2.1, 7) + np.pad(random.normal(0, 0.16, 5), 1)
        inner = (span[0] + 0.025, span[1] - 0.025)
        for a, b in itertools.pairwise(cobbles):
            parts.append(wedge((a + 0.025, b - 0.025), inner, top - 0.05, top + 0.02, tone(0.6), 1.0))
        for side in (-1, 1):
            body.append(wedge((side * 2.1, side * 2.5), span, top - 0.1, top + 0.85, mortar, 1.0))
            parts.append(wedge((side * 2.03, side * 2.6), inner, top + 0.85, top + 1.0, tone(0.85), 1.0))
            if abs(z.mean()) < 6:
                across = side * 2.3, side * 2.6
                parts.append(wedge(across, inner, under - 0.02, under + 0.55, tone(0.85), 1.0))
    for course, y in enumerate(np.arange(-2.0, 2.7, 0.42)):
        for z0 in np.arange(-14 + 0.45 * (course % 2), 13.2, 0.9):
            z = np.array([z0 + 0.025, z0 + 0.875])
            if y + 0.1 < (top := deck(z) + 0.85).min() and y > underside(z).max() + 0.1:
                high = np.minimum(top, y + 0.38)
                for side in (-1, 1):
                    across = side * 2.07, side * 2.54
                    parts.append(wedge(across, (z[0], z[1]), (y, y), high, tone(0.55), 1.0))
    for x, end in itertools.product((-2.3, 2.3), (-14.2, 14.2)):
        body.append(block((x - 0.38, x + 0.38), (-2, 1.25), (end - 0.38, end + 0.38), tone(0.7), 1.0))
    return to_mesh([*body, *parts], far=to_mesh(body))
