"""`hw.erode`, checked against plain NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage

import headwater as hw

Z, X = np.mgrid[-1:1:180j, -1.5:1.5:270j]
HILL = 5 + 900 * np.exp(-3 * ((X - 0.5) ** 2 + Z * Z))


def lowest_neighbours(height):
    ring = np.ones((3, 3), bool)
    ring[1, 1] = False
    return ndimage.minimum_filter(height, footprint=ring)


def gradients(height, spacing=30):
    return np.hypot(*np.gradient(height.astype(float), spacing))


@pytest.fixture(scope="module")
def eroded():
    return hw.erode(HILL, 30)


def test_the_range_stays_where_it_was_and_gains_valleys(eroded):
    assert eroded.height.shape == eroded.flow.shape == eroded.sediment.shape == HILL.shape
    assert np.corrcoef(ndimage.gaussian_filter(eroded.height, 8).ravel(), HILL.ravel())[0, 1] > 0.95
    assert 0.6 * HILL.max() < eroded.height.max() < 1.3 * HILL.max()
    high, relief = HILL > 300, eroded.height - ndimage.gaussian_filter(eroded.height, 4)
    assert relief[high].std() > 15
    assert relief[high & (eroded.flow > 2e5)].mean() < -15  # the rivers are in those valleys


def test_there_is_no_pit_and_all_the_rain_leaves_by_the_edge(eroded):
    assert (eroded.height >= lowest_neighbours(eroded.height))[1:-1, 1:-1].all()
    assert eroded.flow.min() == 900
    assert eroded.flow.sum() - eroded.flow[1:-1, 1:-1].sum() == pytest.approx(HILL.size * 900, rel=1e-3)


def test_larger_rivers_are_gentler_and_lie_on_sediment(eroded):
    slopes = gradients(eroded.height)
    means = [slopes[(HILL > 150) & (eroded.flow > a) & (eroded.flow < 4 * a)].mean() for a in (2e3, 4e4, 8e5)]
    assert means == sorted(means, reverse=True)
    assert eroded.sediment.min() == 0
    hillsides = (eroded.flow < 1e4) & (HILL > 300)
    assert eroded.sediment[eroded.flow > 2e6].mean() > 5 * eroded.sediment[hillsides].mean()


def test_slopes_favour_no_direction_of_the_grid():
    cone = 900 * np.maximum(1 - np.hypot(*np.mgrid[-1:1:400j, -1:1:400j]), 0)
    down, across = np.gradient(hw.erode(cone, 20).height)
    angles = np.arctan2(down, across)[cone > 150]
    assert max(abs(np.exp(1j * folds * angles).mean()) for folds in (4, 8)) < 0.1


def test_the_seed_alone_decides(eroded):
    given = np.asfortranarray(HILL)
    assert np.array_equal(hw.erode(given, 30).height, eroded.height)
    assert np.array_equal(given, HILL)
    assert not np.array_equal(hw.erode(HILL, 30, seed="other").height, eroded.height)


def test_each_setting_does_what_it_says(eroded):
    def kept(result):
        return np.mean(np.abs(result.height - HILL)[HILL > 300] < 10)

    assert kept(hw.erode(HILL, age=0.1)) > 3 * kept(eroded)
    assert hw.erode(HILL, hardness=0.9).height.mean() > 1.3 * hw.erode(HILL, hardness=0.1).height.mean()
    assert hw.erode(HILL, deposition=0).sediment.sum() < eroded.sediment.sum() / 5
    rivers = (eroded.flow > 1e6) & (HILL > 200)
    assert (eroded.height - hw.erode(HILL, glaciers=1).height)[rivers].mean() > 50
    assert (hw.erode(HILL - 60, drowning=30).height < 0).sum() > (hw.erode(HILL - 60).height < 0).sum() + 200
    for amount in ("threshold(x, 0)", X > 0):
        change = np.abs(hw.erode(HILL, amount=amount).height - HILL)
        assert change[X < 0].max() < 0.02
        assert change[X > 0].max() > 100


def test_land_far_above_the_sea_is_worn_down_only_to_its_edge(eroded):
    np.testing.assert_allclose(hw.erode(HILL + 2000).height.mean() - 2000, eroded.height.mean(), rtol=0.1)


def test_the_sea_bed_is_left_and_a_deep_basin_is_not_filled():
    deep = HILL < 60
    assert np.abs(hw.erode(HILL, sea_level=200).height - HILL)[deep].max() < 0.02
    assert hw.erode(1000 - HILL).height.min() < 150


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (3, 3), (3, 400), (50, 60)])
@pytest.mark.parametrize("level", [-7, 0, 7])
def test_level_ground_stays_level(shape, level):
    result = hw.erode(np.full(shape, level))
    np.testing.assert_allclose(result.height, np.full(shape, level), atol=1e-3)
    assert result.flow.min() == 900
    assert result.sediment.max() < 1e-3


@pytest.mark.parametrize(
    ("heights", "keys", "message"),
    [
        (np.where(X > 1.49, np.nan, HILL), {}, r"heights\[0, 269\] is NaN"),
        (np.ma.masked_greater(HILL, 900), {}, "masked"),
        (HILL * 1e3, {}, "must be from -50000 to 50000"),
        (np.broadcast_to(1.0, (30_000, 30_000)), {}, "the limit is"),
        ([], {}, "rows and columns"),
        ([[1, 2], [3]], {}, "rows of one length"),
        ([["a"]], {}, "of numbers"),
        (HILL, {"spacing": 0}, "spacing must be"),
        (HILL, {"agee": 1}, "Did you mean 'age'"),
        (HILL, {"age": 7}, "age: must be from 0 to 1"),
        (HILL, {"hardness": np.ones((2, 2))}, r"hardness has the shape \(2, 2\)"),
    ],
)
def test_bad_input_is_named(heights, keys, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.erode(heights, **keys)


def test_a_small_hollow_under_sea_level_is_filled_and_a_bay_is_not():
    x, z = np.meshgrid(*[np.linspace(-1, 1, 200)] * 2)
    heights, hollow, bay = 60 + 100 * (1 - x * x), np.hypot(x, z) < 0.05, np.hypot(x - 1, z) < 0.05
    heights[hollow | bay] = -9
    eroded = hw.erode(heights, 30).height
    assert eroded[hollow].min() > 0 > eroded[bay].max()


def test_surveyed_land_keeps_its_heights_and_gains_its_flow():
    z, x = np.mgrid[-1:1:64j, -1:1:64j]
    heights = 900 * np.exp(-4 * (x * x + z * z))
    found = hw.erode(heights, surveyed=True)
    assert np.abs(found.height - heights).max() < 0.07
    assert found.flow.max() > 10 * found.flow.min()
