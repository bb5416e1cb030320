"""Write glTF 2.0. The document is built directly, since a region can have a hundred thousand nodes."""

import base64
import json
import struct
from importlib import metadata
from typing import Any

import numpy as np

from headwater.components.asset import Material as ModelMaterial
from headwater.components.asset import Texture
from headwater.world.export.ground import texture
from headwater.world.export.scene_graph import MATERIALS, InstanceSet, NamedMesh, Node, Primitive, safe_name

INSTANCING = "EXT_mesh_gpu_instancing"
_TYPES = {"<f4": 5126, "<u4": 5125, "<u2": 5123}
_VERTICES, _INDICES = 34962, 34963
_NEAREST, _LINEAR, _MIPMAPPED = 9728, 9729, 9987


class Gltf:
    """A glTF document. With `instancing`, an instance set is one node; otherwise each instance is a node."""

    def __init__(self, name: str, roots: list[Node], extras: dict[str, Any], instancing: bool) -> None:
        self._instancing, self._data, self._size = instancing, list[bytes](), 0
        self._lists: dict[str, list[Any]] = {}
        self._index_of: dict[tuple[str, Any], int] = {}
        nodes = [number for root in roots for number in self._nodes(root)]
        self._document = {
            "asset": {"version": "2.0", "generator": f"Headwater {metadata.version('headwater')}"}
            | ({"copyright": extras["credit"]} if "credit" in extras else {}),
            "scene": 0,
            "scenes": [{"name": name, "nodes": nodes, "extras": extras}],
            **self._lists,
        }
        owners = *self._lists["nodes"], *self._lists.get("materials", ())
        if used := sorted({name for each in owners for name in each.get("extensions", ())}):
            self._document["extensionsUsed"] = used
        if INSTANCING in used:
            self._document["extensionsRequired"] = [INSTANCING]

    def binary(self) -> bytes:
        text = self._text({})
        text += b" " * (-len(text) % 4)
        chunks = [struct.pack("<I4s", len(text), b"JSON"), text]
        chunks += [struct.pack("<I4s", self._size, b"BIN\0"), *self._data] if self._size else []
        return b"".join([struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, chunks))), *chunks])

    def text(self) -> bytes:
        """Return a .gltf file, with its buffer embedded."""
        encoded = base64.b64encode(b"".join(self._data)).decode()
        return self._text({"uri": f"data:application/octet-stream;base64,{encoded}"})

    def _text(self, buffer: dict[str, str]) -> bytes:
        buffers = {"buffers": [{"byteLength": self._size, **buffer}]} if self._size else {}
        return json.dumps(self._document | buffers, separators=(",", ":"), allow_nan=False).encode()

    def _add(self, kind: str, entry: Any) -> int:
        self._lists.setdefault(kind, []).append(entry)
        return len(self._lists[kind]) - 1

    def _nodes(self, node: Node) -> list[int]:
        if node.copies and not self._instancing:
            mesh, stem = self._mesh(node.copies.form), node.name.removesuffix(")")
            rows = zip(*(np.round(each, 7).tolist() for each in node.copies[1:]), strict=True)
            entries = (
                {"name": f"{stem}, {n})", "mesh": mesh, "translation": at, "rotation": turn, "scale": size}
                for n, (at, turn, size) in enumerate(rows)
            )
            return [self._add("nodes", entry) for entry in entries]
        entry: dict[str, Any] = {"name": node.name, **node.place}
        number = self._add("nodes", entry)
        if node.copies:
            entry["mesh"] = self._mesh(node.copies.form)
            entry["extensions"] = {INSTANCING: self._instances(node.copies)}
        elif node.form:
            entry["mesh"] = self._mesh(node.form)
        if node.children:
            entry["children"] = [each for child in node.children for each in self._nodes(child)]
        if node.extras:
            entry["extras"] = node.extras
        return [number]

    def _instances(self, copies: InstanceSet) -> dict[str, Any]:
        arrays = zip(("TRANSLATION", "ROTATION", "SCALE"), copies[1:], strict=True)
        return {"attributes": {name: self._accessor(each.astype("<f4"), None) for name, each in arrays}}

    def _mesh(self, mesh: NamedMesh) -> int:
        if ("mesh", mesh) not in self._index_of:
            primitives = list(map(self._primitive, mesh.primitives))
            self._index_of["mesh", mesh] = self._add("meshes", {"name": mesh.name, "primitives": primitives})
        return self._index_of["mesh", mesh]

    def _primitive(self, part: Primitive) -> dict[str, Any]:
        positions = part.positions.astype("<f4")
        ends = {"min": positions.min(axis=0).tolist(), "max": positions.max(axis=0).tolist()}
        attributes = {"POSITION": self._accessor(positions, _VERTICES, **ends)}
        for name, array in (
            ("NORMAL", part.normals),
            ("TEXCOORD_0", part.uvs),
            ("TEXCOORD_1", part.emissive_uvs),
        ):
            if array is not None:
                attributes[name] = self._accessor(array.astype("<f4"), _VERTICES)
        if part.colors is not None:
            colors = np.full((len(positions), 4), 65535, "<u2")
            colors[:, : part.colors.shape[1]] = np.round(65535 * part.colors.clip(0, 1))
            attributes["COLOR_0"] = self._accessor(colors, _VERTICES, normalized=True)
        triangles = part.triangles.astype("<u2" if len(positions) < 65535 else "<u4")
        indices = self._accessor(triangles.ravel(), _INDICES)
        return {"attributes": attributes, "indices": indices, "material": self._material(part.material)}

    def _material(self, material: str | ModelMaterial) -> int:
        if ("material", material) not in self._index_of:
            entry = (
                self._own_material(material) if isinstance(material, str) else self._model_material(material)
            )
            self._index_of["material", material] = self._add("materials", entry)
        return self._index_of["material", material]

    def _own_material(self, name: str) -> dict[str, Any]:
        material = MATERIALS[name]
        surface: dict[str, Any] = {"metallicFactor": 0.0, "roughnessFactor": material.roughness}
        if material.texture:
            surface["baseColorTexture"] = {"index": self._add_texture(name, texture(material.texture), {})}
        entry = {"name": name, "pbrMetallicRoughness": surface, "doubleSided": material.two_sided}
        return entry | {"alphaMode": "BLEND" if material.clear else "OPAQUE"}

    def _model_material(self, material: ModelMaterial) -> dict[str, Any]:
        entry = self._own_material("prop")
        entry["name"] = safe_name(material.name or "model")
        entry |= {"alphaMode": material.alpha_mode, "doubleSided": material.two_sided}
        entry |= {"alphaCutoff": material.cutoff} if material.alpha_mode == "MASK" else {}
        strength, extensions = max(*material.emission, 1.0), dict[str, Any]()
        entry["emissiveFactor"] = [part / strength for part in material.emission]
        if material.base:
            entry["pbrMetallicRoughness"]["baseColorTexture"] = {"index": self._texture(material.base)}
        if material.glow:
            entry["emissiveTexture"] = {"index": self._texture(material.glow), "texCoord": 1}
        if strength > 1:
            extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": strength}
        extensions |= {"KHR_materials_unlit": {}} if material.unlit else {}
        return entry | ({"extensions": extensions} if extensions else {})

    def _texture(self, given: Texture) -> int:
        if ("texture", given) not in self._index_of:
            sampling = {
                "wrapS": given.wraps[0],
                "wrapT": given.wraps[1],
                "magFilter": _NEAREST if given.is_sharp else _LINEAR,
            }
            name = f"texture_{len(self._lists.get('textures', ()))}"
            self._index_of["texture", given] = self._add_texture(name, given.png, sampling)
        return self._index_of["texture", given]

    def _add_texture(self, name: str, png: bytes, sampling: dict[str, int]) -> int:
        image = self._add(
            "images", {"name": name, "mimeType": "image/png", "bufferView": self._buffer_view(png, None)}
        )
        sampler = self._add("samplers", {"magFilter": _LINEAR, "minFilter": _MIPMAPPED} | sampling)
        return self._add("textures", {"sampler": sampler, "source": image})

    def _accessor(self, array: np.ndarray, target: int | None, **more: Any) -> int:
        kind = "SCALAR" if array.ndim == 1 else f"VEC{array.shape[1]}"
        view = self._buffer_view(array.tobytes(), target)
        entry = {"bufferView": view, "componentType": _TYPES[array.dtype.str]}
        return self._add("accessors", entry | {"count": len(array), "type": kind, **more})

    def _buffer_view(self, data: bytes, target: int | None) -> int:
        view = {"buffer": 0, "byteOffset": self._size, "byteLength": len(data)}
        view |= {"target": target} if target else {}
        self._data.append(data + bytes(-len(data) % 4))
        self._size += len(self._data[-1])
        return self._add("bufferViews", view)
