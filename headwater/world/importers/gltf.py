"""Read a glTF scene as one mesh. It opens nothing but the file, and files in or under its folder."""

import base64
import io
import math
import struct
import urllib.parse
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pygltflib
from PIL import Image

from headwater.arrays import Float64Array, Int64Array
from headwater.components.mesh import Mesh
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.geometry.triangle_soup import transform_soup
from headwater.world.importers.features import MAX_BYTES, MAX_DEPTH
from headwater.world.runtime.confinement import is_within
from headwater.world.runtime.input_files import error_context, read_bytes, read_text
from headwater.world.terrain.paint.palette import linear_light

MAX_TRIANGLES = 500_000
_MAX_NODES = 100_000
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_INSTANCING, _TEXTURE_TRANSFORM = "EXT_mesh_gpu_instancing", "KHR_texture_transform"
_ACCEPTED = (_INSTANCING, _TEXTURE_TRANSFORM, "KHR_materials_", "KHR_mesh_quantization", "KHR_lights_")
_IDENTITY = {"TRANSLATION": (0.0, 0.0, 0.0), "ROTATION": (0.0, 0.0, 0.0, 1.0), "SCALE": (1.0, 1.0, 1.0)}
_CLAMP_TO_EDGE, _MIRRORED_REPEAT = 33071, 33648
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, struct.error, OSError)


def read_gltf(path: Path) -> Mesh:
    """Read a model. Each vertex is coloured by its material, its own colour and the base texture."""
    data = read_bytes(path, MAX_BYTES)
    text = None if data.startswith(b"glTF") else read_text(path, MAX_BYTES)
    with error_context(path):
        try:
            with warnings.catch_warnings(action="ignore"):
                gltf = pygltflib.GLTF2
                file = gltf.load_from_bytes(data) if text is None else gltf.gltf_from_json(text)
            scene = _Scene(file, path)
            parts = list(scene.meshes())
        except HeadwaterError:
            raise
        except _MALFORMED as error:
            raise HeadwaterError(f"it is not valid glTF 2 ({type(error).__name__}: {error!s:.100})") from None
        if not parts:
            raise HeadwaterError("its scene has no triangles")
    if scene.skipped:
        warnings.warn(f"{path}: skipped {', '.join(sorted(scene.skipped))}", HeadwaterWarning, stacklevel=2)
    return Mesh.join(parts)


class _Scene:
    def __init__(self, file: Any, path: Path) -> None:
        self._file, self._path, self.skipped = file, path, set[str]()
        self._nodes = self._triangles = 0
        self._fetched: dict[str, bytes] = {}
        self._images: dict[int, Any] = {}
        for name in file.extensionsRequired:
            if not name.startswith(_ACCEPTED):
                raise HeadwaterError(f"it needs {name}: export it again without that")

    def meshes(self) -> Iterator[Mesh]:
        file = self._file
        children = {child for node in file.nodes for child in node.children}
        parentless = sorted({*range(len(file.nodes))} - children)
        for root in file.scenes[file.scene or 0].nodes if file.scenes else parentless:
            yield from self._meshes_under(file.nodes[root], [])

    def _meshes_under(self, node: Any, parents: list[Any]) -> Iterator[Mesh]:
        self._nodes += 1
        if len(parents) > MAX_DEPTH or self._nodes > _MAX_NODES:
            raise HeadwaterError(f"it is over the limit of {_MAX_NODES:,} nodes, nested {MAX_DEPTH} deep")
        for primitive in self._file.meshes[node.mesh].primitives if node.mesh is not None else ():
            if primitive.mode not in (None, 4, 5, 6) or primitive.attributes.POSITION is None:
                self.skipped.add("points and lines")
            elif mesh := self._mesh(primitive, [node, *parents]):
                yield mesh
        for child in node.children:
            yield from self._meshes_under(self._file.nodes[child], [node, *parents])

    def _mesh(self, primitive: Any, nodes: list[Any]) -> Mesh | None:
        attributes, points = primitive.attributes, self._accessor(primitive.attributes.POSITION)
        indexed = primitive.indices is not None
        indices = self._accessor(primitive.indices)[:, 0] if indexed else np.arange(len(points))
        faces = _faces(indices.astype(np.int64), primitive.mode)
        if not len(faces):
            return None
        instances = self._instances(nodes[0])
        copies, count = 1 if instances is None else len(instances[0]), len(points)
        self._triangles += copies * len(faces)
        if self._triangles > MAX_TRIANGLES or copies * count > 3 * MAX_TRIANGLES:
            raise HeadwaterError(f"it is over the limit of {MAX_TRIANGLES:,} triangles")
        if not copies:
            return None
        axes = np.vstack([np.zeros(3), np.eye(3)])
        if instances:
            points, axes = _instanced(points, *instances), _instanced(axes, *instances)
        for node in nodes:
            points, axes = _transformed(points, node), _transformed(axes, node)
        axes = axes.reshape(copies, 4, 3)
        axes = axes[:, 1:] - axes[:, :1]
        cofactors = np.cross(np.roll(axes, -1, axis=1), np.roll(axes, -2, axis=1))
        mirrored = ((axes[:, 0] * cofactors[:, 0]).sum(axis=1) < 0)[:, None, None]
        if faces.max() >= count:
            raise IndexError(f"a triangle names vertex {faces.max()}, of {count}")
        firsts = count * np.arange(copies)[:, None, None]
        faces = (np.where(mirrored, faces[:, ::-1], faces) + firsts).reshape(-1, 3)
        colors = np.tile(self._colors(primitive, count), (copies, 1))
        if attributes.NORMAL is None:  # which means flat faces
            corners = faces.ravel()
            return Mesh(points[corners], np.arange(corners.size).reshape(-1, 3), colors[corners])
        normals = self._accessor(attributes.NORMAL) @ cofactors * np.where(mirrored, -1, 1)
        return Mesh(points, faces, colors, normals=normals.reshape(-1, 3))

    def _instances(self, node: Any) -> list[Float64Array] | None:
        """Return the translations, rotations and scales of a node's instances, or None if it has none."""
        if not (attributes := (node.extensions or {}).get(_INSTANCING, {}).get("attributes")):
            return None
        found = {name: self._accessor(accessor) for name, accessor in attributes.items() if name in _IDENTITY}
        counts = {self._file.accessors[accessor].count for accessor in attributes.values()}
        if len(counts) > 1:
            raise ValueError("the attributes of its instances differ in length")
        count = min(counts)
        return [np.broadcast_to(found.get(key, row), (count, len(row))) for key, row in _IDENTITY.items()]

    def _colors(self, primitive: Any, count: int) -> Float64Array:
        linear, attributes = np.ones((count, 3)), primitive.attributes
        if attributes.COLOR_0 is not None:
            linear *= self._accessor(attributes.COLOR_0)[:, :3]
        material = primitive.material
        pbr = material is not None and self._file.materials[material].pbrMetallicRoughness
        if not pbr:
            linear *= 0.45 if attributes.COLOR_0 is None else 1.0
        else:
            linear *= (pbr.baseColorFactor or [1, 1, 1])[:3]
            if (texture := pbr.baseColorTexture) and (pixels := self._image(texture.index)) is not None:
                uvs = self._texture_uvs(texture, attributes) * pixels.shape[1::-1]
                column, row = np.minimum(uvs.astype(int), np.array(pixels.shape[1::-1]) - 1).T
                linear *= linear_light(pixels[row, column] / 255)
        linear = np.clip(linear, 0, 1)
        srgb = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
        return np.minimum(srgb, 1)

    def _texture_uvs(self, texture: Any, attributes: Any) -> Float64Array:
        """Return each vertex's texture coordinates, from 0 to 1, transformed and wrapped."""
        transform = (texture.extensions or {}).get(_TEXTURE_TRANSFORM, {})
        channel = transform.get("texCoord", texture.texCoord or 0)
        uvs = self._accessor(getattr(attributes, f"TEXCOORD_{channel}"))
        (u, v), angle = (uvs * transform.get("scale", 1)).T, transform.get("rotation", 0)
        sin, cos = round(math.sin(angle), 9), round(math.cos(angle), 9)  # their last bits differ by CPU
        u, v = (np.column_stack([u * cos + v * sin, v * cos - u * sin]) + transform.get("offset", 0)).T
        number = self._file.textures[texture.index].sampler
        sampler = pygltflib.Sampler() if number is None else self._file.samplers[number]
        return np.column_stack([_wrapped(u, sampler.wrapS), _wrapped(v, sampler.wrapT)])

    def _image(self, texture: int) -> Any:
        if texture not in self._images:
            try:
                image = self._file.images[self._file.textures[texture].source]
                data = self._view(image.bufferView) if image.uri is None else self._fetch(image.uri)
                picture = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
                picture.thumbnail((1024, 1024), Image.Resampling.NEAREST)
                self._images[texture] = np.asarray(picture.convert("RGB"))
            except (*_MALFORMED, Image.DecompressionBombError) as error:
                self._images[texture] = None
                self.skipped.add(f"a texture ({error!s:.120})")
        return self._images[texture]

    def _accessor(self, index: int) -> Float64Array:
        accessor = self._file.accessors[index]
        if accessor.count > 3 * MAX_TRIANGLES:
            raise HeadwaterError(f"it is over the limit of {MAX_TRIANGLES:,} triangles")
        dtype, shape = np.dtype(_COMPONENTS[accessor.componentType]), (accessor.count, _WIDTHS[accessor.type])
        values = np.zeros(shape) if accessor.bufferView is None else self._array(accessor, dtype, shape)
        if sparse := accessor.sparse:
            index_type = np.dtype(_COMPONENTS[sparse.indices.componentType])
            rows = self._array(sparse.indices, index_type, (sparse.count, 1))
            values[rows[:, 0].astype(int)] = self._array(sparse.values, dtype, (sparse.count, shape[1]))
        return np.maximum(values / np.iinfo(dtype).max, -1) if accessor.normalized else values

    def _array(self, source: Any, dtype: np.dtype[Any], shape: tuple[int, int]) -> Float64Array:
        stride = self._file.bufferViews[source.bufferView].byteStride or dtype.itemsize * shape[1]
        data, strides = self._view(source.bufferView), (stride, dtype.itemsize)
        return np.ndarray(shape, dtype, data, source.byteOffset or 0, strides).astype(np.float64)

    def _view(self, index: int) -> memoryview:
        view = self._file.bufferViews[index]
        uri, start = self._file.buffers[view.buffer].uri, view.byteOffset or 0
        data = self._file.binary_blob() if uri is None else self._fetch(uri)
        return memoryview(data)[start:][: view.byteLength]

    def _fetch(self, uri: str) -> bytes:
        if uri not in self._fetched and uri.startswith("data:"):
            self._fetched[uri] = base64.b64decode(uri.partition(",")[2])
        elif uri not in self._fetched:
            name = urllib.parse.unquote(uri).replace("\\", "/")
            path, folders = self._path.parent / name, (self._path.parent, self._path.resolve().parent)
            if ":" in name or not is_within(path, folders):
                fault = f"it names {uri!r:.80}, which is not in its folder"
                raise HeadwaterError(f"{fault}: export it as one .glb")
            self._fetched[uri] = read_bytes(path, MAX_BYTES)
        return self._fetched[uri]


def _faces(indices: Int64Array, mode: int | None) -> Int64Array:
    if mode in (None, 4):
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    n = np.arange(max(len(indices) - 2, 0))
    return indices[np.column_stack([n, n + 1 + n % 2, n + 2 - n % 2] if mode == 5 else [n + 1, n + 2, 0 * n])]


def _wrapped(uvs: Float64Array, mode: int | None) -> Float64Array:
    if mode == _CLAMP_TO_EDGE:
        return np.clip(uvs, 0, 1)
    repeated = 1 - np.abs(uvs % 2 - 1) if mode == _MIRRORED_REPEAT else uvs % 1
    return np.where((uvs >= 0) & (uvs <= 1), uvs, repeated)


def _instanced(
    points: Float64Array, translations: Float64Array, rotations: Float64Array, scales: Float64Array
) -> Float64Array:
    """Return the points of every instance in turn. `rotations` are quaternions, which may be quantised."""
    rotations = (rotations / np.sqrt((rotations * rotations).sum(axis=1, keepdims=True)))[:, None]
    scaled, axes = points * scales[:, None], rotations[..., :3]
    rotated = scaled + 2 * np.cross(axes, np.cross(axes, scaled) + rotations[..., 3:] * scaled)
    return (rotated + translations[:, None]).reshape(-1, 3)  # type: ignore[no-any-return]


def _transformed(points: Float64Array, node: Any) -> Float64Array:
    if node.matrix:
        x, y, z, shift = np.reshape(node.matrix, (4, 4))[:, :3]
        return points[:, :1] * x + points[:, 1:2] * y + points[:, 2:] * z + shift  # type: ignore[no-any-return]
    scaled, rotation = points * np.array(node.scale or [1, 1, 1]), np.array(node.rotation or [0, 0, 0, 1.0])
    return transform_soup(scaled, np.array(node.translation or [0, 0, 0]), rotation, np.ones(3))
