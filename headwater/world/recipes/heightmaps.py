"""What a heightmap decides of a recipe's other settings."""

import math
from typing import Any

from headwater.world.fields.graph import walk
from headwater.world.fields.heightmap import Heightmap
from headwater.world.fields.nodes import ref
from headwater.world.recipes.settings import Settings, described

_CELLS_A_SAMPLE, _FINEST, _COARSEST = 4, 0.5, 2.0
_SNOW_LINE = 0.62  # of the way from the lowest ground to the highest


def fitted_to(heightmap: Heightmap, settings: Settings) -> Settings:
    """Its bounds and its height; and a cell size and a snow line, unless the recipe gives them."""
    changes: dict[str, Any] = {}
    spacing, cell, ground = min(heightmap.spacing), settings.cell_size, settings.ground
    if "cell_size" not in settings.model_fields_set:  # a whole number of cells between two samples
        cell = max(
            spacing / max(math.ceil(spacing / _COARSEST), min(_CELLS_A_SAMPLE, spacing // _FINEST)), _FINEST
        )
    changes["cell_size"], changes["cells"] = cell, [max(round(side / cell), 1) for side in heightmap.size]
    if not any(node.kind == "ref" and node.value == "heightmap" for node in walk(settings.fields.values())):
        changes["fields"] = {**settings.fields, "height": ref("heightmap")}
    if "snow_height" not in ground.model_fields_set:
        low, high = (
            max(float(h) - settings.sea_level, 0) for h in (heightmap.heights.min(), heightmap.heights.max())
        )
        snow = min(round(low + max(_SNOW_LINE * (high - low), ground.snow_height)), 50_000)
        changes["ground"] = ground.model_copy(update={"snow_height": float(snow)})
    with described(Settings, "the world that the heightmap covers"):
        return Settings.model_validate({**dict(settings), **changes})
