"""A glTF scene as one mesh. It reads nothing but the file, and files in or under its folder."""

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
from headwater.world.geometry.triangle_soup import placed
from headwater.world.importers.features import MAX_BYTES, MAX_DEPTH
from headwater.world.runtime.confinement import is_within
from headwater.world.runtime.input_files import naming, read_bytes, read_text
from headwater.world.terrain.paint.palette import linear_light

MAX_TRIANGLES = 500_000
_MOST_NODES = 100_000
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_INSTANCING, _TEXTURE_TRANSFORM = "EXT_mesh_gpu_instancing", "KHR_texture_transform"
_ACCEPTED = (_INSTANCING, _TEXTURE_TRANSFORM, "KHR_materials_", "KHR_mesh_quantization", "KHR_lights_")
_UNMOVED = {"TRANSLATION": (0.0, 0.0, 0.0), "ROTATION": (0.0, 0.0, 0.0, 1.0), "SCALE": (1.0, 1.0, 1.0)}
_CLAMP_TO_EDGE, _MIRRORED_REPEAT = 33071, 33648
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, struct.error, OSError)


def read_gltf(path: Path) -> Mesh:
    """Each vertex takes its colour from its material, its own colour and the base texture."""
    data = read_bytes(path, MAX_BYTES)
    text = None if data.startswith(b"glTF") else read_text(path, MAX_BYTES)
    with naming(path):
        try:
            with warnings.catch_warnings(action="ignore"):
                file = (
                    pygltflib.GLTF2.load_from_bytes(data)
                    if text is None
                    else pygltflib.GLTF2.gltf_from_json(text)
                )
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
        self._read: dict[str, bytes] = {}
        self._images: dict[int, Any] = {}
        for name in file.extensionsRequired:
            if not name.startswith(_ACCEPTED):
                raise HeadwaterError(f"it needs {name}: export it again without that")

    def meshes(self) -> Iterator[Mesh]:
        file = self._file
        children = {child for node in file.nodes for child in node.children}
        roots = (
            file.scenes[file.scene or 0].nodes
            if file.scenes
            else sorted({*range(len(file.nodes))} - children)
        )
        for root in roots:
            yield from self._under(file.nodes[root], [])

    def _under(self, node: Any, parents: list[Any]) -> Iterator[Mesh]:
        self._nodes += 1
        if len(parents) > MAX_DEPTH or self._nodes > _MOST_NODES:
            raise HeadwaterError(f"it is over the limit of {_MOST_NODES:,} nodes, nested {MAX_DEPTH} deep")
        for primitive in self._file.meshes[node.mesh].primitives if node.mesh is not None else ():
            if primitive.mode not in (None, 4, 5, 6) or primitive.attributes.POSITION is None:
                self.skipped.add("points and lines")
            elif mesh := self._mesh(primitive, [node, *parents]):
                yield mesh
        for child in node.children:
            yield from self._under(self._file.nodes[child], [node, *parents])

    def _mesh(self, primitive: Any, nodes: list[Any]) -> Mesh | None:
        given, points = primitive.attributes, self._values(primitive.attributes.POSITION)
        order = np.arange(len(points)) if primitive.indices is None else self._values(primitive.indices)[:, 0]
        faces = _faces(order.astype(np.int64), primitive.mode)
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
            points, axes = _copied(points, *instances), _copied(axes, *instances)
        for node in nodes:
            points, axes = _moved(points, node), _moved(axes, node)
        axes = axes.reshape(copies, 4, 3)
        axes = axes[:, 1:] - axes[:, :1]
        cofactors = np.cross(np.roll(axes, -1, axis=1), np.roll(axes, -2, axis=1))
        mirrored = ((axes[:, 0] * cofactors[:, 0]).sum(axis=1) < 0)[:, None, None]
        if faces.max() >= count:
            raise IndexError(f"a triangle names vertex {faces.max()}, of {count}")
        firsts = count * np.arange(copies)[:, None, None]
        faces = (np.where(mirrored, faces[:, ::-1], faces) + firsts).reshape(-1, 3)
        colors = np.tile(self._colors(primitive, count), (copies, 1))
        if given.NORMAL is None:  # which means flat faces
            corners = faces.ravel()
            return Mesh(points[corners], np.arange(corners.size).reshape(-1, 3), colors[corners])
        normals = self._values(given.NORMAL) @ cofactors * np.where(mirrored, -1, 1)
        return Mesh(points, faces, colors, normals=normals.reshape(-1, 3))

    def _instances(self, node: Any) -> list[Float64Array] | None:
        """The translation, rotation and scale of each instance of a node's mesh; None if it has none."""
        if not (attributes := (node.extensions or {}).get(_INSTANCING, {}).get("attributes")):
            return None
        found = {name: self._values(accessor) for name, accessor in attributes.items() if name in _UNMOVED}
        counts = {self._file.accessors[accessor].count for accessor in attributes.values()}
        if len(counts) > 1:
            raise ValueError("the attributes of its instances differ in length")
        return [
            np.broadcast_to(found.get(name, plain), (min(counts), len(plain)))
            for name, plain in _UNMOVED.items()
        ]

    def _colors(self, primitive: Any, count: int) -> Float64Array:
        linear, given = np.ones((count, 3)), primitive.attributes
        if given.COLOR_0 is not None:
            linear *= self._values(given.COLOR_0)[:, :3]
        surface = (
            primitive.material is not None and self._file.materials[primitive.material].pbrMetallicRoughness
        )
        if not surface:
            linear *= 0.45 if given.COLOR_0 is None else 1.0
        else:
            linear *= (surface.baseColorFactor or [1, 1, 1])[:3]
            if (texture := surface.baseColorTexture) and (pixels := self._image(texture.index)) is not None:
                places = self._texture_places(texture, given) * pixels.shape[1::-1]
                column, row = np.minimum(places.astype(int), np.array(pixels.shape[1::-1]) - 1).T
                linear *= linear_light(pixels[row, column] / 255)
        linear = np.clip(linear, 0, 1)
        return np.minimum(
            np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055), 1
        )

    def _texture_places(self, texture: Any, attributes: Any) -> Float64Array:
        """Each vertex's place in a texture, from 0 to 1, once it is transformed and wrapped."""
        change = (texture.extensions or {}).get(_TEXTURE_TRANSFORM, {})
        places = self._values(
            getattr(attributes, f"TEXCOORD_{change.get('texCoord', texture.texCoord or 0)}")
        )
        (u, v), angle = (places * change.get("scale", 1)).T, change.get("rotation", 0)
        sin, cos = round(math.sin(angle), 9), round(math.cos(angle), 9)  # their last bits differ by CPU
        u, v = (np.column_stack([u * cos + v * sin, v * cos - u * sin]) + change.get("offset", 0)).T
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

    def _values(self, index: int) -> Float64Array:
        accessor = self._file.accessors[index]
        if accessor.count > 3 * MAX_TRIANGLES:
            raise HeadwaterError(f"it is over the limit of {MAX_TRIANGLES:,} triangles")
        dtype, shape = np.dtype(_COMPONENTS[accessor.componentType]), (accessor.count, _WIDTHS[accessor.type])
        values = np.zeros(shape) if accessor.bufferView is None else self._array(accessor, dtype, shape)
        if sparse := accessor.sparse:
            rows = self._array(
                sparse.indices, np.dtype(_COMPONENTS[sparse.indices.componentType]), (sparse.count, 1)
            )
            values[rows[:, 0].astype(int)] = self._array(sparse.values, dtype, (sparse.count, shape[1]))
        return np.maximum(values / np.iinfo(dtype).max, -1) if accessor.normalized else values

    def _array(self, place: Any, dtype: np.dtype[Any], shape: tuple[int, int]) -> Float64Array:
        stride = self._file.bufferViews[place.bufferView].byteStride or dtype.itemsize * shape[1]
        data, strides = self._view(place.bufferView), (stride, dtype.itemsize)
        return np.ndarray(shape, dtype, data, place.byteOffset or 0, strides).astype(np.float64)

    def _view(self, index: int) -> memoryview:
        view = self._file.bufferViews[index]
        uri, start = self._file.buffers[view.buffer].uri, view.byteOffset or 0
        return memoryview(self._file.binary_blob() if uri is None else self._fetch(uri))[start:][
            : view.byteLength
        ]

    def _fetch(self, uri: str) -> bytes:
        if uri not in self._read and uri.startswith("data:"):
            self._read[uri] = base64.b64decode(uri.partition(",")[2])
        elif uri not in self._read:
            name = urllib.parse.unquote(uri).replace("\\", "/")
            path, folders = self._path.parent / name, (self._path.parent, self._path.resolve().parent)
            if ":" in name or not is_within(path, folders):
                raise HeadwaterError(
                    f"it names {uri!r:.80}, which is not in its folder: export it as one .glb"
                )
            self._read[uri] = read_bytes(path, MAX_BYTES)
        return self._read[uri]


def _faces(order: Int64Array, mode: int | None) -> Int64Array:
    if mode in (None, 4):
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    n = np.arange(max(len(order) - 2, 0))
    return order[np.column_stack([n, n + 1 + n % 2, n + 2 - n % 2] if mode == 5 else [n + 1, n + 2, 0 * n])]


def _wrapped(places: Float64Array, mode: int | None) -> Float64Array:
    if mode == _CLAMP_TO_EDGE:
        return np.clip(places, 0, 1)
    repeated = 1 - np.abs(places % 2 - 1) if mode == _MIRRORED_REPEAT else places % 1
    return np.where((places >= 0) & (places <= 1), places, repeated)


def _copied(
    points: Float64Array, shifts: Float64Array, turns: Float64Array, scales: Float64Array
) -> Float64Array:
    """The points of every instance in turn. `turns` are quaternions, which may have been quantised."""
    turns = (turns / np.sqrt((turns * turns).sum(axis=1, keepdims=True)))[:, None]
    scaled, axes = points * scales[:, None], turns[..., :3]
    turned = scaled + 2 * np.cross(axes, np.cross(axes, scaled) + turns[..., 3:] * scaled)
    return (turned + shifts[:, None]).reshape(-1, 3)  # type: ignore[no-any-return]


def _moved(points: Float64Array, node: Any) -> Float64Array:
    if node.matrix:
        x, y, z, shift = np.reshape(node.matrix, (4, 4))[:, :3]
        return points[:, :1] * x + points[:, 1:2] * y + points[:, 2:] * z + shift  # type: ignore[no-any-return]
    scaled, turn = points * np.array(node.scale or [1, 1, 1]), np.array(node.rotation or [0, 0, 0, 1.0])
    return placed(scaled, np.array(node.translation or [0, 0, 0]), turn, np.ones(3))
