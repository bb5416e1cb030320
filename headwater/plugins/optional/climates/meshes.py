"""The plants of those biomes. Each maker takes the number of a variant."""

import numpy as np

import headwater as hw
from headwater.plugins.plants.canopy import Canopy, Foliage
from headwater.plugins.plants.parts import UP, blend, leaf_quads, radial, sway_of, tube, unit
from headwater.plugins.plants.trees import Trunk, build_tree, spiral_points

_AUTUMN = ("#7e2a17", "#e0622a"), ("#93560f", "#f2b632"), ("#8a3d12", "#ec8a2b")


def spruce(variant: int) -> hw.Mesh:
    random = np.random.default_rng([21, variant])
    height, lowest, spread = ((23.0, 4.0, 2.7), (27.0, 7.0, 2.5), (19.0, 3.0, 2.8))[variant]
    up = np.linspace(0.0, 1.0, 34) ** 1.25
    centres = spiral_points(random, spread * (1 - up), lowest + (height - lowest) * up, 0.1)
    radii = random.uniform(1.7, 2.1, len(up)) * (1 - 0.8 * up)
    foliage = Foliage("#1d4236", "#588a66", (1.05, 0.28), 2100, 1.3, 0.22)
    trunk = Trunk("#4a3e35", "#86705c", 0.46, 0.95 * height, 0.05, steep=0.0)
    return build_tree(random, trunk, np.column_stack([centres, radii, 0.85 + 0.3 * up]), foliage, 4)


def maple(variant: int) -> hw.Mesh:
    """Return a maple in autumn: red, gold or orange."""
    random, up = np.random.default_rng([22, variant]), np.linspace(0.0, 1.0, 16) ** 1.1
    centres = spiral_points(random, 2.9 * np.sin(np.pi * (0.3 + 0.67 * up)), 4.6 + (5.4 + variant) * up, 0.3)
    radii = random.uniform(1.4, 2.0, len(up))
    foliage = Foliage(*_AUTUMN[variant], (0.44, 0.34), 2400, 0.5, 0.2)
    trunk = Trunk("#3f3833", "#7d7468", 0.3, 8.0, 0.16, steep=0.9)
    return build_tree(random, trunk, np.column_stack([centres, radii, 0.85 * radii]), foliage, 7)


def juniper(variant: int) -> hw.Mesh:
    random, up = np.random.default_rng([23, variant]), np.linspace(0.0, 1.0, 7)
    centres = spiral_points(random, 1.5 * (1.1 - up), 1.9 + 1.7 * up, 0.3)
    radii = random.uniform(0.75, 1.15, len(up))
    foliage = Foliage("#2f4632", "#7c9460", (0.3, 0.12), 1500, -0.6, 0.06)
    trunk = Trunk("#4f4136", "#9a8772", 0.24, 2.2, 0.5)
    return build_tree(random, trunk, np.column_stack([centres, radii, 0.7 * radii]), foliage, 5)


def sage(variant: int) -> hw.Mesh:
    return _cushion(24, variant, Foliage("#56654f", "#b3bf9f", (0.2, 0.07), 420, -1.6, 0.04), 0.42)


def heather(variant: int) -> hw.Mesh:
    colors = (("#4d3340", "#9a6a80"), ("#5a3a24", "#a8703f"))[variant]
    return _cushion(25, variant, Foliage(*colors, (0.14, 0.06), 380, -2.0, 0.02), 0.2)


def fern(variant: int) -> hw.Mesh:
    return _rosette(np.random.default_rng([26, variant]), 10, (0.95, 0.2), (0.35, 0.9), "#24482a", "#6fa64a")


def tussock(variant: int) -> hw.Mesh:
    return _rosette(np.random.default_rng([27, variant]), 26, (1.0, 0.03), (1.4, 5.0), "#94823f", "#f0e2b0")


def cactus(variant: int) -> hw.Mesh:
    """Return a ribbed column, with one arm or two."""

    def limb(path: list[tuple[float, float]], radius: float, turn: float, sides: int) -> hw.Mesh:
        line = np.array([radial(turn) * out + UP * up for out, up in path])
        line = np.vstack([line, line[-1] + 0.6 * radius * UP, line[-1] + 0.9 * radius * UP])
        positions, triangles, normals = tube(line, [radius] * len(path) + [0.7 * radius, 0.01], sides)
        colors = blend("#3f5f3a", "#7f9c5a", 0.3 + 0.5 * (np.arange(len(positions)) % 2))
        return hw.Mesh(positions, triangles, colors, normals=normals)

    def form(sides: int) -> list[hw.Mesh]:
        arm = np.array([(0, 0), (0.5, 0.04), (0.75, 0.3), (0.8, 1.3)])
        arms = ([(out, up + 1.4 + 0.7 * n) for out, up in arm] for n in range(1 + variant))
        trunk = limb([(0, -0.4), (0, 2), (0, 3.6 + variant)], 0.27, 0, sides)
        return [trunk, *(limb(path, 0.18, 0.45 * n, sides) for n, path in enumerate(arms))]

    return hw.Mesh.join(form(14), far=hw.Mesh.join(form(4)))


def _cushion(seed: int, variant: int, foliage: Foliage, height: float) -> hw.Mesh:
    random = np.random.default_rng([seed, variant])
    centres, radii = spiral_points(random, np.full(4, 0.3), np.full(4, height / 2), 0.06), np.full(4, 0.36)
    canopy = Canopy(np.column_stack([centres, radii, np.full(4, height)]), foliage, random)
    return hw.Mesh.join(canopy.form(0), far=hw.Mesh.join(canopy.form(1)))


def _rosette(
    random: np.random.Generator, count: int, leaf: tuple[float, float], rise: tuple[float, float], *tones: str
) -> hw.Mesh:
    """Return leaves that spring from one root. `rise` is the range of their gradients."""
    dirs = radial(0.382 * np.arange(count))
    lengths = (
        unit(dirs + UP * random.uniform(*rise, (count, 1))) * leaf[0] * random.uniform(0.7, 1.1, (count, 1))
    )

    def form(step: int, far: hw.Mesh | None) -> hw.Mesh:
        widths = np.cross(dirs, UP)[::step] * leaf[1] * (1 + step) / 2
        positions, triangles = leaf_quads(0.04 * dirs[::step], lengths[::step], widths)
        colors = blend(tones[0], tones[1], np.linalg.norm(positions, axis=1) / leaf[0])
        normals, sway = UP + 0.6 * positions * (1, 0, 1), sway_of(positions, leaf[0], 0.16)
        return hw.Mesh(positions, triangles, colors, normals=normals, sway=sway, leafy=0.8, far=far)

    return form(1, form(2, None))
