"""Tuscany, and the stamps and rows that it is made with."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

import headwater as hw
from tests import oracles

BUMPS = "10 + 8 * noise(260)"
HOUSE = {"kind": "landmark", "mesh": "house", "position": [0, 0]}


def gaps(points):
    return cKDTree(points[:, ::2]).query(points[:, ::2], 2)[0][:, 1]


def test_tuscany_has_its_sea_its_farms_and_its_crops(make_world, seed):
    world = make_world(base="tuscany", seed=seed)
    terrain, farms = world.terrain, [footprint for _, footprint in world.query(hw.Footprint)]
    ground = terrain.sample(*np.mgrid[-3060:3061:120, -3060:3061:120])
    assert (ground.water_depth > 0).mean() == pytest.approx(0.42, abs=0.02)
    assert ground.water_depth[[0, -1]].min() > 0 < ground.water_depth[:, [0, -1]].min()
    assert np.percentile(ground.slope[ground.water_depth == 0], 95) < 25
    assert {"wheat", "stubble", "tilled", "grass"} <= set(ground.layer.ravel())
    assert {"campagna", "macchia", "garrigue"} <= set(ground.biome.ravel())
    assert len(farms) > 15
    assert {farm.variant for farm in farms} == {0, 1, 2}
    for farm in farms:
        assert np.abs(terrain.sample(*farm.outline[:, ::2].T).height - farm.outline[:, 1]).max() < 0.02
        assert np.ptp(farm.outline[:, 1]) < 2
    props = terrain.instances(oracles.square(*farms[0].position[::2], 220))
    assert len(props["cypress.avenue"]) > 25
    for name in props.keys() & {"cypress.avenue", "cypress.row", "hedge", "tree.olive", "vine", "bale"}:
        assert not terrain.sample(*props[name].positions[:, ::2].T).claimed.any()


def test_its_plugin_is_active_only_there_and_in_its_snapshots(make_world, tmp_path):
    assert "tuscany" not in make_world().registry.plugins
    world = make_world(base="tuscany")
    world.save(tmp_path / "tuscany.hws")
    with hw.World.load(tmp_path / "tuscany.hws") as loaded:
        one, other = (
            [(e, f.position, f.rotation) for e, f in w.query(hw.Footprint)] for w in (world, loaded)
        )
        near = oracles.square(*one[0][1][::2], 40)
        assert one == other
        assert oracles.digest(loaded.terrain.mesh(near)) == oracles.digest(world.terrain.mesh(near))
        assert oracles.instances_digest(loaded.terrain.instances(near)) == oracles.instances_digest(
            world.terrain.instances(near)
        )


def test_a_stamp_goes_to_the_highest_peaks_and_turns_as_one(make_world):
    shapes = [HOUSE, {**HOUSE, "mesh": "pillar", "position": [0, -30]}]
    stamp = {
        "at": "elevation - 12",
        "spacing": 200,
        "most": 9,
        "yaw": {"between": [0, 359]},
        "shapes": shapes,
    }
    world, plain = make_world(BUMPS, cells=800, stamps={"hut": stamp}), make_world(BUMPS, cells=800).terrain
    found = [footprint for _, footprint in world.query(hw.Footprint)]
    houses, pillars = (np.array([each.position for each in found[n::2]]) for n in (0, 1))
    assert len(houses) == 9
    assert gaps(houses).min() >= 200
    assert len({each.yaw for each in found}) > 5
    for (x, y, z), pillar, yaw in zip(houses, pillars, np.radians([f.yaw for f in found[::2]]), strict=True):
        assert y > max(
            12, plain.sample(*np.mgrid[x - 20 : x + 20 : 4, z - 20 : z + 20 : 4]).height.max() - 0.1
        )
        assert pillar[::2] == pytest.approx((x - 30 * np.sin(yaw), z - 30 * np.cos(yaw)))


def test_a_stamp_keeps_off_water_and_claims(make_world):
    shapes = [hw.shapes.River([(0, -300), (0, 300)]), hw.shapes.Road([(-300, 100), (300, 100)], width=20)]
    stamps = {"hut": {"at": "2 + noise(30)", "spacing": 25, "shapes": [HOUSE]}}
    world, plain = (
        make_world("5 + x / 30", cells=300, shapes=shapes, **more) for more in ({"stamps": stamps}, {})
    )
    corners = np.vstack([footprint.outline for _, footprint in world.query(hw.Footprint)])
    ground = plain.terrain.sample(corners[:, 0], corners[:, 2])
    assert len(corners) > 400
    assert not ground.claimed.any()
    assert ground.water_depth.max() == 0


@pytest.mark.parametrize(
    ("stamp", "keys", "message"),
    [
        ({"at": 0, "shapes": [{**HOUSE, "mesh": "hose"}]}, {}, r"stamps.a.shapes\[0\].*'hose'"),
        ({"at": 1, "shapes": [{"kind": "river", "points": [[0, 0], [9, 9]]}]}, {}, "a River cannot be part"),
        ({"at": 1, "shapes": [HOUSE], "yaw": "north"}, {}, "stamps.a.yaw"),
        ({"at": "hills", "shapes": [HOUSE]}, {}, "stamps.a.at: unknown field 'hills'"),
        ({"at": 1, "shapes": [HOUSE]}, {"cells": "endless"}, "need a world with bounds"),
    ],
)
def test_a_bad_stamp_is_named(make_world, stamp, keys, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        make_world(stamps={"a": stamp}, **keys)


@pytest.mark.parametrize("rows", ["length(x, z) / 20", "(x + z) / 28.284", "z / 20 + 0.3", "x / 20"])
def test_rows_lie_evenly_on_the_whole_numbers_of_a_field(make_world, rows):
    terrain = make_world(
        scatter={"line": {"mesh": "bush", "pattern": "rows", "rows": rows, "spacing": 5}}
    ).terrain
    found = terrain.instances((-101, -101, 101, 101))["line"]
    values = hw.fields.evaluate(rows, *found.positions[:, ::2].T)
    assert np.abs(values - np.round(values)).max() < 1e-3
    assert len(set(found.ids)) == len(found) > 202**2 / 20 / 7.5
    assert 4.99 < np.percentile(gaps(found.positions), 15) <= np.percentile(gaps(found.positions), 95) < 7.2
    halves = [terrain.instances(part)["line"].ids for part in ((-101, -101, 7, 101), (7, -101, 101, 101))]
    assert sorted(np.concatenate(halves)) == found.ids.tolist()


def test_rows_need_their_pattern_and_their_formula():
    for settings in ({"pattern": "rows"}, {"rows": "x"}):
        with pytest.raises(hw.HeadwaterError, match="go together"):
            hw.Scatter("line", **settings)
