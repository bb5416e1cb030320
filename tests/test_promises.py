"""The five promises, on every preset."""

import itertools
import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import headwater as hw
from headwater.world.assembly.builder import load_plugins
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.workers import Workers
from tests import oracles
from tests.places import tallest_cliff

PRESETS = sorted(load_plugins(()).presets)
FAR = 1_000_000


@pytest.fixture(params=[*PRESETS, "park, 1,000 km out"])
def recipe(request, seed):
    if request.param in PRESETS:
        return hw.Recipe(request.param, seed=seed)
    return hw.Recipe("park", seed=seed, start=(0.6 * FAR + 0.3, -0.8 * FAR))


@pytest.fixture
def world(recipe):
    with hw.World(recipe, workers=2) as world:
        yield world


def regions(terrain, half):
    """`half` is in cells. A graph does not fill the corners of its bounds."""
    half *= terrain.cell_size
    centres = [terrain.start[::2], tallest_cliff(terrain), (0, 0)]
    if terrain.parts[Settings].graph:
        return [oracles.square(*np.clip(centre, -60, 60), min(half, 70)) for centre in centres]
    if terrain.bounds:
        centres += itertools.product(*(np.reshape(terrain.bounds, (2, 2)) + np.array([[half], [-half]])).T)
    return [oracles.square(*centre, half) for centre in centres]


@pytest.mark.few("continent", "island", "valley", "km out")
def test_sample_agrees_with_brute_force_rays_on_the_mesh(world):
    terrain, random = world.terrain, np.random.default_rng(0)
    for x0, z0, x1, z1 in regions(terrain, 20):
        mesh = terrain.mesh((x0, z0, x1, z1))
        x, z = random.uniform(x0, x1, 150), random.uniform(z0, z1, 150)
        x[:40], z[20:60] = np.round(x[:40] / 2) * 2, np.round(z[20:60] / 2) * 2  # on cells' edges and corners
        x[60:64], z[60:64] = (x0, x0, x1, x1), (z0, z1, z0, z1)
        x, z = np.clip(x, x0, x1), np.clip(z, z0, z1)
        assert np.abs(terrain.sample(x, z).height - oracles.heights(mesh, x, z)).max() < 1e-3


@pytest.mark.few("island", "valley", "wilds")
def test_sample_gives_the_top_of_a_wall_on_its_very_line(world):
    x, y, z = world.terrain.mesh(regions(world.terrain, 50)[1]).positions.T
    assert (world.terrain.sample(x, z).height >= y - 1e-6).all()


@pytest.mark.few("island", "arches", "wilds")
def test_raycast_agrees_with_brute_force(world):
    terrain, random = world.terrain, np.random.default_rng(1)
    for x, z in (terrain.start[::2], tallest_cliff(terrain)):
        origins = random.uniform(-25, 25, (80, 3)) + np.array([x, 0, z])
        origins[:, 1] = terrain.sample(origins[:, 0], origins[:, 2]).height + random.uniform(0.1, 20, 80)
        directions = random.normal(size=(80, 3))
        directions[:6] = np.vstack([np.eye(3), -np.eye(3)])
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        expected = oracles.ray_distances(terrain.mesh(oracles.square(x, z, 86)), origins, directions)
        expected[expected > 60] = np.inf
        assert 10 < np.isfinite(expected).sum() < 70
        hit = terrain.raycast(origins, directions, max_distance=60, include=["ground"])
        np.testing.assert_allclose(hit.distance, expected, atol=1e-6)


@pytest.mark.few("continent", "island", "arches", "km out")
def test_the_ground_is_closed_and_no_face_is_folded(world):
    density = world.terrain.parts[Settings].density
    for region in regions(world.terrain, 110):
        mesh = world.terrain.mesh(region)
        assert oracles.open_edges_inside(mesh, region) == 0
        normals = oracles.face_normals(mesh)
        assert np.linalg.norm(normals, axis=1).min() > 0
        if density and not density.smooth:  # a face may be a roof, but no edge has more than two
            assert oracles.most_faces_on_an_edge(mesh) == 2
        else:
            assert normals[:, 1].min() >= 0


def streamed_digest(recipe, workers):
    with hw.World(recipe, workers=workers) as world:
        x, _, z = start = world.terrain.start
        world.spawn(hw.Transform(start), hw.Viewer(cell_pixels=14 if recipe.base == "continent" else 40))
        world.settle()
        shown = [(chunk.block, s.positions.tobytes()) for _, chunk, s in world.query(hw.Chunk, hw.Surface)]
        return sorted(shown), oracles.digest(world.terrain.mesh(oracles.square(x, z, 150)))


@pytest.mark.few("island", "arches", "wilds")
def test_workers_change_no_bit(recipe):
    assert streamed_digest(recipe, 1) == streamed_digest(recipe, 2) == streamed_digest(recipe, 8)


@pytest.mark.few("island", "valley", "km out")
def test_the_cache_and_the_size_of_a_query_change_no_bit(world, recipe):
    x, z = (
        np.random.default_rng(2).uniform(-30, 30, (2, 200)) + np.array(tallest_cliff(world.terrain))[:, None]
    )
    x[:50], z[:50] = np.round(x[:50] / 2) * 2, np.round(z[:50] / 2) * 2
    together = world.terrain.sample(x, z)
    with hw.World(recipe, cache_mb=0) as forgetful:
        singly = [forgetful.terrain.sample(*point) for point in zip(x, z, strict=True)]
        assert [ground.layer for ground in singly[::5]] == together.layer[::5].tolist()
    assert [ground.height for ground in singly] == together.height.tolist()
    assert [ground.normal.tolist() for ground in singly] == together.normal.tolist()


NOISE_AND_GROUND = """
import sys
import headwater as hw
from tests import oracles, places
for basis in "perlin", "opensimplex2s":
    print(hw.noise.fbm(range(40), 0.5, y=0.3, frequency=0.13, basis=basis).tolist())
print(oracles.digest(hw.World("wilds").terrain.mesh((-100, -300, 300, 460))))
"""
EVERY_PRESET = """
terrain = hw.World("continent", seed="fjord").terrain
print(terrain.start)
for centre in terrain.start[::2], places.tallest_cliff(terrain):
    print(oracles.digest(terrain.mesh(oracles.square(*centre, 200))))
    print(oracles.instances_digest(terrain.instances(oracles.square(*centre, 60))))
for name in sys.argv[1:]:
    world = hw.World(name)
    world.edit(hw.brushes.Smooth((30, -10), 20))
    if name in ("arches", "park"):
        world.edit(hw.shapes.Tunnel([(0, 3, 0), (20, 1, -30), (-10, 5, -60)]))
    near = oracles.square(*world.terrain.start[::2], 25)
    print(near, oracles.instances_digest(world.terrain.instances(near)))
    print(oracles.digest(world.terrain.mesh((-100, -300, 300, 460))))
print(oracles.digest(hw.World("park").terrain.mesh(oracles.square(6e5, -8e5, 200))))
"""
NARROW_KERNELS = {"NUMBA_CPU_NAME": "generic"}  # so each kernel that runs is compiled again


@pytest.mark.parametrize(
    ("more", "kernels"),
    [
        pytest.param(EVERY_PRESET, {}, id="every preset in NumPy"),
        pytest.param("", NARROW_KERNELS, id="noise and ground in kernels"),
        pytest.param(EVERY_PRESET, NARROW_KERNELS, id="every preset in kernels", marks=pytest.mark.full),
    ],
)
@pytest.mark.few("noise and ground")
def test_the_hash_seed_and_the_vector_width_change_no_bit(more, kernels):
    def fingerprint(**environment):
        command, root = [sys.executable, "-c", NOISE_AND_GROUND + more, *PRESETS], Path(__file__).parents[1]
        return subprocess.check_output(command, env=os.environ | environment, cwd=root)

    narrow = kernels | {"NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}
    assert fingerprint(PYTHONHASHSEED="1") == fingerprint(PYTHONHASHSEED="2", **narrow)


@dataclass
class Footstep:
    number: int


def play(world, streaming):
    """A walk that spawns entities as it goes. Returns all that gameplay could see."""
    walker = hw.Walker(move=(25.0, -18.0))
    player = world.spawn(hw.Transform(world.terrain.start), walker, *([hw.Viewer()] if streaming else []))
    position, seen = world.get(player, hw.Transform).position, []
    for step in range(400):
        walker.jump = step % 50 == 0
        world.tick(1 / 60)
        assert not oracles.is_in_rock(world.terrain, position + np.array([0, 1e-4, 0]))
        seen.append((world.spawn(Footstep(step)), *position))
    return seen, [entity for entity, _ in world.query(Footstep)]


@pytest.mark.few("island", "wilds")
def test_nobody_falls_and_nothing_waits_with_workers_stalled(world, recipe):
    gate = threading.Event()
    with hw.World(recipe, workers=2) as stalled:
        try:
            for _ in range(2):
                stalled.resource(Workers).submit(gate.wait)
            seen = play(stalled, streaming=True)
            assert list(stalled.query(hw.Chunk))
            assert not list(stalled.query(hw.Surface))
        finally:
            gate.set()
    assert seen == play(world, streaming=True)


@pytest.mark.seeds(2)
@pytest.mark.few("continent", "arches")
def test_gameplay_is_the_same_with_no_streaming_at_all(world, recipe):
    with hw.World(recipe, workers=0) as server:
        assert play(server, streaming=False) == play(world, streaming=True)
