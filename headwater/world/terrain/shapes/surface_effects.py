"""What shapes do besides moving the ground: they paint it, give it a biome, and claim it."""

from typing import Any

import numpy as np

from headwater.arrays import BoolArray, ByteArray, Float64Array, Int64Array
from headwater.world.geometry.aabb import bounding_box, touches
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.terrain.shapes.distances import BLOCK, DISTANCE, PLANES, ShapeTable, measure

FARTHEST_CLAIM = 16.0
"""The greatest distance to claimed ground that is measured, in metres."""
EDGE = 1.25
"""The least width of paint's edge, in cells, so that vertices can place it between them."""


@brief_kernel
def edge_distances(table: ShapeTable, index: int, points: Float64Array, most: float) -> Float64Array:
    """Return the distance to the edge of what a row paints or claims: negative within, at most `most`."""
    row, out, found = table.rows[index], np.full(points.shape[1], most), np.empty((PLANES, BLOCK))
    for start in range(0, out.size, BLOCK):
        x, z = points[0][start : start + BLOCK], points[1][start : start + BLOCK]
        if touches(row.box, bounding_box(x, z, most)):
            measure(table, row, row.half_width + most, x, z, found)
            for n in range(x.size):
                out[start + n] = -found[DISTANCE, n] if row.inverted else found[DISTANCE, n] - row.half_width
    return out


@inline
def _cover(row: Any, share: float, layers: ByteArray, tint: ByteArray) -> None:
    """Move a share of a vertex's layers to the row's layer, keeping their sum, and blend its tint."""
    taken = 0
    for layer in range(row.covers if row.covers else layers.size):
        part = int(layers[layer] * share + 0.5)
        layers[layer], taken = layers[layer] - part, taken + part
    layers[row.layer] += taken
    for channel in range(3 if row.color[0] >= 0 else 0):
        tint[channel] = int(tint[channel] + (row.color[channel] - tint[channel]) * share + 0.5)


@brief_kernel
def paint(
    table: ShapeTable,
    chosen: Int64Array,
    points: Float64Array,
    spacing: float,
    tops: BoolArray,
    layers: ByteArray,
    tints: ByteArray,
) -> None:
    """Paint the layers and tints of the vertices at `points`, except those on walls."""
    for index in chosen:
        row = table.rows[index]
        blur = max(row.blur, EDGE * spacing)
        distances = edge_distances(table, index, points, blur / 2)
        for n in range(distances.size):
            if tops[n] and distances[n] < 0.499 * blur:
                _cover(row, min(0.5 - distances[n] / blur, 1.0), layers[n], tints[n])


@brief_kernel
def impose_biomes(table: ShapeTable, chosen: Int64Array, points: Float64Array, weights: Float64Array) -> None:
    """Blend the biomes of the rows `chosen` into `weights`, which is [biome, point]."""
    for index in chosen:
        row = table.rows[index]
        blur = max(row.blur, 0.01)
        distances = edge_distances(table, index, points, blur)
        for n in range(distances.size):
            if distances[n] < blur:
                share = smoothstep(distances[n], blur, 0.0)
                for biome in range(len(weights)):
                    weights[biome, n] += ((biome == row.biome) - weights[biome, n]) * share


@brief_kernel
def claim_distances(table: ShapeTable, chosen: Int64Array, points: Float64Array) -> Float64Array:
    out = np.full(points.shape[1], FARTHEST_CLAIM)
    for index in chosen:
        distances = edge_distances(table, index, points, FARTHEST_CLAIM)
        for n in range(out.size):
            out[n] = min(out[n], distances[n])
    return out
