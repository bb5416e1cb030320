"""Coarse surfaces are kept compressed, and read like any other."""

import dataclasses

import numpy as np
import pytest

import headwater as hw
from headwater.components.chunk import Block

EXACT = "positions", "layers", "tints", "depths", "triangles", "outline"


@pytest.fixture(scope="module")
def pair():
    with hw.World(workers=0) as world:
        provider, (x, _, z) = world.terrain.provider, world.terrain.start
        block = Block(4, int(x // 1024), int(z // 1024))
        yield provider.uncached(block), provider.surface(block)


def test_a_coarse_surface_takes_under_a_third_of_the_memory_and_loses_only_the_fine_bits_of_normals(pair):
    plain, kept = pair
    assert kept.nbytes < plain.nbytes / 3
    for name in EXACT:
        np.testing.assert_array_equal(getattr(kept, name), getattr(plain, name), strict=True)
    assert plain.water.own == kept.water.own > 0
    for ours, theirs in zip(kept.water[:2], plain.water[:2], strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert np.abs(kept.normals - plain.normals).max() < 0.008
    np.testing.assert_allclose(np.linalg.norm(kept.normals, axis=1), 1, atol=1e-6)


def test_a_plugin_can_make_a_changed_copy_of_one(pair):
    _, kept = pair
    raised = dataclasses.replace(kept, positions=kept.positions + np.float32([0, 5, 0]))
    raised.conform(kept.layers.shape[1])
    np.testing.assert_allclose(raised.positions[:, 1], kept.positions[:, 1] + 5)
    np.testing.assert_array_equal(raised.colors, kept.colors)
