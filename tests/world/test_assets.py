"""Where the paths of models and sounds start, and what snapshots and exports carry of them."""

import io
import warnings

import numpy as np
import pytest
import soundfile
import trimesh

import headwater as hw
from headwater.world.runtime.input_files import on_reading
from headwater.world.snapshots import container
from tests import models

RED, GREEN = [[(255, 0, 0, 255)]], [[(0, 255, 0, 255)]]


def texel(world, name):
    return world.terrain.meshes(name)[0].parts[0].material.base.image.getpixel((0, 0))


def test_a_path_starts_from_its_recipe_or_in_code_from_the_asset_folder(tmp_path, monkeypatch):
    models.sign(tmp_path / "game/maps/a.gltf", RED)
    models.sign(tmp_path / "art/b.gltf", GREEN)
    (tmp_path / "game/r.toml").write_text('base = "blank"\n[scatter.my.signs]\nmesh = "maps\\\\a.gltf"')
    monkeypatch.chdir(tmp_path)
    recipe = hw.Recipe(
        "game/r.toml", scatter={"more": {"mesh": "b.gltf"}}, shapes=[hw.shapes.Landmark("b.gltf", (0, 0))]
    )
    with hw.World(recipe, assets="art", plugins=[lambda app: app.add_mesh("sign", "b.gltf")]) as world:
        monkeypatch.chdir(tmp_path / "game")
        assert world.assets == tmp_path / "art"
        found = world.terrain.instances((-50, -50, 50, 50))
        assert [texel(world, name) for name in (found["my.signs"].mesh, found["more"].mesh, "sign")] == RED[
            0
        ] + 2 * GREEN[0]
        solid = world.spawn(hw.Transform((0, 50, 0)), hw.Collider(mesh="../game/maps/a.gltf"))
        assert world.terrain.raycast((0, 51, 5), (0, 0, -1)).entity == solid
    with pytest.raises(hw.HeadwaterError, match=r"assets: .*nowhere is not a folder"):
        hw.World("blank", assets="nowhere")


def test_a_snapshot_carries_textures_and_prefers_the_folders_own_newer_file(tmp_path):
    names = "scattered.gltf", "changed.gltf", "deleted.gltf", "../outside.gltf"
    paths = [models.sign(tmp_path / "art" / name, RED) for name in names]
    with hw.World(
        hw.Recipe("blank", scatter={"signs": {"mesh": names[0]}}), assets=tmp_path / "art"
    ) as world:
        for name in names[1:]:
            world.spawn(hw.Transform(), hw.Model(name))
        world.save(tmp_path / "a.hws")
    for path in paths:
        models.sign(path, GREEN)
    paths[2].unlink()
    for _ in range(2):
        with hw.World.load(tmp_path / "a.hws", assets=tmp_path / "art") as world:
            assert [texel(world, name) for name in names] == RED[0] + GREEN[0] + 2 * RED[0]
            world.save(tmp_path / "a.hws")


def test_a_name_in_a_snapshot_never_reaches_outside_the_asset_folder(tmp_path):
    secret, art = models.puppet(tmp_path / "secret.gltf"), tmp_path / "art"
    soundfile.write(tmp_path / "secret.wav", np.ones(99) / 2, 8000)
    art.mkdir()
    (art / "link.gltf").symlink_to(secret)
    with hw.World("blank", assets=art) as world:
        for name in (str(secret), "../secret.gltf", "..\\secret.gltf", "link.gltf"):
            hero = world.spawn(hw.Transform(), hw.Model(name), hw.Collider(mesh=name), hw.Animation("Bow"))
            world.spawn(hw.Transform(), hw.Parent(hero, "arm"), hw.Sound(tmp_path / "secret.wav"))
        world.save(path := tmp_path / "a.hws")
    container.write(path, container.read(path) | {"assets": {}})
    read = []
    token = on_reading.set(read.append)
    with (
        pytest.warns(hw.HeadwaterWarning, match="boxes and silence stand in"),
        hw.World.load(path, assets=art) as world,
    ):
        world.tick()
        hw.Mixer(world, hero).mix(0.1)
        hw.export(world, tmp_path / "a.glb", (-9, -9, 9, 9))
        with warnings.catch_warnings(action="error"):
            world.save(io.BytesIO())
    on_reading.reset(token)
    assert not [path for path in read if tmp_path in path.parents]


def test_exports_have_entities_models_and_the_textures(tmp_path):
    models.sign(tmp_path / "a.gltf", GREEN, emissive=RED, alphaMode="MASK", form="WEBP")
    with hw.World(
        hw.Recipe("blank", scatter={"signs": {"mesh": "a.gltf", "spacing": 20}}), assets=tmp_path
    ) as world:
        world.spawn(hw.Transform((3, 40, 0), yaw=90, scale=2), hw.Model("a.gltf"))
        world.spawn(hw.Transform((3, 60, 0)), hw.Model("stone", visible=False))
        world.spawn(hw.Transform((3, 60, 0)), hw.Model("stone"), local=True)
        hw.export(world, tmp_path / "out.glb", (-30, -30, 30, 30))
        files = hw.export(world, tmp_path / "godot", (-30, -30, 30, 30), format="godot").files
    scene = trimesh.load(tmp_path / "out.glb")
    assert scene.bounds[1, 1] == pytest.approx(44)
    material = scene.geometry[scene.graph["a.gltf (1)"][1]].visual.material
    assert (
        material.alphaMode,
        material.baseColorTexture.getpixel((0, 0)),
        material.emissiveTexture.getpixel((0, 0)),
    ) == ("MASK", *GREEN[0], *RED[0])
    text = (tmp_path / "godot/world.tscn").read_text()
    textures = [path for path in files if path.parent.name == "textures"]
    assert len([path for path in textures if f"textures/{path.name}" in text and path.stem[8] == "_"]) == 2
    assert '[node name="a (3, 0)" type="MeshInstance3D" parent="models"]' in text


def test_a_save_keeps_its_own_model_if_the_new_one_lacks_its_clip(tmp_path):
    models.puppet(tmp_path / "a.gltf")
    with hw.World("blank", assets=tmp_path) as world:
        clip = next(iter(world.terrain.meshes("a.gltf")[0].rig.clips))
        world.spawn(hw.Transform(), hw.Model("a.gltf"), hw.Animation(clip))
        world.save(tmp_path / "a.hws")
    models.sign(tmp_path / "a.gltf", RED)
    with pytest.warns(hw.HeadwaterWarning, match="lacks a clip"):
        world = hw.World.load(tmp_path / "a.hws", assets=tmp_path)
    with world:
        world.tick(0.1)
        assert next(world.query(hw.Animation))[1].time > 0
