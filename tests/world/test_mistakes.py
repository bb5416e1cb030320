"""A mistake in a call or a component gets a message that names it."""

import numpy as np
import pytest

import headwater as hw
from headwater.world.ecs.events import EventLog

BOX = hw.Mesh.box((1, 1, 1))


@pytest.mark.parametrize(
    "waypoints", [[(0, 2, 0), (5, 2, 3)], [[0, 0], [5, 3]], np.array([(5, 3)]), (5, 2, 3)]
)
def test_a_route_takes_any_sequence_of_places(make_world, waypoints):
    world = make_world(cells=16)
    walker = world.spawn(hw.Transform((0, 2, 0)), hw.Walker(), hw.Route(waypoints))
    world.tick(2)
    assert not world.has(walker, hw.Route)
    assert world.get(walker, hw.Transform).position[::2] == pytest.approx((5, 3), abs=0.5)


@pytest.mark.parametrize(
    ("component", "message"),
    [
        (hw.Route("north"), "Route of entity 1: waypoints must be numbers"),
        (hw.Route([(5, 5)], speed=-1), "Route of entity 1: speed and reached must be finite and at least 0"),
        (hw.Player(walk_speed="fast"), "Player.walk_speed of entity 1 must be a finite number, not 'fast'"),
        (hw.Walker(velocity=(0, np.nan, 0)), "entity 1: Walker.velocity.1. is NaN"),
        (hw.Camera(height=None), "Camera.height of entity 1 must be a finite number"),
        (hw.Crowd([(0, 0)], positions=None), "Crowd.positions of entity 1 must be an array"),
    ],
)
def test_a_components_wrong_field_is_named(make_world, component, message):
    world = make_world(cells=16)
    world.spawn(hw.Transform((0, 2, 0)), hw.Walker(), component)
    with pytest.raises(hw.HeadwaterError, match=message):
        world.tick()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda world: hw.Route([(5, 5)], speed=None), "Route.speed must be a number"),
        (lambda world: hw.Walker(velocity=None), "Walker.velocity must be 3 numbers, not None"),
        (lambda world: world.despawn([1, 2]), "an entity is the id"),
        (lambda world: world.has(1, hw.Transform()), "a class is wanted"),
        (lambda world: world.get(1, "Walker"), "a class is wanted"),
        (lambda world: world.events(hw.Saved("a")), "a class is wanted"),
        (lambda world: world.query([hw.Transform, hw.Walker]), "component classes"),
        (lambda world: world.save(None), "given by its path"),
        (lambda world: world.terrain.raycast((0, 9, 0), (0, -1, 0), include=None), "kind of hit None"),
        (lambda world: world.terrain.sample(0, 0).field(None), "by its name"),
        (lambda world: hw.Model("rock", tint=(255, 128, 0)), "three factors from 0 to 2"),
        (lambda world: hw.Model("rock", tint=(1.0, -0.1, 1.0)), "three factors from 0 to 2"),
    ],
)
def test_a_wrong_argument_is_named(make_world, call, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        call(make_world(cells=4))


@pytest.mark.parametrize(
    "add",
    [
        lambda app: app.add_mesh("crate", BOX),
        lambda app: app.replace_mesh("rock", BOX),
        lambda app: app.add_system(print),
        lambda app: app.replace_system("lod", print),
        lambda app: app.disable("movement"),
        lambda app: app.add_action("chop", "E"),
        lambda app: app.add_scatter(hw.Scatter("post", mesh="rock")),
        lambda app: app.add_biome(hw.Biome("heath")),
    ],
)
def test_what_an_open_world_would_ignore_is_refused(make_world, add):
    apps = []
    world = make_world(cells=4, plugins=[apps.append])
    with pytest.raises(hw.HeadwaterError, match="once the world has opened"):
        add(apps[0])
    assert "rock" in world.registry.meshes and "movement" in world.registry.systems


def test_events_that_wait_through_a_pause_all_arrive_once(make_world):
    seen = {"input": [], "simulate": []}

    def game(app):
        for phase, numbers in seen.items():
            app.add_system(lambda world, dt, into=numbers: into.extend(world.events(int)), phase, phase)

    world = make_world(cells=4, plugins=[game])
    world.paused = True
    for number in range(300):
        world.emit(number)
        world.tick()
    world.paused = False
    world.tick()
    assert seen["input"] == seen["simulate"] == list(range(300))


def test_reading_new_events_does_not_look_at_all_that_wait():
    class Counting(int):
        comparisons = 0

        def __lt__(self, other):
            Counting.comparisons += 1
            return int(self) < int(other)

        __le__ = __gt__ = __ge__ = __lt__  # whichever way round it is asked, it is counted

    log = EventLog()
    for number in range(10_000):
        log.count = Counting(number)
        log.emit(number)
    log.window = 9_998, 10_000
    assert log.read(int) == [9_998, 9_999]
    assert Counting.comparisons < 50


@pytest.mark.parametrize(
    "keys",
    [
        lambda name: {"heightmap": {"file": f"{name}.png"}},
        lambda name: {"plugins": [f"{name}.py"]},
        lambda name: {"shapes": [{"kind": "patch", "file": f"{name}.png"}]},
    ],
)
def test_a_name_too_long_for_the_system_is_a_file_that_cannot_be_read(keys):
    with pytest.raises(hw.HeadwaterError, match=r"cannot read|there is no file"):
        hw.World(hw.Recipe("blank", **keys("村" * 90)))
