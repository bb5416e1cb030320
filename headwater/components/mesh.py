"""The triangles of a prop."""

import math
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float32Array, Float64Array, Int32Array, coordinates, vector
from headwater.errors import HeadwaterError, number


class Mesh:
    """A triangle mesh in metres, with its root at the origin and y up. Both sides of each triangle are drawn.

    `colors` are sRGB from 0 to 1, or one "#rrggbb". `sway` is how many metres the wind may move a vertex,
    `tinted` how far an instance's tint colours it, `leafy` how much light passes through, and `bark`,
    `stone` and `strata` (a cliff's beds) how strongly those grains mark it; the last five run from 0 to 1.
    `gait` is how far it swings along z when an agent of a crowd walks, from −1 to 1. `glow` is how brightly
    it shines at night, as a lit window does, from 0 to 1.
    Each is given for every vertex or once for all. Without `normals`, faces that share vertices are shaded
    smoothly. `far` is a cheaper form to draw when this one's triangles get small on screen.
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
        strata: ArrayLike = 0.0,
        gait: ArrayLike = 0.0,
        glow: ArrayLike = 0.0,
        far: "Mesh | None" = None,
    ) -> None:
        self.positions: Float32Array = coordinates("positions", positions).astype(np.float32)
        if self.positions.ndim != 2 or self.positions.shape[1] != 3:
            raise HeadwaterError(f"a mesh's positions are rows of (x, y, z), not {self.positions.shape}")
        count = len(self.positions)
        self.triangles = _checked_triangles(triangles, count)
        if isinstance(colors, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", colors):
            colors = [part / 255 for part in bytes.fromhex(colors[1:])]
        self.colors = _attribute("colors", colors, (count, 3), 1.0)
        self.sway = _attribute("sway", sway, (count,), 100.0)
        self.tinted = _attribute("tinted", tinted, (count,), 1.0)
        self.leafy = _attribute("leafy", leafy, (count,), 1.0)
        self.bark = _attribute("bark", bark, (count,), 1.0)
        self.stone = _attribute("stone", stone, (count,), 1.0)
        self.strata = _attribute("strata", strata, (count,), 1.0)
        self.gait = _attribute("gait", gait, (count,), None).clip(-1, 1)
        self.glow = _attribute("glow", glow, (count,), 1.0)
        raw = self._smooth_normals() if normals is None else _attribute("normals", normals, (count, 3), None)
        lengths = np.linalg.norm(raw, axis=1, keepdims=True)
        self.normals: Float32Array = np.where(lengths > 0, raw / np.maximum(lengths, 1e-30), _UP)
        if far is not None and not isinstance(far, Mesh):
            raise HeadwaterError(f"a mesh's far form is another Mesh, not {far!r:.80}")
        self.far = far

    @classmethod
    def box(cls, size: ArrayLike, color: ArrayLike = (0.7, 0.7, 0.7)) -> "Mesh":
        """Return a box of that size, with the middle of its base at the origin."""
        return cls._prism(np.array([(0.5, 0.5), (0.5, -0.5), (-0.5, -0.5), (-0.5, 0.5)]), size, color, False)

    @classmethod
    def cylinder(cls, size: ArrayLike, color: ArrayLike = (0.7, 0.7, 0.7)) -> "Mesh":
        """Return an upright cylinder that fills the `box` of that size."""
        angles = np.arange(16) * np.pi / 8  # the ring is rounded, since a sine's last bit differs by CPU
        ring = np.round(np.column_stack([np.cos(angles), -np.sin(angles)]) / 2, 6)
        return cls._prism(ring, size, color, True)

    @classmethod
    def join(cls, parts: Iterable["Mesh"], far: "Mesh | None" = None) -> "Mesh":
        """Return the parts merged into one mesh."""
        parts = list(parts) if isinstance(parts, Iterable) else []
        if not parts or not all(isinstance(part, Mesh) for part in parts):
            raise HeadwaterError("join takes a list of one or more meshes")
        offsets = np.cumsum([0, *(len(part.positions) for part in parts[:-1])])
        triangles = [part.triangles + offset for part, offset in zip(parts, offsets, strict=True)]
        attributes = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _ATTRIBUTES}
        return cls(triangles=np.concatenate(triangles), far=far, **attributes)

    def moved(
        self, by: ArrayLike = (0, 0, 0), *, roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0
    ) -> "Mesh":
        """Return a copy that is rotated, in degrees, about z, then x, then y, and then translated."""
        attributes = {name: getattr(self, name).astype(np.float64) for name in _ATTRIBUTES}
        for degrees, a, b in ((roll, 0, 1), (pitch, 1, 2), (yaw, 2, 0)):
            angle = math.radians(number("an angle", degrees))
            cos, sin = round(math.cos(angle), 9), round(math.sin(angle), 9)
            for rows in (attributes["positions"], attributes["normals"]):
                u, v = rows[:, a], rows[:, b]
                rows[:, a], rows[:, b] = u * cos - v * sin, u * sin + v * cos
        attributes["positions"] += vector("by", by, 3)
        far = self.far and self.far.moved(by, roll=roll, pitch=pitch, yaw=yaw)
        return Mesh(triangles=self.triangles, far=far, **attributes)

    @classmethod
    def _prism(cls, ring: Float64Array, size: ArrayLike, color: ArrayLike, smooth: bool) -> "Mesh":
        if not ((scale := vector("size", size, 3)) > 0).all():
            raise HeadwaterError(f"each part of a size must be over 0, not {size!r:.80}")
        low, high = (np.insert(ring, 1, y, axis=1) * scale for y in (0, 1))
        here, count = np.arange(len(ring)), len(ring)
        beside, fan = np.roll(here, -1), np.column_stack([0 * here[2:], here[1:-1], here[2:]])
        points = np.vstack([low, high])
        quads = np.column_stack([here, beside, beside + count, here, beside + count, here + count])
        sides = quads.reshape(-1, 3)
        if smooth:
            wall = cls(points, sides, color, normals=points * (1, 0, 1) / scale**2)
        else:
            wall = cls(points[sides.ravel()], np.arange(sides.size).reshape(-1, 3), color)
        return cls.join([wall, cls(low, fan[:, ::-1], color), cls(high, fan, color)])

    def __repr__(self) -> str:
        return f"Mesh({len(self.positions)} vertices, {len(self.triangles)} triangles)"

    def _smooth_normals(self) -> Float32Array:
        a, b, c = self.positions[self.triangles.T]
        (ux, uy, uz), (vx, vy, vz), corners = (b - a).T, (c - a).T, self.triangles.ravel()
        faces = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        sums = [np.bincount(corners, axis.repeat(3), len(self.positions)) for axis in faces]
        return np.stack(sums, axis=1, dtype=np.float32)


_ATTRIBUTES = (
    "positions",
    "colors",
    "normals",
    "sway",
    "tinted",
    "leafy",
    "bark",
    "stone",
    "strata",
    "gait",
    "glow",
)
_UP = np.array([0, 1, 0], np.float32)


def _checked_triangles(triangles: ArrayLike, vertices: int) -> Int32Array:
    array = coordinates("triangles", triangles)
    if array.ndim != 2 or array.shape[1] != 3 or not len(array) or (array % 1).any():
        raise HeadwaterError("a mesh's triangles are one or more rows of three vertex numbers")
    if array.min() < 0 or array.max() >= vertices:
        bad = array.min() if array.min() < 0 else array.max()
        raise HeadwaterError(f"a triangle names vertex {bad:g}, but they run from 0 to {vertices - 1}")
    return array.astype(np.int32)


def _attribute(name: str, values: ArrayLike, shape: tuple[int, ...], most: float | None) -> Float32Array:
    """Return a checked vertex attribute, from a value for each vertex or one for all."""
    if type(values) is float and 0 <= values <= 1 and len(shape) == 1:
        return np.full(shape, values, np.float32)
    array = coordinates(name, values)
    if array.shape not in (shape, shape[1:]):
        raise HeadwaterError(f"a mesh's {name} must have the shape {shape} or {shape[1:]}, not {array.shape}")
    if most is not None and not 0 <= array.min() <= array.max() <= most:
        raise HeadwaterError(
            f"a mesh's {name} run from 0 to {most:g}, not {array.min():g} to {array.max():g}"
        )
    return np.broadcast_to(array, shape).astype(np.float32)
