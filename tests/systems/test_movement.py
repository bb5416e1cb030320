import numpy as np
import pytest

import headwater as hw
from tests.places import tallest_cliff


def spawn(world, position, **settings):
    transform, walker = hw.Transform(position), hw.Walker(**settings)
    world.spawn(transform, walker)
    return transform.position, walker


def walled(make_world, wall):
    """Level ground with a wall along x = 0, whose top is to the east."""
    band = {"base": 2, "step": wall, "levels": 1, "cliff_fraction": 1, "directional": False}
    return make_world(f"2 + {wall} * clamp(0.5 + x / 9)", terraces={"band": band})


def test_it_falls_lands_and_jumps_its_jump_height(make_world):
    world = make_world()
    position, walker = spawn(world, (0, 22, 0))
    world.tick(1)
    assert position[1] == pytest.approx(22 - walker.gravity / 2)
    world.tick(1)
    assert (position[1], walker.grounded) == (2, True)
    heights = []
    for _ in range(30):
        walker.jump = True  # in the air it does nothing
        world.tick()
        heights.append(position[1])
    assert max(heights) == pytest.approx(3, abs=0.01)


def test_it_walks_and_sprints_at_the_wished_speed(make_world):
    world = make_world("50 - x / 2")
    position, walker = spawn(world, (0, 50, 0), move=(3, -4), sprint_factor=2, grounded=True)
    world.tick(1)
    walker.sprint = True
    world.tick(1)
    np.testing.assert_allclose(position, (9, 45.5, -12))
    np.testing.assert_allclose(walker.velocity[::2], (6, -8))
    assert walker.grounded


@pytest.mark.parametrize(("wall", "passes"), [(0.4, True), (0.6, False)])
def test_it_steps_up_only_its_step_height(make_world, wall, passes):
    world = walled(make_world, wall)
    position, _ = spawn(world, (-3, 2, 0), move=(3, 0))
    world.tick(2)
    np.testing.assert_allclose(position[:2], (3, 2 + wall) if passes else (-0.35, 2), atol=0.01)


def test_it_slides_along_a_wall(make_world):
    world = walled(make_world, 1.65)
    position, _ = spawn(world, (-1, 2, 0), move=(3, 3))
    world.tick(30)
    np.testing.assert_allclose(position, (-0.35, 2, 90), atol=0.01)


@pytest.mark.parametrize(("speed", "frame"), [(300, 1 / 60), (300, 0.5), (5, 0.5)])
def test_it_does_not_tunnel(make_world, speed, frame):
    world = walled(make_world, 1.65)
    position, _ = spawn(world, (-7.3, 2, 0), move=(speed, 0))
    for _ in range(8):
        world.tick(frame)
    np.testing.assert_allclose(position[:2], (-0.35, 2), atol=0.01)


def test_it_stays_above_the_mountains_at_300_metres_a_second(continent):
    terrain, random = continent.terrain, np.random.default_rng(0)
    x, z = tallest_cliff(terrain)
    position, walker = spawn(continent, (x, 400, z))
    for step in range(900):
        if step % 15 == 0:
            way = np.array([x, z]) - position[::2] + random.normal(size=2) * 60
            walker.move = 300 * way / np.linalg.norm(way)
        before = position.copy()
        continent.tick()
        assert position[1] >= terrain.sample(position[0], position[2]).height - 1e-6
        assert position[1] - before[1] < 7  # no more than the steepest slope allows: never lifted up a cliff


@pytest.mark.parametrize(("degrees", "climbs"), [(45, True), (52, False)])
def test_it_climbs_only_up_to_its_slope_limit(make_world, degrees, climbs):
    world = make_world(f"2 + max(x, 0) * {np.tan(np.radians(degrees))}")
    position, walker = spawn(world, (-3, 2, 0), move=(4, 1))
    for _ in range(300):
        walker.jump = True
        world.tick()
    assert (position[0] > 12) if climbs else (position[0] < 4)
    assert position[2] == pytest.approx(5, abs=0.1)


def test_it_slides_off_steep_ground(make_world):
    world = make_world("2 + max(x, 0) * 2")
    position, walker = spawn(world, (10, 22, 0))
    world.tick(6)
    assert position[0] < 2.1
    assert walker.grounded


def test_it_swims_out_and_wades_back(make_world):
    world = make_world("7 - x / 4", sea_level=5)
    position, walker = spawn(world, (0, 7, 0), move=(5, 0))
    world.tick(10)
    assert walker.swimming
    assert position[1] == 5 - walker.swim_depth
    assert walker.velocity[0] == pytest.approx(3)
    walker.move = (-5, 0)
    world.tick(12)
    assert walker.grounded
    assert not walker.swimming


def test_it_rises_out_of_the_ground_and_stops_at_the_worlds_edge(make_world):
    world = make_world(cells=10)
    position, _ = spawn(world, (0, -500, 0), move=(9, -9))
    world.tick(3)
    assert position.tolist() == [10, 2, -10]


def test_a_flier_hovers_and_rides_over_walls(make_world):
    world = walled(make_world, 30)
    position, _ = spawn(world, (-10, 9, 0), fly=True, move=(5, 0), climb=1.0)
    world.tick(1)
    np.testing.assert_allclose(position, (-5, 10, 0))
    world.tick(2)
    assert position[0] == pytest.approx(5)
    assert position[1] >= 32


def test_actions_steer_a_player(make_world):
    world = make_world()
    transform, camera, actions = hw.Transform((0, 2, 0)), hw.Camera(), world.resource(hw.Input)
    world.spawn(transform, hw.Walker(), hw.Player(walk_speed=2), camera)
    actions.turn(90, 500)
    actions.press("forward")
    world.tick(1)
    np.testing.assert_allclose(camera.eye, (-2, 3.65, 0), atol=1e-9)
    assert camera.pitch == 89


@pytest.mark.parametrize(
    ("settings", "message"), [({"move": (np.nan, 0)}, "move.* is NaN"), ({"radius": 0}, "radius")]
)
def test_a_bad_walker_is_named(make_world, settings, message):
    world = make_world()
    spawn(world, (0, 2, 0), **settings)
    with pytest.raises(hw.HeadwaterError, match=f"entity 1: Walker.{message}"):
        world.tick()
