"""The five promises, on real continents."""

import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import headwater as hw
from headwater.world.workers import Workers
from tests import oracles
from tests.places import tallest_cliff


def regions(terrain, half):
    x, _, z = terrain.start
    edge = 7000 - half
    corners = [(sx * edge, sz * edge) for sx in (-1, 1) for sz in (-1, 1)]
    return [oracles.square(*centre, half) for centre in [(x, z), tallest_cliff(terrain), (0, 0), *corners]]


def test_sample_agrees_with_brute_force_rays_on_the_mesh(continent):
    terrain, random = continent.terrain, np.random.default_rng(0)
    for x0, z0, x1, z1 in regions(terrain, 40):
        mesh = terrain.mesh((x0, z0, x1, z1))
        x, z = random.uniform(x0, x1, 150), random.uniform(z0, z1, 150)
        x[:40], z[20:60] = np.round(x[:40] / 2) * 2, np.round(z[20:60] / 2) * 2  # on cells' edges and corners
        x[60:64], z[60:64] = (x0, x0, x1, x1), (z0, z1, z0, z1)
        x, z = np.clip(x, x0, x1), np.clip(z, z0, z1)
        assert np.abs(terrain.sample(x, z).height - oracles.heights(mesh, x, z)).max() < 1e-3


def test_sample_gives_the_top_of_a_wall_on_its_very_line(continent):
    region = oracles.square(*tallest_cliff(continent.terrain), 100)
    x, y, z = continent.terrain.mesh(region).positions.T
    assert (continent.terrain.sample(x, z).height >= y - 1e-6).all()


def test_raycast_agrees_with_brute_force(continent):
    terrain, random = continent.terrain, np.random.default_rng(1)
    for x, z in (terrain.start[::2], tallest_cliff(terrain)):
        origins = random.uniform(-25, 25, (80, 3)) + np.array([x, 0, z])
        origins[:, 1] = terrain.sample(origins[:, 0], origins[:, 2]).height + random.uniform(0.1, 20, 80)
        directions = random.normal(size=(80, 3))
        directions[:6] = np.vstack([np.eye(3), -np.eye(3)])
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        expected = oracles.ray_distances(terrain.mesh(oracles.square(x, z, 90)), origins, directions)
        expected[expected > 60] = np.inf
        assert 10 < np.isfinite(expected).sum() < 70
        hit = terrain.raycast(origins, directions, max_distance=60, include=["ground"])
        np.testing.assert_allclose(hit.distance, expected, atol=1e-6)


def test_the_ground_is_closed_and_no_face_is_folded(continent):
    for region in regions(continent.terrain, 220):
        mesh = continent.terrain.mesh(region)
        assert oracles.open_edges_inside(mesh, region) == 0
        normals = oracles.face_normals(mesh)
        assert normals[:, 1].min() >= 0
        assert np.linalg.norm(normals, axis=1).min() > 0


def streamed_digest(seed, workers):
    with hw.World("continent", seed=seed, workers=workers) as world:
        x, _, z = start = world.terrain.start
        world.spawn(hw.Transform(start), hw.Viewer(cell_pixels=14))
        world.settle()
        shown = [(chunk.block, s.positions.tobytes()) for _, chunk, s in world.query(hw.Chunk, hw.Surface)]
        return sorted(shown), oracles.digest(world.terrain.mesh(oracles.square(x, z, 150)))


def test_workers_change_no_bit(seed):
    assert streamed_digest(seed, 1) == streamed_digest(seed, 2) == streamed_digest(seed, 8)


def test_the_cache_and_the_size_of_a_query_change_no_bit(continent, seed):
    x, z = (
        np.random.default_rng(2).uniform(-30, 30, (2, 200))
        + np.array(tallest_cliff(continent.terrain))[:, None]
    )
    x[:50], z[:50] = np.round(x[:50] / 2) * 2, np.round(z[:50] / 2) * 2
    together = continent.terrain.sample(x, z)
    with hw.World("continent", seed=seed, cache_mb=0) as forgetful:
        singly = [forgetful.terrain.sample(*point) for point in zip(x, z, strict=True)]
    assert [ground.height for ground in singly] == together.height.tolist()
    assert [ground.normal.tolist() for ground in singly] == together.normal.tolist()


FINGERPRINT = """
import headwater as hw
from tests import oracles, places
terrain = hw.World("continent", seed="fjord").terrain
print(terrain.start)
for centre in terrain.start[::2], places.tallest_cliff(terrain):
    print(oracles.digest(terrain.mesh(oracles.square(*centre, 200))))
    print(oracles.instances_digest(terrain.instances(oracles.square(*centre, 60))))
for name in "valley", "island":
    world = hw.World(name)
    world.edit(hw.brushes.Smooth((30, -10), 20))
    print(oracles.digest(world.terrain.mesh((-100, -300, 300, 460))))
for basis in "perlin", "opensimplex2s":
    print(hw.noise.fbm(range(40), 0.5, y=0.3, frequency=0.13, basis=basis).tolist())
"""


def test_the_hash_seed_and_the_vector_width_change_no_bit():
    def fingerprint(**environment):
        command, root = [sys.executable, "-c", FINGERPRINT], Path(__file__).parents[1]
        return subprocess.check_output(command, env=os.environ | environment, cwd=root)

    narrow = {"NUMBA_CPU_NAME": "generic", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}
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
        assert position[1] >= world.terrain.sample(position[0], position[2]).height - 1e-6
        seen.append((world.spawn(Footstep(step)), *position))
    return seen, [entity for entity, _ in world.query(Footstep)]


def test_nobody_falls_and_nothing_waits_with_workers_stalled(continent, seed):
    gate = threading.Event()
    with hw.World("continent", seed=seed, workers=2) as stalled:
        try:
            for _ in range(2):
                stalled.resource(Workers).submit(gate.wait)
            seen = play(stalled, streaming=True)
            assert list(stalled.query(hw.Chunk))
            assert not list(stalled.query(hw.Surface))
        finally:
            gate.set()
    assert seen == play(continent, streaming=True)


@pytest.mark.seeds(2)
def test_gameplay_is_the_same_with_no_streaming_at_all(continent, seed):
    with hw.World("continent", seed=seed, workers=0) as server:
        assert play(server, streaming=False) == play(continent, streaming=True)
