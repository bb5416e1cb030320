"""Crowds."""

import numpy as np
import pytest
import shapely
from scipy.spatial import cKDTree

import headwater as hw

s = hw.shapes
WALL = [(-2, -25), (2, -25), (2, 25), (-2, 25)]


def trace(world, crowd, seconds):
    """[step, agent]: every position."""
    places = []
    for _ in range(int(60 * seconds)):
        world.tick()
        places.append(crowd.positions.copy())
    return np.array(places)


def test_they_reach_their_goals_round_a_wall_a_pond_and_a_house(make_world):
    shapes = [s.Plateau(WALL, 14, falloff=0), s.Lake([(20, -15), (40, -15), (40, 15), (20, 15)], falloff=3)]
    world = make_world(9, shapes=[*shapes, s.Landmark("house", (-25, 0), yaw=30)])
    world.spawn(crowd := hw.Crowd([(-50, 0), (60, 0)], 150, speed=4, wander=False, margin=45))
    x, y, z = trace(world, crowd, 70)[::5].reshape(-1, 3).T
    ground = world.terrain.sample(x, z)
    assert np.linalg.norm(crowd.positions[:, ::2] - np.array(crowd.places)[crowd.goals], axis=1).max() < 10
    assert np.abs(y - ground.height).max() < 0.15
    assert ground.water_depth.max() < hw.Walker().swim_depth
    assert y.max() < 10
    house = shapely.affinity.rotate(shapely.box(-29.6, -3, -20.4, 3), -30)
    assert not shapely.contains_xy(house, x, z).any()


def test_they_keep_apart_in_two_streams_and_prefer_the_path(make_world):
    world = make_world(shapes=[s.Road([(-60, 0), (0, 25), (60, 0)])])
    world.spawn(crowd := hw.Crowd([(-60, 0), (60, 0)], 120, rest=(0, 1)))
    places = trace(world, crowd, 60)[180::30]
    gaps = np.array([cKDTree(each).query(each, 2)[0][:, 1] for each in places])
    assert gaps.min() > 0.35
    assert world.terrain.sample(*places[-40:].reshape(-1, 3)[:, ::2].T).claimed.mean() > 0.9
    assert np.median(crowd.walked) > 55


@pytest.mark.seeds(10)
def test_villagers_walk_about_and_cross_no_fence_or_wall(continent):
    (_, town), (_, crowd), (_, far) = (
        next(continent.query(hw.Settlement)),
        *list(continent.query(hw.Crowd))[:2],
    )
    continent.spawn(hw.Transform(np.add(town.position, (0, 30, 0))), hw.Walker(fly=True))
    places = trace(continent, crowd, 45)[::6] + np.array([0, 0.8, 0])
    steps = np.diff(places, axis=0).reshape(-1, 3)
    sizes = np.linalg.norm(steps, axis=1)
    hits = continent.terrain.raycast(places[:-1].reshape(-1, 3)[sizes > 0], steps[sizes > 0], 1)
    assert (hits.distance > sizes[sizes > 0]).all()
    assert len(crowd.positions) == crowd.count > 5
    assert crowd.walked.min() > 10
    assert len(far.positions) == 0  # nobody has been near


def test_a_loaded_crowd_goes_on_exactly_whatever_the_workers_did(make_world, tmp_path):
    keys = {"base": "wilds", "shapes": [s.Crowd([(0, 0), (40, 30), (-20, 50)], 60)]}
    world, other = make_world(**keys, workers=2), make_world(**keys, workers=0)
    for each in (world, other):
        each.spawn(hw.Transform((290, 90, 0)), hw.Walker(fly=True, move=(-40, 0)))
        each.tick(5)
    world.save(tmp_path / "a.hws")
    with hw.World.load(tmp_path / "a.hws") as loaded:
        traces = [trace(each, next(each.query(hw.Crowd))[1], 4) for each in (world, other, loaded)]
    assert traces[0].shape == (240, 60, 3)
    assert np.array_equal(traces[0], traces[1])
    assert np.array_equal(traces[0], traces[2])


def test_a_game_may_change_goals_count_and_ground(make_world):
    world = make_world()
    world.spawn(crowd := hw.Crowd([(-20, 0), (20, 0)], 10, wander=False, speed=5))
    world.tick()
    crowd.goals[:] = 0
    world.tick(30)
    crowd.count = 25
    world.edit(s.Plateau(WALL, 9, falloff=0))
    world.edit(s.Landmark("house", (-20, 0)))
    world.tick()
    crowd.goals[:] = 1
    assert trace(world, crowd, 22)[..., 1].max() < 2.3
    assert np.abs(crowd.positions - (20, 2, 0)).max() < 5
    assert len(crowd.positions) == 25


def test_they_are_drawn_in_a_few_calls_and_their_limbs_swing(make_world, offscreen):
    world = make_world()
    with offscreen(world, (320, 200), "low") as camera:
        view = (0, 4, 14), (0, 3, 0)
        empty, calls = camera.shoot(*view).copy(), camera.renderer.tally.draw_calls
        world.spawn(crowd := hw.Crowd([(-8, 0), (8, 0)], 300, margin=0))
        world.tick(1)
        full = camera.shoot(*view).copy()
        assert camera.renderer.tally.draw_calls < calls + 60
        crowd.walked += 0.7
        assert np.any(camera.shoot(*view) != full, axis=2).mean() > 0.002
    assert (np.abs(full.astype(int) - empty).max(axis=2) > 40).mean() > 0.03


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"places": []}, "places must be one or more"),
        ({"places": [(9e5, 0)]}, "outside the world"),
        ({"count": 2.5}, "count must be a whole number"),
        ({"speed": 99}, "speed must be"),
        ({"rest": (5, 1)}, "rest is"),
        ({"wake_distance": "far"}, "wake_distance must be"),
        ({"positions": np.zeros((3, 3))}, "to add agents, raise count"),
    ],
)
def test_faults_name_their_cause(make_world, options, message):
    world = make_world()
    world.spawn(hw.Crowd(**{"places": [(0, 0)], **options}))
    with pytest.raises(hw.HeadwaterError, match=f"the Crowd of entity 1: .*{message}"):
        world.tick()
