"""The land of a world of provinces, and the queries of it."""

import heapq
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headwater as hw
from headwater.world.terrain.provinces import store
from tests import oracles
from tests.world.provinces import small


@pytest.fixture(scope="module")
def world():
    with hw.World(small.recipe(), workers=2) as world:
        yield world


def pits_and_level(height, wet, spacing):
    """The shares of the land that lie under their spill level, and that slope less than 5°."""
    wet = wet.copy()
    wet[[0, -1]] = wet[:, [0, -1]] = True
    filled = np.where(wet, height, np.nan)
    queue = sorted(zip(height[wet].tolist(), *(each.tolist() for each in np.nonzero(wet)), strict=True))
    while queue:
        level, row, column = heapq.heappop(queue)
        for at in itertools.product((row - 1, row, row + 1), (column - 1, column, column + 1)):
            if min(at) >= 0 and max(at) < len(height) and filled[at] != filled[at]:
                filled[at] = max(height[at], level)
                heapq.heappush(queue, (filled[at], *at))
    gradient = np.hypot(*np.gradient(height, spacing))
    return (filled - height > 0.25)[~wet].mean(), (gradient < np.tan(np.radians(5)))[~wet].mean()


def check_rivers(terrain, rivers):
    for river in rivers:
        assert (np.diff(river.course[:, 1]) <= 1e-9).all()
    middles = np.vstack([river.course[2:-2:7] for river in rivers])
    ground = terrain.sample(middles[:, 0], middles[:, 2])
    assert (ground.height < middles[:, 1] + 0.5).mean() > 0.995  # a point on a fall may be either side of it
    assert (ground.water_depth > 0).mean() > 0.98


@pytest.mark.full
def test_far_apart_countries_are_land_that_water_has_shaped():
    along, land = (np.arange(512) + 0.5) / 512 * 28_000 - 14_000, []
    with hw.World("endless", workers=0) as world:
        for x, z in ((0, 0), (6e6, -8e6)):
            ground = world.terrain.sample(*np.meshgrid(along + x, along + z))
            pits, level = pits_and_level(
                ground.height, np.isin(ground.water_kind, ["sea", "lake"]), 28_000 / 512
            )
            assert pits < 0.03 and 0.2 < level < 0.6
            land.append((ground.height > 0).mean())
            check_rivers(world.terrain, world.terrain.marks(hw.River, oracles.square(x, z, 9000)))
    assert np.mean(land) > 0.55


def test_rivers_run_down_in_their_beds_and_stay_in_their_provinces(world):
    terrain = world.terrain
    check_rivers(terrain, terrain.marks(hw.River, region := oracles.square(*terrain.start[::2], 2500)))
    near = terrain.provider.provinces.near(region)
    assert len(near) > 3
    for one, other in itertools.permutations(near, 2):
        for river in one.of_kind(hw.River):
            assert (other.sheet.territory.depth(river.course[:, ::2].T.copy()) < -1).all()


def test_a_border_is_closed_and_no_steeper_than_the_land_round_it(world):
    terrain, places = world.terrain, small.on_borders(world.terrain, 12)
    for x, z in places[::3]:
        region = oracles.square(x, z, 120)
        assert oracles.open_edges_inside(terrain.mesh(region), region) == 0
    atlas, ring = terrain.provider.provinces.atlas, np.mgrid[-700:701:20, -700:701:20].reshape(2, 1, -1)
    gradients = atlas.read("gradient", *(places.T[..., None] + ring).reshape(2, -1)).reshape(len(places), -1)
    assert gradients.max() < 2.5
    assert gradients[:, np.hypot(*ring[:, 0]) < 250].mean() < 1.4 * gradients.mean()


def test_the_horizon_is_close_to_the_land_that_replaces_it(world):
    provinces, (x, _, z) = world.terrain.provider.provinces, world.terrain.start
    points = np.mgrid[-2500:2500:50, -2500:2500:50].reshape(2, -1) + np.array([[x], [z]])
    fine, coarse = (atlas.read("height", *points) for atlas in (provinces.atlas, provinces.horizon))
    assert np.abs(fine - coarse).mean() < 0.04 * np.ptp(fine)
    assert coarse.max() == pytest.approx(fine.max(), rel=0.15)


def digest_at(terrain, place):
    region = oracles.square(*place, 40)
    places = [(each.name, each.position) for each in terrain.marks(hw.Place, oracles.square(*place, 900))]
    return oracles.digest(terrain.mesh(region)), oracles.instances_digest(terrain.instances(region)), places


def test_neither_the_order_of_visits_nor_threads_nor_forgetting_changes_the_land(world, monkeypatch):
    places = [*small.on_borders(world.terrain, 2).tolist(), (-7e6 + 0.3, 7.1e6)]
    expected = [digest_at(world.terrain, place) for place in places]
    with hw.World(small.recipe()) as other, ThreadPoolExecutor(3) as pool:
        assert list(pool.map(digest_at, [other.terrain] * 3, places[::-1]))[::-1] == expected
    monkeypatch.setattr(store, "_PROVINCE_BYTES", 2**22)
    with hw.World(small.recipe(), cache_mb=0) as other:
        for n in (1, 2, 0):
            assert digest_at(other.terrain, places[n]) == expected[n]
        provinces = other.terrain.provider.provinces
        assert len(provinces.loaded(oracles.square(0, 0, 1e9))) < len(provinces.seen)


def test_scattered_points_get_the_bits_of_their_chunks(world):
    x, z = (
        (small.on_borders(world.terrain, 6)[:, None] + np.arange(-400, 400, 71.3)[:, None]).reshape(-1, 2).T
    )
    together = world.terrain.sample(x, z).height
    meshed = [
        oracles.heights(world.terrain.mesh(oracles.square(a, b, 3)), [a], [b])
        for a, b in zip(x, z, strict=True)
    ]
    np.testing.assert_allclose(together, np.ravel(meshed), atol=1e-3)
    assert together.tolist() == [world.terrain.sample(a, b).height for a, b in zip(x, z, strict=True)]


def test_paths_sites_and_rays_work_on_a_border(world):
    terrain, places = world.terrain, small.on_borders(world.terrain, 12)
    x, z = places[terrain.sample(*places.T).height.argmin()]
    territory = terrain.provider.provinces.layout.territory(terrain.provider.provinces.layout.first)
    sites = hw.find_sites(world, 40, 4, region=oracles.square(x, z, 600), spacing=150)
    depths = territory.depth(np.array([site.position[::2] for site in sites]).T.copy())
    inside, outside = (sites[n].position for n in (depths.argmax(), depths.argmin()))
    assert depths.max() > 0.5 > -0.5 > depths.min()
    assert np.abs(hw.find_path(world, inside, outside)[-1] - outside).max() < 2
    assert terrain.raycast(
        np.add(outside, (0, 50, 0)), (0, -1, 0), include=["ground"]
    ).distance == pytest.approx(50)


def test_a_provinces_house_is_solid_and_can_be_removed():
    with hw.World(small.recipe(), workers=0) as world:
        near = oracles.square(*world.terrain.start[::2], 1500)
        house = next(each for each in world.terrain.marks(hw.Footprint, near) if each.mesh == "kit.chapel")
        x, y, z = house.position

        def state():
            terrain = world.terrain
            hit, listed = terrain.raycast((x, y + 40, z), (0, -1, 0)), terrain.marks(hw.Footprint, near)
            return hit.distance < 38, bool(terrain.sample(x, z).claimed), house in listed

        assert state() == (True, True, True)
        world.edit(hw.brushes.RemoveLandmark((x, z), 0.5))
        assert state() == (False, False, False)
        world.undo()
        assert state() == (True, True, True)


def test_a_recipes_shapes_and_edits_act_across_provinces():
    ridge = hw.shapes.Ridge([(-5000, 300), (5000, 300)], 400, falloff=1500)
    plateau = hw.shapes.Plateau([(-4000, 3000), (4000, 3000), (4000, 3100), (-4000, 3100)], height=77)
    with hw.World(small.bare(shapes=[ridge, plateau])) as world, hw.World(small.bare()) as plain:
        x = np.arange(-3900.0, 3900, 300)
        assert np.abs(world.terrain.sample(x, 3050).height - 77).max() < 0.01
        assert (world.terrain.sample(x, 300).height - plain.terrain.sample(x, 300).height).mean() > 100
        world.edit(hw.shapes.Road([(-3900, 1000), (3900, 1000)], height=55))
        assert np.abs(world.terrain.sample(x, 1000).height - 55).max() < 0.01


@pytest.mark.parametrize("height", ["300", "-40", "0", "2000 * noise(900)", "x / 100"])
@pytest.mark.few("300", "-40")
def test_any_height_can_be_solved(height):
    with hw.World(small.recipe(fields={"height": height}), workers=0) as world:
        assert np.isfinite(world.terrain.start).all()


def test_a_border_leaves_no_mark_on_land_that_erosion_has_left_alone():
    with hw.World(small.bare(fields={"height": "200 + x / 50"}, erosion={"amount": 0})) as world:
        x = np.arange(-3000.0, 3000, 20)
        assert np.abs(world.terrain.sample(x, 77).height - 200 - x / 50).max() < 0.05


def test_there_is_ground_at_the_greatest_coordinate():
    with hw.World(small.recipe()) as world:
        assert np.isfinite(world.terrain.sample(1e9 - 1, 0).height)


def test_a_planner_has_a_province_at_a_time_and_keeps_to_its_core():
    seen = []

    def posts(planning):
        x0, z0, x1, z1 = planning.region
        x, z = np.mgrid[x0:x1:400, z0:z1:400].reshape(2, -1)
        seen.append((planning.seed, planning.has_start, int(planning.contains(x, z).sum())))
        return [hw.shapes.Place(at, "post") for at in zip(x, z, strict=True)]

    with hw.World(small.bare(), plugins=[lambda app: app.add_planner(posts)]) as world:
        assert not seen
        found = world.terrain.marks(hw.Place, oracles.square(*world.terrain.start[::2], 2500))
        seeds, starts, counts = zip(*seen, strict=True)
        assert len(set(seeds)) == len(seeds) > 3 and sum(starts) == 1
        assert 20 < len(found) < 1.3 * sum(counts)
        gaps = np.linalg.norm((at := np.array([each.position[::2] for each in found]))[:, None] - at, axis=2)
        assert np.sort(gaps, axis=1)[:, 1].min() > 399


def test_too_many_provinces_are_refused_before_any_is_solved(tmp_path):
    wide = oracles.square(0, 0, 40_000)
    with hw.World("endless") as world:
        terrain = world.terrain
        for query in (
            lambda: terrain.sample(np.arange(40) * 20_000, 0),
            lambda: terrain.raycast(np.arange(40)[:, None] * (20_000, 0, 0), (0, -1, 0)),
            lambda: terrain.marks(hw.River, wide),
            lambda: hw.find_sites(world, region=wide),
            lambda: hw.find_sites(world, region=oracles.square(0, 0, 1e6)),
            lambda: hw.find_path(world, (0, 0), (1e6, 0)),
            lambda: hw.export(world, tmp_path / "a.png", wide, spacing=100),
        ):
            with pytest.raises(hw.HeadwaterError, match=r"provinces, and the limit is 25.*use bake"):
                query()
        with pytest.raises(hw.HeadwaterError, match="give marks a region"):
            terrain.marks(hw.Lake)
        assert not terrain.provider.provinces.seen


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cells": 100}, 'set cells = "endless"'),
        ({"water_fraction": 0.0}, "cannot have water_fraction"),
        ({"provinces": {"size": 100}}, "provinces.size"),
        ({"erosion": {"spacing": 40}}, "erosion.spacing is from 10 to 20.8"),
        ({"shapes": [hw.shapes.River([(0, 0), (99, 0)])]}, "add the River with world.edit"),
    ],
)
def test_what_provinces_cannot_have_is_refused(keys, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.World(small.bare(**keys))
