"""Carve a closed mesh of bedded rock from a distance function."""

from collections.abc import Callable
from typing import Any

import numpy as np

import headwater as hw
from headwater.plugins.plants.parts import blend, icosphere, rgb

Solid = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""An approximate signed distance function of (x, y, z), negative inside the solid."""

_BED = 1.7  # metres, on average
_WEATHERING = 1.9  # metres; the most that it moves the surface


def rock(solid: Solid, box: tuple[tuple[float, float], ...], seed: int, step: float = 0.5) -> hw.Mesh:
    """Return a weathered mesh of the solid, with a far form. `box` has the lowest and highest x, y and z."""
    return hw.Mesh.join([_carved(solid, box, seed, step)], far=_carved(solid, box, seed, 2.6 * step))


def _bed_at(x: np.ndarray, y: np.ndarray, z: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each place's bed, and how far up the bed it is. Beds dip a little, and differ in thickness."""
    level = (y + 0.05 * x - 0.03 * z) / _BED
    level = level + 0.55 * hw.noise.noise(level, 0.0, seed=seed, frequency=0.37)
    return np.floor(level), level - np.floor(level)


def _weathered(x: np.ndarray, y: np.ndarray, z: np.ndarray, seed: int) -> Any:
    """Return how far the rock has worn back: in hollows, bed by bed, and along its joints."""
    bed, up = _bed_at(x, y, z, seed)
    broad = hw.noise.fbm(x, z, y=0.55 * y, seed=seed, frequency=0.085, octaves=2)
    block = hw.noise.noise(x, z, y=37.0 * bed, seed=seed + 1, frequency=0.16)
    joint = np.abs(hw.noise.noise(x, z, y=0.12 * y, seed=seed + 2, frequency=0.13))
    parting = np.maximum(np.abs(2 * up - 1) - 0.6, 0)
    return 1.0 * broad + 0.42 * block + 0.45 * parting + 0.5 * np.maximum(1 - 7 * joint, 0) - 0.1


def _carved(solid: Solid, box: tuple[tuple[float, float], ...], seed: int, step: float) -> hw.Mesh:
    axes = [low - 2 + step * np.arange(int((high - low + 4) / step) + 2) for low, high in box]
    x, y, z = np.meshgrid(*axes, indexing="ij")
    field = solid(x, y, z)
    near = np.abs(field) < _WEATHERING + 2 * step
    field[near] += _weathered(x[near], y[near], z[near], seed)
    field[[0, -1]] = field[:, [0, -1]] = field[:, :, [0, -1]] = step
    vertices, faces = surface_net(field)
    points = vertices * step + [axis[0] for axis in axes]
    normals = hw.Mesh(points, faces).normals
    x, y, z = points.T
    bed, _ = _bed_at(x, y, z, seed)
    tones = 0.56 + 0.26 * hw.noise.noise(3.1 * bed, 0.0, seed=seed + 3) - 0.3 * _weathered(x, y, z, seed)
    streaks = hw.noise.fbm(x, z, y=0.15 * y, seed=seed + 4, frequency=0.5, octaves=2)
    tones += 0.2 * streaks + 0.12 * normals[:, 1]
    colors = blend("#827f76", "#b9af9b", tones)
    tufts = hw.noise.fbm(x, z, y=y, seed=seed + 5, frequency=0.25, octaves=2)
    open_ground = solid(x, y + 2.5, z) > 0.8
    turf = np.clip(7 * (normals[:, 1] - 0.72 + 0.2 * tufts), 0, 1) * open_ground
    colors += (blend("#547d3e", "#8a9c50", 0.5 + tufts) - colors) * turf[:, None]
    colors += (rgb("#494a3c") - colors) * 0.5 * np.clip(1 - np.abs(y[:, None]) / 1.4, 0, 1)
    colors *= 1 - 0.72 * _occlusion(solid, points + 2 * normals)[:, None] ** 2
    return hw.Mesh(points, faces, colors, normals=normals, strata=1.0 - turf)


def _occlusion(solid: Solid, points: np.ndarray) -> np.ndarray:
    """Return the share of the sky that rock hides from each point."""
    directions = [ray for ray in icosphere(0)[0] if ray[1] > -0.1]
    hidden = [np.min([solid(*(points + out * ray).T) for out in (3, 5.5, 9)], axis=0) for ray in directions]
    return np.clip(0.5 - np.array(hidden) / 2, 0, 1).mean(axis=0)  # type: ignore[no-any-return]


def surface_net(field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mesh a field by surface nets: a vertex in each crossed cell, in grid steps, and a quad per edge."""
    inside, cells, crossings = field < 0, [], []
    for axis, step in enumerate(np.eye(3, dtype=np.int64)):
        starts = np.argwhere(np.diff(inside, axis=axis))
        here, beyond = field[tuple(starts.T)], field[tuple((starts + step).T)]
        u, v = np.roll(step, 1), np.roll(step, 2)
        around = starts[:, None] - np.array([u + v, v, 0 * u, u])
        cells.append(np.where((here < 0)[:, None, None], around, around[:, ::-1]))
        crossings.append(starts + step * (here / (here - beyond))[:, None])
    cell_ids = np.ravel_multi_index(np.concatenate(cells).reshape(-1, 3).T, field.shape)
    _, quads = np.unique(cell_ids, return_inverse=True)
    sums = [np.bincount(quads, column.repeat(4)) for column in np.concatenate(crossings).T]
    vertices = np.column_stack(sums) / np.bincount(quads)[:, None]
    return vertices, quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
