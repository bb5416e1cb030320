"""Boulders and stones. Each is a ball with slices taken off, and its root is well inside it."""

import numpy as np

import headwater as hw
from headwater.plugins.plants.parts import UP, blend, icosphere, rgb, unit


def boulder(variant: int) -> hw.Mesh:
    return hw.Mesh.join([_rock(variant, 3, 1.0)], far=_rock(variant, 1, 1.0))


def stone(variant: int) -> hw.Mesh:
    return hw.Mesh.join([_rock(10 + variant, 2, 0.24)], far=_rock(10 + variant, 0, 0.24))


def _rock(variant: int, splits: int, size: float) -> hw.Mesh:
    random, (dirs, faces) = np.random.default_rng([6, variant]), icosphere(splits)
    cuts, depths = unit(random.normal(size=(40, 3))), random.uniform(0.72, 1.0, 40)
    # A high power of how near each direction comes to each cut gives flat faces with worn edges.
    nearness = np.maximum(dirs @ cuts.T / depths, 0) ** 40
    radii = (nearness.sum(axis=1) + 0.02) ** (-1 / 40)
    shape = np.array([1.1, random.uniform(0.7, 0.95), 0.95])
    positions = (dirs * radii[:, None] * shape + 0.1 * UP) * size
    normals = hw.Mesh(positions, faces).normals
    weights = nearness / nearness.sum(axis=1, keepdims=True)
    tones = 0.35 + 0.45 * positions[:, 1] / size + weights @ random.normal(0, 0.12, len(cuts))
    colors = blend("#6f6d68", "#b5ae9d", tones + 0.5 * (1 - weights.max(axis=1)) ** 2)
    moss = np.clip(5 * (normals[:, 1] - 0.85 + 0.25 * np.sin(dirs @ random.normal(0, 2.5, 3))), 0, 0.7)
    foot = np.clip(1 - positions[:, 1:2] / size / 0.3, 0, 1)  # damp, and in the shade of the grass
    colors += (rgb("#77874a") - colors) * moss[:, None]
    colors += (rgb("#3d4630") - colors) * 0.75 * foot
    return hw.Mesh(positions, faces, colors, normals=normals, stone=1.0)
