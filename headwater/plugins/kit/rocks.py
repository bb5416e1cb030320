"""Rock formations. Each reaches under the ground, and any opening looks along z."""

from typing import Any

import numpy as np

import headwater as hw
from headwater.plugins.kit.carving import rock
from headwater.plugins.plants.parts import radial


def _blob(x: Any, y: Any, z: Any, size: tuple[float, float, float]) -> Any:
    """Return the signed distance to a solid between an ellipsoid and a box, with those half-sizes."""
    a, b, c = (x / size[0]) ** 2, (y / size[1]) ** 2, (z / size[2]) ** 2
    out = np.sqrt(0.5 * (a + b + c) + 0.5 * np.sqrt(a * a + b * b + c * c))
    slope = a / size[0] ** 2 + b / size[1] ** 2 + c / size[2] ** 2 + 1e-9
    return (out - 1) * np.sqrt((a + b + c + 1e-9) / slope)


def _union(a: Any, b: Any, fillet: float = 2.0) -> Any:
    return np.minimum(a, b) - np.maximum(fillet - np.abs(a - b), 0) ** 2 / (4 * fillet)


def _subtract(a: Any, b: Any) -> Any:
    return -_union(-a, b)


def _column(x: Any, y: Any, z: Any, radii: dict[float, float]) -> Any:
    """Return the signed distance to a column whose flat faces each step back in places.

    `radii` is by height, and the last is at its top.
    """
    random, side = np.random.default_rng(int(max(radii))), -np.inf
    radius = hw.geometry.piecewise_linear(y, list(radii), list(radii.values()))
    levels = np.arange(0, max(radii) + 4, 3.0)
    for east, _, south in radial((np.arange(7) + random.uniform(-0.3, 0.3, 7)) / 7):
        heights = np.sort([*levels, *(levels + 2.4)])
        ledges = hw.geometry.piecewise_linear(y, heights, random.uniform(0.8, 1.1, len(levels)).repeat(2))
        side = np.maximum(side, x * east + 1.15 * z * south - radius * ledges)
    return _subtract(side, max(radii) - y)


def arch(_: int) -> hw.Mesh:
    """Return an arch about 34 m across and 19 m high, over an opening 14 m wide."""

    def solid(x: Any, y: Any, z: Any) -> Any:
        wall = _blob(x - 0.5, y + 0.1 * x, z + 0.006 * x * x - 0.6, (14.0, 19.5, 4.0))
        wall = _union(wall, _blob(x + 11.5, y, z - 0.5, (5.5, 9.0, 5.6)))
        wall = _union(wall, _blob(x - 13, y, z + 0.5, (5.0, 5.0, 5.0)))
        return _subtract(wall, _blob(x - 0.7 + 0.08 * y, y - 3, 0, (7.2, 10.0, 99.0)))

    return rock(solid, ((-19, 20), (-1, 22), (-7, 8)), 11)


def pillar(_: int) -> hw.Mesh:
    """Return a leaning tower of rock, 20 m high, with a broken stump at its foot."""

    def solid(x: Any, y: Any, z: Any) -> Any:
        tower = _column(x - 0.07 * y, y - 0.45 * x, z, {0: 4.6, 5: 3.7, 12: 3.4, 13.5: 2.5, 20: 1.9})
        return _union(tower, _column(x + 3.4, y + 0.5 * z, z - 1.5, {0: 3.0, 7: 1.7}), 0.8)

    return rock(solid, ((-9, 8), (-1, 23), (-7, 8)), 12, 0.4)


def sea_stack(_: int) -> hw.Mesh:
    """Return a stack 36 m high, for water up to about 10 m deep, with a lesser one beside it."""

    def solid(x: Any, y: Any, z: Any) -> Any:
        tall = _column(x + 0.04 * y, y + 0.18 * x, z, {0: 9.5, 7: 7.6, 11: 6.6, 15: 7.6, 27: 6.8, 36: 5.6})
        return _union(tall, _column(x - 11, y, z - 3, {0: 6.0, 10: 3.6, 14: 3.8, 20: 2.2}))

    return rock(solid, ((-13, 19), (-1, 39), (-12, 12)), 13, 0.6)


def overhang(_: int) -> hw.Mesh:
    """Return a shelf of rock, 12 m high, that shelters the ground to the north."""

    def solid(x: Any, y: Any, z: Any) -> Any:
        back = _blob(x, y, z - 5.5, (12.0, 10.0, 6.0))
        return _union(back, _blob(x - 1, y - 8.6 + 0.14 * z, z + 0.5, (9.5, 2.5, 9.5)), 3.0)

    return rock(solid, ((-14, 14), (-1, 14), (-12, 13)), 14)


def cave_mouth(_: int) -> hw.Mesh:
    """Return a crag with a cave 15 m deep, which opens to the north."""

    def solid(x: Any, y: Any, z: Any) -> Any:
        crag = _union(_blob(x, y, z - 1, (12.0, 11.0, 12.5)), _blob(x - 9, y, z + 1, (7.0, 6.0, 8.0)))
        crag = _union(crag, _blob(x + 9, y, z + 4, (6.0, 4.0, 7.0)))
        return _subtract(crag, _blob(x - 0.012 * (z + 10) ** 2, y - 1, z + 11, (4.6, 5.6, 17.0)))

    return rock(solid, ((-17, 18), (-1, 13), (-14, 15)), 15, 0.55)


def floating_rock(_: int) -> hw.Mesh:
    """Return a floating island 24 m across, whose top is 28 m above the ground."""

    def solid(x: Any, y: Any, z: Any) -> Any:
        body = _column(x, y + 0.008 * (x * x + z * z), z, {10: -1.5, 14: 2.6, 19: 5.5, 24: 10.0, 28: 12.0})
        return _union(body, _column(x - 6, y, z + 2, {14: -1.5, 18: 2.0, 25: 4.0}))

    return rock(solid, ((-16, 16), (9, 30), (-15, 15)), 16, 0.55)
