"""The `watershed` preset. Its first five seeds give its five forms."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

import headwater as hw
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.edits.revision import UNEDITED
from headwater.world.tour import way_upstream
from tests import walking
from tests.world.terrain.test_rivers import check_water, rivers, sideways

FORMS = "range", "archipelago", "plateau", "volcano", "fjords"


@pytest.fixture(
    scope="module", params=[pytest.param(n, marks=[pytest.mark.full] * (n > 0)) for n in range(20)]
)
def world(request):
    with hw.World("watershed", seed=request.param, workers=2) as world:
        yield world


def form_of(world):
    return world.terrain.parts[Blueprint].settings.settings["watershed"]["form"]


def test_no_river_rises_and_no_ground_dams_one(world):
    check_water(world)


def test_the_walker_gets_from_the_longest_rivers_mouth_to_its_source(world):
    longest = max(rivers(world), key=lambda river: river.length)
    assert longest.length >= (6000 if form_of(world) in ("range", "plateau") else 3000)
    x, z = np.mgrid[-150:150:3, -150:150:3].reshape(2, -1) + longest.course[-1, ::2, None]
    gaps = np.hypot(x - longest.course[-1, 0], z - longest.course[-1, 2])
    shore = np.where(world.terrain.sample(x, z).height > 0.3, gaps, np.inf).argmin()
    way = way_upstream(world.terrain, longest, np.array([x[shore], z[shore]]), hw.Walker())
    assert np.linalg.norm(way[0] - longest.course[-1]) < 200
    assert np.linalg.norm(way[-1] - longest.course[0]) < 3
    walking.follow(world, way)


def test_there_are_summits_level_ground_hamlets_and_what_the_form_promises(world):
    land = world.terrain.parts[Blueprint].eroded
    dry = land.height > 0
    assert land.height.max() >= 500
    assert not (dry[[0, -1]].any() or dry[:, [0, -1]].any())
    assert 0.2 <= (land.gradient[dry] < 0.0875).mean() <= 0.6
    assert len(list(world.query(hw.Settlement))) >= 8
    assert sum(river.into is not None for river in rivers(world)) >= 15
    if form_of(world) == "archipelago":
        assert (np.bincount(ndimage.label(dry)[0].ravel())[1:] * land.spacing**2 > 1e6).sum() >= 3
    elif form_of(world) == "plateau":
        assert ((land.height > 250) & (land.gradient < 0.15)).sum() * land.spacing**2 > 4e6
    elif form_of(world) == "volcano":
        assert any(lake.level > 500 and not lake.pool for _, lake in world.query(hw.Lake))
    elif form_of(world) == "fjords":
        walled = ndimage.maximum_filter(land.height, 55) > 250
        assert (walled & (land.height < -40)).sum() * land.spacing**2 > 1e6


def test_main_rivers_end_in_the_open_sea(world):
    land = world.terrain.parts[Blueprint].eroded
    seas = ndimage.label(land.height <= 0, np.ones((3, 3)))[0]
    is_open = (seas > 0) & (np.bincount(seas.ravel())[seas] * land.spacing**2 > 1e6)
    gaps = ndimage.distance_transform_edt(~is_open) * land.spacing
    for river in (river for river in rivers(world) if river.main and river.into is None):
        column, row = np.round(river.course[-1, ::2] / land.spacing + (len(gaps) - 1) / 2).astype(int)
        assert gaps[row, column] < 50


@pytest.mark.full
@pytest.mark.parametrize("number", range(20, 60))
def test_other_seeds_open(make_world, number):
    assert len(places_of(make_world(base="watershed", seed=number))) >= 50


def test_a_setting_names_the_form_and_otherwise_the_seed_picks_it(make_world):
    small = {"base": "watershed", "cells": 200, "rivers": {"count": 0}}
    alone = {"hamlets": {"count": 0}}
    assert tuple(form_of(make_world(**small, seed=seed, settings=alone)) for seed in range(5)) == FORMS
    assert form_of(make_world(**small, settings=alone | {"watershed": {"form": "fjords"}})) == "fjords"
    with pytest.raises(hw.HeadwaterError, match="Did you mean 'fjords'"):
        make_world(**small, settings={"watershed": {"form": "fjord"}})


def places_of(world, kind=None):
    return [place for _, place in world.query(hw.Place) if kind in (None, place.kind)]


def dry_points(world):
    land = world.terrain.parts[Blueprint].eroded
    return (np.argwhere(land.height[::6, ::6] > 0)[:, ::-1] * 6 - (len(land.height) - 1) / 2) * land.spacing


def test_places_are_many_varied_named_and_near(world):
    places = places_of(world)
    assert len(places) >= 60
    assert len({place.kind for place in places}) >= 6
    names = [each.name for each in (*places, *rivers(world))]
    assert len(set(names)) == len(names)
    assert all(names)
    gaps = KDTree([place.position[::2] for place in places]).query(dry_points(world))[0]
    assert (gaps < 1000).mean() >= 0.9


def test_each_place_is_true_to_its_kind(world):
    turns = np.arange(32) * np.pi / 16
    ring, sources = np.array([np.cos(turns), np.sin(turns)]), [river.course[0] for river in rivers(world)]
    for place in places_of(world):
        (x, y, z), here = place.position, world.terrain.sample(*place.position[::2])

        def around(radius, x=x, z=z):
            return world.terrain.sample(x + radius * ring[0], z + radius * ring[1])

        assert y == pytest.approx(
            here.height + here.water_depth, abs=14 if place.kind == "waterfall" else 1.5
        )
        if place.kind == "summit":
            assert max(around(radius).height.max() for radius in (5, 20, 50)) < y + 0.5
            assert np.median(around(150).height) < y - 8
        elif place.kind == "pass":
            higher = around(150).height > y
            assert (higher != np.roll(higher, 1)).sum() >= 4
        elif place.kind == "waterfall":
            assert np.ptp(around(6).height) > 3
            assert here.river_distance == 0
        elif place.kind == "spring":
            assert np.linalg.norm(np.subtract(sources, place.position), axis=1).min() == 0
        elif place.kind == "lake":
            assert here.water_kind == "lake"
        elif place.kind == "gorge":
            walls = around(70).height - y
            assert np.minimum(walls, np.roll(walls, 16)).max() > 25
        elif place.kind == "cape":
            assert here.water_depth == 0
            assert (around(300).water_kind == "sea").mean() > 0.5


@pytest.mark.full
def test_the_walker_can_reach_every_spring_and_pass(world):
    if world.terrain.parts[Blueprint].settings.seed >= 5:
        pytest.skip("one seed of each form is enough, since it meshes most of the land")
    mains = [river for river in rivers(world) if river.main]
    for river in mains:
        assert way_upstream(world.terrain, river, river.trail[-1, ::2], hw.Walker()) is not None
    paths = np.vstack([river.trail for river in mains])
    for place in places_of(world, "pass"):
        nearest = paths[np.argsort(np.linalg.norm(paths - place.position, axis=1))[:400:100]]
        assert any(hw.find_path(world, start[::2], place.position[::2]) is not None for start in nearest)


def test_rivers_grow_from_brooks_to_wide(world):
    def widths(river, points):
        offsets = np.arange(-45, 45, 0.1)[:, None, None] * sideways(river.course)[points]
        wet = world.terrain.sample(*(river.course[points, ::2] + offsets).T).water_kind == "river"
        return [0.1 * (runs == runs[450]).sum() * (runs[450] > 0) for runs, _ in map(ndimage.label, wet)]

    largest = sorted(rivers(world), key=lambda river: -river.width.max())[:3]
    brooks = [width for river in rivers(world) if river.main for width in widths(river, slice(4, 16))]
    assert min(brooks) > 0
    assert np.percentile(brooks, 25) <= 2.5
    widest = max(max(widths(river, slice(-100, None, 5))) for river in largest)
    assert widest >= (15 if form_of(world) == "archipelago" else 30)


def test_a_river_runs_through_a_lake_with_an_island(make_world):
    world = make_world(base="watershed", seed=1)
    plan = world.terrain.parts[Blueprint].plan
    lake = next(water for water in plan.waters if getattr(water, "islands", ()))
    assert world.terrain.sample(*lake.islands[0].mean(axis=0)).water_depth == 0
    kinds = world.terrain.sample(*plan.waters[lake.outlet].xz[5:-40].T).water_kind
    assert [kind for kind, _ in itertools.groupby(kinds)] == ["river", "lake", "river"]


def test_six_biomes_each_cover_a_fiftieth_and_the_lee_is_dry(world):
    climate, points = world.terrain.parts[Climate], dry_points(world).T.copy()
    biomes = climate.weights(climate.read(points), points, UNEDITED).argmax(axis=0)
    assert (np.bincount(biomes) >= 0.02 * len(biomes)).sum() >= 6
    rain, moisture = (climate.field(name, points) for name in ("rain", "moisture"))
    assert (
        moisture[rain < np.percentile(rain, 20)].mean()
        < moisture[rain > np.percentile(rain, 80)].mean() - 0.1
    )


def test_the_start_is_dry_and_near_a_river(world):
    ground = world.terrain.sample(*world.terrain.start[::2])
    assert ground.water_depth == 0
    assert ground.river_distance < 450
