"""Foliage: solid lobes under a coat of opaque leaves, all shaded as one soft mass."""

from typing import NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.plants.parts import UP, blend, icosphere, leaf_quads, sway_of, unit

_FORMS = ((0.5, 1.0), (0.72, 2.0))
"""The levels of detail, near first: the size of a lobe's solid core, and the scale of the leaves."""
_OUTER, _INNER = (0.8, 1.04), (0.52, 0.78)  # where in a lobe's radius each coat of leaves lies


class Foliage(NamedTuple):
    """The colours, size and number of a canopy's leaves."""

    dark: str
    light: str
    leaf: tuple[float, float]  # length and width
    leaves: int
    droop: float  # how far leaves point down; up, if it is negative
    sway: float


class Canopy:
    """A crown of ellipsoidal lobes. Each row of `lobes` is a centre, a radius and a half height."""

    def __init__(self, lobes: np.ndarray, foliage: Foliage, random: np.random.Generator) -> None:
        self._centres, self._radii = lobes[:, :3], lobes[:, [3, 4, 3]]
        self._foliage, self._random = foliage, random
        low, high = (self._centres - self._radii).min(axis=0), (self._centres + self._radii).max(axis=0)
        self._middle, self._half = (low + high) / 2, (high - low) / 2
        self._tones = random.normal(0, 0.06, len(lobes))

    def form(self, index: int) -> list[hw.Mesh]:
        """Return the meshes of a level of detail: 0 is near and 1 is far."""
        core, scale = _FORMS[index]
        count = int(self._foliage.leaves / scale**2.1)
        parts = [self._leaves(count, scale, _OUTER, 0.0), self._cores(core)]
        if core < _INNER[0]:  # broad, dark leaves hide a core that would look like a ball from close by
            parts.append(self._leaves(count // 3, 1.7 * scale, _INNER, -0.17))
        return parts

    def _lobe_distance(self, points: np.ndarray, lobe: np.ndarray) -> np.ndarray:
        """Return each point's distance to the centre of the nearest other lobe, in that lobe's radii."""
        nearest, (x, y, z) = np.full(len(lobe), 81.0), points.T.copy()
        for n, ((cx, cy, cz), (across, up, _)) in enumerate(zip(self._centres, self._radii**-2, strict=True)):
            gaps = ((x - cx) ** 2 + (z - cz) ** 2) * across + (y - cy) ** 2 * up
            np.minimum(nearest, gaps, out=nearest, where=lobe != n)
        return np.sqrt(nearest)  # type: ignore[no-any-return]

    def _cores(self, size: float) -> hw.Mesh:
        (dirs, faces), count = icosphere(0), len(self._centres)
        lobe = np.repeat(np.arange(count), len(dirs))
        points = self._centres[lobe] + size * self._radii[lobe] * np.tile(dirs, (count, 1))
        triangles = (faces + len(dirs) * np.arange(count)[:, None, None]).reshape(-1, 3)
        visible = (self._lobe_distance(points, lobe) > 0.7 * size)[triangles].any(axis=1)
        return self._shaded(points, triangles[visible], lobe, np.full(len(lobe), (size - 1) * 0.6 - 0.06))

    def _leaves(self, count: int, scale: float, coat: tuple[float, float], tone: float) -> hw.Mesh:
        random, areas = self._random, self._radii[:, 0] * self._radii[:, :2].sum(axis=1)
        lobe = random.choice(len(areas), 3 * count, p=areas / areas.sum())
        dirs = unit(random.normal(size=(len(lobe), 3)))
        points = self._centres[lobe] + self._radii[lobe] * dirs * random.uniform(*coat, (len(lobe), 1))
        kept = np.flatnonzero(self._lobe_distance(points, lobe) > coat[0])[:count]
        lobe, dirs, points = lobe[kept], dirs[kept], points[kept]
        facing = unit(dirs / self._radii[lobe])
        facing = unit(facing + random.normal(0, 0.42, dirs.shape))
        along = random.normal(0, 0.6, dirs.shape) + dirs * (1, 0, 1) - self._foliage.droop * UP
        along = unit(along - 0.8 * facing * (along * facing).sum(axis=1, keepdims=True))
        sizes = scale * random.uniform(0.7, 1.2, (len(lobe), 1))
        length, width = self._foliage.leaf
        lengths, widths = along * length * sizes, unit(np.cross(along, facing)) * width * sizes
        positions, triangles = leaf_quads(points - lengths / 2, lengths, widths)
        tones = random.normal(tone, 0.1 / scale**0.7, (len(lobe), 1)) + np.array([-0.07, 0.0, 0.1, 0.05])
        return self._shaded(positions, triangles, np.repeat(lobe, 4), tones.ravel())

    def _shaded(
        self, points: np.ndarray, triangles: np.ndarray, lobe: np.ndarray, tones: np.ndarray
    ) -> hw.Mesh:
        outward = unit((points - self._centres[lobe]) / self._radii[lobe] ** 2)
        within = (points - self._middle) / self._half
        normals = unit(0.62 * outward + 0.6 * unit(within / self._half) + 0.12 * UP)
        crease = np.clip((self._lobe_distance(points, lobe) - 0.8) / 0.55, 0, 1)
        light = 0.33 + 0.15 * within[:, 1] + 0.2 * outward[:, 1] + 0.3 * crease + self._tones[lobe] + tones
        colors = blend(self._foliage.dark, self._foliage.light, light)
        sway = sway_of(points, self._middle[1] + self._half[1], self._foliage.sway)
        return hw.Mesh(points, triangles, colors, normals=normals, sway=sway, leafy=1.0)
