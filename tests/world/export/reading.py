"""Read exports with other people's libraries."""

import json
import struct
from types import SimpleNamespace

import numpy as np
import trimesh


def document(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack("<I", data[12:16])[0]] if data[:4] == b"glTF" else data)


def children(doc, *names):
    """The nodes under the one at that path."""
    nodes = [doc["nodes"][n] for n in doc["scenes"][0]["nodes"]]
    for name in names:
        nodes = [
            doc["nodes"][n] for n in next(node for node in nodes if node["name"] == name).get("children", [])
        ]
    return nodes


def surface(path, prefix="chunk_"):
    """In world space."""
    scene = trimesh.load(path, process=False, skip_materials=True)
    parts = [each for name, each in scene.geometry.items() if name.startswith(prefix)]
    firsts = np.cumsum([0, *(len(each.vertices) for each in parts)])
    return SimpleNamespace(
        positions=np.vstack([each.vertices for each in parts])
        + document(path)["scenes"][0]["extras"]["origin"],
        triangles=np.vstack([each.faces + first for each, first in zip(parts, firsts, strict=False)]),
    )


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
