import base64
import io
import json
import struct

import numpy as np
import pytest
from PIL import Image

import headwater as hw

BOX = hw.Mesh.box((2, 2, 2))


def document(uri=None):
    """A box that is stretched, turned and raised by two nodes; and its buffer, with strided positions."""
    vertices = (
        np.hstack([BOX.positions, np.full((len(BOX.positions), 2), (0.75, 0.5))]).astype("<f4").tobytes()
    )
    indices, picture = BOX.triangles.astype("<u2").tobytes(), io.BytesIO()
    Image.fromarray(np.array([[(0, 0, 0), (200, 100, 50)]], np.uint8)).save(picture, "PNG")
    count = len(BOX.positions)
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0}
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"children": [1], "rotation": [0, 0.5**0.5, 0, 0.5**0.5], "translation": [0, 1, 0]},
            {"mesh": 0, "matrix": np.diag([-3.0, 2, 1, 1]).ravel().tolist()},
        ],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": count, "type": "VEC2"},
            {"bufferView": 1, "componentType": 5123, "count": BOX.triangles.size, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": len(vertices), "byteStride": 20},
            {"buffer": 0, "byteOffset": len(vertices), "byteLength": len(indices)},
        ],
        "buffers": [{"byteLength": len(vertices + indices), **({"uri": uri} if uri else {})}],
    }, vertices + indices


@pytest.mark.parametrize("name", ["a b.GLB", "a b.gltf"])
def test_a_model_stands_collides_and_is_saved_in_snapshots(tmp_path, name):
    scene, data = document("a%20b.bin" if name.endswith("gltf") else None)
    text = json.dumps(scene).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
    (tmp_path / "a b.bin").write_bytes(data)
    (tmp_path / name).write_bytes(
        text if name.endswith("gltf") else b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks
    )
    (tmp_path / "a.toml").write_text(
        f'base = "blank"\nshapes = [{{kind = "landmark", mesh = "{name}", position = [0, 0]}}]'
    )
    with hw.World(tmp_path / "a.toml") as world:
        world.save(tmp_path / "a.hws")
    (tmp_path / name).unlink()
    with hw.World.load(tmp_path / "a.hws") as world:
        hit = world.terrain.raycast(
            [(0, 20, 0), (20, 4, 0), (0, 4, 20)], [(0, -1, 0), (-1, 0, 0), (0, 0, -1)]
        )
        assert hit.distance == pytest.approx([13, 19, 17])
        assert np.allclose(hit.normal, [(0, 1, 0), (1, 0, 0), (0, 0, 1)], atol=1e-6)
        assert np.allclose(world.terrain.meshes(name)[0].colors * 255, (200, 100, 50), atol=0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"buffers": [{"uri": "http://localhost:9/a.bin", "byteLength": 1}]}, "not in its folder"),
        ({"buffers": [{"uri": "../a.bin", "byteLength": 1}]}, "not in its folder"),
        ({"buffers": [{"uri": "data:;base64,AAAA", "byteLength": 3}]}, "not valid glTF"),
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "needs KHR_draco"),
        ({"nodes": [{"children": [0]}]}, "nested 100 deep"),
        ({"nodes": [{}]}, "no triangles"),
    ],
)
def test_a_bad_model_is_refused(make_world, tmp_path, change, message):
    (tmp_path / "a.gltf").write_text(json.dumps(document()[0] | change))
    with pytest.raises(hw.HeadwaterError, match=f"a.gltf: .*{message}"):
        make_world(shapes=[hw.shapes.Landmark(tmp_path / "a.gltf", (0, 0))])
