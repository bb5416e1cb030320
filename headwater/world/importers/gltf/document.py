"""A glTF file's JSON, and the arrays in its buffers."""

import base64
import json
import struct
import urllib.parse
from collections.abc import Callable
from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError
from headwater.world.importers.gltf import compression
from headwater.world.importers.gltf.limits import MAX_NUMBERS, MAX_VERTICES, Budget
from headwater.world.runtime.input_files import decoded_text

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_READ = {
    *compression.MESHOPT,
    compression.DRACO,
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
}


def extension(owner: Any, name: str) -> Any:
    return owner.get("extensions", {}).get(name, {})


class Document:
    """A parsed file. `fetch` gives the bytes of another that it names. `files` has all that were read."""

    def __init__(self, name: str, data: bytes, fetch: Callable[[str], bytes]) -> None:
        self.files, self._fetch, self.skipped = {name: data}, fetch, set[str]()
        self._numbers = Budget(MAX_NUMBERS, "numbers, once decoded")
        self._views, self._buffers = dict[int, memoryview](), dict[int, memoryview]()
        self._accessors: dict[int, Float64Array] = {}
        if not data or data.startswith(b"version https://git-lfs"):
            raise HeadwaterError("it is a Git LFS pointer: run git lfs pull" if data else "it is empty")
        text, self._blob = _chunks(data)
        self._json = json.loads(text)
        if not str(version := self._json["asset"]["version"]).startswith("2"):
            raise HeadwaterError(f"it is glTF {version!s:.20}: export it as glTF 2")
        for required in self._json.get("extensionsRequired", ()):
            if required not in _READ:
                raise HeadwaterError(f"it needs {required!s:.80}, which is not read: export it without that")

    def all(self, kind: str) -> list[Any]:
        return list(self._json.get(kind, ()))

    def item(self, kind: str, index: int) -> Any:
        if type(index) is not int or not 0 <= index < len(self._json.get(kind, ())):
            raise IndexError(f"it names item {index!r} of its {kind}, which is not there")
        return self._json[kind][index]

    def roots(self) -> list[int]:
        if self.all("scenes"):
            return list(self.item("scenes", self._json.get("scene", 0)).get("nodes", ()))
        children = {child for node in self.all("nodes") for child in node.get("children", ())}
        return sorted({*range(len(self.all("nodes")))} - children)

    def accessor(self, index: int) -> Float64Array:
        """Return an accessor's rows as floats. The array is shared, so never write to it."""
        if index not in self._accessors:
            accessor, (dtype, shape) = self.item("accessors", index), self._reserve(index)
            values = self._array(accessor, dtype, shape) if "bufferView" in accessor else np.zeros(shape)
            if sparse := accessor.get("sparse"):
                kind, count = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]]), sparse["count"]
                if count > shape[0]:
                    raise ValueError("an accessor has more sparse rows than rows")
                rows = self._array(sparse["indices"], kind, (count, 1))[:, 0].astype(int)
                values[rows] = self._array(sparse["values"], dtype, (count, shape[1]))
            self._accessors[index] = self._normalised(values, index)
        return self._accessors[index]

    def geometry(self, primitive: Any) -> tuple[Callable[[str], Any], Float64Array | None]:
        """Return a function that gives a primitive's attribute by name, or None; and its indices."""
        named, found = primitive["attributes"], dict[str, Float64Array]()

        def attribute(name: str) -> Float64Array | None:
            return self.accessor(named[name]) if name in named and name not in found else found.get(name)

        if not (draco := extension(primitive, compression.DRACO)):
            return attribute, self.accessor(primitive["indices"]) if "indices" in primitive else None
        for name in draco["attributes"]:
            self._reserve(named[name])
        decoded, indices = compression.draco(self.view(draco["bufferView"]), draco["attributes"])
        found.update((name, self._normalised(values, named[name])) for name, values in decoded.items())
        return attribute, indices

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = self.item("bufferViews", index)
            packed = next(filter(None, (extension(view, name) for name in compression.MESHOPT)), None)
            source = packed or view
            start, length = source.get("byteOffset", 0), source["byteLength"]
            data = self._buffer(source["buffer"])[start:][:length]
            if start < 0 or len(data) != length:
                raise ValueError(f"buffer view {index} runs past the end of its buffer")
            if packed:
                self._numbers.spend(packed["count"] * packed["byteStride"] // 4)
            self._views[index] = compression.meshopt(data, packed) if packed else data
        return self._views[index]

    def fetch(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        if (name := urllib.parse.unquote(uri).replace("\\", "/")) not in self.files:
            self.files[name] = self._fetch(name)
        return self.files[name]

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            self._buffers[index] = memoryview(self._blob if uri is None else self.fetch(uri))
        return self._buffers[index]

    def _reserve(self, index: int) -> tuple[np.dtype[Any], tuple[int, int]]:
        accessor = self.item("accessors", index)
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        Budget(MAX_VERTICES, "vertices").spend(shape[0])
        self._numbers.spend(shape[0] * shape[1])
        return np.dtype(_COMPONENTS[accessor["componentType"]]), shape

    def _normalised(self, values: Float64Array, index: int) -> Float64Array:
        if not np.isfinite(values).all():
            raise ValueError(f"accessor {index} has a number that is not finite")
        accessor = self.item("accessors", index)
        if not accessor.get("normalized"):
            return values
        return np.maximum(values / np.iinfo(_COMPONENTS[accessor["componentType"]]).max, -1)

    def _array(self, source: Any, dtype: np.dtype[Any], shape: tuple[int, int]) -> Float64Array:
        view = source["bufferView"]
        stride = self.item("bufferViews", view).get("byteStride") or dtype.itemsize * shape[1]
        array = np.ndarray(
            shape, dtype, self.view(view), source.get("byteOffset", 0), (stride, dtype.itemsize)
        )
        with np.errstate(invalid="ignore"):  # a NaN is reported next
            return array.astype(np.float64)


def _chunks(data: bytes) -> tuple[bytes | str, memoryview]:
    """Return a file's JSON, and its binary chunk, which only a GLB has."""
    if not data.startswith(b"glTF"):
        return decoded_text(data, "it"), memoryview(b"")
    _, _, total, length = struct.unpack_from("<4sIII", data)
    if total > len(data):
        raise HeadwaterError(f"it is truncated: it has {len(data):,} bytes of {total:,}")
    return data[20 : 20 + length].rstrip(b"\0"), memoryview(data)[28 + length :]
