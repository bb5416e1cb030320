"""Textures, alpha, skins and lights, as real GL draws them."""

import contextlib

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import headwater as hw
from headwater.render.program import Program
from tests import models
from tests.render.test_readback import capture

FRONT, BEHIND = (((0, 3, z), (0, 3, 0), 40) for z in (4, -4))
LEFT, RIGHT = (50, 35), (50, 65)  # pixels on each half of a sign
HOLED = [[(255, 0, 0, 255), (0, 0, 255, 0)]]


@pytest.fixture
def stage(tmp_path, offscreen):
    with contextlib.ExitStack() as stack:

        def make(quality="low", **keys):
            world = stack.enter_context(hw.World(hw.Recipe("blank", cells=128, **keys), assets=tmp_path))
            world.resource(hw.TimeOfDay).hour = 12
            return world, stack.enter_context(offscreen(world, (100, 100), quality))

        yield make


def shows(pixel, channel):
    return pixel[channel] > 1.6 * np.delete(pixel, channel).max()


@pytest.mark.parametrize("quality", ["low", "high"])
def test_textures_alpha_and_sides(stage, tmp_path, quality):
    world, camera = stage(quality)
    empty = camera.shoot(*FRONT).astype(int)

    def seen(name, view=FRONT, scale=1, **material):
        models.sign(tmp_path / name, **material)
        entity = world.spawn(hw.Transform((0, 2, 0), scale=scale), hw.Model(name))
        picture = camera.shoot(*view).astype(int)
        world.despawn(entity)
        return picture

    plain = seen("a.gltf", texels=HOLED, form="WEBP"), seen("b.gltf", texels=HOLED)
    assert shows(plain[0][LEFT], 0) and shows(plain[1][LEFT], 0) and shows(plain[1][RIGHT], 2)
    assert shows(seen("b.gltf", scale=(-1, 1, 1))[RIGHT], 0)
    assert not shows(seen("b.gltf", BEHIND)[RIGHT], 0) and shows(
        seen("c.gltf", BEHIND, doubleSided=True)[RIGHT], 0
    )
    cut = seen("d.gltf", texels=HOLED, alphaMode="MASK")
    assert shows(cut[LEFT], 0) and np.abs(cut - empty)[40, 65].max() < 3
    glass = seen("e.gltf", texels=[[(255, 0, 0, 128)]], alphaMode="BLEND")
    np.testing.assert_allclose(glass[40, 35], (plain[1][40, 35] + empty[40, 35]) / 2, atol=4)
    world.resource(hw.TimeOfDay).hour = 0
    lit = seen("f.gltf", emissive=[[(0, 255, 0), (0, 0, 0)]])
    assert lit[LEFT][1] > 220 and lit[RIGHT][1] < 80


def test_a_cut_out_is_cut_out_of_its_shadow_and_its_impostor(stage, tmp_path):
    shadows, reds = [], []
    for mode in ("OPAQUE", "MASK"):
        models.sign(
            tmp_path / "a.gltf", [[(255, 0, 0, 255), (255, 0, 0, 0)]], alphaMode=mode, doubleSided=True
        )
        world, camera = stage("high", scatter={"signs": {"mesh": "a.gltf", "spacing": 12, "reach": 2000}})
        far = camera.shoot((0, 30, 700), (0, 2, 0), 9).astype(int)
        reds.append((far[..., 0] - far[..., 1]).clip(0).sum())
        assert camera.renderer.tally.triangles and camera.renderer.tally.props > 100
        world, camera = stage("high")
        bare = camera.shoot(*(above := ((0, 12, -8), (0, 2, -8.01)))).astype(int)
        world.spawn(hw.Transform((0, 10, 0), scale=3), hw.Model("a.gltf"))
        shadows.append(((bare - camera.shoot(*above)).max(axis=2) > 25).sum())
    assert shadows[1] == pytest.approx(shadows[0] / 2, rel=0.15) and shadows[1] > 200
    assert 0 < reds[1] < 0.7 * reds[0]


def test_skinned_vertices_match_a_plain_calculation(stage, tmp_path):
    models.puppet(tmp_path / "a.gltf")
    (world, camera), eye = stage(), np.array([0.0, 12, 40])
    clocks = hw.Animation("Wave", time=0.1), hw.Animation("Wave", fade=1), hw.Animation("Bow", time=0.55)
    places = [
        hw.Transform((9 * n - 9, 9, 0), Rotation.random(1, n).as_quat()[0], (1, 2, 0.5)) for n in range(4)
    ]
    for place, clock in zip(places, (*clocks, hw.Viewer(distance=10)), strict=True):
        world.spawn(place, hw.Model("a.gltf"), clock)
    world.tick(0.1)
    clocks[1].clip = "Bow"
    world.tick(0.25)
    camera.shoot(eye, (0, 9, 0))
    drawn = camera.renderer.props.models
    calls = capture(drawn.programs[False], drawn.pool, ["position"])
    camera.shoot(eye, (0, 9, 0))
    share = 0.75**2 * (3 - 2 * 0.75)
    states = ("Wave", 0.45), ("Bow", 0.25, ("Wave", 0.35), share), ("Bow", 0.9), (None, 0)
    expected = [
        Rotation.from_quat(place.rotation).apply(models.puppet_points(*state) * place.scale) + place.position
        for place, state in zip(places, states, strict=True)
    ]
    np.testing.assert_allclose(np.concatenate(calls)["position"] + eye, np.vstack(expected), atol=2e-4)


def test_a_model_is_drawn_in_the_first_frame_however_high_it_is(stage, tmp_path):
    models.sign(tmp_path / "a.gltf", [[(255, 0, 0, 255)]])
    world, camera = stage()
    viewer = world.spawn(hw.Transform((0, 900, 4)), hw.Camera(height=1), hw.Viewer())
    camera.through(viewer)
    world.spawn(hw.Transform((0, 900, 0)), hw.Model("a.gltf"))
    camera.renderer.draw(viewer, 1 / 60)
    assert shows(camera.renderer.colors()[50, 50].astype(int), 0)


def test_a_crowd_of_a_file_is_drawn(stage, tmp_path):
    models.sign(tmp_path / "a.gltf", [[(255, 0, 0, 255)]], doubleSided=True)
    models.puppet(tmp_path / "b.gltf")
    world, camera = stage()
    for mesh in ("a.gltf", "b.gltf"):
        world.spawn(hw.Crowd([(0, 0), (9, 0)], 9, margin=3, mesh=mesh))
    world.tick(0.5)
    camera.shoot((0, 250, 1), (0, 2, 0))
    assert camera.renderer.tally.props == 18
    at = next(world.query(hw.Crowd))[1].positions[0]
    red, green, _ = camera.shoot(at + np.array([3, 2, 3]), at).astype(int).T
    assert (red > green + 40).sum() > 10


@pytest.mark.parametrize("quality", ["low", "high"])
def test_a_light_reaches_ground_grass_water_and_models_within_its_range(stage, tmp_path, quality):
    models.sign(tmp_path / "a.gltf", [[(255, 255, 255, 255)]])
    world, camera = stage(
        quality, fields={"height": "min(2, 22 - x)"}, scatter={"grass": {"density": "threshold(-x, 20)"}}
    )
    world.resource(hw.TimeOfDay).hour = 0
    world.spawn(hw.Transform((0, 2, 20)), hw.Model("a.gltf"))
    world.spawn(hw.Transform((0, 2, -20)), hw.Model("kit.well"))
    world.spawn(place := hw.Transform(), light := hw.Light((1, 0.2, 0.2), 8))
    for x, y, z in (0, 2, 0), (-30, 2.3, 0), (50, 0, 0), (0, 3, 20), (0, 2.6, -20):
        reds = []
        for away in (2.5, 10):
            place.position = x, y + 1.5, z + away
            reds.append(camera.shoot((x, y + 1, z + 4), (x, y, z), 8)[..., 0].mean())
        light.intensity = 0
        dark, light.intensity = camera.shoot((x, y + 1, z + 4), (x, y, z), 8)[..., 0].mean(), 1
        assert reds[0] > dark + 20 and reds[1] < dark + 12, (x, z)
    light.color = 255, 0, 0
    with pytest.raises(hw.HeadwaterError, match="the Light of entity 3: its color"):
        camera.shoot(*FRONT)


def test_a_games_first_light_and_model_compile_no_shaders(tmp_path, offscreen, monkeypatch):
    def rules(app):
        app.add_system(lambda world, dt: None)

    models.sign(tmp_path / "a.gltf", [[(255, 255, 255, 255)]])
    with (
        hw.World(hw.Recipe("blank", cells=128), assets=tmp_path, plugins=[rules]) as world,
        offscreen(world, (100, 100), "low") as camera,
    ):
        world.resource(hw.TimeOfDay).hour = 0
        dark = camera.shoot(*FRONT)
        monkeypatch.setattr(Program, "link", lambda _: pytest.fail("a shader was compiled in play"))
        world.spawn(hw.Transform((0, 2, 0)), hw.Model("a.gltf"))
        world.spawn(hw.Transform((0, 3, 2)), hw.Light())
        assert camera.shoot(*FRONT)[LEFT].sum() > dark[LEFT].sum() + 100


def test_windows_glow_only_at_night(stage):
    world, camera = stage(shapes=[hw.shapes.Landmark("house", (0, 0))])
    for hour, glows in ((12, False), (23, True)):
        world.resource(hw.TimeOfDay).hour = hour
        red, _, blue = camera.shoot((0, 4, -10), (0, 4, 0)).astype(int).T
        assert (((red > 200) & (blue < 140)).sum() > 20) == glows


def test_high_land_goes_on_past_the_edge_of_the_world(stage):
    _, camera = stage(fields={"height": "900 + 0.1 * x"})
    for way in ((1, 0), (-1, 0.3), (0.7, 0.7), (0, -1)):
        camera.shoot((110 * way[0], 950, 110 * way[1]), (400 * way[0], 730, 400 * way[1]))
        assert np.isfinite(camera.renderer.depths()).all()
