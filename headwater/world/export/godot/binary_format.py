"""Write Godot's binary .res and .scn files, which load far faster than text."""

import posixpath
import struct
import zlib
from typing import Any

import numpy as np

from headwater.world.export.godot.resources import External, Resource, SceneNode, Struct

_BOOL, _FLOAT, _STRING, _OBJECT, _INT64 = 2, 4, 5, 24, 40
_DICTIONARY, _ARRAY, _BYTES, _STRINGS = 26, 30, 31, 34
_STRUCTS = {"Vector3": 12, "AABB": 15, "Transform3D": 17, "Color": 20}
_PACKED = {("i4", 1): 32, ("f4", 1): 33, ("f4", 2): 35, ("i8", 1): 48}  # by type and dimensions
_EXTERNAL, _INTERNAL = 1, 2
_VERSIONS, _NAMED_IDS, _RESERVED = (4, 4, 5), 1, 11  # of the engine and the format; a flag; spare words
_DEFLATE, _BLOCK = 1, 2**18


def resource_file(resource: Resource, path: str) -> bytes:
    """Return the file of a resource, with all that it holds."""
    writer = _Writer(posixpath.dirname(path))
    writer.index_of(resource)
    head = (
        _words(0, 0, *_VERSIONS)
        + _text(resource.type)
        + bytes(8)
        + _words(_NAMED_IDS)
        + bytes(8 + 4 * _RESERVED)
    )
    head += _words(len(writer.names)) + b"".join(map(_text, writer.names))
    head += _words(0)  # Godot's table of other files gets relative paths wrong, so they are named in line
    labels = [_text(f"local://r{n}") for n in range(len(writer.bodies))]
    offsets = np.cumsum([len(head) + 4 + sum(map(len, labels)) + 8 * len(labels), *map(len, writer.bodies)])
    table = b"".join(label + struct.pack("<Q", at) for label, at in zip(labels, offsets, strict=False))
    data = b"".join([head, _words(len(labels)), table, *writer.bodies, b"RSRC"])
    blocks = [zlib.compress(data[at : at + _BLOCK], 1) for at in range(0, len(data) + 1, _BLOCK)]
    return b"".join([b"RSCC", _words(_DEFLATE, _BLOCK, len(data), *map(len, blocks)), *blocks, b"RSCC"])


def scene_file(root: SceneNode) -> bytes:
    names, variants, words = dict[Any, int](), list[Any](), list[int]()
    numbers: dict[str | None, int] = {None: -1}
    for number, (own, parent, node) in enumerate(root.walk()):
        kind, name = (names.setdefault(each, len(names)) for each in (node.type, node.name))
        numbers[own] = number
        owner, instance = 0 if number else -1, -1
        words += numbers[parent], owner, kind, name, instance, len(node.properties)
        for key, value in node.properties.items():
            words += names.setdefault(key, len(names)), len(variants)
            variants.append(value)
        words.append(0)  # groups
    bundle = {"names": np.array(list(names), object), "variants": variants, "version": 3}
    bundle |= {"node_count": len(numbers) - 1, "nodes": np.array(words, np.int32)}
    bundle |= {"conn_count": 0, "conns": np.zeros(0, np.int32), "node_paths": [], "editable_instances": []}
    return resource_file(Resource("PackedScene", {"_bundled": bundle}), "")


class _Writer:
    def __init__(self, folder: str) -> None:
        self._folder, self._indices = folder or ".", dict[Resource, int]()
        self.names, self.bodies = dict[str, int](), list[bytes]()

    def index_of(self, resource: Resource) -> int:
        """Write a resource after those that it holds, unless it has been written."""
        if resource not in self._indices:
            parts = [_text(resource.type), _words(len(resource.properties))]
            for key, value in resource.properties.items():
                parts += _words(self.names.setdefault(key, len(self.names))), self._variant(value)
            self._indices[resource] = len(self.bodies)
            self.bodies.append(b"".join(parts))
        return self._indices[resource]

    def _variant(self, value: Any) -> bytes:
        match value:
            case bool():
                return _words(_BOOL, value)
            case int():
                return struct.pack("<Iq", _INT64, value)
            case float():
                return struct.pack("<If", _FLOAT, value)
            case str():
                return _words(_STRING) + _text(value)
            case bytes():
                return _words(_BYTES, len(value)) + value + bytes(-len(value) % 4)
            case Struct():
                return _words(_STRUCTS[value.type]) + np.array(value.numbers, "<f4").tobytes()
            case External():
                path = posixpath.relpath(f"/{value.path}", f"/{self._folder}")
                return _words(_OBJECT, _EXTERNAL) + _text(value.type) + _text(path)
            case Resource():
                return _words(_OBJECT, _INTERNAL, self.index_of(value))
            case dict():
                pairs = (self._variant(each) for pair in value.items() for each in pair)
                return _words(_DICTIONARY, len(value)) + b"".join(pairs)
            case list():
                return _words(_ARRAY, len(value)) + b"".join(map(self._variant, value))
        if value.dtype == object:
            return _words(_STRINGS, len(value)) + b"".join(map(_text, value))
        return _words(_PACKED[value.dtype.str[1:], value.ndim], len(value)) + bytes(value.tobytes())


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def _text(text: str) -> bytes:
    return _words(len(data := text.encode("utf-8", "replace") + b"\0")) + data
