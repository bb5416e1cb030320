import numpy as np
import pytest
from scipy import ndimage, sparse

import headwater as hw
from tests import oracles
from tests.places import survey


def test_the_preset_has_its_stated_size_and_seed():
    with hw.World() as world:
        assert (world.seed, world.terrain.cell_size) == (7341, 2)
        assert world.terrain.bounds == (-7000, -7000, 7000, 7000)


@pytest.mark.seeds(20)
def test_land_with_mountains_and_sea_all_round(continent):
    _, _, height = survey(continent.terrain)
    assert max(height[[0, -1]].max(), height[:, [0, -1]].max()) < -3
    assert 0.3 < (height > 0).mean() < 0.7
    assert (height[height > 0] <= 30.5).mean() > 0.55
    assert 270 < height.max() < 315


def test_walls_reach_their_stated_heights_and_no_more(continent):
    terrain = continent.terrain
    x, z, height = survey(terrain)
    steps = np.argsort(np.abs(np.diff(height, axis=1, append=0)), axis=None)[-200::5]
    meshes = (terrain.mesh(oracles.square(x.flat[step] + 10, z.flat[step], 30)) for step in steps)
    assert max(oracles.wall_heights(mesh)[1].max(initial=0) for mesh in meshes) == pytest.approx(
        0.82 * 90, abs=0.5
    )
    mesh = terrain.mesh(oracles.square(*terrain.start[::2], 500))
    places, walls = oracles.wall_heights(mesh)
    lowland = walls[terrain.sample(*places.T).height < 29.5]
    assert np.isclose(lowland, 1.65, atol=0.01).mean() > 0.03
    assert np.quantile(lowland, 0.99) < 1.66


def test_without_mountains_the_lowland_stays_under_its_cap(make_world):
    keys = {"terraces": {"lowland": {"levels": 5}, "mountain": {"levels": 0}}}
    assert 14 < survey(make_world(base="continent", **keys).terrain)[2].max() < 15.5


def test_the_start_is_dry_and_level(continent):
    x, y, z = continent.terrain.start
    ground = continent.terrain.sample(x, z)
    assert (ground.height, ground.water_depth) == (y, 0)
    assert ground.slope < 15


def test_the_mountains_have_ways_up(continent):
    """Flood gentle ground, 7 m at a time, from the lowland. Most of each mountain terrace is reached."""
    _, _, height = survey(continent.terrain, 7.0)
    box = ndimage.find_objects((height > 30).astype(int))[0]
    height = height[box]
    number = np.arange(height.size).reshape(height.shape)
    pairs = [(number[1:], number[:-1]), (number[:, 1:], number[:, :-1])]
    a, b = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    gentle = np.abs(height.flat[a] - height.flat[b]) < 7 * 0.7
    graph = sparse.coo_matrix((np.ones(gentle.sum(), bool), (a[gentle], b[gentle])), (height.size,) * 2)
    parts = sparse.csgraph.connected_components(graph, directed=False)[1].reshape(height.shape)
    reached = parts == np.bincount(parts[height < 30]).argmax()
    assert reached[(height > 110) & (height < 220)].mean() > 0.8
    assert reached[height > 270].any()
