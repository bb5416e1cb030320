"""What a cell and a level are, in each kind of world."""

import numpy as np

from headwater.errors import whole_number
from headwater.world.land.stages import Land
from headwater.world.recipes.settings import MAX_HEIGHT


def level_height(land: Land, level: int) -> float:
    """A graph counts levels in its step, and terraces from their foot. Other ground counts in metres."""
    edges, step = land.relief.terrace_edges, land.graph.step if land.graph else 1.0
    if len(edges):
        return float(edges[whole_number("the level", level, 0, len(edges) - 1)])
    return step * whole_number("the level", level, -int(MAX_HEIGHT / step), int(MAX_HEIGHT / step))


def level_at(land: Land, height: float, above: int = 0) -> int:
    """The level nearest to a height; or so many above that, as far as there are any."""
    if len(edges := land.relief.terrace_edges):
        return min(max(int(np.abs(edges - height).argmin()) + above, 0), len(edges) - 1)
    return round(height / level_height(land, 1)) + above


def cell_middle(land: Land, x: float, z: float) -> tuple[float, float]:
    if land.graph:
        cell = land.graph.quads.cell_at(x, z)
        return (x, z) if cell is None else tuple(land.graph.quads.middles[cell].tolist())
    size, west, north = land.grid.cell_size, land.grid.offset_x, land.grid.offset_z
    return west + ((x - west) // size + 0.5) * size, north + ((z - north) // size + 0.5) * size
