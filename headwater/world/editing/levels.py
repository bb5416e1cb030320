"""Convert between heights and the levels that `SetLevel` takes."""

import numpy as np

from headwater.errors import whole_number
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.relief.relief import Relief


def level_height(parts: Parts, level: int) -> float:
    """Return a level's height. Terraces count from their foot, and other ground in its mesher's step."""
    edges, step = parts[Relief].terrace_edges, parts[Mesher].level_step
    if len(edges):
        return float(edges[whole_number("the level", level, 0, len(edges) - 1)])
    return step * whole_number("the level", level, -int(MAX_HEIGHT / step), int(MAX_HEIGHT / step))


def level_at(parts: Parts, height: float, above: int = 0) -> int:
    """Return the level nearest to a height, plus `above`, clamped to the terraces if there are any."""
    if len(edges := parts[Relief].terrace_edges):
        return min(max(int(np.abs(edges - height).argmin()) + above, 0), len(edges) - 1)
    return round(height / level_height(parts, 1)) + above
