"""Godot's resources, nodes and value types, as plain data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array

_NOT_IN_NAMES = re.compile(r'[.:@/"%\\\x00-\x1f]')


class Struct(NamedTuple):
    """A Vector3, a Color, an AABB or a Transform3D."""

    type: str
    numbers: tuple[float, ...]


class External(NamedTuple):
    """A resource in another file, whose path starts from the export's folder."""

    type: str
    path: str


@dataclass(eq=False)
class Resource:
    """Its properties are scalars, text, lists, dicts, bytes, NumPy arrays and the types of this module."""

    type: str
    properties: dict[str, Any]


@dataclass(eq=False)
class SceneNode:
    name: str
    type: str | External = "Node3D"  # or the scene that it is an instance of
    properties: dict[str, Any] = field(default_factory=dict)
    children: list["SceneNode"] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = _NOT_IN_NAMES.sub("_", self.name.encode("utf-8", "replace").decode())
        taken = set[str]()
        for child in self.children:
            while child.name in taken:
                child.name += "+"
            taken.add(child.name)

    def walk(
        self, path: str = ".", parent: str | None = None
    ) -> Iterator[tuple[str, str | None, "SceneNode"]]:
        """Yield each node with its path and its parent's, parents first."""
        yield path, parent, self
        for child in self.children:
            yield from child.walk(child.name if path == "." else f"{path}/{child.name}", path)


def vector(values: Any) -> Struct:
    return Struct("Vector3", tuple(map(float, values)))


def color(values: Any) -> Struct:
    return Struct("Color", (*map(float, values), 1.0)[:4])


def transform(position: Any, rotation: Any = (0, 0, 0, 1), scale: Any = (1, 1, 1)) -> Struct:
    basis = bases_of(np.array([rotation], float), np.array([scale], float))[0]
    return Struct("Transform3D", (*basis.ravel().tolist(), *map(float, position)))


def bases_of(rotations: Float64Array, scales: Float64Array) -> Float64Array:
    """Return the 3 × 3 matrix of each row of xyzw quaternions and of scales."""
    x, y, z, w = (rotations / np.sqrt((rotations * rotations).sum(axis=1, keepdims=True))).T
    halves = [
        [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
    ]
    return 2 * np.transpose(halves, (2, 0, 1)) * scales[:, None]  # type: ignore[no-any-return]
