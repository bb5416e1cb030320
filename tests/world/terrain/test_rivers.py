"""Rivers and lakes, checked on the final mesh."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter1d
from scipy.spatial import KDTree

import headwater as hw
from headwater.components.chunk import Block
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.water.network import WaterNetwork
from tests import oracles

CRATER = """
curve(length(x, z) + 90 * fbm(900), [[0, 30], [450, 36], [800, 110], [1500, 20], [2000, -20]]) + 4 * fbm(400)
"""


def rivers(world):
    return [river for _, river in world.query(hw.River)]


def sideways(course):
    ahead = np.gradient(course[:, ::2], axis=0)
    return ahead[:, ::-1] * (-1, 1) / np.linalg.norm(ahead, axis=1, keepdims=True)


def densified(course, times=4):
    steps = np.arange((len(course) - 1) * times + 1) / times
    return np.column_stack([np.interp(steps, np.arange(len(course)), axis) for axis in course.T])


def check_river(world, river):
    terrain, course = world.terrain, river.course
    assert (np.diff(course[:, 1]) <= 1e-9).all()
    along = densified(course)
    ground = terrain.sample(along[:, 0], along[:, 2])
    assert ground.water_depth.min() > 0.05  # so nothing dams it
    assert (ground.water_level - np.minimum.accumulate(ground.water_level)).max() < 0.02
    # Cells round off the brink and the foot of a cascade, so there it may be half a cell out of place.
    drops = maximum_filter1d(-np.diff(course[:, 1], append=course[-1, 1]) / (2.5 * terrain.cell_size), 3)
    cascade = drops * (drops > 0.41) * (not river.main)
    assert (np.abs(ground.water_level[::4] - course[:, 1]) < terrain.cell_size * (1 / 8 + cascade / 2)).all()

    # Each bank is above the water, or else is more water: a junction, a lake or the sea.
    calm = np.abs(course[:, 1] - np.convolve(np.pad(course[:, 1], 1, "edge"), [0.5, 0, 0.5], "valid")) < 0.2
    calm[-2:] &= river.into is None  # these lie in the other water, whose own banks are checked
    mouths = KDTree([other.course[-1] for other in rivers(world)])
    calm &= (drops < 0.076) | (mouths.query(course)[0] > 20)  # a side stream's bank is level where this falls
    for side in (1, -1):
        x, z = (course[:, ::2] + side * sideways(course) * (river.width[:, None] / 2 + terrain.cell_size)).T
        bank = terrain.sample(x, z)
        own = (bank.water_depth == 0) & (bank.river_distance > 0.8 * terrain.cell_size)  # not a tributary's
        assert own.mean() > 0.3
        out = (river.width[:, None] / 2 - np.array([0, 0.25, 0.5, 1, 2, 4, 8, 99])[:, None, None]).clip(0)
        inward = side * sideways(course) * out
        levels = terrain.sample(*(course[:, ::2] + inward).T).water_level
        beside = levels[np.arange(len(course)), np.isnan(levels).argmin(axis=1)]  # at the water's edge
        assert (bank.height - beside)[calm & own].min() > -0.05

    end = terrain.sample(course[-1, 0], course[-1, 2])
    if river.into is None and np.abs(np.reshape(terrain.bounds, (2, 2)) - course[-1, ::2]).min() < 1:
        return  # it leaves the world
    into = "sea" if river.into is None else "lake" if world.has(river.into, hw.Lake) else "river"
    still = [
        terrain.sea_level,
        *(lake.level for _, lake in world.query(hw.Lake) if lake.outlet == river.into),
    ]
    assert end.water_kind == into or (into == "river" and np.isclose(still, end.water_level, 0, 1e-3).any())
    if into == "river":
        other = world.get(river.into, hw.River).course
        nearest = other[np.linalg.norm(other - course[-1], axis=1).argmin()]
        np.testing.assert_allclose(course[-1], nearest, atol=1e-6)
    else:
        assert course[-1, 1] == pytest.approx(end.water_level, abs=1e-3)


def check_lake(world, entity, lake):
    terrain, out = (
        world.terrain,
        sideways(np.vstack([lake.outline[-1:], lake.outline, lake.outline[:1]]))[1:-1],
    )
    sides = [terrain.sample(*(lake.outline[:, ::2] + sign * 2 * out).T) for sign in (1, -1)]
    outside, inside = sorted(sides, key=lambda ground: ground.water_depth.sum())
    assert (inside.water_depth > 0).mean() > 0.95
    assert np.nanmax(np.abs(inside.water_level - lake.level)) < 0.01
    assert (outside.height + outside.water_depth).min() > lake.level - 0.01
    if lake.outlet is not None:
        outlet = world.get(lake.outlet, hw.River)
        within = terrain.sample(*outlet.course[:, ::2].T).water_kind == "lake"
        at_its_level = within & np.isclose(outlet.course[:, 1], lake.level)
        assert at_its_level[0] if outlet.source == entity else at_its_level.sum() > 50  # it runs through


def check_water(world):
    for river in rivers(world):
        check_river(world, river)
    for entity, lake in world.query(hw.Lake):
        check_lake(world, entity, lake)


@pytest.mark.seeds(20)
def test_water_lies_in_its_bed_and_runs_downhill_to_an_end(continent):
    check_water(continent)


@pytest.mark.seeds(20)
def test_the_continent_has_its_rivers_lakes_and_falls(continent):
    mains = [river for river in rivers(continent) if river.main]
    lakes = [lake for _, lake in continent.query(hw.Lake)]
    assert len(mains) == 32
    assert min(river.length for river in mains) >= 1000
    assert max(river.length for river in mains) > 3000
    assert all(river.into is None and river.width[0] <= 5 for river in mains)
    assert all(lake.outlet is not None for lake in lakes)
    assert {lake.pool for lake in lakes} == {True, False}
    assert sum(river.into is not None for river in rivers(continent)) > 30
    assert all((np.diff(river.width) >= 0).all() and (np.diff(river.depth) >= 0).all() for river in mains)
    assert max(river.width[-1] / river.width[0] for river in mains) > 2
    assert sum(len(river.falls) for river in mains) > 20


def test_main_rivers_keep_apart_and_within_the_deepest_cut(continent):
    mains = [river for river in rivers(continent) if river.main]
    owner = np.concatenate([np.full(len(river.course), n) for n, river in enumerate(mains)])
    close = KDTree(np.vstack([river.course[:, ::2] for river in mains])).query_pairs(
        20, output_type="ndarray"
    )
    assert (owner[close[:, 0]] == owner[close[:, 1]]).all()
    network, relief = continent.terrain.parts[WaterNetwork], continent.terrain.parts[Relief]
    for stream in (water for water in network.plan.waters if getattr(water, "main", False)):
        bed = stream.floor - network.gauge.freeboard - stream.depth
        assert (relief.smooth_height(stream.xz.T.copy()) - bed).max() <= 18


def test_courses_meander_and_show_no_grid(continent):
    steps = np.vstack([np.diff(river.course[:, ::2], axis=0) for river in rivers(continent)])
    angles = np.arctan2(*steps.T)
    assert max(abs(np.exp(1j * folds * angles).mean()) for folds in (4, 8)) < 0.08
    longest = max(rivers(continent), key=lambda river: river.length).course[:, ::2]
    assert np.linalg.norm(longest[40:] - longest[:-40], axis=1).mean() < 0.92 * 40 * 5


def test_a_fall_is_a_real_wall_with_water_over_it(continent):
    falls = np.vstack([river.falls for river in rivers(continent)])
    for x, top, z, drop in falls[np.argsort(falls[:, 3])[[0, len(falls) // 2, -1]]]:
        places, walls = oracles.wall_heights(continent.terrain.mesh(oracles.square(x, z, 3)))
        nearest = np.linalg.norm(places - (x, z), axis=1).argmin()
        assert walls[nearest] == pytest.approx(drop, rel=0.02)
        assert continent.terrain.sample(*places[nearest]).water_level == pytest.approx(top, abs=0.2)


def test_banks_are_curves_along_the_meshs_edges_and_the_ground_stays_closed(continent):
    tributary = next(
        river for river in rivers(continent) if river.into and continent.has(river.into, hw.River)
    )
    region = oracles.square(*tributary.course[-1, ::2], 100)
    mesh = continent.terrain.mesh(region)
    assert oracles.open_edges_inside(mesh, region) == 0
    assert oracles.face_normals(mesh)[:, 1].min() >= 0
    course, widths = tributary.course[-18:-8], tributary.width[-18:-8, None]
    shore = course[:, ::2] + sideways(course) * widths / 2
    vertices = KDTree(mesh.positions[:, ::2]).query(shore)[1]
    assert np.linalg.norm(mesh.positions[vertices, ::2] - shore, axis=1).max() < 0.7
    on_bank = continent.terrain.sample(*mesh.positions[vertices, ::2].T)
    assert np.median(on_bank.river_distance + on_bank.water_depth) < 0.05


def test_sample_and_rays_report_fresh_water(continent):
    terrain, river = continent.terrain, max(rivers(continent), key=lambda river: river.length)
    x, level, z = river.course[len(river.course) // 2]
    ground = terrain.sample(x, z)
    assert (ground.water_kind, ground.river_distance, ground.layer) == ("river", 0, "sand")
    hit = terrain.raycast((x, level + 9, z), (0, -1, 0), include=["ground", "water"])
    assert (hit.kind, hit.position[1]) == ("water", pytest.approx(ground.water_level, abs=1e-3))
    places = np.random.default_rng(0).uniform(-7000, 7000, (60, 2))
    lines = [densified(np.column_stack([each.course[:, ::2], each.width / 2])) for each in rivers(continent)]
    points = np.vstack(lines)
    expected = [(np.linalg.norm(points[:, :2] - place, axis=1) - points[:, 2]).min() for place in places]
    np.testing.assert_allclose(terrain.sample(*places.T).river_distance, np.maximum(expected, 0), atol=0.3)


def test_a_walker_swims_in_a_lake(continent):
    lake = next(lake for _, lake in continent.query(hw.Lake) if not lake.pool)
    x, z = (
        np.random.default_rng(0).uniform(lake.outline.min(axis=0), lake.outline.max(axis=0), (60, 3)).T[::2]
    )
    ground = continent.terrain.sample(x, z)
    deep = np.flatnonzero((ground.water_depth > 1.5) & np.isclose(ground.water_level, lake.level, atol=0.01))[
        0
    ]
    transform, walker = hw.Transform((x[deep], lake.level + 3, z[deep])), hw.Walker()
    continent.spawn(transform, walker)
    continent.tick(4)
    assert walker.swimming
    assert transform.position[1] == pytest.approx(lake.level - walker.swim_depth, abs=1e-3)


def test_rivers_have_water_at_every_level_of_detail(continent):
    provider, river = continent.terrain.provider, max(rivers(continent), key=lambda river: river.length)
    x, _, z = river.course[len(river.course) // 2]
    for level in range(8):
        side = 64 * 2**level
        surface = provider.surface(Block(level, int(x // side), int(z // side)))
        gaps = np.linalg.norm((surface.water.vertices[:, :3] + surface.origin)[:, ::2] - (x, z), axis=1)
        assert gaps.min() < 10 + side / 100


def test_a_crater_holds_a_lake_and_a_small_world_says_how_many_rivers_fit(make_world):
    with pytest.warns(hw.HeadwaterWarning, match=r"room for (\d+) of the 99") as warned:
        world = make_world(CRATER, cells=2400, rivers={"count": 99, "lakes": 5, "min_length": 600})
    assert f"room for {sum(river.main for river in rivers(world))} " in str(warned[0].message)
    assert world.terrain.sample(0, 0).water_kind == "lake"
    assert any(river.main for river in rivers(world))
    check_water(world)


@pytest.mark.filterwarnings("ignore::headwater.HeadwaterWarning")
@pytest.mark.parametrize("height", ["200 + 60 * fbm(1500)", "200 + x / 30 + 10 * fbm(600)"])
def test_with_no_sea_rivers_run_to_the_edge_or_a_lake_and_bury_no_land(make_world, height):
    world = make_world(height, cells=3000, rivers={"count": 8, "tributaries": 20, "lakes": 5})
    assert sum(river.main for river in rivers(world)) >= 4
    assert len(rivers(world)) > 10
    check_water(world)
    shores = [lake.outline for _, lake in world.query(hw.Lake)]
    inside = [(shore + shore.mean(axis=0)) / 2 for shore in shores]
    x, _, z = np.vstack([river.course[::5] for river in rivers(world)] + inside).T
    unwatered = make_world(height, cells=3000).terrain.sample(x, z).height
    assert (world.terrain.sample(x, z).height - unwatered).max() < 1


def test_a_valley_that_drains_off_the_map_has_a_river_down_it_and_no_lake(make_world):
    world = make_world("500 - 0.03 * x + 0.15 * abs(z)", cells=1500, rivers={"count": 1})
    (river,) = rivers(world)
    assert river.course[-1, 0] > 1499
    assert np.median(np.abs(river.course[:, 2])) < 15
    assert all(lake.pool for _, lake in world.query(hw.Lake))
    check_water(world)


@pytest.mark.filterwarnings("ignore::headwater.HeadwaterWarning")
def test_land_too_steep_for_a_path_has_torrents(make_world):
    keys = {"cells": 1500, "rivers": {"count": 2, "tributaries": 6}}
    world = make_world("2000 - 0.8 * x + 0.5 * abs(z) + 30 * fbm(700, octaves=2)", **keys)
    assert not any(river.main for river in rivers(world))
    assert max(river.length for river in rivers(world)) > 2000
    check_water(world)


def test_a_deep_lake_keeps_the_land_as_its_bed(make_world):
    keys = {"height": "100 + min(0.5 * length(x, z), 150) - 0.02 * x", "cells": 1000}
    world = make_world(**keys, rivers={"count": "all", "lakes": 1})
    ground = world.terrain.sample(0, 0)
    assert (ground.water_kind, ground.height) == ("lake", pytest.approx(100, abs=1.5))
    assert ground.water_depth > 20
    check_water(world)


@pytest.mark.filterwarnings("ignore::headwater.HeadwaterWarning")
def test_in_a_bowl_full_of_water_the_start_is_dry(make_world):
    terrain = make_world(
        "20 + 0.00003 * (x * x + z * z) + 5 * fbm(300)", cells=2000, rivers={"count": 4}
    ).terrain
    assert terrain.sample([0, terrain.start[0]], [0, terrain.start[2]]).water_kind.tolist() == [
        "lake",
        "none",
    ]


@pytest.mark.parametrize("keys", [{}, {"cells": 3}, {"cells": "endless"}, {"sea_level": 50}])
def test_a_world_with_no_room_for_rivers_has_none(make_world, keys):
    with pytest.warns(hw.HeadwaterWarning, match="0 of the 4"):
        world = make_world(rivers={"count": 4, "lakes": 2, "tributaries": 2}, **keys)
    assert world.terrain.sample(0, 0).river_distance == np.inf


@pytest.mark.filterwarnings("ignore::headwater.HeadwaterWarning")
@pytest.mark.parametrize(
    "keys", [{"sea_level": 7.3}, {"water_fraction": 0.3}, {"cell_size": 5, "cells": 2801}]
)
@pytest.mark.few("keys0")
def test_rivers_respect_the_sea_and_the_cells(make_world, keys):
    world = make_world(base="continent", rivers={"count": 6, "tributaries": 10, "lakes": 4}, **keys)
    assert [river.course[-1, 1] for river in rivers(world) if river.main] == [keys.get("sea_level", 0)] * 6
    check_water(world)
