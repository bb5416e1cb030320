"""One mesh of the ground over a region."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array, Int32Array, Region
from headwater.components.surface import LAYER_COLORS
from headwater.errors import HeadwaterError
from headwater.world.geometry.aabb import grown
from headwater.world.runtime.kernels import inline, kernel
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.mesher import Mesher

MAX_CHUNKS = 20_000  # about 3 GB of arrays


@dataclass(frozen=True, eq=False)
class GroundMesh:
    """Triangles in world space, counter-clockwise seen from the air.

    A position appears more than once where normals differ (at walls) and on chunk borders, always with
    the same bits, so `numpy.unique` welds the mesh exactly.
    """

    positions: Float64Array  # (n, 3)
    triangles: Int32Array  # (m, 3)
    normals: Float32Array  # (n, 3)
    colors: Float32Array  # (n, 3): sRGB from 0 to 1, unlit
    layers: Float32Array  # (n, layers): weights that sum to 1
    layer_names: tuple[str, ...]


def region_mesh(provider: ChunkProvider, region: Region) -> GroundMesh:
    grid = provider.grid
    if grid.clip(region) is None and not grid.blocks(region):
        raise HeadwaterError(f"the region {region} lies outside the world, whose bounds are {grid.bounds}")
    # Curves move a chunk's border by about a cell, so a neighbour's triangles may cover the region too.
    wider = grown(region, provider.parts[Mesher].spill * grid.cell_size)
    across, down = grid.ranges(wider)
    if len(across) * len(down) > MAX_CHUNKS:
        raise HeadwaterError(
            f"the region {region} takes {len(across) * len(down):,} chunks, and one mesh holds at most "
            f"{MAX_CHUNKS:,}: ask for it in parts"
        )
    built = dict(provider.surfaces(blocks := grid.blocks(wider)))
    surfaces = [built[block] for block in blocks]
    capacity = sum(len(surface.positions) for surface in surfaces)
    normals, colors = np.empty((capacity, 3), np.float32), np.empty((capacity, 3), np.float32)
    layers = np.empty((capacity, len(provider.layer_names)), np.float32)
    positions = np.empty((capacity, 3))
    triangles = np.empty((sum(each.own for each in surfaces), 3), np.int32)
    out = _Arrays(positions, triangles, normals, colors, layers)
    counts = 0, 0
    for each in surfaces:
        own = each.triangles[: each.own]
        piece = _Piece(each.positions, own, each.normals, each.tints, each.layers, each.origin)
        counts = _append(piece, region, LAYER_COLORS, out, counts)
    n, m = counts  # of vertices, and of triangles
    return GroundMesh(positions[:n], triangles[:m], normals[:n], colors[:n], layers[:n], provider.layer_names)


class _Piece(NamedTuple):
    positions: Float32Array
    triangles: Int32Array
    normals: Float32Array
    tints: ByteArray
    layers: ByteArray
    origin: tuple[float, float, float]


class _Arrays(NamedTuple):
    positions: Float64Array
    triangles: Int32Array
    normals: Float32Array
    colors: Float32Array
    layers: Float32Array


@inline
def _copy_vertex(piece: _Piece, vertex: int, palette: Float32Array, out: _Arrays, to: int) -> None:
    tinted = piece.layers[vertex, 0] * 1.0
    for layer in range(len(palette), piece.layers.shape[1]):  # a plugin's layer is in the tint, as grass is
        tinted = tinted + piece.layers[vertex, layer]
        out.layers[to, layer] = piece.layers[vertex, layer] / 255
    for axis in range(3):
        out.positions[to, axis] = piece.positions[vertex, axis] + piece.origin[axis]
        out.normals[to, axis] = piece.normals[vertex, axis]
        out.colors[to, axis] = piece.tints[vertex, axis] * (tinted * 255.0**-2)
    for layer in range(len(palette)):
        weight = out.layers[to, layer] = piece.layers[vertex, layer] * (1 / 255)
        for channel in range(3 if weight else 0):
            out.colors[to, channel] += palette[layer, channel] * weight


@kernel
def _append(
    piece: _Piece, region: Region, palette: Float32Array, out: _Arrays, counts: tuple[int, int]
) -> tuple[int, int]:
    """Add the triangles that touch the region. `counts` are the vertices and triangles so far."""
    vertices, triangles = counts
    outcodes, remap = np.empty(len(piece.positions), np.uint8), np.full(len(piece.positions), -1, np.int32)
    for vertex in range(outcodes.size):
        x, z = piece.positions[vertex, 0] + piece.origin[0], piece.positions[vertex, 2] + piece.origin[2]
        outcodes[vertex] = (x < region[0]) + 2 * (z < region[1]) + 4 * (x > region[2]) + 8 * (z > region[3])
    faces = piece.triangles
    for face in range(len(faces)):
        if outcodes[faces[face, 0]] & outcodes[faces[face, 1]] & outcodes[faces[face, 2]]:
            continue
        for corner in range(3):
            if remap[faces[face, corner]] < 0:
                remap[faces[face, corner]], vertices = vertices, vertices + 1
            out.triangles[triangles, corner] = remap[faces[face, corner]]
        triangles += 1
    for vertex in range(remap.size):
        if remap[vertex] >= 0:
            _copy_vertex(piece, vertex, palette, out, remap[vertex])
    return vertices, triangles
