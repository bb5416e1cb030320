"""What a world of provinces keeps in memory."""

import gc
import weakref

import numpy as np
import pytest

import headwater as hw
from headwater.world.terrain.erosion.land import ErodedLand
from headwater.world.terrain.provinces.compressed_land import CompressedLand
from tests.world.provinces import small


@pytest.mark.parametrize("rows", [(0, 70), (31, 33), (32, 64), (69, 70), (5, 5), (70, 70), (60, 99)])
def test_any_window_of_compressed_land_has_the_same_bits(rows):
    grids = np.random.default_rng(0).normal(0, 500, (3, 70, 9)).astype(np.float32)
    part = slice(*rows), slice(2, 7)
    found = CompressedLand(ErodedLand(20.0, *grids)).window(*part)
    np.testing.assert_array_equal(found, grids[:, *part], strict=True)


def test_a_province_is_dropped_once_it_is_left_behind_but_not_while_the_viewer_stands_still():
    with hw.World(small.bare(), workers=0) as world:
        provinces = world.terrain.provider.provinces
        world.spawn(place := hw.Transform((0, 900, 0)), hw.Viewer(distance=100, plants=0))
        world.tick(31)
        height, region = world.terrain.sample(30_000, 0).height, (30_000, 0, 30_000, 0)
        for _ in range(3):
            world.tick(31)
        assert provinces.loaded(region)
        for x in (400, 0, 400):
            place.position = x, 900, 0
            world.tick()
            world.tick(31)
        gc.collect()
        assert provinces.loaded((0, 0, 0, 0)) and not provinces.loaded(region)
        assert world.terrain.sample(30_000, 0).height == height


def test_idle_rivers_drop_their_segments_and_carve_the_same_ground_again():
    with hw.World(small.recipe(), workers=0, cache_mb=0) as world:
        provinces = world.terrain.provider.provinces
        province = provinces.get(provinces.layout.first)
        x, _, z = province.of_kind(hw.River)[0].course[::9].T
        before, table = world.terrain.sample(x, z), weakref.ref(province.water._segments.table)
        provinces.sweep([province.key])
        assert table() is province.water._segments.table
        for _ in range(2):
            provinces.sweep([province.key])
        assert table() is None
        world.terrain.provider.cache.clear()
        after = world.terrain.sample(x, z)
        assert province.water._index and (before.water_depth > 0).any()
        np.testing.assert_array_equal((after.height, after.water_depth), (before.height, before.water_depth))
