import numpy as np
import pytest
from scipy.spatial import KDTree

import headwater as hw
from headwater.components.walker import Route
from headwater.world.tour import path_in_corridor, way_upstream
from tests import oracles


def main_rivers(world):
    return [river for _, river in world.query(hw.River) if river.main]


def way_from_the_mouth(world, river):
    return way_upstream(world.terrain, river, river.trail[-1, ::2], hw.Walker())


@pytest.mark.full
def test_every_main_river_has_a_way_within_100_m(continent, sweep):
    for river in sweep(main_rivers(continent), 4):
        way = way_from_the_mouth(continent, river)
        assert way is not None
        assert KDTree(river.course[:, ::2]).query(way[:, ::2])[0].max() <= 100


def test_the_walker_gets_from_a_mouth_to_a_source_on_foot(continent):
    river = max(
        main_rivers(continent), key=lambda river: river.falls[:, 3].max(initial=0) - river.length / 200
    )
    way = way_from_the_mouth(continent, river)
    assert np.linalg.norm(way[0] - river.course[-1]) < 100
    transform, walker = hw.Transform(way[0]), hw.Walker()
    entity = continent.spawn(transform, walker, Route(way, speed=12))
    while continent.has(entity, Route):
        before = transform.position.copy()
        continent.tick(0.25)
        assert np.linalg.norm(transform.position - before) < 5
        assert not walker.swimming
        assert continent.time < river.length / 4
    assert np.linalg.norm(transform.position - river.course[0]) < 3


@pytest.mark.full
def test_nine_tenths_of_the_dry_lowland_near_the_start_can_be_reached(continent):
    terrain, start = continent.terrain, np.array(continent.terrain.start[::2])
    flow = hw.FlowField(continent, start, oracles.square(*start, 1100))
    near = np.mgrid[-1000:1000:5.3, -1000:1000:5.3].reshape(2, -1)
    x, z = near[:, np.linalg.norm(near, axis=0) < 1000] + start[:, None]
    ground = terrain.sample(x, z)
    lowland = (ground.water_depth == 0) & (ground.height <= 30)
    assert lowland.sum() > 10_000
    assert np.isfinite(flow.cost(x, z))[lowland].mean() >= 0.9


def test_the_start_is_near_a_river(continent):
    assert 0 < continent.terrain.sample(*continent.terrain.start[::2]).river_distance < 40


@pytest.mark.parametrize(
    ("height", "limit", "tight", "loose"),
    [
        ("2 + clamp(x, 0, 12) * 0.6", "max_slope", 25, 40),
        ("2 + threshold(x, 1) * 0.9 + 0 * z", "max_slope", 10, 40),
        ("min(abs(x) / 4 - 1, 2)", "swim_depth", 0.5, 1.25),
    ],
)
def test_the_grid_follows_the_walkers_own_limits(make_world, height, limit, tight, loose):
    terrain, line = make_world(height).terrain, np.linspace((-30, 1), (30, 1), 30)
    ways = [
        path_in_corridor(terrain, line, 20, line[0], line[-1], hw.Walker(**{limit: v}))
        for v in (tight, loose)
    ]
    assert ways[0] is None
    assert np.linalg.norm(np.diff(ways[1][:, ::2], axis=0), axis=1).sum() < 63


def test_a_path_goes_round_a_wall_only_if_the_corridor_allows(make_world):
    band = {"levels": 1, "directional": False, "span": 4, "cliffs": "smoothstep(z, 50, 40)"}
    terrain = make_world("2 + x / 4", terraces={"band": band}, sea_level=-50).terrain
    line = np.linspace((-20, 0), (20, 0), 20)
    assert path_in_corridor(terrain, line, 30, line[0], line[-1], hw.Walker()) is None
    assert 40 < path_in_corridor(terrain, line, 80, line[0], line[-1], hw.Walker())[:, 2].max() < 60
