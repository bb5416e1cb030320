"""The meshes of the things that a walker finds."""

import numpy as np

import headwater as hw
from headwater.plugins.kit import buildings
from headwater.plugins.kit.blocks import Cuboid, block, rotated, to_mesh
from headwater.plugins.plants import rocks
from headwater.plugins.plants.parts import blend, radial

_STONE, _TIMBER = ("#77746c", "#b8b09c"), ("#3f3024", "#6b5238")


def _stone(variant: int, size: tuple[float, float, float], at: np.ndarray, yaw: float) -> hw.Mesh:
    rock = rocks.stone(variant % 6)
    positions = rock.positions / 0.24 * size
    return hw.Mesh(positions, rock.triangles, blend(*_STONE, 0.55 + rock.positions[:, 1]), stone=1.0).moved(
        at, yaw=yaw
    )


def cairn(_: int) -> hw.Mesh:
    """Return a heap of stones, 2.6 m high."""
    random, stones = np.random.default_rng(31), list[hw.Mesh]()
    for course, count in enumerate((11, 10, 8, 7, 5, 3, 1, 1)):
        for out in radial((np.arange(count) + random.random()) / count) * 0.115 * (count - 1):
            at = out + np.array([0, 0.1 + 0.33 * course, 0])
            stones.append(_stone(len(stones), (0.45, 0.3, 0.4), at, random.uniform(0, 360)))
    return hw.Mesh.join(stones)


def standing_stones(_: int) -> hw.Mesh:
    """Return a ring of stones, 18 m across, round a fallen one."""
    random, stones = np.random.default_rng(32), [_stone(0, (1.7, 0.6, 0.9), np.zeros(3), 20)]
    for n, out in enumerate(radial(np.arange(11) / 11)):
        height = random.uniform(1.7, 2.9)
        at = out * random.uniform(8.5, 9.5) + (0, 0.45 * height, 0)
        stones.append(_stone(n, (random.uniform(0.7, 1.0), height, 0.5), at, 90 - 360 * n / 11))
    return hw.Mesh.join(stones)


def stepping_stones(_: int) -> hw.Mesh:
    """Return flat stones along 6 m of z, whose tops are just above 0."""
    places = [np.array([0.15 * (-1) ** n, -0.3, z]) for n, z in enumerate(np.linspace(-2.8, 2.8, 6))]
    return hw.Mesh.join([_stone(n, (0.6, 0.5, 0.5), at, 70 * n) for n, at in enumerate(places)])


def ruined_tower(_: int) -> hw.Mesh:
    """Return a round tower, 9 m across and 16 m high where it still stands, with a door to the north."""
    random, blocks, core = np.random.default_rng(33), list[Cuboid](), list[Cuboid]()
    tops = np.array([12, 14, 15.5, 16, 16, 14.5, 15, 12, 9, 7, 4.5, 3.5, 3, 4, 5, 5.5, 8, 10.5])
    for course, y in enumerate(np.arange(-1.8, 16, 0.6)):
        for n in np.flatnonzero(tops + random.uniform(-0.5, 0.5, len(tops)) > y + 0.6).tolist():
            if not ((n == 0 and 0 <= y < 2.6) or (n % 4 == 1 and course % 8 in (2, 3) and y > 3)):
                out, tone = 4.4 + random.uniform(-0.07, 0.07), blend(*_STONE, random.normal(0.5, 0.2))
                piece = block((-0.79, 0.79), (y, y + 0.58), (-out, -3.3), tone, 1.0)
                blocks.append(rotated(piece, 20 * n + 7 * (course % 2)))
    for n, top in enumerate(tops):
        core.append(rotated(block((-0.8, 0.8), (-1.8, top), (-4.4, -3.3), blend(*_STONE, 0.45), 1.0), 20 * n))
    for x, z in random.normal((0, 6), 2.2, (16, 2)):
        piece = block(
            (x - 0.6, x + 0.6), (-0.4, 0.35), (z - 0.4, z + 0.4), blend(*_STONE, random.random()), 1.0
        )
        blocks.append(rotated(piece, random.uniform(0, 60)))
    return to_mesh(blocks, far=to_mesh(core))


def mill(_: int) -> hw.Mesh:
    """Return a house with a water wheel on its south wall."""
    parts = [block((-0.2, 0.2), (-0.2, 0.2), (3.0, 5.0), _TIMBER[0])]
    for turn in range(16):
        pieces = [block((-0.05, 0.05), (1.7, 2.55), (3.7, 4.7), blend(*_TIMBER, turn % 3 / 2))]
        for z in ((3.6, 3.72), (4.68, 4.8)):
            pieces.append(block((-0.46, 0.46), (2.0, 2.25), z, _TIMBER[1]))
            pieces += [block((-0.08, 0.08), (0.1, 2.05), (z[0] + 0.02, z[1] - 0.02), _TIMBER[0])] * (turn % 2)
        sin, cos = hw.geometry.sin_cos(22.5 * turn)
        turning = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        parts += [piece._replace(corners=np.array(piece.corners) @ turning) for piece in pieces]
    return hw.Mesh.join([buildings.house(1), to_mesh(parts).moved((0, 1.4, 0))])
