import numpy as np
import pytest

import headwater as hw
from tests import oracles


@pytest.fixture
def ramp(make_world):
    return make_world("x / 2", cells=200).terrain


def test_sample_reports_the_ground(ramp):
    ground = ramp.sample([[-8.5], [10]], [0, 1, -33.3])
    assert ground.height.tolist() == [[-4.25] * 3, [5] * 3]
    assert ground.water_depth.tolist() == [[4.25] * 3, [0] * 3]
    np.testing.assert_allclose(ground.normal, np.broadcast_to([-(0.2**0.5), 0.8**0.5, 0], (2, 3, 3)))
    np.testing.assert_allclose(ground.slope, np.degrees(np.arctan(0.5)))


def test_scalars_give_scalars_and_nothing_gives_nothing(ramp):
    assert isinstance(ramp.sample(1, 2).height, float)
    assert ramp.sample(1, 2).normal.shape == (3,)
    assert ramp.sample([], []).normal.shape == (0, 3)
    assert ramp.raycast(np.empty((0, 3)), (0, -1, 0)).distance.shape == (0,)


def test_there_is_no_ground_outside_the_world_or_under_it(ramp):
    assert np.isnan(ramp.sample([200, 200.001, -200, 0], [200, 0, -200, -1e8]).height).tolist() == [
        0,
        1,
        0,
        1,
    ]
    np.testing.assert_equal(ramp.sample(10, 0, below=[4.9, 5, 99]).height, [np.nan, 5, 5])


def test_rays(ramp):
    hit = ramp.raycast(
        [(0, 10, 0), (0, 10, 0), (-900, 10, 3), (0, 10, 900)], [(5, 0, 0), (0, 1, 0)] * 2, np.inf
    )
    np.testing.assert_allclose(hit.distance, [20, np.inf, 920, np.inf])
    assert hit.kind.tolist() == ["ground", "none"] * 2
    np.testing.assert_allclose(hit.position[:2], [(20, 10, 0), (np.nan,) * 3])
    np.testing.assert_allclose(hit.normal[0], ramp.sample(20, 0).normal)
    assert ramp.raycast((0, 10, 0), (1, 0, 0), max_distance=19.9).distance == np.inf


def test_rays_meet_water_only_when_asked(ramp):
    origins, down = [(-20, 5, 0), (4, 5, 0)], (0, -1, 0)
    assert ramp.raycast(origins, down).distance.tolist() == [15, 3]
    assert ramp.raycast(origins, down, include=["ground", "water"]).kind.tolist() == ["water", "ground"]
    assert ramp.raycast(origins, down, include=["water"]).distance.tolist() == [5, np.inf]


def test_an_endless_world_is_exact_1000_km_out(make_world):
    terrain = make_world("15 + 14 * fbm(90)", cells="endless", terraces={"band": {}}).terrain
    region = oracles.square(1e6, -1e6, 50)
    mesh, (x, z) = terrain.mesh(region), np.random.default_rng(0).uniform(region[:2], region[2:], (50, 2)).T
    assert terrain.bounds is None
    assert oracles.open_edges_inside(mesh, region) == 0
    np.testing.assert_allclose(terrain.sample(x, z).height, oracles.heights(mesh, x, z), atol=1e-6)


def test_a_few_points_mesh_only_the_cells_round_them(ramp):
    ramp.sample(3, 3)
    few = ramp.provider.cache.nbytes
    ramp.sample(np.arange(64), 3)
    assert 0 < few < ramp.provider.cache.nbytes / 10


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda t: t.sample(np.nan, 0), "x is NaN"),
        (lambda t: t.sample(0, [1, np.inf]), r"z\[1\] is inf"),
        (lambda t: t.sample(None, 0), "x must be numbers"),
        (lambda t: t.raycast((0, np.nan, 0), (0, 1, 0)), "origins.* is NaN"),
        (lambda t: t.raycast((0, 0, 0), (0, 0, 0)), "points nowhere"),
        (lambda t: t.raycast((0, 0), (0, 1)), r"each \(x, y, z\)"),
        (lambda t: t.raycast((0, 0, 0), (0, 1, 0), -1), "max_distance must be at least 0"),
        (lambda t: t.raycast((0, 0, 0), (0, 1, 0), include=["watr"]), "Did you mean 'water'"),
        (lambda t: t.mesh((9, 0, 0, 9)), "empty or reversed"),
        (lambda t: t.mesh((900, 0, 990, 9)), "outside the world"),
        (lambda t: t.mesh((0, 0, 9)), "must be 4 numbers"),
    ],
)
def test_bad_queries(ramp, ask, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        ask(ramp)


@pytest.mark.parametrize("cells", [1, 16, (2, 900)])
def test_a_tiny_world_has_a_start(make_world, cells):
    assert make_world(cells=cells).terrain.start == (0, 2, 0)


def test_a_mesh_too_large_for_memory_is_refused(make_world):
    with pytest.raises(hw.HeadwaterError, match="in parts"):
        make_world(cells="endless").terrain.mesh((-1e8, -1e8, 1e8, 1e8))


@pytest.mark.parametrize("east", [90, -90])
def test_a_wall_on_the_border_between_chunks_gives_its_top(make_world, east):
    world = make_world(
        shapes=[hw.shapes.Plateau([(0, -90), (east, -90), (east, 90), (0, 90)], 14, falloff=0)]
    )
    assert world.terrain.sample(0, 5).height == 14
    assert (world.terrain.sample(0, np.arange(-50, 50)).height == 14).all()
