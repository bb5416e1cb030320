"""Build meshes from blocks and wedges."""

import itertools
from typing import Any, NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.plants.parts import rgb

_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])

Span = tuple[float, float]


class Cuboid(NamedTuple):
    """A six-faced solid of one colour."""

    corners: Any  # eight, counted along z, then y, then x
    color: Any
    stone: float
    glow: float = 0.0


def to_mesh(blocks: list[Cuboid], far: hw.Mesh | None = None) -> hw.Mesh:
    """Return one flat-shaded mesh of the blocks."""
    corners = np.array([each.corners for each in blocks], np.float64)[:, _FACES].reshape(-1, 3)
    colors = [rgb(each.color) if isinstance(each.color, str) else each.color for each in blocks]
    quads = np.arange(0, len(corners), 4)[:, None] + np.array([0, 1, 2, 0, 2, 3])
    stone, glow = np.repeat([each[2:] for each in blocks], 24, 0).T
    return hw.Mesh(corners, quads.reshape(-1, 3), np.repeat(colors, 24, 0), stone=stone, glow=glow, far=far)


def block(x: Span, y: Span, z: Span, color: Any, stone: float = 0.0) -> Cuboid:
    return Cuboid(list(itertools.product(sorted(x), sorted(y), sorted(z))), color, stone)


def wedge(x: Span, z: Span, low: Any, high: Any, color: Any, stone: float = 0.0) -> Cuboid:
    """Return a block whose underside and top have a height at each end along z."""
    ends = sorted((0, 1), key=lambda end: z[end])
    corners = [(across, y[end], z[end]) for across in sorted(x) for y in (low, high) for end in ends]
    return Cuboid(corners, color, stone)


def rotated(piece: Cuboid, yaw: float) -> Cuboid:
    (x, y, z), (sin, cos) = np.transpose(piece.corners), hw.geometry.sin_cos(yaw)
    return piece._replace(corners=np.column_stack([x * cos + z * sin, y, z * cos - x * sin]))
