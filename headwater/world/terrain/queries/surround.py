"""Coarse land to look at: a ring round a region, or a patch over one.

Beyond the edge of a world that is high there, it is that world's mirror image, and sinks with distance.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array, Int32Array, Region
from headwater.components.chunk import CHUNK_CELLS, COARSEST_LEVEL, Block
from headwater.world.fields.grids import Samples
from headwater.world.fields.heightmap import Heightmap
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.terrain.chunks.planter import Planter
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.queries.ground import ground_at
from headwater.world.terrain.stages.shapes import BroadHeight

_HIGH, _SEA_BED = (
    30.0,
    -60.0,
)  # metres above the sea. An edge that is lower than the first passes for a shore.
_MOST_POINTS, _FEWEST_POINTS, _GROWTH = 2048, 240, 1.07  # round a loop; and of the step from one to the next


class Scenery(NamedTuple):
    """Triangles in world space, with the rows of `Surface` and the plants' wash."""

    positions: Float64Array
    triangles: Int32Array
    normals: Float32Array
    layers: ByteArray
    tints: ByteArray
    wash: ByteArray


def has_high_edge(planter: Planter) -> bool:
    provider, (low, high) = planter.provider, np.reshape(planter.provider.grid.bounds, (2, 2))
    is_bounded = bool(np.isfinite(low).all())
    return (
        is_bounded
        and provider.parts[BroadHeight].at(_loop(low, high, 256).T.copy()).max() > provider.sea_level + _HIGH
    )


def ring_round(planter: Planter, region: Region, reach: float, rough: bool = False) -> Scenery:
    """Return the land within `reach` of a region, as loops that grow coarser outwards.

    It meets the region's edge, unless it may be `rough` and that would solve provinces.
    """
    provider, (low, high) = planter.provider, np.reshape(region, (2, 2))
    step = max(2 * (high - low).sum() / _MOST_POINTS, 2 * provider.grid.cell_size)
    aways = [
        -min(step, (high - low).min() / 4),
        0.0,
    ]  # the first loop is under the ground, and closes any gap to it
    while aways[-1] < reach:
        aways.append(aways[-1] + step * _GROWTH ** (len(aways) - 2))
    gaps = np.maximum(np.diff(aways, prepend=-step), step)
    counts = (
        np.maximum((2 * (high - low).sum() + 8 * np.array(aways)) // gaps, _FEWEST_POINTS)
        .astype(int)
        .tolist()
    )
    places = np.vstack([_loop(low - a, high + a, n) for a, n in zip(aways, counts, strict=True)])
    (first, last), away, within = np.reshape(provider.grid.bounds, (2, 2)), np.repeat(aways, counts), places
    if is_high := has_high_edge(planter):
        within = last - np.abs((places - first) % (2 * (last - first)) - (last - first))
    within = within.clip(first + 1e-3, last - 1e-3)
    heights, *paint = _read(planter, within, np.repeat(gaps, counts))
    if not (rough and provider.provinces):
        edge = ground_at(provider, within[away == 0, 0], within[away == 0, 1], None).height - 0.3
        heights[away == 0] = np.where(np.isnan(edge), heights[away == 0], edge)
    heights[away < 0] -= 2 * step
    beyond = np.abs(places - places.clip(first, last)).max(axis=1)
    sunk = smoothstep_array(beyond, 0.5 * reach, reach) if is_high else smoothstep_array(beyond, 0.0, 200.0)
    heights += (provider.sea_level + _SEA_BED - heights) * sunk
    positions, triangles = np.insert(places, 1, heights, axis=1), _stitched(counts)
    return Scenery(positions, triangles, _normals(positions, triangles), *paint)


def patches_over(planter: Planter, regions: Float64Array, cells: int) -> Iterator[Scenery]:
    """Yield a grid of `cells` along a side over each region, with a skirt round it."""
    shares = np.pad(np.linspace(0, 1, cells + 1), 1, "edge")
    grid = np.stack(np.meshgrid(shares, shares), axis=-1).reshape(-1, 2)
    side, is_skirt = len(shares), np.pad(np.zeros((cells + 1,) * 2, bool), 1, constant_values=True).ravel()
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = (corners + np.array([0, side, side + 1, 0, side + 1, 1])).reshape(-1, 3).astype(np.int32)
    first, last = np.reshape(planter.provider.grid.bounds, (2, 2))
    for low, high in regions.reshape(-1, 2, 2):
        places, step = low + grid * (high - low), (high - low).max() / cells
        heights, *paint = _read(planter, places.clip(first + 1e-3, last - 1e-3), np.full(len(places), step))
        normals = _normals(np.insert(places, 1, heights, axis=1), triangles)
        normals[~normals.any(axis=1), 1] = 1
        yield Scenery(np.insert(places, 1, heights - 2 * step * is_skirt, axis=1), triangles, normals, *paint)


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


def _read(planter: Planter, places: Float64Array, steps: Float64Array) -> list[Any]:
    """Return the heights, layers, tints and wash at some places, each from cells about `steps` wide."""
    provider, grid, width = planter.provider, planter.provider.grid, len(planter.provider.layer_names)
    steps = np.maximum(steps, provider.pipeline.horizon_spacing) if provider.provinces else steps
    levels = np.ceil(np.log2(steps / grid.cell_size)).clip(1, COARSEST_LEVEL).astype(np.int64)
    sides = CHUNK_CELLS * grid.cell_size * 2.0**levels
    keys = np.column_stack([levels, (places - (grid.offset_x, grid.offset_z)) // sides[:, None]]).astype(
        np.int64
    )
    blocks, owners = np.unique(keys, axis=0, return_inverse=True)
    heights, paint = np.empty(len(places)), np.empty((len(places), width + 8), np.uint8)
    for number, key in enumerate(blocks.tolist()):
        block, own = Block(*key), np.flatnonzero(owners == number)
        (x0, z0, x1, z1), spacing, surface = (
            grid.square(block),
            grid.spacing(block.level),
            provider.surface(block),
        )
        lattice = Samples(spacing, 0.0, x0, z0, -1, -1, CHUNK_CELLS + 3, CHUNK_CELLS + 3)
        found = provider.pipeline.parts_at(spacing)[Mesher].heights(
            lattice, provider.edits.over(lattice.region(0.0))
        )
        land = Heightmap(
            np.nan_to_num(found, nan=provider.sea_level + _SEA_BED).astype(np.float32), (spacing, spacing)
        )
        heights[own] = land(places[own, 0] - (x0 + x1) / 2, places[own, 1] - (z0 + z1) / 2)
        rows = np.hstack([surface.layers, surface.tints, planter.plants(block, surface, 0, None).wash])
        # Each cell's corner takes the highest vertex near it, or with none, the commonest paint.
        table, order = (
            np.empty((CHUNK_CELLS + 1, CHUNK_CELLS + 1, width + 8), np.uint8),
            np.argsort(surface.positions[:, 1]),
        )
        table[:] = np.median(rows, axis=0) if len(rows) else 128
        vertices = surface.positions[order, ::2] + surface.origin[::2]
        here, there = (
            np.rint((each - (x0, z0)) / spacing).clip(0, CHUNK_CELLS).astype(int).T
            for each in (vertices, places[own])
        )
        table[tuple(here)] = rows[order]
        paint[own] = table[tuple(there)]
    return [heights, *map(np.ascontiguousarray, np.split(paint, [width, width + 4], axis=1))]
