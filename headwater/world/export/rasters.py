"""Sample the meshed ground on a regular grid."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array, Region
from headwater.components.chunk import Block
from headwater.components.surface import TriangleIndex
from headwater.world.geometry.triangles import barycentric, corners, dot, floor_under
from headwater.world.runtime.kernels import kernel
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.mesher import Mesher

_OVERHANGING = -0.15  # a normal whose y is under this overhangs


class Rasters(NamedTuple):
    """Heights and masks, indexed [row, column] from the north-west."""

    heights: Float32Array  # NaN where there is no ground
    masks: ByteArray  # [mask, row, column]: each layer, and then the water


def rasters_over(provider: ChunkProvider, region: Region, size: tuple[int, int]) -> tuple[Rasters, bool]:
    """Return a region's rasters, and whether any ground overhangs. The outer samples lie on its edge."""
    grid, x, z = provider.grid, *(np.linspace(region[n], region[n + 2], size[n]) for n in range(2))
    # A region that was rounded up past the world's edge repeats the edge.
    x, z = np.minimum(x, grid.bounds[2]), np.minimum(z, grid.bounds[3])
    heights = np.full(size[::-1], np.nan, np.float32)
    out = Rasters(heights, np.zeros((len(provider.layer_names) + 1, *size[::-1]), np.uint8))
    windows, sea, overhangs = dict[Block, tuple[int, int, int, int]](), provider.sea_level, False
    for block in grid.blocks(region):
        x0, z0, x1, z1 = grid.square(block)
        west, east = np.searchsorted(x, (x0 - 1e-6, x1 + 1e-6)).tolist()
        north, south = np.searchsorted(z, (z0 - 1e-6, z1 + 1e-6)).tolist()
        if west < east and north < south:
            windows[block] = north, south, west, east
    for block, surface in provider.surfaces(list(windows)):
        index = provider.index(block, surface)
        _rasterise(index, surface.layers, surface.depths, sea, x, z, windows[block], out)
        if provider.parts[Mesher].overhangs and surface.normals[:, 1].min(initial=0) < _OVERHANGING:
            overhangs = True
    return out, overhangs


@kernel
def _rasterise(
    index: TriangleIndex,
    layers: ByteArray,
    depths: Float32Array,
    sea_level: float,
    x: Float64Array,
    z: Float64Array,
    window: tuple[int, int, int, int],
    out: Rasters,
) -> None:
    for row in range(window[0], window[1]):
        for column in range(window[2], window[3]):
            height, found = floor_under(index, x[column], z[row], math.inf)
            if found < 0:
                continue
            a, b, c = index.triangles[found, 0], index.triangles[found, 1], index.triangles[found, 2]
            weights, out.heights[row, column] = barycentric(corners(index, found), x[column], z[row]), height
            for layer in range(layers.shape[1]):
                weight = dot(weights, (layers[a, layer], layers[b, layer], layers[c, layer]))
                out.masks[layer, row, column] = weight + 0.5
            wet = height < sea_level or dot(weights, (depths[a], depths[b], depths[c])) > 0
            out.masks[-1, row, column] = 255 * wet
