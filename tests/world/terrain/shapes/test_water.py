import numpy as np
import pytest

import headwater as hw
from headwater import shapes as s
from tests import oracles

COURSE = [(-300, -40), (-100, 30), (90, -20), (300, 10)]
POND = [(-60, -50), (60, -60), (70, 50), (-50, 60)]


def rivers(world):
    return [river for _, river in world.query(hw.River)]


def assert_holds_its_water(world, river):
    x, level, z = river.course.T
    ground = world.terrain.sample(x, z)
    assert (np.diff(level) <= 0).all()
    assert (ground.water_depth > 0).all()
    calm = np.abs(np.gradient(level)) < 0.2
    assert np.abs(ground.water_level - level)[calm].max() < 0.15


@pytest.mark.parametrize("way", [1, -1])
def test_a_river_runs_downhill_whichever_way_it_is_drawn(make_world, way):
    drawn = s.River(COURSE[::way], width=12, depth=2, smooth=True)
    world = make_world("30 - 0.03 * x + 4 * noise(90)", shapes=[drawn])
    (river,) = rivers(world)
    assert river.course[0, 0] == -300 and river.course[0, 1] > river.course[-1, 1] + 8
    assert_holds_its_water(world, river)
    across = world.terrain.sample(-100, np.arange(10, 50, 0.1))
    assert (across.water_kind == "river").sum() / 10 == pytest.approx(12, abs=1.2)  # cells are 2 m
    assert across.water_depth.max() == pytest.approx(2, abs=0.2)


def test_a_river_keeps_its_banks_across_terraces_cliffs_and_plateaus(make_world, seed):
    shapes = [s.Plateau(POND, 40), s.Cliff([(150, 90), (160, -90)], 8), s.River(COURSE, smooth=True)]
    world = make_world(base="continent", seed=seed, rivers={"count": 0}, shapes=shapes)
    assert_holds_its_water(world, rivers(world)[0])
    ground = world.terrain.sample(*np.mgrid[-45:45:1.3, -45:45:1.3])
    assert (ground.height[ground.river_distance > 14] == 40).all()
    assert oracles.open_edges_inside(world.terrain.mesh((-320, -90, 320, 90)), (-315, -85, 315, 85)) == 0


def test_given_levels_are_met_and_one_that_rises_is_reported(make_world):
    world = make_world(
        20, shapes=[s.River([(0, 0), (400, 0)], height=[18, 10]), s.Lake(np.add(POND, 300), height=15)]
    )
    assert world.terrain.sample([0, 200, 400, 300], [0, 0, 0, 300]).water_level == pytest.approx(
        [18, 14, 10, 15], abs=0.05
    )
    with pytest.warns(hw.HeadwaterWarning, match="heights that rise"):
        world = make_world(20, shapes=[s.River(COURSE, height=[18, 12, 16, 9])])
    assert_holds_its_water(world, rivers(world)[0])


def test_rivers_meet_lakes_and_each_other_at_one_level(make_world, tmp_path):
    lake = s.Lake(POND, holes=[np.divide(POND, 3)], depth=4)
    outlet, inlet = s.River([(50, 0), (400, 0)], path=True), s.River([(-400, 0), (-40, 0)])
    world = make_world("30 - 0.03 * x", shapes=[s.River([(150, 250), (250, 0)]), outlet, inlet, lake])
    world.save(tmp_path / "a.hws")
    world.restore(tmp_path / "a.hws")
    (lake_id, lake), (_, side), (main_id, main), (_, inlet) = *world.query(hw.Lake), *world.query(hw.River)
    assert (side.into, main.source, lake.outlet, inlet.into, main.into) == (
        main_id,
        lake_id,
        main_id,
        lake_id,
        None,
    )
    assert main.course[0, 1] == inlet.course[-1, 1] == pytest.approx(lake.level)
    assert main.main and len(main.trail) > 10
    for river in (side, main, inlet):
        assert_holds_its_water(world, river)
    assert world.terrain.sample([0, 0], [0, 40]).water_kind.tolist() == ["none", "lake"]


def test_a_river_raises_no_banks_in_a_sea_that_a_coastline_made(make_world):
    world = make_world(9, shapes=[s.Coastline(np.multiply(POND, 4)), s.River([(0, 0), (400, 0)])])
    assert world.terrain.sample(380, np.arange(-40, 40)).height.max() < -15
    assert world.terrain.sample([50, 380], 0).water_kind.tolist() == ["river", "sea"]


def test_planned_rivers_keep_their_water_among_shapes(make_world, seed):
    plain = make_world(base="continent", seed=seed)
    x, _, z = next(river for river in rivers(plain) if river.main).course[200]
    shapes = [s.Ridge([(x - 300, z), (x + 300, z)], 90, falloff=200), s.River([(0, 0), (500, 300)])]
    world = make_world(base="continent", seed=seed, shapes=shapes)
    assert sum(river.main for river in rivers(world)) == 32
    for river in rivers(world):
        near = np.abs(river.course[:, ::2] - (x, z)).max(axis=1) < 600
        assert (world.terrain.sample(*river.course[near, ::2].T).water_depth > 0).all()
    assert world.terrain.sample(x, z).height == pytest.approx(90, abs=0.05)


def test_a_landmark_that_follows_the_land_moves_no_river(make_world):
    plain = make_world(base="continent")
    x, level, z = next(river for river in rivers(plain) if river.main).course[200]
    world = make_world(base="continent", shapes=[s.Landmark("bridge", (x, z))])
    assert all(np.array_equal(a.course, b.course) for a, b in zip(rivers(plain), rivers(world), strict=True))
    assert next(world.query(hw.Footprint))[1].position[1] == pytest.approx(level + 0.6, abs=0.1)
    assert world.terrain.sample(x, z).water_level == pytest.approx(level, abs=0.1)
