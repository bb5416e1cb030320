"""The triangles of a prop."""

import re

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float32Array, Int32Array, coordinates
from headwater.errors import HeadwaterError


class Mesh:
    """A shape in metres, with its root at the origin and y up. Both sides of each triangle are drawn.

    `colors` are sRGB from 0 to 1, or one "#rrggbb". `sway` is how many metres the wind may move a vertex,
    `tinted` how far an instance's tint colours it, `leafy` how much light passes through, and `bark` and
    `stone` how strongly those grains mark it; the last four run from 0 to 1. Each is given for every vertex
    or once for all. Without `normals`, faces that share vertices are shaded smoothly. `far` is a cheaper form
    to draw when this one's triangles get small on screen.
    """

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        colors: ArrayLike = (0.7, 0.7, 0.7),
        *,
        normals: ArrayLike | None = None,
        sway: ArrayLike = 0.0,
        tinted: ArrayLike = 1.0,
        leafy: ArrayLike = 0.0,
        bark: ArrayLike = 0.0,
        stone: ArrayLike = 0.0,
        far: "Mesh | None" = None,
    ) -> None:
        self.positions: Float32Array = coordinates("positions", positions).astype(np.float32)
        if self.positions.ndim != 2 or self.positions.shape[1] != 3:
            raise HeadwaterError(f"a mesh's positions are rows of (x, y, z), not {self.positions.shape}")
        count = len(self.positions)
        self.triangles = _checked_triangles(triangles, count)
        if isinstance(colors, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", colors):
            colors = [part / 255 for part in bytes.fromhex(colors[1:])]
        self.colors = _each("colors", colors, (count, 3), 1.0)
        self.sway = _each("sway", sway, (count,), 100.0)
        self.tinted, self.leafy = _each("tinted", tinted, (count,), 1.0), _each("leafy", leafy, (count,), 1.0)
        self.bark, self.stone = _each("bark", bark, (count,), 1.0), _each("stone", stone, (count,), 1.0)
        given = self._smooth_normals() if normals is None else _each("normals", normals, (count, 3), None)
        lengths = np.linalg.norm(given, axis=1, keepdims=True)
        self.normals: Float32Array = np.where(lengths > 0, given / np.maximum(lengths, 1e-30), _UP)
        if far is not None and not isinstance(far, Mesh):
            raise HeadwaterError(f"a mesh's far form is another Mesh, not {far!r:.80}")
        self.far = far

    def __repr__(self) -> str:
        return f"Mesh({len(self.positions)} vertices, {len(self.triangles)} triangles)"

    def _smooth_normals(self) -> Float32Array:
        a, b, c = self.positions[self.triangles.T]
        normals = np.zeros_like(self.positions)
        np.add.at(normals, self.triangles, np.cross(b - a, c - a)[:, None])
        return normals


_UP = np.array([0, 1, 0], np.float32)


def _checked_triangles(triangles: ArrayLike, vertices: int) -> Int32Array:
    array = coordinates("triangles", triangles)
    if array.ndim != 2 or array.shape[1] != 3 or not len(array) or (array % 1).any():
        raise HeadwaterError("a mesh's triangles are one or more rows of three vertex numbers")
    if array.min() < 0 or array.max() >= vertices:
        bad = array.min() if array.min() < 0 else array.max()
        raise HeadwaterError(f"a triangle names vertex {bad:g}, but they run from 0 to {vertices - 1}")
    return array.astype(np.int32)


def _each(name: str, values: ArrayLike, shape: tuple[int, ...], most: float | None) -> Float32Array:
    array = coordinates(name, values)
    if array.shape not in (shape, shape[1:]):
        raise HeadwaterError(f"a mesh's {name} must have the shape {shape} or {shape[1:]}, not {array.shape}")
    if most is not None and not 0 <= array.min() <= array.max() <= most:
        raise HeadwaterError(
            f"a mesh's {name} run from 0 to {most:g}, not {array.min():g} to {array.max():g}"
        )
    return np.broadcast_to(array, shape).astype(np.float32)
