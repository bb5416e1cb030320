"""Scenery beyond the edge of land that is high there: its mirror image, coarser and lower with distance."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float64Array, Int32Array, Region
from headwater.components.chunk import CHUNK_CELLS, COARSEST_LEVEL
from headwater.components.surface import Surface
from headwater.components.viewer import Viewer
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.stages.shapes import BroadHeight
from headwater.world.terrain.terrain import Terrain

_HIGH = 30.0  # metres above the sea; a lower edge passes for a shore
_MOST_POINTS, _FEWEST_POINTS, _GROWTH = 2048, 160, 1.13  # round a loop; and of the step from one to the next
_REACH, _FARTHEST_SIGHT = 40_000.0, 60_000.0
_SECTORS, _CHUNKS_ACROSS = 16, 6


class Sector(NamedTuple):
    surface: Surface
    wash: ByteArray
    edge: Region  # the part of the world's edge that it joins


def sight_in(terrain: Terrain) -> float:
    """Return how far a player should see. A heightmap is high all over, so its far side must be there too."""
    heightmap = terrain.parts[Blueprint].heightmap
    return max(Viewer().distance, min(max(heightmap.size), _FARTHEST_SIGHT) if heightmap else 0.0)


def surround_of(terrain: Terrain) -> Iterator[Sector]:
    if not (terrain.bounds and terrain.parts[Mesher].terraced):
        return
    (low, high), land = np.reshape(terrain.bounds, (2, 2)), terrain.parts[BroadHeight]
    if land.at(_loop(low, high, 256).T.copy()).max() < terrain.sea_level + _HIGH:
        return
    step = max(2 * (high - low).sum() / _MOST_POINTS, terrain.cell_size)
    aways = [-step, 0.0]  # the first loop is under the ground, and closes any gap to it
    while aways[-1] < _REACH:
        aways.append(aways[-1] + step * _GROWTH ** (len(aways) - 2))
    counts = [
        max(round((2 * (high - low).sum() + 8 * away) / max(gap, step)), _FEWEST_POINTS)
        for away, gap in zip(aways, np.diff(aways, prepend=-step), strict=True)
    ]
    places = np.vstack([_loop(low - a, high + a, n) for a, n in zip(aways, counts, strict=True)])
    away, turn = np.repeat(aways, counts), np.concatenate([np.arange(n) / n for n in counts])
    mirrored = high - np.abs((places - low) % (2 * (high - low)) - (high - low))
    heights = land.at(mirrored.T.copy())
    on_edge = (away == 0, mirrored[away == 0].clip(low + 1e-3, high - 1e-3))
    heights[on_edge[0]] = terrain.sample(*on_edge[1].T).height - 0.3
    heights[away < 0] -= 2 * step
    heights += (terrain.sea_level - 60 - heights) * smoothstep_array(away, 0.5 * _REACH, aways[-1])
    positions, triangles = np.column_stack([places[:, 0], heights, places[:, 1]]), _stitched(counts)
    normals, (layers, tints, wash) = _normals(positions, triangles), _paint(terrain, mirrored)
    sectors = (turn[triangles[:, 0]] * _SECTORS).astype(np.int64)
    for sector in range(_SECTORS):
        used, faces = np.unique(triangles[sectors == sector], return_inverse=True)
        own, edge = positions[used].astype(np.float32), places[used][away[used] == 0]
        arrays = normals[used], layers[used], tints[used], np.full(len(used), -1, np.float32)
        mesh = faces.reshape(-1, 3).astype(np.int32), faces.size // 3, np.zeros((0, 2), np.int32)
        surface = Surface((0.0, 0.0, 0.0), own, *arrays, *mesh, own[:, 1].min(), own[:, 1].max(), 0.0)
        yield Sector(surface, wash[used], (*edge.min(axis=0).tolist(), *edge.max(axis=0).tolist()))


def _loop(low: Float64Array, high: Float64Array, count: int) -> Float64Array:
    """Return about evenly spaced points round a rectangle, clockwise on the map, with its corners."""
    corners = np.array([low, (high[0], low[1]), high, (low[0], high[1]), low])
    ends = np.round(np.cumsum([0, *np.tile(high - low, 2)]) / (2 * (high - low).sum()) * count)
    return np.column_stack([np.interp(np.arange(count), ends, axis) for axis in corners.T])


def _stitched(counts: list[int]) -> Int32Array:
    """Return the triangles between each loop and the next. Each side of either takes a point of the other."""
    triangles, starts = [], np.cumsum([0, *counts])
    for first, second, inner, outer in zip(starts, starts[1:], counts, counts[1:], strict=False):
        i, j = np.arange(inner), np.arange(outer)
        across = ((i + 1) * outer - 1) // inner, (j + 1) * inner // outer
        triangles.append(np.column_stack([first + i, first + (i + 1) % inner, second + across[0] % outer]))
        triangles.append(np.column_stack([second + j, first + across[1] % inner, second + (j + 1) % outer]))
    return np.vstack(triangles).astype(np.int32)


def _normals(positions: Float64Array, triangles: Int32Array) -> np.ndarray:
    a, b, c = positions[triangles.T]
    normals = np.zeros_like(positions)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    return (normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)).astype(np.float32)  # type: ignore[no-any-return]


def _paint(terrain: Terrain, places: Float64Array) -> list[ByteArray]:
    """Return the layers, tints and plants' wash that coarse ground has nearest to some places."""
    assert terrain.bounds
    low, high = np.reshape(terrain.bounds, (2, 2))
    cells = (high - low).max() / terrain.cell_size / CHUNK_CELLS / _CHUNKS_ACROSS
    level = min(max(math.ceil(math.log2(cells)), 0), COARSEST_LEVEL)
    pitch, width = terrain.cell_size * 2**level, len(terrain.provider.layer_names)
    pitch = max(pitch, (high - low).max() / 1024)
    grid = np.zeros((*((high - low) / pitch + 2).astype(int), width + 8), np.uint8)
    for chunk in terrain.chunks(terrain.bounds, level):
        surface = terrain.surface(chunk)
        wash = terrain.planter.plants(chunk.block, surface, 0, None).wash
        at = (surface.positions[:, ::2] + surface.origin[::2]).clip(low, high)
        grid[tuple(((at - low) / pitch + 0.5).astype(int).T)] = np.hstack(
            [surface.layers, surface.tints, wash]
        )
    found = grid[tuple(((places - low) / pitch + 0.5).astype(int).T)]
    found[~found.any(axis=1)] = np.median(found, axis=0)  # where a wall has moved the vertices
    return [np.ascontiguousarray(part) for part in np.split(found, [width, width + 4], axis=1)]
