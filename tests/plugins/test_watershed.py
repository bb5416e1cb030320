"""The `watershed` preset. Its first five seeds give its five forms."""

import numpy as np
import pytest
from scipy import ndimage

import headwater as hw
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.tour import way_upstream
from tests import walking
from tests.world.terrain.test_rivers import check_water, rivers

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


def test_a_setting_names_the_form_and_otherwise_the_seed_picks_it(make_world):
    small = {"base": "watershed", "cells": 200, "rivers": {"count": 0}}
    alone = {"hamlets": {"count": 0}}
    assert tuple(form_of(make_world(**small, seed=seed, settings=alone)) for seed in range(5)) == FORMS
    assert form_of(make_world(**small, settings=alone | {"watershed": {"form": "fjords"}})) == "fjords"
    with pytest.raises(hw.HeadwaterError, match="Did you mean 'fjords'"):
        make_world(**small, settings={"watershed": {"form": "fjord"}})
