"""Marching cubes on arrays, against geometry and scikit-image."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import measure

from headwater.world.terrain.density.marching_cubes import march, stacked
from tests import oracles

Y, Z, X = np.mgrid[:64, :64, :64] - np.array([31.3, 32.1, 31.6])[:, None, None, None]


def meshed(values, first=(0, 0, 0)):
    marched = march(np.ascontiguousarray(values, np.float32), first)
    return SimpleNamespace(positions=marched.places, triangles=marched.triangles)


def area(mesh):
    return np.linalg.norm(oracles.face_normals(mesh), axis=1).sum() / 2


def assert_sound(mesh):
    assert len(oracles.open_edges(mesh)) == 0
    assert oracles.most_faces_on_an_edge(mesh) == 2
    assert np.linalg.norm(oracles.face_normals(mesh), axis=1).min() > 0


@pytest.mark.parametrize(
    ("values", "genus", "volume"),
    [
        (20 - np.sqrt(X**2 + Y**2 + Z**2), 0, 4 / 3 * np.pi * 20**3),
        (9 - np.hypot(np.hypot(X, Z) - 20, Y), 1, 2 * np.pi**2 * 20 * 9**2),
    ],
    ids=["sphere", "torus"],
)
def test_a_solid_is_closed_with_its_genus_and_volume(values, genus, volume):
    mesh = meshed(values)
    assert_sound(mesh)
    assert len(np.unique(mesh.positions, axis=0)) == len(mesh.positions)
    assert len(mesh.positions) - len(mesh.triangles) / 2 == 2 - 2 * genus
    assert oracles.volume(mesh) == pytest.approx(volume, rel=0.01)


def test_every_case_closes_however_its_ambiguous_faces_fall():
    random = np.random.default_rng(0)
    signs = np.array(list(itertools.product((-1, 1), repeat=8))).reshape(-1, 2, 2, 2).repeat(60, axis=0)
    cubes = signs * random.uniform(0.05, 1, signs.shape)
    assert_sound(
        meshed(np.pad(cubes, ((0, 0), (1, 1), (1, 1), (1, 1)), constant_values=-1).reshape(-1, 4, 4))
    )


@pytest.mark.parametrize("ties", [False, True])
def test_random_densities_leave_no_open_edge_across_borders(seed, ties):
    random = np.random.default_rng(list(str(seed).encode()))
    values = random.integers(-2, 3, (31, 31, 31)) if ties else random.normal(size=(31, 31, 31))
    values = np.pad(values, 1, constant_values=-1)
    parts = [
        meshed(values[y : y + 17, z : z + 17, x : x + 17], (x - 500, y - 16, z + 10**6))
        for x, y, z in itertools.product((0, 16), repeat=3)
    ]
    firsts = np.cumsum([0, *(len(part.positions) for part in parts)])
    assert_sound(
        SimpleNamespace(
            positions=np.vstack([part.positions for part in parts]),
            triangles=np.vstack([part.triangles + first for part, first in zip(parts, firsts, strict=False)]),
        )
    )


@pytest.mark.parametrize(("blur", "tolerance"), [(0, 0.02), (1, 0.005), (3, 0.001)])
def test_the_area_is_that_of_scikit_image(seed, blur, tolerance):
    values = gaussian_filter(np.random.default_rng(list(str(seed).encode())).normal(size=(80, 80, 80)), blur)
    theirs = measure.mesh_surface_area(*measure.marching_cubes(values, 0)[:2])
    assert area(meshed(values)) == pytest.approx(theirs, rel=tolerance)


def test_stacked_volumes_weld_to_the_very_mesh_of_the_whole():
    values = np.random.default_rng(1).normal(size=(25, 9, 9)).astype(np.float32)
    whole, parts = march(values), stacked([march(values[y : y + 9], (0, y, 0)) for y in (0, 8, 16)])
    assert np.array_equal(parts.places, whole.places)
    assert np.array_equal(parts.triangles, whole.triangles)
