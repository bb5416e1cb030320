"""Scenery beyond the edge of land that is high there, in sectors that can each be culled."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Region
from headwater.components.surface import Surface
from headwater.components.viewer import Viewer
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.queries.surround import has_high_edge, ring_round
from headwater.world.terrain.terrain import Terrain

_REACH, _FARTHEST_SIGHT, _SECTORS = 40_000.0, 60_000.0, 16


class Sector(NamedTuple):
    surface: Surface
    wash: ByteArray
    edge: Region  # the part of the world's edge that it joins


def sight_in(terrain: Terrain) -> float:
    """Return how far a player should see. A heightmap is high all over, so its far side must be there too."""
    heightmap = terrain.parts[Blueprint].heightmap
    return max(Viewer().distance, min(max(heightmap.size), _FARTHEST_SIGHT) if heightmap else 0.0)


def surround_of(terrain: Terrain) -> Iterator[Sector]:
    if not (terrain.bounds and terrain.parts[Mesher].terraced and has_high_edge(terrain.planter)):
        return
    ring, (low, high) = (
        ring_round(terrain.planter, terrain.bounds, _REACH),
        np.reshape(terrain.bounds, (2, 2)),
    )
    x, z = (ring.positions[ring.triangles[:, 0], ::2] - (low + high) / 2).T
    sectors = np.floor(np.arctan2(z, x) / (2 * np.pi) * _SECTORS) % _SECTORS
    for sector in np.unique(sectors):
        used, faces = np.unique(ring.triangles[sectors == sector], return_inverse=True)
        own, edge = ring.positions[used].astype(np.float32), ring.positions[used, ::2].clip(low, high)
        arrays = ring.normals[used], ring.layers[used], ring.tints[used], np.full(len(used), -1, np.float32)
        mesh = faces.reshape(-1, 3).astype(np.int32), faces.size // 3, np.zeros((0, 2), np.int32)
        surface = Surface((0.0, 0.0, 0.0), own, *arrays, *mesh, own[:, 1].min(), own[:, 1].max(), 0.0)
        yield Sector(surface, ring.wash[used], (*edge.min(axis=0).tolist(), *edge.max(axis=0).tolist()))
