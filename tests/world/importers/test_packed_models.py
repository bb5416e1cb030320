"""Compressed models, the limits, and damage."""

import io
import json
import struct
import sys
import zlib

import DracoPy
import numpy as np
import pytest
from PIL import Image

import headwater as hw
from headwater.world.importers.gltf.model import gltf_from, read_gltf
from tests import models

BOX = hw.Mesh.box((2, 3, 4))


def corners(mesh):
    return sorted(np.round(mesh.positions[mesh.triangles].sum(axis=1), 1).tolist())


def draco_box(path, change=bytes, **options):
    file, data = models.Builder(), DracoPy.encode(BOX.positions, BOX.triangles, **options)
    packed = {"bufferView": file.view(change(data)), "attributes": {"POSITION": 0}}
    sizes = ("VEC3", len(BOX.positions)), ("SCALAR", BOX.triangles.size)
    file.json["accessors"] = [{"componentType": 5126, "type": kind, "count": count} for kind, count in sizes]
    primitive = {
        "attributes": {"POSITION": 0},
        "indices": 1,
        "extensions": {"KHR_draco_mesh_compression": packed},
    }
    file.json |= {
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "extensionsRequired": [*primitive["extensions"]],
    }
    return file.save(path)


@pytest.mark.parametrize("options", [{}, {"preserve_order": True}, {"create_metadata": True}])
def test_draco(tmp_path, options):
    assert corners(read_gltf(draco_box(tmp_path / "a.gltf", **options))) == corners(BOX)
    with pytest.raises(hw.HeadwaterError, match="Draco data is damaged"):
        read_gltf(draco_box(tmp_path / "a.gltf", lambda data: data[:-20], **options))


def test_draco_that_claims_a_huge_mesh_is_not_decoded(tmp_path, monkeypatch):
    path = draco_box(
        tmp_path / "a.gltf", lambda data: data[:11] + b"\xff\xff\xff\x7f" + data[12:], preserve_order=True
    )
    monkeypatch.setattr(DracoPy, "decode", pytest.fail)
    with pytest.raises(hw.HeadwaterError, match="limit of 1,500,000 vertices"):
        read_gltf(path)


def test_meshopt_with_quantised_positions(tmp_path, monkeypatch):
    meshoptimizer = pytest.importorskip("meshoptimizer", reason="Windows has no compiler to build it")
    file, points = models.Builder(), np.pad(BOX.positions * 100, ((0, 0), (0, 1))).astype("<i2")
    indices = BOX.triangles.ravel().astype(np.uint32)
    for data, mode, stride, count, component, kind in (
        (
            meshoptimizer.encode_vertex_buffer(points, len(points), 8),
            "ATTRIBUTES",
            8,
            len(points),
            5122,
            "VEC3",
        ),
        (
            meshoptimizer.encode_index_buffer(indices, indices.size, len(points)),
            "TRIANGLES",
            2,
            indices.size,
            5123,
            "SCALAR",
        ),
    ):
        view = file.json["bufferViews"][number := file.view(data, byteStride=stride)]
        view["extensions"] = {"EXT_meshopt_compression": view | {"mode": mode, "count": count}}
        file.json["accessors"].append(
            {"bufferView": number, "componentType": component, "type": kind, "count": count}
        )
    file.json |= {
        "nodes": [{"mesh": 0, "scale": [0.01] * 3}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
    }
    assert corners(read_gltf(file.save(tmp_path / "a.gltf"))) == corners(BOX)
    monkeypatch.setitem(sys.modules, "meshoptimizer", None)
    with pytest.raises(hw.HeadwaterError, match=r"install headwater\[meshopt\]"):
        read_gltf(tmp_path / "a.gltf")


def png_claiming(side):
    Image.new("RGB", (1, 1)).save(file := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + file.getvalue()[24:29]
    return file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (png_claiming(9000), "limit of 8,192"),
        (png_claiming(10**6), "limit of 8,192"),
        (png_claiming(9), "damaged"),
        (b"?", "damaged"),
    ],
    ids=range(4),
)
def test_a_bad_texture_is_refused(tmp_path, image, message):
    document = json.loads(models.sign(tmp_path / "a.gltf").read_text()) | {"images": [{"uri": "a.png"}]}
    with pytest.raises(hw.HeadwaterError, match=f"a.gltf: its image 0 is .*{message}"):
        gltf_from({"a.gltf": json.dumps(document).encode(), "a.png": image})


def test_too_many_joints_are_refused(tmp_path):
    document = json.loads(models.puppet(tmp_path / "a.gltf").read_text()) | {
        "skins": [{"joints": [0] * 1025}]
    }
    with pytest.raises(hw.HeadwaterError, match="limit of 1,024 joints"):
        gltf_from({"a.gltf": json.dumps(document).encode()})


def places_in(value):
    for key, each in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places_in(each)


@pytest.mark.parametrize("make", [models.puppet, models.sign])
def test_any_wrong_value_gives_a_usable_model_or_a_clear_error(tmp_path, make, sweep):
    document, refused = json.loads(make(tmp_path / "a.gltf").read_text()), 0
    for holder, key in sweep(list(places_in(document)), 100):
        for wrong in (None, -1, 1, 2**40, 1e300, "x", [], {}, [0]):
            holder[key], right = wrong, holder[key]
            try:
                asset = gltf_from({"a.gltf": json.dumps(document).encode()})
                assert len(asset.uvs) == len(asset.shades) == len(asset.positions)
                assert not asset.skin or asset.skin.bones.max() < asset.rig.skeleton.bones.size
            except hw.HeadwaterError:
                refused += 1
            holder[key] = right
    assert refused > 100


def test_the_rest_pose_is_skinned(tmp_path):
    np.testing.assert_allclose(
        read_gltf(models.puppet(tmp_path / "a.gltf")).positions, models.puppet_points(None, 0), atol=1e-5
    )
