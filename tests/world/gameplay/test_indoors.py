"""Paths among a game's colliders, through doors, and over one floor or another."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headwater as hw
from headwater.world.gameplay.navigation import tile_cache
from tests.walking import follow, length


def room(door, side=8.0):
    """Walls and a roof, with a door of that width in the north wall."""
    half, piece = side / 2, (side - door) / 2
    parts = [hw.Mesh.box((0.3, 3, side)).moved((x, 0, 0)) for x in (-half, half)]
    parts += [
        hw.Mesh.box((side, 3, 0.3)).moved((0, 0, half)),
        hw.Mesh.box((side, 0.2, side)).moved((0, 3, 0)),
    ]
    parts += [hw.Mesh.box((piece, 3, 0.3)).moved((x, 0, -half)) for x in (piece / 2 - half, half - piece / 2)]
    return hw.Mesh.join(parts)


def with_room(make_world, door, yaw, landmark=False, side=8.0):
    shapes = [hw.shapes.Landmark("room", (3.3, 1.7), yaw=yaw)] * landmark
    world = make_world(cells=600, shapes=shapes, plugins=[lambda app: app.add_mesh("room", room(door, side))])
    if not landmark:
        world.spawn(hw.Transform((3.3, 2, 1.7), yaw=yaw), hw.Collider(mesh="room"))
    return world


@pytest.mark.parametrize("landmark", [False, True])
@pytest.mark.parametrize("door", [0.76, 1.4, 2.4])
@pytest.mark.parametrize("yaw", [0, 37, 135, 200])
@pytest.mark.few("37-0.76-False", "135-1.4-True")
def test_it_goes_in_and_out_by_any_door_that_the_walker_fits(make_world, door, yaw, landmark):
    world = with_room(make_world, door, yaw, landmark)
    for start, goal in [((20, 15), (4, 2)), ((2, 1), (-300, 200))]:
        way = hw.find_path(world, start, goal)
        np.testing.assert_allclose(way[[0, -1], ::2], [start, goal], atol=1e-6)
        follow(world, way)


def test_there_is_no_path_into_a_room_whose_door_is_too_narrow(make_world):
    assert hw.find_path(with_room(make_world, 0.6, 20), (20, 15), (6, 2)) is None
    world = with_room(make_world, 1.4, 20, landmark=True)
    assert hw.find_path(world, (20, 15), (6, 2), walker=hw.Walker(radius=0.8)) is None


def test_it_finds_the_gate_in_a_long_wall(make_world):
    world = make_world(cells=300)
    for middle in (-170.5, 230.5):
        world.spawn(hw.Transform((middle, 2, 0)), hw.Collider((400, 3, 0.4)))
    way = hw.find_path(world, (-40, -200), (10, 220))
    assert length(way) < 470
    follow(world, way)
    assert length(hw.find_path(world.terrain, (-40, -200), (-40, 220))) < 422


def test_it_takes_a_narrow_gap_instead_of_a_detour(make_world):
    world = make_world()
    for middle in (-15.5, 15.5):
        world.spawn(hw.Transform((middle, 2, 0)), hw.Collider((30, 3, 0.4)))
    assert length(hw.find_path(world, (-2, -8), (3, 8))) < 19


def test_an_ends_y_picks_the_floor_under_a_platform_or_on_it(make_world):
    world = make_world()
    world.spawn(hw.Transform((0, 4.8, 0)), hw.Collider((10, 0.2, 10)))
    for step in range(9):
        world.spawn(hw.Transform((5.25 + 0.5 * step, 2, 0)), hw.Collider((0.5, 2.7 - 0.3 * step, 1.5)))
    for goal, floor in [((0, 5.5, 0), 5), ((0, 2.4, 0), 2), ((0, 0), 2), ((0, 99, 0), 2)]:
        way = hw.find_path(world, (-20, 0), goal)
        assert way[-1] == pytest.approx((0, floor, 0))
        follow(world, way)
    follow(world, hw.find_path(world, (0, 2, 0), (0, 5, 0)))


@pytest.mark.parametrize("landmark", [False, True])
def test_it_goes_over_a_bridge_or_under_it(make_world, landmark):
    deck = hw.Mesh.box((36, 0.3, 3)).moved((0, 4.7, 0))
    shapes, plugins = (
        [hw.shapes.Landmark("deck", (0, 0), height=2, footprint=[(0, 0), (1, 0), (0, 1)], falloff=1)],
        [lambda app: app.add_mesh("deck", deck)],
    )
    world = make_world("2 + 5 * smoothstep(abs(x), 13, 15)", shapes=shapes * landmark, plugins=plugins)
    if not landmark:
        world.spawn(hw.Transform((0, 2, 0)), hw.Collider(mesh="deck"))
    over, under = hw.find_path(world, (-30, 0), (30, 0)), hw.find_path(world, (0, -30), (0, 30))
    assert over[:, 1].min() > 6 and under[:, 1].max() < 3
    assert max(length(over), length(under)) < 64
    follow(world, over)
    follow(world, under)


def test_it_follows_a_tunnel(make_world):
    tunnel = hw.shapes.Tunnel([(-45, 3.6, 0), (0, 3.6, 9), (45, 3.6, 0)], radius=2)
    world = make_world("2 + 30 * smoothstep(abs(x), 36, 30)", cells=128, density={}, shapes=[tunnel])
    inside = hw.find_path(world, (-60, 0), (0, 2, 9))
    assert inside[-1] == pytest.approx((0, 1.7, 9), abs=0.4)
    assert hw.find_path(world, (-60, 0), (0, 9)) is None  # the top of the hill
    follow(world, hw.find_path(world, (-60, 20), (60, -20)))


def test_it_crosses_a_games_own_bridge_and_ends_beside_a_chest(make_world):
    world = make_world("min(abs(x) - 8, 2)", cells=200)
    assert hw.find_path(world, (-30, 0), (30, 0)) is None
    world.spawn(hw.Transform((0, 1.9, 11)), hw.Collider((24, 0.2, 1.2)))
    world.spawn(hw.Transform((30, 2, 0)), hw.Collider((1.2, 0.9, 0.8)))
    way = hw.find_path(world, (-30, 0), (30, 0))
    assert 0.7 < np.linalg.norm(way[-1] - (30, 2, 0)) < 3
    follow(world, way)


def test_plans_follow_a_wall_that_comes_moves_and_goes(make_world, monkeypatch):
    baked, original = [], tile_cache.WalkGeometry.on
    monkeypatch.setattr(tile_cache.WalkGeometry, "on", lambda *given: baked.append(1) or original(*given))

    def cost():
        baked.clear()
        return round(hw.FlowField(world, (31, 15), (-200, -200, 200, 200)).cost(31, 45)), len(baked)

    world = make_world(cells=400)
    world.spawn(hw.Transform((31, 2, 30)), hw.Walker(), hw.Collider((9, 2, 9)))
    assert cost() == (30, 64)
    wall = world.spawn(place := hw.Transform((31, 2, 30)), hw.Collider((40, 3, 1)))
    assert (found := cost())[0] > 50 and found[1] == 1
    world.tick()
    with ThreadPoolExecutor() as pool:
        assert length(pool.submit(hw.find_path, world, (31, 15), (31, 45)).result()) > 50
    place.position = 31, 2, 8.5
    assert cost() == (30, 2)
    world.despawn(wall)
    assert cost() == (30, 0)


def test_a_crowd_goes_round_a_new_wall(make_world):
    world, crowd = make_world(), hw.Crowd([(0, -12), (0, 12)], 30, speed=4, wander=False)
    world.spawn(crowd)
    world.tick()
    crowd.goals[:], crowd.positions[:, 2] = 1, -6
    crowd.positions[:, 0] = np.linspace(-7, 7, 30)
    world.spawn(hw.Transform((0, 2, 0)), hw.Collider((20, 3, 1)))
    for _ in range(200):
        world.tick(0.1)
        assert not ((np.abs(crowd.positions[:, ::2]) < (10, 0.5)).all(axis=1)).any()
    assert (crowd.positions[:, 2] > 5).all()
