"""The park, the ranges that its seed picks from, and playable areas."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

import headwater as hw
from tests import oracles

SQUARE = [(-20, -20), (20, -20), (20, 20), (-20, 20)]


def test_the_park_has_ponds_wide_hills_and_pillars(make_world, seed):
    terrain = make_world(base="park", seed=seed).terrain
    ground = terrain.sample(*np.mgrid[-900:900:9, -900:900:9])
    wide, pointy = ground.field("wide"), ground.field("pointy")
    assert terrain.bounds is None
    assert 0.02 < (ground.water_depth > 0).mean() < 0.5
    assert 0 < (pointy > 0).mean() < 0.1 < (wide > 0).mean() < 0.7
    assert pointy.max() > 40
    assert np.median(np.abs(ground.height - ground.field("plain") - wide - pointy)) < 0.02
    assert terrain.sample(*terrain.start[::2]).layer != "moor"
    assert set(terrain.sample(np.arange(600, 3000, 7), 0).layer) - {"rock", "sand"} == {"moor"}


def test_its_trees_keep_their_distance_and_out_of_the_water(make_world, seed):
    props = make_world(base="park", seed=seed).terrain.instances(oracles.square(400, 0, 300))
    trees = np.vstack([props[name].positions for name in props if name.startswith("tree.")])
    assert len(trees) > 100
    assert trees[:, 1].min() > 0
    assert cKDTree(trees[:, ::2]).query(trees[:, ::2], 2)[0][:, 1].min() >= 6.5


def test_the_seed_picks_from_ranges_and_a_snapshot_keeps_the_pick(make_world, tmp_path):
    def picks(seed, **more):
        world = make_world({"between": [10, 13]}, seed=seed, sea_level={"between": [-2, 1.0]}, **more)
        world.save(tmp_path / "world.hws")
        return float(world.terrain.sample(0, 0).height), world.terrain.sea_level

    heights, seas = zip(*map(picks, range(30)), strict=True)
    assert set(heights) == {10, 11, 12, 13}
    assert len(set(seas)) == 30
    assert -2 <= min(seas) < -1.5 < 0.5 < max(seas) <= 1
    assert picks(7, cell_size={"between": [1, 3]}) == (heights[7], seas[7])
    with hw.World.load(tmp_path / "world.hws") as loaded:
        assert loaded.terrain.sea_level == seas[7]


def test_a_range_and_a_table_replace_each_other(make_world):
    assert (
        make_world(base="park", fields={"wide_levels": {"between": [2, 2]}})
        .terrain.sample(0, 0)
        .field("wide_levels")
        == 2
    )
    table = {"kind": "floor", "field": 3.5}
    assert (
        make_world(base="park", fields={"wide_height": table}).terrain.sample(0, 0).field("wide_height") == 3
    )


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        ([3, 1], "cell_size: between .* 3 is over 1"),
        (2, r"takes \[low, high\]"),
        (["a", 2], "each end"),
        ([1, 200.5], "cell_size: must be"),
    ],
)
def test_a_bad_range_is_refused_whatever_the_seed_would_pick(make_world, ends, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        make_world(cell_size={"between": ends})


@pytest.mark.parametrize("as_edit", [False, True])
@pytest.mark.parametrize("confine", [False, True])
def test_a_playable_area_is_marked_and_may_hold_walkers_in(make_world, confine, as_edit):
    area = hw.shapes.Playable(
        SQUARE, holes=[[(-3, 8), (3, 8), (3, 14), (-3, 14)]], outside="sand", confine=confine
    )
    world = make_world(cells="endless", shapes=[] if as_edit else [area])
    if as_edit:
        world.edit(area)
    assert (
        world.terrain.sample([0, 19, 21, 1e6, 0], [0, 0, 0, 0, 11]).layer.tolist()
        == ["grass"] * 2 + ["sand"] * 3
    )
    trips = [((0, 0), (30, 4)), ((0, 0), (-200, -200)), ((0, 0), (0, 9)), ((-30, 0), (4, 0))]
    walkers = [world.spawn(hw.Transform((x, 2, z)), hw.Walker(move=move)) for (x, z), move in trips]
    for _ in range(240):
        for walker in walkers:
            world.get(walker, hw.Walker).jump = True
        world.tick()
    ends = np.array([world.get(walker, hw.Transform).position[::2] for walker in walkers])
    held = [(19.65, 16), (-19.65, -19.65), (0, 7.65)]
    np.testing.assert_allclose(ends[:3], held if confine else [(120, 16), (-800, -800), (0, 36)], atol=0.1)
    assert ends[3] == pytest.approx((-14, 0), abs=0.35)  # one who walks in is nudged clear of the line
