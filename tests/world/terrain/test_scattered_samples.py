"""`sample` meshes only the cells under scattered points, and gets the very bits of whole chunks."""

import numpy as np
import pytest

import headwater as hw
from headwater.world.terrain.pipeline import TerrainPipeline


def one_at_a_time(terrain, x, z):
    """Each point's height, normal and water, from its whole chunk."""
    rows = []
    for at in zip(x.tolist(), z.tolist(), strict=True):
        terrain.mesh((at[0] - 0.1, at[1] - 0.1, at[0] + 0.1, at[1] + 0.1))
        rows.append(as_row(terrain.sample(*at)))
    return np.array(rows)


def as_row(ground):
    return np.concatenate([[ground.height], ground.normal.T, [ground.water_depth]]).T


@pytest.mark.seeds(2)
@pytest.mark.parametrize("preset", ["continent", "watershed", "tuscany", "valley"])
@pytest.mark.few("watershed")
def test_they_match_whole_chunks(preset, seed, monkeypatch):
    random, refined, refine = np.random.default_rng(0), [], TerrainPipeline.refine
    with hw.World(preset, seed=seed) as world:
        terrain, places = world.terrain, [random.uniform(*np.reshape(world.terrain.bounds, (2, 2)), (400, 2))]
        for kind in (hw.River, hw.Road):
            lines = np.vstack([np.zeros((1, 3)), *(each.course for _, each in world.query(kind))])
            places.append(random.choice(lines[:, ::2], 200) + random.normal(0, 4, (200, 2)))
        points = np.vstack(places)
        points = np.vstack([points, np.round(points[::5]), np.reshape(terrain.bounds, (2, 2))])  # on edges
        points = points[np.unique(points // 40, axis=0, return_index=True)[1]]
        terrain.provider.cache.clear()
        monkeypatch.setattr(TerrainPipeline, "refine", lambda *given: refined.append(1) or refine(*given))
        found = as_row(terrain.sample(*points.T))
        assert not refined
        np.testing.assert_array_equal(found, one_at_a_time(terrain, *points.T))


def test_edits_ceilings_and_faults_count(make_world):
    world, x = make_world("5 + x / 100", cells=2000), np.arange(-1000.0, 1000, 200)
    world.edit(hw.brushes.Raise((200, 0), radius=20, amount=3))
    np.testing.assert_allclose(world.terrain.sample(x, 0).height, 5 + x / 100 + 3 * (x == 200), atol=0.1)
    assert np.isnan(world.terrain.sample(x, 300, below=4).height).tolist() == (x >= 0).tolist()
    with pytest.raises(hw.HeadwaterError, match=r"chunk .* failed: .*'height' is inf"):
        make_world("1 / max(abs(x - 1601) - 2, 0)", cells="endless").terrain.sample(x + 1401, 0)


def test_a_square_kilometre_stays_loaded_by_default(monkeypatch):
    x, z = np.random.default_rng(0).uniform(-500, 500, (2, 20_000))
    with hw.World(hw.Recipe(settings={"hamlets": {"count": 0}})) as world:
        x, z = x + world.terrain.start[0], z + world.terrain.start[2]
        heights = [world.terrain.sample(x, z).height for _ in range(3)]
        monkeypatch.setattr(TerrainPipeline, "refine", None)
        np.testing.assert_array_equal(world.terrain.sample(x, z).height, heights[0])
