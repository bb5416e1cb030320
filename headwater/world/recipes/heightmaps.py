"""Derive a recipe's other settings from its heightmap."""

import math
from typing import Any

from headwater.world.fields.graph import walk
from headwater.world.fields.heightmap import Heightmap
from headwater.world.fields.nodes import ref
from headwater.world.recipes.settings import Settings, validating

_CELLS_PER_SAMPLE, _FINEST, _COARSEST = 4, 0.5, 2.0
_SNOW_LINE = 0.62  # of the way from the lowest ground to the highest


def fitted_to(heightmap: Heightmap, settings: Settings) -> Settings:
    """Return the settings with the heightmap's bounds and height, and a default cell size and snow line."""
    changes: dict[str, Any] = {}
    spacing, cell, ground = min(heightmap.spacing), settings.cell_size, settings.ground
    if "cell_size" not in settings.model_fields_set:  # a whole number of cells between two samples
        cells_per_sample = max(math.ceil(spacing / _COARSEST), min(_CELLS_PER_SAMPLE, spacing // _FINEST))
        cell = max(spacing / cells_per_sample, _FINEST)
    changes["cell_size"], changes["cells"] = cell, [max(round(side / cell), 1) for side in heightmap.size]
    if not any(node.kind == "ref" and node.value == "heightmap" for node in walk(settings.fields.values())):
        changes["fields"] = {**settings.fields, "height": ref("heightmap")}
    if "snow_height" not in ground.model_fields_set:
        low = max(float(heightmap.heights.min()) - settings.sea_level, 0)
        high = max(float(heightmap.heights.max()) - settings.sea_level, 0)
        snow = min(round(low + max(_SNOW_LINE * (high - low), ground.snow_height)), 50_000)
        changes["ground"] = ground.model_copy(update={"snow_height": float(snow)})
    with validating(Settings, "the world that the heightmap covers"):
        return Settings.model_validate({**dict(settings), **changes})
