"""The ground under points."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array, Int64Array
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.components.surface import TriangleIndex
from headwater.errors import HeadwaterError
from headwater.world.geometry.triangles import (
    barycentric,
    corners,
    dot,
    floor_under,
    interpolate,
    unit_normal,
)
from headwater.world.runtime.kernels import brief_kernel, routine, u32
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.queries.point_groups import cells_under, group_by_block

# For a few points on unloaded ground, only blocks this small are meshed. More would cost as much as a chunk.
_SMALL_BLOCK, _MOST_SMALL_BLOCKS = 4, 2
# Many scattered points have only their own cells meshed, together. The last bounds their memory.
_FEWEST_SPOTS, _MOST_SPOTS_IN_CHUNK, _SPOTS_AT_ONCE = 4, 16, 2048
_ON_GROUND = 1e-4  # metres: a point this far under the ground still stands on it


@routine
def _read_floors(index: TriangleIndex, rows: Float64Array) -> None:
    """Replace each row of x, z and a ceiling with the height and the normal."""
    for row in rows:
        height, triangle = floor_under(index, row[0], row[1], row[2])
        normal = unit_normal(corners(index, triangle)) if triangle >= 0 else (math.nan, math.nan, math.nan)
        row[0], (row[1], row[2], row[3]) = height if triangle >= 0 else math.nan, normal


@brief_kernel
def _floors(index: TriangleIndex, points: Float64Array, chosen: Int64Array, out: Float64Array) -> None:
    """Points are read, and results written, in loops of their own, in which cache misses overlap."""
    own = np.empty((chosen.size, 4))
    for k in range(chosen.size):
        n = u32(chosen[k])
        own[k, 0], own[k, 1] = points[0, n], points[1, n]
        own[k, 2] = points[2, n] + _ON_GROUND if len(points) > 2 else math.inf
    _read_floors(index, own)
    for k in range(chosen.size):
        n = u32(chosen[k])
        out[n, 0], out[n, 1], out[n, 2], out[n, 3] = own[k, 0], own[k, 1], own[k, 2], own[k, 3]


@brief_kernel
def _floor(index: TriangleIndex, x: float, z: float, below: float, normal: Float64Array) -> float:
    height, triangle = floor_under(index, x, z, below + _ON_GROUND)
    found = unit_normal(corners(index, triangle)) if triangle >= 0 else (math.nan, math.nan, math.nan)
    normal[0], normal[1], normal[2] = found
    return height if triangle >= 0 else math.nan


@brief_kernel
def _inspect(
    index: TriangleIndex,
    depths: Float32Array,
    layers: ByteArray,
    points: Float64Array,
    chosen: Int64Array,
    out: Float64Array,
) -> None:
    for n in chosen:
        ceiling = points[2, n] + _ON_GROUND if len(points) > 2 else math.inf
        triangle = floor_under(index, points[0, n], points[1, n], ceiling)[1]
        if triangle < 0:
            continue
        a, b, c = index.triangles[triangle]
        weights = barycentric(corners(index, triangle), points[0, n], points[1, n])
        out[n, 0], most = interpolate(index, triangle, depths, points[0, n], points[1, n]), -1.0
        for layer in range(layers.shape[1]):
            share = dot(weights, (layers[a, layer], layers[b, layer], layers[c, layer]))
            if share > most:
                most, out[n, 1] = share, layer


def sample_ground(provider: ChunkProvider, points: Float64Array) -> Float64Array:
    """Return rows of the ground's height and normal. `points` has the rows x, z and perhaps a ceiling."""
    out = np.full((points.shape[1], 4), np.nan)
    spots, floors, blocks = _split(
        provider, points, lambda chunk: provider.cached_index(chunk) or provider.cached(chunk)
    )
    out[spots] = floors[:, :4]
    for block, chosen in blocks:
        _floors(provider.index(block), points, chosen, out)
    return out


def sample_point(
    provider: ChunkProvider, x: float, z: float, below: float
) -> tuple[float, Float64Array] | None:
    """Return the height and normal at one point by a fast path, or None unless its ground is loaded."""
    grid = provider.grid
    (x0, z0, x1, z1), side = grid.bounds, grid.cell_size * CHUNK_CELLS
    if not (x0 + 1 < x < x1 - 1 and z0 + 1 < z < z1 - 1):
        return None
    block = Block(0, math.floor((x - grid.offset_x) / side), math.floor((z - grid.offset_z) / side))
    if (index := provider.cached_index(block)) is None:
        if not provider.cached(block):
            return None
        index = provider.index(block)
    normal = np.empty(3)
    return _floor(index, x, z, below, normal), normal


def inspect_points(provider: ChunkProvider, points: Float64Array, with_layers: bool = True) -> Float64Array:
    """Return rows of fresh water's depth (negative where it is dry) and, if asked, the main layer's index."""
    out = np.full((points.shape[1], 2), np.nan)
    spots, floors, blocks = _split(provider, points, provider.cached, needs_paint=with_layers)
    out[spots, 0] = floors[:, 4]
    for block, chosen in blocks:
        surface = provider.surface(block)
        _inspect(provider.index(block), surface.depths, surface.layers, points, chosen, out)
    return out


def water_level_at(provider: ChunkProvider, x: float, z: float) -> float:
    """Return the level of the sea, or of a river or lake above it."""
    sea = provider.sea_level
    blocks = provider.grid.blocks((x - 0.01, z - 0.01, x + 0.01, z + 0.01))
    if not any(provider.surface(block).water for block in blocks):
        return sea
    point = np.array([[x], [z]])
    depth = inspect_points(provider, point)[0, 0]
    return max(float(sample_ground(provider, point)[0, 0] + depth), sea) if depth > 0 else sea


def _split(
    provider: ChunkProvider, points: Float64Array, has: Callable[[Block], object], needs_paint: bool = False
) -> tuple[Int64Array, Float64Array, Iterator[tuple[Block, Int64Array]]]:
    """Return the points that are scattered, their rows of `read_floors`, and the blocks under the others.

    The chunks that the cache `has` come first, so that building the rest does not evict them unread.
    """
    x0, z0, x1, z1 = provider.grid.bounds
    inside = np.flatnonzero((points[0] >= x0) & (points[0] <= x1) & (points[1] >= z0) & (points[1] <= z1))
    loaded, unloaded, sparse, mesher = [], [], [], provider.parts[Mesher]
    for chunk, chosen in group_by_block(provider.grid, points, inside):
        if has(chunk):
            loaded.append((chunk, chosen))
        elif chosen.size > _MOST_SPOTS_IN_CHUNK or provider.edits.at(chunk).edits:
            unloaded.append((chunk, chosen))
        else:
            sparse.append((chunk, chosen))
    spots, floors = inside[:0], np.zeros((0, 5))
    if mesher.batches and not needs_paint and len(sparse) >= _FEWEST_SPOTS:
        with suppress(HeadwaterError):  # it comes again from the block, with the chunk's name
            found = np.concatenate([chosen for _, chosen in sparse])
            spots, floors, sparse = found, _spot_floors(mesher, points[:, found]), []
    return spots, floors, chain(loaded, _smallest_blocks(provider, points, unloaded + sparse))


def _spot_floors(mesher: Mesher, points: Float64Array) -> Float64Array:
    ceilings = points[2] + _ON_GROUND if len(points) > 2 else np.full(points.shape[1], math.inf)
    parts = np.array_split(np.vstack([points[:2], ceilings]), -(-ceilings.size // _SPOTS_AT_ONCE), axis=1)
    return np.vstack([mesher.floors(cells_under(mesher.grid, part), part.copy()) for part in parts])


def _smallest_blocks(
    provider: ChunkProvider, points: Float64Array, chunks: list[tuple[Block, Int64Array]]
) -> Iterator[tuple[Block, Int64Array]]:
    for chunk, chosen in chunks:
        small = list(group_by_block(provider.grid, points, chosen, _SMALL_BLOCK))
        yield from small if len(small) <= _MOST_SMALL_BLOCKS else [(chunk, chosen)]
