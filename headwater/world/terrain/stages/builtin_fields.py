"""The built-in fields: the names that a recipe's formulas may use without defining them."""

import numpy as np

from headwater.arrays import MAX_COORDINATE
from headwater.errors import HeadwaterError
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.graph import as_field, node
from headwater.world.fields.nodes import call, ref
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.relief.relief import SMOOTH_HEIGHT, band_extents
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM


def field_set(
    blueprint: Blueprint, grid: Grid, mesher: type[Mesher], shaper: Shaper | None = None
) -> FieldSet:
    """Return the recipe's fields with the built-in ones. A fault in any field is reported now, used or not.

    With a `shaper`, `elevation` and `claim_distance` follow the shapes.
    """
    settings, nodes, heightmap = blueprint.settings, dict(blueprint.nodes), blueprint.heightmap
    lowest = max(float(heightmap.heights.min()) - settings.sea_level, 0.0) if heightmap else 0.0
    numbers = {
        "sea_level": settings.sea_level,
        "ground.snow_height": settings.ground.snow_height,
        "lowest_elevation": lowest,
        "half_width": min(grid.bounds[2], MAX_COORDINATE),
        "half_length": min(grid.bounds[3], MAX_COORDINATE),
    }
    for name, (base, step, levels) in band_extents(settings).items():
        numbers |= {f"terraces.{name}.base": base, f"terraces.{name}.top": base + step * levels}
    builtin = {name: as_field(value) for name, value in numbers.items()}
    builtin |= {f"terraces.{name}.cliffs": band.cliffs for name, band in settings.terraces.items()}
    builtin |= {f"biomes.{biome.name}.detail": biome.detail for biome in blueprint.biomes}
    builtin |= {f"layers.{layer.name}.weight": layer.weight for layer in blueprint.layers}
    for rule in blueprint.catalogue.rules:
        builtin |= {f"scatter.{rule.name}.density": rule.density, f"scatter.{rule.name}.size": rule.size}
        builtin |= {f"scatter.{rule.name}.rows": rule.rows} if rule.rows else {}
    builtin |= {f"stamps.{name}.at": stamp.at for name, stamp in settings.stamps.items()}
    builtin |= mesher.height_fields(blueprint, nodes)
    height = ref(SMOOTH_HEIGHT)
    builtin["claim_distance"] = as_field(FARTHEST_CLAIM)
    if shaper:
        nodes["(claims)"] = lambda x, z: shaper.claim_distance(np.array([x, z]))
        builtin["claim_distance"] = call("(claims)", ref("x"), ref("z"))
        nodes["(shapes)"] = lambda x, z, heights: shaper.shaped(np.array([x, z]), heights)
        height = call("(shapes)", ref("x"), ref("z"), height)
    if heightmap:
        nodes["(heightmap)"], builtin["heightmap"] = heightmap, call("(heightmap)", ref("x"), ref("z"))
    builtin["elevation"] = height - settings.sea_level
    builtin["water_distance"] = node("unplanned")
    for name in settings.fields:
        if name in builtin or name in ("x", "y", "z"):
            raise HeadwaterError(f"fields.{name}: that name is built in, so choose another")
    fields = FieldSet({**settings.fields, **builtin}, settings.seed, nodes)
    fields.tape(list(fields.fields), ("x", "z", "water_distance"))
    return fields
