"""A scene as plain data, for any format to write. Positions are relative to its origin."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int32Array
from headwater.components.asset import Asset
from headwater.components.asset import Material as ModelMaterial
from headwater.world.terrain.paint.palette import linear_light

# Godot's import hints: a name ends in one after "-" or "_", ignoring digits, or has one after "$".
_SUFFIXES = "noimp|(?:conv)?col(?:only)?|(?:occ|rigid)(?:only)?|navmesh|vehicle|wheel|loop|cycle|alpha|vcol"
_ENDS_IN_SUFFIX = re.compile(rf"[-_](?:{_SUFFIXES})[\d\s._]*$", re.IGNORECASE)
_HAS_SUFFIX = re.compile(rf"\$(?={_SUFFIXES})", re.IGNORECASE)


def safe_name(name: str) -> str:
    """Return the name, altered only if an importer would take part of it for an import hint."""
    name = _HAS_SUFFIX.sub("$ ", name.encode("utf-8", "replace").decode())
    return f"{name} ()" if _ENDS_IN_SUFFIX.search(re.sub(r'[.:@/"%]', "_", name)) else name


class Primitive(NamedTuple):
    """Triangles that share a material."""

    material: str | ModelMaterial  # one of `MATERIALS`, or that of a model from a file
    positions: Float32Array
    triangles: Int32Array
    normals: Float32Array | None = None
    colors: Float64Array | None = None  # linear; with a fourth column for opacity
    uvs: Float32Array | None = None
    emissive_uvs: Float32Array | None = None

    def only(self, faces: Any) -> "Primitive":
        """Return a copy with only the selected triangles, and only the vertices that they use."""
        triangles, used = self.triangles[faces], np.zeros(len(self.positions), np.bool_)
        used[triangles] = True
        arrays = (None if each is None else each[used] for each in self[3:])
        numbers = (np.cumsum(used) - 1).astype(np.int32)
        return Primitive(self.material, self.positions[used], numbers[triangles], *arrays)  # type: ignore[arg-type]


@dataclass(eq=False)
class NamedMesh:
    """A mesh, which many nodes may share."""

    name: str
    primitives: list[Primitive]

    @classmethod
    def of(cls, name: str, mesh: Any, tint: Any = 1.0) -> "NamedMesh":
        if isinstance(mesh, Asset):
            shades = mesh.shades * np.append(np.broadcast_to(np.power(tint, 2.2), 3), 1.0)
            arrays = mesh.positions, mesh.triangles, mesh.normals, shades
            uvs = (
                (mesh.uvs[:, :2] if m.base or m.glow else None, mesh.uvs[:, 2:] if m.glow else None)
                for m, _ in mesh.parts
            )
            return cls(
                name,
                [
                    Primitive(m, *arrays, *both).only(faces)
                    for (m, faces), both in zip(mesh.parts, uvs, strict=True)
                ],
            )
        colors = mesh.colors * (1 + (tint - 1) * mesh.tinted[:, None])
        linear = linear_light(colors.clip(0, 1))
        return cls(name, [Primitive("prop", mesh.positions, mesh.triangles, mesh.normals, linear)])


class InstanceSet(NamedTuple):
    """The instances of one mesh, a row each."""

    form: NamedMesh
    positions: Float64Array
    rotations: Float64Array
    scales: Float64Array


@dataclass(eq=False)
class Node:
    """A node of the scene graph."""

    name: str
    children: list["Node"] = field(default_factory=list)
    form: NamedMesh | None = None
    place: dict[str, list[float]] = field(default_factory=dict)  # translation, rotation and scale
    copies: InstanceSet | None = None  # instead of a `form`
    extras: dict[str, Any] = field(default_factory=dict)


class Material(NamedTuple):
    """A PBR material. If `clear`, it is alpha-blended."""

    roughness: float
    texture: str | None = None
    two_sided: bool = False
    clear: bool = False


MATERIALS = {
    "ground": Material(0.95, "ground"),
    "rock": Material(0.9, "rock"),
    "prop": Material(0.85, two_sided=True),
    "water": Material(0.12, two_sided=True, clear=True),
}
