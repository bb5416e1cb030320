import importlib.util
import math
import sys
from pathlib import Path

import numpy as np
import pytest

import headwater as hw


def recorder(seen, *kinds):
    return lambda app: app.add_system(lambda w, dt: seen.extend(e for kind in kinds for e in w.events(kind)))


@pytest.mark.parametrize(
    "collider", [hw.Collider((2, 3, 2)), hw.Collider((2, 3, 2), "cylinder"), hw.Collider(mesh="block")]
)
def test_a_collider_stops_walkers_and_rays_and_can_be_stood_on(make_world, collider):
    world = make_world(plugins=[lambda app: app.add_mesh("block", hw.Mesh.box((2, 3, 2)))])
    block = world.spawn(hw.Transform((10, 2, 0), scale=(1, 1, 2), yaw=90), collider)
    walking, falling = hw.Transform((0, 2, 0)), hw.Transform((10.5, 9, 0))
    world.spawn(walking, hw.Walker(move=(30, 0)), hw.Collider((0.7, 1.8, 0.7)))
    world.spawn(falling, hw.Walker())
    hit = world.terrain.raycast([(5, 3, 0), (5, 3, 1.1)], (1, 0, 0), 50)
    assert (hit.kind.tolist(), hit.entity.tolist()) == (["entity", "none"], [block, -1])
    assert hit.distance[0] == pytest.approx(3) and hit.normal[0, 0] < -0.9
    assert world.terrain.raycast((5, 3, 0), (1, 0, 0), 50, include="ground").kind == "none"
    for _ in range(60):
        world.tick()
        assert math.dist(walking.position[::2], (10, 0)) > 1.3
    assert walking.position[0] > 7 and falling.position[1] == pytest.approx(5)
    world.despawn(block)
    world.tick(1)
    assert walking.position[0] > 20 and falling.position[1] == pytest.approx(2)


def test_a_bad_collider_names_its_entity(make_world):
    world = make_world()
    world.spawn(hw.Transform(), hw.Walker(), hw.Collider(shape="cilinder"))
    with pytest.raises(hw.HeadwaterError, match=r"entity 1.*'cylinder'"):
        world.tick()


def test_picking_removing_and_restoring_a_tree(make_world):
    world, region = make_world(scatter={"tree.oak": {"density": 1, "biomes": "*"}}), (-20, -20, 20, 20)
    oaks = world.terrain.instances(region)["tree.oak"]
    feet = hw.Transform(oaks.positions[0] + (0, 0, 2))
    player = world.spawn(feet, hw.Walker(move=(0, -2)), hw.Camera(distance=3), hw.Collider())
    hit = world.pick(player)
    assert (hit.kind, hit.prop, hit.rule) == ("prop", oaks.ids[0], "tree.oak")
    assert (world.remove_prop(hit.prop), world.remove_prop(hit.prop)) == (True, False)
    assert world.pick(player).kind == "none"
    assert np.array_equal(world.terrain.instances(region)["tree.oak"].ids, oaks.ids[1:])
    world.tick(2)
    assert feet.position[2] == pytest.approx(oaks.positions[0, 2] - 2)
    assert world.restore_prop(hit.prop) and not world.removed_props
    feet.yaw = 180
    assert world.pick(player).prop == hit.prop
    with pytest.raises(hw.HeadwaterError, match="prop's id"):
        world.remove_prop(-1)


def test_a_third_person_eye_stays_in_front_of_what_is_behind(make_world):
    world, camera = make_world(), hw.Camera(distance=6, yaw=90)
    world.spawn(hw.Transform((0, 2, 0)), camera, hw.Collider((1, 2, 1)))
    world.tick()
    assert camera.eye == pytest.approx((6, 3.65, 0))
    world.spawn(hw.Transform((4, 2, 0)), hw.Collider((1, 5, 5)))
    world.tick()
    assert 2.5 < camera.eye[0] < 3.5


def test_near_gives_the_nearest_first(make_world):
    world = make_world()
    far, close, high = (
        world.spawn(hw.Transform(at), hw.Player()) for at in ((4, 0, 0), (0, 0, -1), (0, 50, 0))
    )
    world.spawn(hw.Transform())
    assert [row[0] for row in world.near((0, 0, 0), 4, hw.Player)] == [close, far]
    assert [row[0] for row in world.near((0, 0), 2, hw.Player)] == [high, close]
    assert world.near((0, 0, 0), 0) == [(4,)]


def test_each_plugin_has_its_own_seeded_stream(make_world):
    drawn = []

    def quiet(app):
        app.add_system(lambda world, dt: drawn.append(world.rng().random()))

    def greedy(app):
        app.add_system(lambda world, dt: world.rng().random(9))

    for keys in ({"plugins": [quiet]}, {"plugins": [greedy, quiet]}, {"plugins": [quiet], "seed": 5}):
        make_world(**keys).tick()
    assert drawn[0] == drawn[1] == make_world().rng("quiet").random() != drawn[2]


def test_water_and_biome_events(make_world):
    seen, fields = [], {"moisture": "0.45 + 0.4 * threshold(x, 60)"}
    plugins = [recorder(seen, hw.WaterEntered, hw.WaterLeft, hw.BiomeChanged)]
    world = make_world("min(abs(x) / 3 - 2, 9)", fields=fields, biomes=["meadow", "forest"], plugins=plugins)
    entity = world.spawn(hw.Transform((-20, 5, 0)), hw.Walker(move=(10, 0)))
    world.tick(12)
    first, last = hw.BiomeChanged(entity, "meadow", None), hw.BiomeChanged(entity, "forest", "meadow")
    assert seen == [first, hw.WaterEntered(entity, "sea"), hw.WaterLeft(entity, "sea"), last]


@pytest.mark.parametrize("workers", [0, 2])
def test_areas_come_from_position_and_not_from_streaming(make_world, workers):
    seen = []
    world = make_world(plugins=[recorder(seen, hw.AreaLeft, hw.AreaEntered)], workers=workers)
    place, viewer = hw.Transform((-1, 2, 5)), hw.Viewer()
    entity = world.spawn(place, viewer)
    world.tick()
    place.position = 1, 2, 5
    world.tick()
    west, east = (entity, (-1, 0), (-128, 0, 0, 128)), (entity, (0, 0), (0, 0, 128, 128))
    assert seen == [hw.AreaEntered(*west), hw.AreaLeft(*west), hw.AreaEntered(*east)]
    viewer.area_rings = 1
    world.tick()
    world.despawn(entity)
    world.tick()
    assert [type(event) for event in seen[3:]] == [hw.AreaEntered] * 8 + [hw.AreaLeft] * 9


def test_the_workshop_game_can_be_won_saved_and_resumed(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location(
        "workshop", Path(__file__).parents[2] / "examples/workshop.py"
    )
    game = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "workshop", game)
    spec.loader.exec_module(game)
    monkeypatch.chdir(tmp_path)

    def tap(action, times=1):
        for _ in range(times):
            world.resource(hw.Input).tap(action)
            world.tick(0.7)

    with hw.World(plugins=[game.plugin], workers=0, assets=game.ASSETS) as world:
        world.tick()
        world.resource(hw.Hud).click("story", "Begin")
        tap("build")
        assert "more logs" in world.resource(hw.Hud).notice
        (_, cutter, feet), (x, _, z) = next(world.query(game.Woodcutter, hw.Transform)), world.terrain.start
        for root in world.terrain.instances((x - 40, z - 40, x + 40, z + 40))["tree.oak"].positions[:4]:
            feet.position, feet.yaw = root + np.array([0, 0.1, 1.5]), 0
            tap("chop", 3)
        assert cutter.logs == len(world.removed_props) == 4
        x, z = next(
            (x + a, z + b)
            for a in range(-40, 40, 4)
            for b in range(-40, 40, 4)
            if not game.fault_of(world, x + a, z + b)
        )
        feet.position, feet.yaw = (x, world.terrain.sample(x, z + 7).height, z + 7), 0
        next(world.query(hw.Camera))[1].yaw = 0
        tap("build")
        world.resource(hw.Hud).click("won", "Save and quit")
        world.tick()
        world.tick()
        assert world.events(hw.Quit)
    with hw.World.load(game.SAVE, plugins=[game.plugin], workers=0, assets=game.ASSETS) as world:
        world.tick(0.1)
        assert not world.events(hw.Quit)
        (player, cutter), (hut, _) = *world.query(game.Woodcutter), *world.query(game.Workshop)
        assert (cutter.logs, len(world.removed_props), world.pick(player, 9).entity) == (0, 4, hut)
