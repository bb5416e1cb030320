"""The pieces that plants are put together from."""

import functools
import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

UP = np.array([0.0, 1.0, 0.0])


@functools.cache
def rgb(code: str) -> np.ndarray:
    color = np.array([part / 255 for part in bytes.fromhex(code.removeprefix("#"))])
    color.flags.writeable = False
    return color


def unit(vectors: ArrayLike) -> np.ndarray:
    array = np.asarray(vectors, np.float64)
    return array / np.maximum(np.linalg.norm(array, axis=-1, keepdims=True), 1e-12)  # type: ignore[no-any-return]


def radial(turns: ArrayLike) -> np.ndarray:
    """Return horizontal unit vectors, from fractions of a full turn."""
    angles = 2 * np.pi * np.asarray(turns)
    return np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=-1)


def blend(low: str, high: str, shares: ArrayLike) -> Any:
    return rgb(low) + np.minimum(np.maximum(shares, 0), 1)[..., None] * (rgb(high) - rgb(low))


@functools.cache
def icosphere(splits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an icosphere: a unit icosahedron with each face split in four, `splits` times."""
    if splits:
        points, faces = icosphere(splits - 1)
        sides = np.sort(np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1), axis=-1).reshape(-1, 2)
        edges, which = np.unique(sides, axis=0, return_inverse=True)
        (a, b, c), (ab, bc, ca) = faces.T, which.reshape(-1, 3).T + len(points)
        quarters = np.array([[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]).transpose(0, 2, 1)
        return np.concatenate([points, unit(points[edges].sum(axis=1))]), quarters.reshape(-1, 3)
    golden = (1 + 5**0.5) / 2
    points = unit([np.roll((0, y, z * golden), n) for n in range(3) for y in (-1, 1) for z in (-1, 1)])
    touch = points @ points.T > 0.4
    faces = np.array([f for f in itertools.combinations(range(12), 3) if touch[np.ix_(f, f)].all()])
    return points, np.where(np.linalg.det(points[faces])[:, None] > 0, faces, faces[:, ::-1])


def tube(path: ArrayLike, radii: ArrayLike, sides: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the positions, triangles and normals of rings round a path, ring after ring."""
    points = np.asarray(path, np.float64)
    along = unit(np.gradient(points, axis=0))
    across = unit(np.cross(along, np.cross(points[-1] - points[0], (0.95, 0.02, 0.3))))
    x, _, z = radial(np.arange(sides) / sides).T[:, None, :, None]
    normals = x * across[:, None] + z * np.cross(along, across)[:, None]
    positions = points[:, None] + normals * np.reshape(radii, (-1, 1, 1))
    here = np.arange((len(points) - 1) * sides).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    triangles = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], axis=-1)
    return positions.reshape(-1, 3), triangles.reshape(-1, 3), normals.reshape(-1, 3)


def leaf_quads(bases: np.ndarray, lengths: np.ndarray, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return leaves of four vertices each: the base, one side, the tip and the other side."""
    waist = bases + 0.48 * lengths
    positions = np.stack([bases, waist + widths / 2, bases + lengths, waist - widths / 2], axis=1)
    triangles = 4 * np.arange(len(bases))[:, None] + np.array([0, 1, 2, 0, 2, 3])
    return positions.reshape(-1, 3), triangles.reshape(-1, 3)


def sway_of(positions: np.ndarray, height: float, sway: float) -> Any:
    """Return how far the wind moves each vertex of a plant whose top moves by `sway`."""
    return sway * np.clip(positions[:, 1] / height, 0, 2) ** 2
