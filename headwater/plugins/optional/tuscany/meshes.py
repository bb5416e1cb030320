"""Olives, stone pines, vines and bales of straw."""

import numpy as np

import headwater as hw
from headwater.plugins.plants.canopy import Canopy, Foliage
from headwater.plugins.plants.parts import blend, tube
from headwater.plugins.plants.trees import Trunk, build_tree, spiral_points


def olive(variant: int) -> hw.Mesh:
    random, up = np.random.default_rng([20, variant]), np.linspace(0.0, 1.0, 9) ** 1.5
    centres = spiral_points(random, 1.75 * np.sqrt(1.05 - up**2), 2.6 + 1.5 * up, 0.22)
    radii = random.uniform(0.85, 1.25, len(up))
    foliage = Foliage("#46593f", "#a9b58a", (0.3, 0.1), 2400, 0.1, 0.1)
    trunk = Trunk("#463f37", "#8c8470", 0.27, 1.9, 0.3, steep=0.9)
    return build_tree(random, trunk, np.column_stack([centres, radii, 0.8 * radii]), foliage, 6)


def stone_pine(variant: int) -> hw.Mesh:
    random, up = np.random.default_rng([21, variant]), np.linspace(0.0, 1.0, 17) ** 1.8
    height = (11.0, 13.0)[variant % 2]
    centres = spiral_points(random, 4.3 * np.sqrt(1.01 - up), height + 1.5 * up, 0.2)
    radii = random.uniform(1.6, 2.1, len(up))
    foliage = Foliage("#243f2a", "#728f45", (0.5, 0.16), 3400, -0.5, 0.14)
    trunk = Trunk("#4e3a2e", "#976c4c", 0.36, 0.9 * height, 0.2, steep=0.8)
    return build_tree(random, trunk, np.column_stack([centres, radii, 0.48 * radii]), foliage, 9)


def vine(variant: int) -> hw.Mesh:
    """Return a vine that is wide enough to meet the next in its row, whichever way it is turned."""
    random, up = np.random.default_rng([22, variant]), np.linspace(0.0, 1.0, 5)
    centres = spiral_points(random, 0.42 * (1.1 - up**3), 0.95 + 0.45 * up, 0.05)
    foliage = Foliage("#38582b", "#96b047", (0.2, 0.19), 520, 0.9, 0.04)
    canopy = Canopy(np.column_stack([centres, np.full((len(up), 2), (0.56, 0.5))]), foliage, random)
    stake = hw.Mesh.box((0.08, 2.3, 0.08), "#6b5a45").moved((0, -0.3, 0))
    return hw.Mesh.join([*canopy.form(0), stake], far=hw.Mesh.join(canopy.form(1)))


def bale(_: int) -> hw.Mesh:
    """Return a round bale on its side. Its ends show the turns of straw."""
    random, sides = np.random.default_rng(23), 18
    radii = np.array([0.0, 0.14, 0.28, 0.42, 0.55, 0.67, 0.76, 0.8, 0.81, 0.8])
    along = np.array([0.64, 0.62, 0.65, 0.62, 0.65, 0.62, 0.62, 0.54, 0.3, 0.1])
    radii, along = np.concatenate([radii, radii[::-1]]), np.concatenate([-along, along[::-1]])
    positions, triangles, _normals = tube(np.outer(np.arange(len(radii)), (0, 0, 1)), radii, sides)
    positions[:, 2] = along.repeat(sides)
    tones = np.tile((0.35, 0.8), len(radii) // 2).repeat(sides) + random.normal(0, 0.1, len(positions))
    return hw.Mesh(positions, triangles, blend("#a5843e", "#e0c678", tones), bark=0.35).moved((0, 0.7, 0))
