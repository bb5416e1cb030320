"""Godot's scenes, as far as they can be checked without it. `dev.py interop` opens them there."""

import json
import re
import struct
import zlib

import godot_parser
import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation

import headwater as hw
from headwater.world.export import navmesh
from headwater.world.export.godot.land import terrain_node
from headwater.world.export.godot.library import Library
from headwater.world.export.godot.props import props_node
from headwater.world.export.scene import ExportScene
from tests.world.export.conftest import NASTY, REGION
from tests.world.export.reading import contents

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def names_in(folder, group):
    text = (folder / "world.tscn").read_text(encoding="utf-8")
    return re.findall(rf'^\[node name="(.*)" type="\w+" parent="{group}"\]', text, re.MULTILINE)


def unpacked(path):
    data = path.read_bytes()
    _, block, size = struct.unpack_from("<3I", data, 4)
    lengths = struct.unpack_from(f"<{size // block + 1}I", data, 16)
    starts = np.cumsum([16 + 4 * len(lengths), *lengths])
    return b"".join(zlib.decompress(data[at : at + n]) for at, n in zip(starts, lengths, strict=False))


def test_a_project_parses_and_names_only_what_is_there(village, tmp_path):
    village.spawn(hw.Transform((3, 12, 4)), hw.Light(), hw.Model("stone"), hw.Collider())
    hw.export(village, tmp_path, REGION, format="godot-project", grass=False)
    types = {}
    for path in tmp_path.rglob("*.t[sr][ce][ns]"):
        scene = godot_parser.load(path)
        assert all((path.parent / each.path).is_file() for each in scene.get_ext_resources())
        types[path.stem] = {each.header.attributes.get("type") for each in scene.find_all("node")}
    assert types["play"] >= {"Camera3D", "DirectionalLight3D", "CharacterBody3D", "WorldEnvironment"}
    assert types["world"] >= {"Path3D", "Marker3D", "StaticBody3D", "OmniLight3D", "MeshInstance3D"}
    assert not types["world"] & {"Camera3D", "DirectionalLight3D", "WorldEnvironment"}
    text = (tmp_path / "world.tscn").read_text(encoding="utf-8")
    assert json.loads(re.search("metadata/seed = (.*)", text)[1]) == NASTY
    for path in tmp_path.glob("*.scn"):
        used = re.findall(rb"headwater/[\w/]+\.t?res", unpacked(path))
        assert used and all(f'"{name.decode()}"' in text for name in used)


def test_instances_are_the_props_and_lose_nothing_in_16_bits(village):
    scene = ExportScene(village.terrain, REGION, 0)
    root, ids = props_node(scene, Library(scene.origin, 0), True, True)
    groups, oaks = (
        {each.name: each.children for each in root.children},
        village.terrain.instances(REGION)["tree.oak"],
    )
    for batch in (each.properties for group in groups.values() for each in group):
        data = batch["multimesh"].properties["buffer"].reshape(-1, 20)[:, 12:]
        assert (data.astype("f2") == data).all() and batch["visibility_range_end"] > 0
    found = {}
    for batch in (each.properties for each in groups["tree_oak"]):
        matrices = batch["multimesh"].properties["buffer"].reshape(-1, 20)[:, :12].reshape(-1, 3, 4).copy()
        matrices[..., 3] += batch["transform"].numbers[9:] + scene.origin
        found.update(zip(batch["metadata/ids"].tolist(), matrices, strict=True))
        assert len(batch["metadata/trunks"]) == 2 * len(matrices)
    turned = Rotation.from_quat(oaks.rotations).as_matrix() * oaks.scales[:, None]
    np.testing.assert_allclose([found[n] for n in oaks.ids], np.dstack([turned, oaks.positions]), atol=1e-3)
    assert ids.min() > 2**16 and len(groups["grass"]) > 9


def test_every_level_of_detail_keeps_the_border(make_world):
    scene = ExportScene(make_world("30 + 20 * fbm(90)").terrain, (0, 0, 250, 120), 0)
    batches = terrain_node(scene, Library(scene.origin, 0)).children[0].children
    assert len(batches) > 1
    for batch in batches:
        (surface,) = batch.properties["mesh"].properties["_surfaces"]
        points = np.frombuffer(surface["vertex_data"], "<f4", 3 * surface["vertex_count"]).reshape(-1, 3)
        welded = np.unique(points, axis=0, return_inverse=True)[1].ravel()
        levels = [
            welded[np.frombuffer(each, "<u2").reshape(-1, 3)]
            for each in (surface["index_data"], *surface["lods"][1::2])
        ]
        edges = [{*zip(each.ravel(), np.roll(each, 1, 1).ravel(), strict=True)} for each in levels]
        borders = [{(a, b) for a, b in each if (b, a) not in each} for each in edges]
        assert all(each == borders[0] for each in borders) and len(levels) == 4
        assert len(levels[0]) < 2000 or len(levels[-1]) < len(levels[0]) / 5


def test_the_navigation_mesh_is_convex_and_crosses_the_bridge_and_not_the_river(village, monkeypatch):
    def joined():
        vertices, polygons = navmesh.navmesh_of(village.terrain, (-30, -60, 30, 10), np.zeros(3))
        faces = [shapely.Polygon(vertices[each, ::2]) for each in polygons]
        assert all(face.convex_hull.area < face.area + 1e-3 for face in faces)
        ends = shapely.points([(0, -55), (0, 5)])
        return len(faces), any(
            part.dwithin(ends, 2).all() for part in shapely.get_parts(shapely.union_all(faces))
        )

    count, is_joined = joined()
    monkeypatch.setattr(navmesh, "MOST_POLYGONS", count // 2)
    assert is_joined and joined()[0] <= count // 2 + 2 and joined()[1]
    village.edit(hw.brushes.RemoveLandmark((0, -25)))
    assert not joined()[1]


def test_exporting_again_keeps_names_and_the_artists_scene_and_reports_what_has_gone(make_world, tmp_path):
    def export(*shapes, east=40):
        world = make_world(9, base="wilds", fields={"grove": 0.4}, shapes=list(shapes))
        hw.export(world, tmp_path, (-40, -40, east, 40), format="godot-project", grass=False, force=True)
        return world.terrain.instances((5, 5, 40, 40))

    house = hw.shapes.Landmark("house", (-20, -20), name="Émile's")
    tree = int(export(house)["tree.oak"].ids[0])
    (name,), level = names_in(tmp_path, "landmarks"), tmp_path / "level.tscn"
    text = level.read_text().replace(
        'ExtResource("1")]\n', f'ExtResource("1")]\nhidden_props = PackedInt64Array({tree})\n'
    )
    text += f'\n[node name="{name}" parent="landmarks" index="0"]\nvisible = false\n'
    text += '\n[node name="mine" type="Node3D" parent="."]\n'
    text += '\n[node name="lamp" type="OmniLight3D" parent="mine"]\n'
    level.write_bytes(text.replace("\n", " \r\n").encode())
    (tmp_path / "project.godot").write_text("mine")
    before = contents(tmp_path)
    export(hw.shapes.Landmark("house", (-20, 20)), house, east=90)
    assert b"metadata/origin = Vector3(0, 0, 0)" in contents(tmp_path)["world.tscn"]
    assert name in names_in(tmp_path, "landmarks")
    with pytest.warns(hw.HeadwaterWarning) as caught:
        export(hw.shapes.Lake([(0, 0), (45, 0), (45, 45), (0, 45)]))
    assert str(caught[0].message).split("\n  ")[1:] == [
        f"level.tscn: landmarks/{name}",
        f"level.tscn: the hidden prop {tree}",
    ]
    assert all(
        contents(tmp_path)[each] == before[each] for each in ("level.tscn", "play.tscn", "project.godot")
    )


def test_a_bake_has_tiles_and_a_scene_that_streams_them(village, tmp_path):
    manifest = json.loads(
        hw.bake(village, tmp_path, (-64, -64, 64, 64), format="godot", tile_size=32).read_bytes()
    )
    far, whole = unpacked(tmp_path / "horizon.scn"), contents(tmp_path)
    assert len(manifest["tiles"]) == 4 and b"streaming.gd" in whole["world.tscn"]
    assert all(each["file"].removesuffix(".tscn").encode() in far for each in manifest["tiles"])
    assert (
        sum(whole[each["file"]].count(b'"StaticBody3D" parent="landmarks"') for each in manifest["tiles"])
        == 2
    )
    (tmp_path / "tile_x1_y1.props.scn").unlink()
    hw.bake(village, tmp_path, (-64, -64, 64, 64), format="godot", tile_size=32)
    assert contents(tmp_path) == whole


def test_a_bake_is_renewed_by_force_and_scenes_anywhere_in_the_project_are_checked(make_world, tmp_path):
    def bake(*shapes, **keys):
        world = make_world(9, shapes=list(shapes))
        hw.bake(world, tmp_path / "land", (0, 0, 64, 64), format="godot", tile_size=32, **keys)
        return contents(tmp_path)

    def scene(name, source, root, parent):
        text = f'[gd_scene format=3]\n[ext_resource type="PackedScene" path="{source}" id="1_a"]\n'
        text += f'{root} instance=ExtResource("1_a")]\n[node name="house (20, 20)" parent="{parent}"]\n'
        (tmp_path / name).write_text(text)

    house = hw.shapes.Landmark("house", (20, 20))
    bake(house)
    (tmp_path / "land/project.godot").rename(tmp_path / "project.godot")
    scene("land/tile_x0_y0.level.tscn", "tile_x0_y0.tscn", '[node name="a"', "landmarks")
    root = '[node name="a" type="Node"]\n[node name="b" parent="."'
    scene("game.tscn", "res://land/tile_x0_y0.level.tscn", root, "b/landmarks")
    with pytest.raises(hw.HeadwaterError, match="--force"):
        bake()
    assert (
        b"house (50, 50)"
        in bake(hw.shapes.Landmark("house", (50, 50)), house, force=True)["land/tile_x0_y0.tscn"]
    )
    with pytest.warns(
        hw.HeadwaterWarning, match=r"level\.tscn: landmarks/house.*\n  game\.tscn: b/landmarks/house"
    ):
        assert b"house" not in bake(force=True)["land/tile_x0_y0.tscn"]
