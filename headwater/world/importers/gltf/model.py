"""Read a glTF scene as one `Asset`. It opens nothing but the file, and files in or under its folder."""

import struct
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.asset import Asset, Material, Part, Skin
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.geometry.posing import bone_matrices, rest_states
from headwater.world.geometry.triangle_soup import transform_soup
from headwater.world.importers.features import MAX_BYTES
from headwater.world.importers.gltf.document import Document, extension
from headwater.world.importers.gltf.limits import MAX_TRIANGLES, MAX_VERTICES, Budget
from headwater.world.importers.gltf.materials import Materials, vertex_colors
from headwater.world.importers.gltf.rigs import RigBuilder
from headwater.world.runtime.confinement import is_within
from headwater.world.runtime.input_files import error_context, read_bytes

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_UNMOVED = {"TRANSLATION": (0.0, 0.0, 0.0), "ROTATION": (0.0, 0.0, 0.0, 1.0), "SCALE": (1.0, 1.0, 1.0)}
_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    StopIteration,
    struct.error,
)


class _Vertices(NamedTuple):
    positions: Float64Array
    normals: Float64Array
    shades: Float64Array
    uvs: Float64Array
    bind_positions: Float64Array
    bind_normals: Float64Array
    bones: Int64Array
    weights: Float64Array


def read_gltf(path: Path) -> Asset:
    data = read_bytes(path, MAX_BYTES)
    with error_context(path):
        asset, skipped = _parsed(path.name, data, partial(_read_beside, path))
    if skipped:
        warnings.warn(f"{path}: skipped {', '.join(sorted(skipped))}", HeadwaterWarning, stacklevel=2)
    return asset


def gltf_from(files: Mapping[str, bytes]) -> Asset:
    """Read a model again from its `files`."""

    def fetch(name: str) -> bytes:
        if name not in files:
            raise HeadwaterError(f"it lacks {name!r:.80}")
        return files[name]

    with error_context(name := next(iter(files))):
        return _parsed(name, files[name], fetch)[0]


def _read_beside(model: Path, name: str) -> bytes:
    if ":" in name or not is_within(model.parent / name, (model.parent, model.resolve().parent)):
        raise HeadwaterError(f"it names {name!r:.80}, which is not in its folder: export it as one .glb")
    return read_bytes(model.parent / name, MAX_BYTES)


def _parsed(name: str, data: bytes, fetch: Callable[[str], bytes]) -> tuple[Asset, set[str]]:
    try:
        with np.errstate(all="ignore"):  # whatever is not finite is reported by name
            document = Document(name, data, fetch)
            return _Scene(document).asset(), document.skipped
    except HeadwaterError:
        raise
    except _MALFORMED as error:
        raise HeadwaterError(f"it is not valid glTF 2 ({type(error).__name__}: {error!s:.100})") from None


class _Scene:
    def __init__(self, document: Document) -> None:
        self._document, self._rig, self._materials = document, RigBuilder(document), Materials(document)
        self._triangles, self._vertices = Budget(MAX_TRIANGLES, "triangles"), Budget(MAX_VERTICES, "vertices")

    def asset(self) -> Asset:
        by_material: dict[Material, list[tuple[_Vertices, Int64Array]]] = {}
        for material, vertices, faces in self._pieces():
            by_material.setdefault(material, []).append((vertices, faces))
        if not by_material:
            raise HeadwaterError("its scene has no triangles")
        parts, rows, colors, triangles, count = list[Part](), list[_Vertices](), [], list[Int64Array](), 0
        for material, pieces in by_material.items():
            first = parts[-1].triangles.stop if parts else 0
            parts.append(Part(material, slice(first, first + sum(len(faces) for _, faces in pieces))))
            for vertices, faces in pieces:
                triangles.append(faces + count)
                count += len(vertices.positions)
            rows.append(_joined([vertices for vertices, _ in pieces]))
            colors.append(vertex_colors(material, rows[-1].shades, rows[-1].uvs))
        whole = _joined(rows)
        asset = Asset(whole.positions, np.vstack(triangles), np.vstack(colors), normals=whole.normals)
        asset.parts, asset.rig, asset.files = tuple(parts), self._rig.rig(), self._document.files
        asset.shades, asset.uvs = whole.shades.astype(np.float32), whole.uvs.astype(np.float32)
        normals = whole.bind_normals / np.maximum(
            np.linalg.norm(whole.bind_normals, axis=1, keepdims=True), 1e-30
        )
        bound = whole.bind_positions.astype(np.float32), normals.astype(np.float32)
        asset.skin = (
            Skin(*bound, whole.bones, whole.weights.astype(np.float32)) if self._rig.is_animated else None
        )
        return asset

    def _pieces(self) -> Iterator[tuple[Material, _Vertices, Int64Array]]:
        for place, node in enumerate(self._rig.nodes):
            primitives = self._document.item("meshes", node["mesh"])["primitives"] if "mesh" in node else ()
            for primitive in primitives:
                if (
                    primitive.get("mode", _TRIANGLES) < _TRIANGLES
                    or "POSITION" not in primitive["attributes"]
                ):
                    self._document.skipped.add("points and lines")
                elif piece := self._piece(primitive, place):
                    yield piece

    def _piece(self, primitive: Any, place: int) -> tuple[Material, _Vertices, Int64Array] | None:
        node, mode = self._rig.nodes[place], primitive.get("mode", _TRIANGLES)
        instances, position = self._instances(node), primitive["attributes"]["POSITION"]
        copies = 1 if instances is None else len(instances[0])
        count, corners = (
            self._document.item("accessors", n)["count"]
            for n in (position, primitive.get("indices", position))
        )
        self._triangles.spend(copies * (corners // 3 if mode == _TRIANGLES else max(corners - 2, 0)))
        self._vertices.spend(copies * count)
        attribute, indices = self._document.geometry(primitive)
        points, normals = attribute("POSITION").reshape(-1, 3), attribute("NORMAL")
        faces = _faces(np.arange(len(points)) if indices is None else indices.ravel().astype(np.int64), mode)
        if len(faces) > corners or len(points) > 2 * max(count, corners):
            raise ValueError("a mesh is larger than its accessors say")
        if not (copies and len(faces)):
            return None
        if not 0 <= faces.min() <= faces.max() < len(points):
            raise IndexError(f"a triangle names vertex {faces.max()}, of {len(points)}")
        bones: Any
        material, shades, uvs = self._materials.apply(primitive, attribute)
        is_skinned = "skin" in node and attribute("JOINTS_0") is not None
        bones, weights = (
            self._influences(node["skin"], attribute) if is_skinned else self._rigid(place, len(points))
        )
        if normals is None:  # which means flat faces
            rows, faces = faces.ravel(), np.arange(faces.size).reshape(-1, 3)
            points, shades, uvs, bones, weights = (
                each[rows] for each in (points, shades, uvs, bones, weights)
            )
            normals = np.cross(points[1::3] - points[::3], points[2::3] - points[::3]).repeat(3, axis=0)
        normals = normals.reshape(points.shape)
        if is_skinned:
            return (
                material,
                _Vertices(
                    *self._at_rest(points, normals, bones, weights),
                    shades,
                    uvs,
                    points,
                    normals,
                    bones,
                    weights,
                ),
                faces,
            )
        placed, turned, mirrored = _placed(points, normals, instances, self._rig.lineage(place))
        bound = _placed(points, normals, instances, [])[:2] if self._rig.is_animated else (placed, turned)
        faces = np.where(mirrored, faces[:, ::-1], faces) + len(points) * np.arange(copies)[:, None, None]
        shades, uvs, bones, weights = (np.tile(each, (copies, 1)) for each in (shades, uvs, bones, weights))
        return material, _Vertices(placed, turned, shades, uvs, *bound, bones, weights), faces.reshape(-1, 3)

    def _rigid(self, place: int, count: int) -> tuple[Int64Array, Float64Array]:
        return np.full((count, 4), self._rig.rigid_bone(place)), np.tile([1.0, 0, 0, 0], (count, 1))

    def _influences(self, skin: int, attribute: Callable[[str], Any]) -> tuple[Int64Array, Float64Array]:
        """Return each vertex's four strongest bones, and weights for them that sum to 1."""
        bones, sets = (
            self._rig.skin_bones(skin),
            [n for n in range(4) if attribute(f"JOINTS_{n}") is not None],
        )
        joints, weights = (
            np.hstack([attribute(f"{kind}_{n}") for n in sets]) for kind in ("JOINTS", "WEIGHTS")
        )
        strongest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
        joints, weights = (np.take_along_axis(each, strongest, 1) for each in (joints, weights.clip(0)))
        joints = np.where(weights > 0, joints, 0).astype(np.int64).reshape(len(attribute("POSITION")), 4)
        if not 0 <= joints.min() <= joints.max() < len(bones):
            raise IndexError(f"a vertex names joint {joints.max()}, of {len(bones)}")
        weights[weights[:, 0] == 0, 0] = 1
        return joints + bones.start, weights / weights.sum(axis=1, keepdims=True)

    def _at_rest(
        self, points: Float64Array, normals: Float64Array, bones: Int64Array, weights: Float64Array
    ) -> tuple[Float64Array, Float64Array]:
        matrices = bone_matrices(self._rig.skeleton(), rest_states(1))[0].astype(np.float64)
        blended = np.sum([matrices[bones[:, n]] * weights[:, n, None, None] for n in range(4)], axis=0)
        turn = blended[..., :3]
        return (turn * points[:, None]).sum(axis=2) + blended[..., 3], (turn * normals[:, None]).sum(axis=2)

    def _instances(self, node: Any) -> list[Float64Array] | None:
        """Return the translations, rotations and scales of a node's instances, or None if it has none."""
        if not (attributes := extension(node, "EXT_mesh_gpu_instancing").get("attributes")):
            return None
        found = {name: self._document.accessor(n) for name, n in attributes.items() if name in _UNMOVED}
        counts = {self._document.item("accessors", n)["count"] for n in attributes.values()}
        if len(counts) > 1:
            raise ValueError("the attributes of its instances differ in length")
        return [
            np.broadcast_to(found.get(key, row), (min(counts), len(row))) for key, row in _UNMOVED.items()
        ]


def _joined(pieces: list[_Vertices]) -> _Vertices:
    return _Vertices(*map(np.vstack, zip(*pieces, strict=True)))


def _faces(indices: Int64Array, mode: int) -> Int64Array:
    if mode == _TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    n = np.arange(max(len(indices) - 2, 0))
    return indices[
        np.column_stack({_STRIP: [n, n + 1 + n % 2, n + 2 - n % 2], _FAN: [n + 1, n + 2, 0 * n]}[mode])
    ]


def _placed(
    points: Float64Array, normals: Float64Array, instances: list[Float64Array] | None, nodes: list[Any]
) -> tuple[Float64Array, Float64Array, Any]:
    """Return the points and normals of every instance in turn, moved by the nodes; and which are mirrored."""
    axes = np.vstack([np.zeros(3), np.eye(3)])
    if instances:
        points, axes = _instanced(points, *instances), _instanced(axes, *instances)
    for node in nodes:
        points, axes = _transformed(points, node), _transformed(axes, node)
    axes = axes.reshape(-1, 4, 3)
    axes = axes[:, 1:] - axes[:, :1]
    cofactors = np.cross(np.roll(axes, -1, axis=1), np.roll(axes, -2, axis=1))
    mirrored = ((axes[:, 0] * cofactors[:, 0]).sum(axis=1) < 0)[:, None, None]
    return points, (normals @ cofactors * np.where(mirrored, -1, 1)).reshape(-1, 3), mirrored


def _instanced(
    points: Float64Array, translations: Float64Array, rotations: Float64Array, scales: Float64Array
) -> Float64Array:
    """`rotations` are quaternions, which may be quantised."""
    rotations = (rotations / np.sqrt((rotations * rotations).sum(axis=1, keepdims=True)))[:, None]
    scaled, axes = points * scales[:, None], rotations[..., :3]
    rotated = scaled + 2 * np.cross(axes, np.cross(axes, scaled) + rotations[..., 3:] * scaled)
    return (rotated + translations[:, None]).reshape(-1, 3)  # type: ignore[no-any-return]


def _transformed(points: Float64Array, node: Any) -> Float64Array:
    if node.get("matrix"):
        x, y, z, shift = np.reshape(node["matrix"], (4, 4))[:, :3]
        return points[:, :1] * x + points[:, 1:2] * y + points[:, 2:] * z + shift  # type: ignore[no-any-return]
    shift, rotation, scale = (
        np.array(node.get(key.lower(), row), float).reshape(len(row)) for key, row in _UNMOVED.items()
    )
    return transform_soup(points * scale, shift, rotation, np.ones(3))
