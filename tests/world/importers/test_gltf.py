import base64
import io
import json
import os
import struct

import numpy as np
import pytest
from PIL import Image

import headwater as hw
from headwater.world.importers.gltf.model import read_gltf
from headwater.world.runtime.input_files import on_reading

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
        ({"extensionsRequired": ["KHR_texture_basisu"]}, "needs KHR_texture_basisu"),
        ({"nodes": [{"children": [0]}]}, "nested 100 deep"),
        ({"nodes": [{}]}, "no triangles"),
    ],
)
def test_a_bad_model_is_refused(make_world, tmp_path, change, message):
    (tmp_path / "a.gltf").write_text(json.dumps(document()[0] | change))
    with pytest.raises(hw.HeadwaterError, match=f"a.gltf: .*{message}"):
        make_world(shapes=[hw.shapes.Landmark(tmp_path / "a.gltf", (0, 0))])


def save(path, scene, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    scene["buffers"][0]["uri"] = "data:;base64," + base64.b64encode(data).decode()
    path.write_text(json.dumps(scene))
    return path


@pytest.mark.parametrize(
    ("transform", "wrap", "texel"),
    [
        ({}, 10497, (3, 2)),
        ({"offset": [-0.4, 0.3]}, 10497, (1, 3)),
        ({"scale": [0.2, 0.6], "offset": [0.4, 0]}, 10497, (2, 1)),
        ({"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.6]}, 10497, (1, 2)),
        ({"offset": [0.6, 0]}, 10497, (1, 2)),
        ({"offset": [0.6, 0]}, 33071, (3, 2)),
        ({"offset": [0.6, 0]}, 33648, (2, 2)),
    ],
)
def test_a_texture_is_transformed_and_wrapped(tmp_path, transform, wrap, texel):
    scene, data = document()  # every vertex is at (0.75, 0.5)
    rows, columns = np.mgrid[:4, :4]
    Image.fromarray(np.dstack([columns * 60, rows * 60, 0 * rows]).astype(np.uint8)).save(tmp_path / "a.png")
    scene |= {
        "images": [{"uri": "a.png"}],
        "samplers": [{"wrapS": wrap}],
        "textures": [{"source": 0, "sampler": 0}],
    }
    texture = {
        "index": 0,
        "texCoord": 1,
        "extensions": {"KHR_texture_transform": transform | {"texCoord": 0}},
    }
    scene["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = texture
    assert np.allclose(
        read_gltf(save(tmp_path / "a.gltf", scene, data)).colors[:, :2] * 255 / 60, texel, atol=0.01
    )


def instanced(attributes):
    scene, data = document()
    named = {}
    for name, rows in attributes.items():
        named[name], rows = len(scene["accessors"]), np.array(rows, "<f4")
        view = {"bufferView": len(scene["bufferViews"]), "componentType": 5126, "count": len(rows)}
        scene["accessors"].append(view | {"type": f"VEC{rows.shape[1]}"})
        scene["bufferViews"].append({"buffer": 0, "byteOffset": len(data), "byteLength": rows.nbytes})
        data += rows.tobytes()
    scene["nodes"][1]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": named}}
    return scene | {"extensionsRequired": ["EXT_mesh_gpu_instancing"]}, data


def test_instances_are_the_same_as_a_node_for_each(tmp_path):
    attributes = {
        "TRANSLATION": [[5, 0, 1], [-7, 2, 0]],
        "ROTATION": [[0, 0.6, 0, 0.8], [0.8, 0, 0, 0.6]],
        "SCALE": [[1, 2, 3], [-1, 1, 0.5]],
    }
    mesh = read_gltf(save(tmp_path / "a.gltf", *instanced(attributes)))
    scene, data = document()
    scene["nodes"][1] = {"matrix": scene["nodes"][1]["matrix"], "children": [2, 3]}
    scene["nodes"] += [
        {"mesh": 0} | {key.lower(): rows[n] for key, rows in attributes.items()} for n in (0, 1)
    ]
    expected = read_gltf(save(tmp_path / "b.gltf", scene, data))
    assert len(mesh.triangles) == 2 * len(BOX.triangles)
    for name in ("positions", "triangles", "normals", "colors"):
        assert np.allclose(getattr(mesh, name), getattr(expected, name), atol=1e-5)
    with pytest.raises(hw.HeadwaterError, match="limit of 500,000 triangles"):
        read_gltf(save(tmp_path / "a.gltf", *instanced({"SCALE": np.ones((50_000, 3))})))


@pytest.mark.skipif(os.name != "posix", reason="it needs symlinks")
def test_a_model_tells_of_its_files_and_follows_no_link_out_of_its_folder(tmp_path):
    scene, data = document("a.bin")
    (folder := tmp_path / "model").mkdir()
    (folder / "a.gltf").write_text(json.dumps(scene | {"images": [{"uri": "a.png"}]}))
    (folder / "a.bin").write_bytes(data)
    Image.new("RGB", (1, 1), "red").save(folder / "a.png")
    told = []
    token = on_reading.set(told.append)
    read_gltf(folder / "a.gltf")
    on_reading.reset(token)
    assert {path.name for path in told} == {"a.gltf", "a.bin", "a.png"}
    (folder / "a.png").symlink_to((folder / "a.png").rename(tmp_path / "a.png"))
    with pytest.warns(hw.HeadwaterWarning, match="a texture .*not in its folder"):
        assert (read_gltf(folder / "a.gltf").colors > 0.99).all()
    (folder / "a.bin").symlink_to((folder / "a.bin").rename(tmp_path / "a.bin"))
    with pytest.raises(hw.HeadwaterError, match="not in its folder"):
        read_gltf(folder / "a.gltf")


@pytest.mark.parametrize("drawing", ["a.svg", "a.geojson"])
def test_a_drawing_names_only_files_under_its_folder_or_its_recipe(tmp_path, drawing):
    private = save(tmp_path / "private/a.gltf", *document())
    save(tmp_path / "game/models/a.gltf", *document())
    maps = save(tmp_path / "game/maps/own/a.gltf", *document()).parents[1]
    links = ("link.gltf", "linked/a.gltf") if os.name == "posix" else ()
    if links:
        (maps / "link.gltf").symlink_to(private)
        (maps / "linked").symlink_to(private.parent)

    def open_world(mesh, defaults="", by_itself=False):
        svg = f'<svg viewBox="0 0 9 9"><circle class="landmark" r="1" data-mesh="{mesh}"/></svg>'
        properties = {"kind": "landmark", "mesh": mesh}
        point = {
            "type": "Feature",
            "properties": properties,
            "geometry": {"type": "Point", "coordinates": [0, 200]},
        }
        (maps / drawing).write_text(
            svg.replace(' data-mesh=""', "") if "svg" in drawing else json.dumps(point)
        )
        (recipe := tmp_path / "game/a.toml").write_text(
            f'base = "blank"\n[[shapes]]\nfile = "maps/{drawing}"\n{defaults}'
        )
        hw.World(maps / drawing if by_itself else recipe, workers=0).close()

    open_world("own/a.gltf")
    open_world("../models/a.gltf")
    open_world("", f"mesh = '{private}'")
    open_world("", "layers.landmark.mesh = '../private/a.gltf'")
    for mesh in (
        "../../private/a.gltf",
        str(private),
        f"{private}/.",
        *links,
        "..\\..\\b.glb",
    ):
        with pytest.raises(hw.HeadwaterError, match="not in or under the drawing's folder"):
            open_world(mesh)
    with pytest.raises(hw.HeadwaterError, match="not in or under the drawing's folder"):
        open_world("../models/a.gltf", by_itself=True)
