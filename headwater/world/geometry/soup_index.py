"""Bin a soup of triangles as if it were a surface."""

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.surface import TriangleIndex
from headwater.world.geometry.triangle_bins import index_triangles


def index_soup(soup: Float64Array, square: Region, bins: int) -> TriangleIndex:
    origin = square[0], 0.0, square[1]
    positions = (soup.reshape(-1, 3) - origin).astype(np.float32)
    triangles = np.arange(len(positions), dtype=np.int32).reshape(-1, 3)
    return index_triangles(positions, triangles, origin, square, bins)
