"""glTF and GeoJSON."""

import errno
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pygltflib
import pytest
import shapely

import headwater as hw
from headwater.world.assembly.builder import load_plugins
from tests import oracles
from tests.conftest import lacking
from tests.world.export.conftest import NASTY, REGION
from tests.world.export.reading import children, contents, document, surface

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def validate():
    environment = os.environ | {"NODE_PATH": str(HERE.parents[2] / ".venv/node_modules")}
    if not (shutil.which("node") and (HERE.parents[2] / ".venv/node_modules/gltf-validator").exists()):
        lacking("needs Node.js and gltf-validator")
    return lambda path: json.loads(
        subprocess.check_output(["node", HERE / "validate.js", path], env=environment)
    )


@pytest.mark.parametrize("preset", sorted(load_plugins(()).presets))
@pytest.mark.few("island", "valley", "arches")
def test_every_preset_is_valid_and_is_the_ground_that_is_walked_on(make_world, validate, tmp_path, preset):
    world = make_world(base=preset)
    x, _, z = (0, 0, 0) if preset == "island" else world.terrain.start
    world.edit(hw.brushes.Raise((x + 9, z), radius=12, amount=4))
    region, path = oracles.square(x + 0.3, z - 0.2, 65), tmp_path / "a.glb"
    assert hw.export(world, path, region).files == [path]
    assert validate(path) == []
    mesh, points = surface(path), np.random.default_rng(0).uniform(region[:2], region[2:], (200, 2)).T
    assert np.abs(oracles.heights(mesh, *points) - world.terrain.sample(*points).height).max() < 1e-3
    assert oracles.open_edges_inside(mesh, region) == 0
    extras = document(path)["scenes"][0]["extras"]
    assert (extras["recipe"], extras["seed"]) == (preset, world.seed)
    assert extras["origin"] == pytest.approx([x + 0.3, 0, z - 0.2])


def test_the_hierarchy_is_named_and_props_share_meshes(village, validate, tmp_path):
    oaks = village.terrain.instances(REGION)["tree.oak"]
    village.remove_prop(oaks.ids[0])
    hw.export(village, path := tmp_path / "a.gltf", REGION)
    doc = document(path)
    assert validate(path) == []
    assert [node["name"] for node in children(doc)] == ["terrain", "water", "landmarks", "props"]
    assert [node["extras"]["name"] for node in children(doc, "landmarks")] == ["", NASTY]
    assert children(doc, "water")
    nodes = children(doc, "props", "tree.oak")
    assert len({node["mesh"] for node in nodes}) <= 3 < len(nodes)
    placed = np.array(sorted(node["translation"] for node in nodes)) + np.array([0, 0, 10])
    np.testing.assert_allclose(placed, sorted(oaks.positions[1:].tolist()), atol=1e-4)
    assert "grass" not in [node["name"] for node in children(doc, "props")]


def test_instancing_holds_every_blade_and_tree(village, validate, tmp_path):
    region = (22, 30, 52, 60)
    hw.export(village, path := tmp_path / "a.glb", region, instancing=True, grass=True)
    gltf, doc, props = pygltflib.GLTF2().load(path), document(path), village.terrain.instances(region)

    def read(node, name):
        accessor = gltf.accessors[node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"][name]]
        first, width = gltf.bufferViews[accessor.bufferView].byteOffset, int(accessor.type[-1])
        assert accessor.componentType == pygltflib.FLOAT
        return np.frombuffer(gltf.binary_blob(), "<f4", accessor.count * width, first).reshape(-1, width)

    assert validate(path) == []
    assert doc["extensionsUsed"] == ["EXT_mesh_gpu_instancing"]
    assert {node["name"] for node in children(doc, "props")} == {name for name in props if len(props[name])}
    for name in (node["name"] for node in children(doc, "props")):
        order, nodes = np.argsort(props[name].variants, kind="stable"), children(doc, "props", name)
        wanted = props[name].positions - (37, 0, 45), props[name].rotations, props[name].scales
        for key, each in zip(("TRANSLATION", "ROTATION", "SCALE"), wanted, strict=True):
            np.testing.assert_allclose(np.vstack([read(node, key) for node in nodes]), each[order], atol=1e-4)


@pytest.mark.full
def test_a_coarser_level_has_fewer_triangles_and_too_much_grass_is_thinned(village, validate, tmp_path):
    for lod in (0, 2):
        hw.export(village, tmp_path / f"{lod}.glb", (-256, -256, 256, 256), lod=lod, props=bool(lod))
    assert validate(tmp_path / "2.glb") == []
    assert len(surface(tmp_path / "2.glb").triangles) < len(surface(tmp_path / "0.glb").triangles) / 8
    assert children(document(tmp_path / "2.glb"), "props")
    with pytest.warns(hw.HeadwaterWarning, match="thinned"):
        hw.export(village, tmp_path / "grass.glb", (0, 0, 70, 70), grass=True)
    assert 50_000 < len(children(document(tmp_path / "grass.glb"), "props", "grass")) <= 100_000


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_geojson_has_north_up_and_reads_back_in_place(village, make_world, tmp_path):
    hw.export(village, path := tmp_path / "a.geojson", REGION)
    found = {each["properties"]["kind"]: each for each in json.loads(path.read_bytes())["features"]}
    assert set(found) == {"river", "lake", "road", "landmark", "settlement", "site"}
    assert found["road"]["properties"]["name"] == NASTY
    assert shapely.geometry.shape(found["road"]["geometry"]).bounds == (0, -70, 0, 50)
    assert shapely.geometry.shape(found["lake"]["geometry"]).exterior.is_ccw
    ground = make_world(9, shapes=[{"file": path}]).terrain.sample([-35, 40, 0], [45, -26, 60])
    assert (ground.water_kind.tolist(), ground.claimed[2]) == (["lake", "river", "none"], True)


@pytest.mark.parametrize(
    ("name", "region", "options", "message"),
    [
        ("a.glb", (0, 0, 0, 9), {}, "empty or reversed"),
        ("a.glb", (9, 9, 0, 0), {}, "empty or reversed"),
        ("a.glb", (9000, 0, 9009, 9), {}, "lies outside the world"),
        ("a.png", (4000, 0, 4200, 9), {}, "reaches outside the world"),
        ("a.glb", None, {}, "headwater bake"),
        ("a.png", None, {"spacing": 0.5}, "headwater bake"),
        ("a.fbx", REGION, {}, "unknown format"),
        ("a", REGION, {}, "no extension"),
        ("a.png", REGION, {"lod": 1}, "lod is for glb"),
        ("a.png", REGION, {"engine": "terrain3d"}, "name the file a.r16"),
        ("a.png", REGION, {"engine": "unrael"}, "Did you mean 'unreal'"),
        ("new/a.png", REGION, {"range": (5, 9)}, "wider --range"),
    ],
)
def test_faults_name_their_cause_and_leave_nothing(make_world, tmp_path, name, region, options, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.export(make_world(), tmp_path / name, region, **options)
    assert list(tmp_path.iterdir()) == []


def test_nothing_is_replaced_unless_forced_and_a_full_disk_changes_nothing(make_world, tmp_path, monkeypatch):
    world, synced = make_world(), []
    (tmp_path / "a.grass.png").write_text("painted by hand")
    with pytest.raises(hw.HeadwaterError, match=r"a\.grass\.png exists.*--force"):
        hw.export(world, tmp_path / "a.png", REGION)
    with pytest.raises(hw.HeadwaterError, match="cannot write"):
        hw.export(world, tmp_path / "a.grass.png" / "b.glb", REGION)

    def fill_up(handle):
        if synced.append(handle) or len(synced) > 1:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(hw.HeadwaterError, match="No space left"):
        patched.setattr(os, "fsync", fill_up)
        hw.export(world, tmp_path / "a.png", REGION, force=True)
    assert contents(tmp_path) == {"a.grass.png": b"painted by hand"}
    hw.export(world, tmp_path / "a.png", REGION, force=True)
    assert sorted(contents(tmp_path)) == ["a.grass.png", "a.json", "a.original.png", "a.png"]
