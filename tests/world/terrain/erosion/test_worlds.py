"""`[erosion]` in a recipe."""

import numpy as np
import pytest

import headwater as hw
from headwater.world.terrain.erosion import sampling
from tests import oracles
from tests.world.terrain.test_rivers import check_water, rivers

HILL = "600 * smoothstep(length(x, z), 1400, 0) - 10"
RING = 700 * np.array([np.cos(turns := np.arange(400) * np.pi / 200), np.sin(turns)])
ISLAND = {"cells": 1500, "erosion": {}, "rivers": {"count": "all", "tributaries": 20, "min_length": 600}}


def test_noise_a_drawn_ridge_and_a_heightmap_each_gain_valleys_with_rivers(make_world, tmp_path):
    with make_world(HILL, cells=1500) as plain:
        heights = plain.terrain.sample(*np.mgrid[-1490:1490:60j, -1490:1490:60j]).height
    grid = "\n".join(" ".join(map(str, row)) for row in heights.round(2))
    (tmp_path / "hill.asc").write_text(f"ncols 60\nnrows 60\nxllcorner 0\nyllcorner 0\ncellsize 50\n{grid}")
    ridge = hw.shapes.Ridge([(-20, 0), (20, 0)], height=590, falloff=1400)
    for world in (
        make_world(HILL, **ISLAND),
        make_world(-10, shapes=[ridge], **ISLAND),
        make_world(heightmap={"file": tmp_path / "hill.asc"}, erosion={}, rivers=ISLAND["rivers"]),
    ):
        assert world.terrain.sample(*RING / 5).height.max() > 220
        assert np.ptp(world.terrain.sample(*RING).height) > 50
        assert sum(river.main for river in rivers(world)) >= 4
        middles = np.array([river.course[len(river.course) // 2, ::2] for river in rivers(world)])
        wet, other = (np.median(world.terrain.sample(*at).field("flow")) for at in (middles.T, RING))
        assert wet > 20 * other
        check_water(world)


def test_biomes_and_rules_can_follow_the_flow_and_the_sediment(make_world):
    def silt(app):
        app.add_biome(hw.Biome("silt", where="threshold(sediment, 3)", strength=1000))
        app.add_scatter(hw.Scatter("boulder", mesh="rock", density="threshold(flow, 20000)", layers="grass"))

    terrain = make_world(HILL, cells=1500, erosion={}, plugins=[silt]).terrain
    ground = terrain.sample(*np.hstack([RING, 1.4 * RING, 1.6 * RING]))
    assert np.array_equal(ground.biome == "silt", ground.field("sediment") >= 3)
    assert 0.05 < (ground.biome == "silt").mean() < 0.95
    x, _, z = terrain.instances((500, -300, 1100, 300))["boulder"].positions.T
    assert len(x) > 10
    assert terrain.sample(x, z).field("flow").min() >= 20000
    with pytest.raises(hw.HeadwaterError, match="unknown field 'flow'"):
        make_world(HILL).terrain.sample(0, 0).field("flow")


def test_gullies_run_down_the_slope(make_world):
    def heights(gullies):
        world = make_world("900 + 0.6 * x", cells=1400, erosion={"amount": 0, "gullies": gullies})
        return world.terrain.sample(*np.mgrid[0:200:2, 0:200:2]).height

    along, across = np.gradient(heights(1) - heights(0))
    assert across.std() > max(1.5 * along.std(), 0.1)


def test_edits_and_loading_solve_nothing_again(make_world, tmp_path, monkeypatch):
    world, region = make_world(HILL, **ISLAND), oracles.square(600, 0, 60)
    monkeypatch.setattr(sampling, "solve", None)
    before = world.terrain.sample(600, 0).height
    world.edit(hw.brushes.Raise((600, 0), radius=20, amount=5))
    assert world.terrain.sample(600, 0).height == pytest.approx(before + 5, abs=0.2)
    world.save(tmp_path / "eroded.hws")
    with hw.World.load(tmp_path / "eroded.hws") as loaded:
        assert oracles.digest(loaded.terrain.mesh(region)) == oracles.digest(world.terrain.mesh(region))
        for name in ("flow", "sediment", "gradient"):
            assert np.array_equal(*(each.terrain.sample(*RING).field(name) for each in (loaded, world)))


def test_a_plateau_keeps_its_height(make_world):
    plateau = hw.shapes.Plateau([(500, -50), (600, -50), (600, 50), (500, 50)], height=300)
    assert make_world(HILL, shapes=[plateau], **ISLAND).terrain.sample(550, 0).height == 300


@pytest.mark.parametrize("cells", [1, 300, 4_000_000])
def test_a_flat_world_of_any_size_stays_flat(make_world, cells):
    assert make_world(cells=cells, erosion={}).terrain.sample(0, 0).height == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cells": "endless"}, "needs a world with bounds"),
        ({"erosion": {"spacing": 0.5}}, "use a wider spacing"),
        ({"height": "1 / (x - x)"}, "division by zero"),
        ({"height": "silt", "fields": {"silt": "sediment"}}, "height uses sediment"),
        ({"erosion": {"age": "flow"}}, "erosion.age uses flow"),
    ],
)
def test_what_cannot_be_eroded_is_named(make_world, keys, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        make_world(**{"erosion": {}, **keys})


def test_rain_falls_to_windward_and_north_faces_are_sheltered(make_world):
    terrain = make_world(HILL, cells=1500, erosion={"wind": (0, -2), "amount": 0}).terrain
    south, north = (terrain.sample(0, z) for z in (700, -700))
    assert south.field("rain") > 0.6 > 0.4 > north.field("rain")
    assert north.field("shelter") > 0.3 > -0.3 > south.field("shelter")
