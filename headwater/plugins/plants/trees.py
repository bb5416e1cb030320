"""Trees and bushes. Each maker takes the number of a variant."""

from typing import NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.plants.canopy import Canopy, Foliage
from headwater.plugins.plants.parts import UP, blend, radial, sway_of, tube

_GOLDEN = 0.381966  # of a turn between one bough and the next
_BURIED = 0.7  # metres of trunk under the root, so that none floats on a slope


class Trunk(NamedTuple):
    """The colours and shape of a tree's trunk and boughs."""

    dark: str
    light: str
    radius: float
    height: float
    crook: float  # metres that it wanders
    steep: float = 0.62  # how far its boughs rise in a metre
    marked: bool = False  # with dark bands, in the place of furrows


def oak(variant: int) -> hw.Mesh:
    random = np.random.default_rng([1, variant])
    spread, rise = (3.3, 2.7, 3.7)[variant % 3], (3.3, 4.3, 2.9)[variant % 3]
    up = np.linspace(0.0, 1.0, 15) ** 1.25
    centres = spiral_points(random, spread * np.sqrt(1.02 - up**2), 4.5 + rise * up, 0.3)
    radii = random.uniform(1.35, 2.05, len(up))
    lobes = np.vstack([np.column_stack([centres, radii, 0.78 * radii]), (0, 5.9, 0, 2.5, 1.7)])
    foliage = Foliage("#2c5533", "#84a545", (0.42, 0.24), 3300, 0.35, 0.16)
    return build_tree(random, Trunk("#453b31", "#80735c", 0.36, 6.0, 0.22), lobes, foliage, 7)


def birch(variant: int) -> hw.Mesh:
    random = np.random.default_rng([2, variant])
    height = (9.6, 11.0, 8.4)[variant % 3]
    up = np.linspace(0.0, 1.0, 14)
    reach = 1.65 * np.sin(np.pi * (0.24 + 0.74 * up))
    centres = spiral_points(random, reach, height * (0.44 + 0.54 * up), 0.2)
    radii = random.uniform(0.85, 1.3, len(up)) * (1.08 - 0.25 * up)
    foliage = Foliage("#487038", "#a5bb55", (0.32, 0.18), 2800, 1.4, 0.3)
    trunk = Trunk("#4a4540", "#e8e3d3", 0.17, 0.92 * height, 0.2, steep=1.2, marked=True)
    return build_tree(random, trunk, np.column_stack([centres, radii, 1.1 * radii]), foliage, 8)


def pine(variant: int) -> hw.Mesh:
    random = np.random.default_rng([3, variant])
    height, lowest, spread = ((13.0, 3.2, 2.0), (15.0, 5.4, 1.8), (11.0, 2.5, 2.1))[variant % 3]
    up = np.linspace(0.0, 1.0, 24) ** 1.35
    centres = spiral_points(random, spread * (1 - up) ** 0.9, lowest + (height - lowest) * up, 0.12)
    radii = random.uniform(1.35, 1.7, len(up)) * (1 - 0.68 * up)
    foliage = Foliage("#1b3f31", "#5c8c4b", (0.62, 0.15), 3200, 0.75, 0.2)
    lobes = np.column_stack([centres, radii, 0.62 + 0.2 * up**4])
    trunk = Trunk("#46382f", "#87684f", 0.26, 0.95 * height, 0.07, steep=0.0)
    return build_tree(random, trunk, lobes, foliage, 5)


def cypress(variant: int) -> hw.Mesh:
    random = np.random.default_rng([4, variant])
    height, girth = ((10.5, 1.0), (12.5, 0.9), (8.5, 1.05))[variant % 3]
    up = np.linspace(0.0, 1.0, 14)
    radii = girth * np.sin(np.pi * (0.27 + 0.65 * up)) * random.uniform(0.88, 1.05, len(up))
    centres = spiral_points(random, 0.28 * radii, 2.0 + (height - 3.0) * up, 0.03)
    foliage = Foliage("#1d3b27", "#5f8340", (0.44, 0.14), 2200, -3.0, 0.22)
    lobes = np.column_stack([centres, radii, 0.85 + 0.55 * radii])
    return build_tree(random, Trunk("#453b31", "#756853", 0.19, 3.0, 0.02), lobes, foliage, 0)


def apple(variant: int) -> hw.Mesh:
    """Return an apple tree. The last variant is in blossom."""
    random, up = np.random.default_rng([6, variant]), np.linspace(0.0, 1.0, 9) ** 1.4
    centres = spiral_points(random, 1.55 * np.sqrt(1.05 - up**2), 2.7 + 1.6 * up, 0.18)
    radii = random.uniform(0.9, 1.2, len(up))
    colors = ("#a8707c", "#f2d3d6") if variant == 2 else ("#35602f", "#93b24d")
    foliage = Foliage(*colors, (0.26, 0.16), 1900, 0.3, 0.09)
    trunk = Trunk("#453b31", "#80735c", 0.17, 2.6, 0.14)
    return build_tree(random, trunk, np.column_stack([centres, radii, 0.85 * radii]), foliage, 5)


def bush(variant: int) -> hw.Mesh:
    random = np.random.default_rng([5, variant])
    up = np.linspace(0.0, 1.0, 6) ** 2
    centres = spiral_points(random, 0.75 * (1.05 - up), 0.25 + 0.6 * up, 0.1)
    radii = random.uniform(0.5, 0.78, len(up))
    foliage = Foliage("#30502f", "#7a9548", (0.19, 0.11), 1100, -0.3, 0.05)
    canopy = Canopy(np.column_stack([centres, radii, 0.85 * radii]), foliage, random)
    return hw.Mesh.join(canopy.form(0), far=hw.Mesh.join(canopy.form(1)))


def spiral_points(
    random: np.random.Generator, reach: np.ndarray, heights: np.ndarray, jitter: float
) -> np.ndarray:
    """Return points on a golden-angle spiral round the trunk, moved at random by about `jitter` metres."""
    dirs = radial(_GOLDEN * np.arange(len(reach)))
    return random.normal(dirs * reach[:, None] + UP * heights[:, None], jitter, dirs.shape)


def build_tree(
    random: np.random.Generator, trunk: Trunk, lobes: np.ndarray, foliage: Foliage, boughs: int
) -> hw.Mesh:
    canopy, top, phase = Canopy(lobes, foliage, random), (lobes[:, 1] + lobes[:, 4]).max(), random.random()

    def spine(heights: np.ndarray) -> np.ndarray:
        wander = trunk.crook * np.clip(heights / 3, 0, 1)[:, None] * radial(phase + heights / 8)
        return UP * heights[:, None] + wander  # type: ignore[no-any-return]

    def wood(path: np.ndarray, radii: np.ndarray, sides: int) -> hw.Mesh:
        positions, triangles, normals = tube(path, radii, sides)
        if trunk.marked:
            tones = np.where(random.random(len(positions)) < 0.14, 0.15, 1.0) * (0.45 + positions[:, 1] / 2)
        else:
            tones = np.tile(random.uniform(0.1, 1, sides), len(path)) + random.normal(0, 0.12, len(positions))
        colors, sway = blend(trunk.dark, trunk.light, tones), sway_of(positions, top, foliage.sway)
        bark = 0.3 if trunk.marked else 1.0
        return hw.Mesh(positions, triangles, colors, normals=normals, sway=sway, tinted=0.0, bark=bark)

    def stem(rings: int, sides: int) -> hw.Mesh:
        heights = np.append(-_BURIED, trunk.height * np.linspace(0, 1, rings) ** 1.7)
        flare = 0.55 * np.exp(-2.6 * np.maximum(heights, -0.2))
        return wood(spine(heights), trunk.radius * (1 - 0.72 * heights / trunk.height + flare), sides)

    def bough(end: np.ndarray, rings: int, sides: int) -> hw.Mesh:
        fork = min(end[1] - trunk.steep * np.hypot(end[0], end[2]), 0.9 * trunk.height)
        start, along = spine(np.array([fork])), np.linspace(0, 1, rings)[:, None]
        path = start + (end - start) * along ** np.array([1, 1.35, 1])
        path[1:-1] += random.normal(0, 0.4 * trunk.radius, (rings - 2, 3))
        return wood(path, trunk.radius * (0.62 - 0.45 * fork / trunk.height) * (1 - 0.5 * along), sides)

    ends = lobes[:boughs, :3]
    far = hw.Mesh.join([*canopy.form(1), stem(6, 6), *(bough(end, 3, 3) for end in ends)])
    near = stem(44, 7) if trunk.marked else stem(12, 16)
    return hw.Mesh.join([*canopy.form(0), near, *(bough(end, 5, 5) for end in ends)], far=far)
