from types import SimpleNamespace

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headwater as hw
from headwater.world.terrain.meshing.patch import Points, QuadPatch
from headwater.world.terrain.meshing.refine import refine_patch
from tests import oracles

EVERY_SIDE = {"band": {"step": 3, "levels": 10, "directional": False}}


def test_a_contour_is_a_curve_and_not_a_staircase(make_world):
    world = make_world("2.9 - length(x - 3, z + 5) / 50", terraces=EVERY_SIDE)  # a wall at radius 70
    places, _ = oracles.wall_heights(world.terrain.mesh((-90, -90, 90, 90)))
    away = places - (3, -5)
    assert np.abs(np.hypot(*away.T) - 70).max() < 0.05
    ring = places[np.argsort(np.arctan2(*away.T))]
    assert np.abs(np.diff(np.hypot(*(ring - (3, -5)).T))).max() < 0.03  # no tooth, from one point to the next
    assert np.hypot(*np.diff(ring, axis=0).T).max() < 1.3  # each edge has its midpoint


def test_midpoints_lie_on_a_cubic_and_not_on_the_chord(make_world):
    world = make_world("2.9 - length(x, z) / 5", terraces={"band": {**EVERY_SIDE["band"], "span": 1}})
    places, _ = oracles.wall_heights(world.terrain.mesh((-20, -20, 20, 20)))
    ring = places[np.argsort(np.arctan2(*places.T))]
    before, after = ring - np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0) - ring
    assert (np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]) > 1e-3).mean() > 0.9


def test_a_wall_takes_its_fraction_of_the_step_and_the_top_takes_the_rest(make_world):
    terrain = make_world("15.1 + x / 10", terraces=EVERY_SIDE).terrain
    np.testing.assert_allclose(oracles.wall_heights(terrain.mesh((-60, -9, 60, 9)))[1], 1.65, atol=1e-4)
    ground = terrain.sample([-5, 5, 25], 0.3).height
    np.testing.assert_allclose(np.diff(ground), [0.45, 0.9 + 1.65], atol=1e-4)


def test_walls_are_a_soil_rim_over_rock(make_world):
    mesh = make_world("15.1 + x / 10", terraces=EVERY_SIDE).terrain.mesh((5, -9, 25, 9))
    on_wall = mesh.normals[:, 1] == 0
    depth = mesh.positions[on_wall, 1].max() - mesh.positions[on_wall, 1]
    layer = np.array(mesh.layer_names)[mesh.layers[on_wall].argmax(axis=1)]
    assert set(zip(depth.round(2).tolist(), layer.tolist(), strict=True)) == {
        (0, "earth"),
        (0.5, "rock"),
        (1.65, "rock"),
    }
    assert (mesh.normals[on_wall, 0] == -1).all()
    np.testing.assert_allclose(mesh.layers.sum(axis=1), 1, atol=1e-6)


def test_a_hill_has_a_slope_side_and_walls_that_taper_towards_it(make_world):
    world = make_world("11.9 - length(x, z) / 10", terraces={"band": {}}, uphill=(1, 0))
    places, walls = oracles.wall_heights(world.terrain.mesh((-130, -130, 130, 130)))
    foot = np.hypot(*places.T) > 90
    eastness, walls = places[foot, 0] / 104, walls[foot]
    assert eastness.min() > -0.8  # climbing east, one meets no wall
    np.testing.assert_allclose(walls[eastness > 0.5], 1.65, atol=0.01)
    assert walls[eastness.argmin()] < 0.05


def test_a_narrow_summit_does_not_become_a_tower(make_world):
    band = {"band": {"step": 90, "levels": 1, "cliff_fraction": 0.82, "span": 56, "directional": False}}
    mesh = make_world("47 - length(x, z) / 3", terraces=band).terrain.mesh((-50, -50, 50, 50))
    assert mesh.positions[:, 1].max() < 50


def test_level_ground_keeps_two_triangles_a_cell(make_world):
    assert len(make_world(cells=40).terrain.mesh((-99, -99, 99, 99)).triangles) == 2 * 40 * 40


@settings(max_examples=40)
@given(
    st.integers(0, 999),
    st.sampled_from([0.5, 2.0, 3.3, 92.9]),
    st.sampled_from([1.5, 4, 30]),
    st.tuples(st.integers(1, 90), st.integers(1, 90)),
)
def test_rough_worlds_of_any_size_are_closed_and_unfolded(number, cell_size, cells_a_bump, cells):
    bands = {
        "low": {"step": 1, "levels": 8, "span": 4 * cell_size},
        "high": {"step": 9, "span": 4 * cell_size},
    }
    fields = {"height": f"9 + 14 * fbm({cell_size * cells_a_bump}, octaves=2)"}
    recipe = hw.Recipe("blank", seed=number, cell_size=cell_size, cells=cells, terraces=bands, fields=fields)
    with hw.World(recipe, workers=0) as world:
        x0, z0, x1, z1 = bounds = world.terrain.bounds
        mesh = world.terrain.mesh(bounds)
        x, z = oracles.open_edges(mesh)[:, :, ::2].transpose(2, 0, 1)
        assert ((x == x0) | (x == x1) | (z == z0) | (z == z1)).all()
        area = oracles.face_normals(mesh)[:, 1] / 2
        assert area.min() >= 0
        assert area.sum() == pytest.approx((x1 - x0) * (z1 - z0), rel=1e-9)
        x, z = np.random.default_rng(number).uniform((x0, z0), (x1, z1), (12, 2)).T
        x[0], z[0], x[1], z[1] = x0, z0, x1, z1
        np.testing.assert_allclose(world.terrain.sample(x, z).height, oracles.heights(mesh, x, z), atol=1e-3)


def test_a_wall_splits_where_its_upper_and_lower_sides_swap():
    """Two cells. Along their shared edge the west one falls from 3 to 0, and the east one stays at 1."""
    xz = np.array([[0, 0], [0, 2], [2, 0], [2, 0], [2, 2], [2, 2], [4, 2], [4, 0]], float)
    height = np.array([3, 0, 1, 3, 0, 1, 1, 1], np.float32)
    points = Points(
        xz, height, np.tile(np.float32([0, 1, 0]), (8, 1)), height * 0, np.int32([0, 1, 2, 2, 4, 4, 6, 7])
    )
    start, twin = np.int32([0, 1, 4, 3, 2, 5, 6, 7]), np.int32([-1, -1, 4, -1, 2, -1, -1, -1])
    patch = QuadPatch(points, start, twin, np.zeros(2, np.uint8), np.zeros(8, bool), np.ones(2, bool))
    built, _ = numba.njit(lambda patch: refine_patch(patch, (0.0, 0.0, 4.0, 2.0), (0.0, 0.0), 0.0, False))(
        patch
    )
    mesh = SimpleNamespace(positions=built.positions.astype(float), triangles=built.triangles)
    normals = oracles.face_normals(mesh)
    walls = normals[normals[:, 1] == 0] / 2
    np.testing.assert_allclose(sorted(walls[:, 0]), [-1 / 3, 4 / 3], atol=2e-3)  # one facing each way
    assert normals[:, 1].min() >= 0
    assert not (oracles.open_edges(mesh)[:, :, 2] % 2 != 0)[oracles.open_edges(mesh)[:, :, 0] == 2].any()


@pytest.mark.parametrize(
    ("base", "level"), [("continent", 0), ("continent", 3), ("valley", 0), ("tuscany", 1)]
)
def test_chunks_generated_together_have_the_bits_of_those_made_alone(make_world, base, level):
    terrain = make_world(base=base).terrain
    land, half = terrain.provider.pipeline, 45 * terrain.provider.grid.spacing(level)
    for draft in land.generate(
        terrain.provider.grid.blocks(oracles.square(*terrain.start[::2], half), level)
    ):
        together, alone = land.refine(draft), land.refine(*land.generate([draft.block]))
        for name in ("positions", "normals", "layers", "tints", "depths", "triangles"):
            assert np.array_equal(getattr(together, name), getattr(alone, name)), name
        assert all(map(np.array_equal, together.water or (), alone.water or ()))
        assert (together.water is None) == (alone.water is None)
