"""The built-in fields: the names that a recipe's formulas may use without defining them."""

from functools import partial

import numpy as np

from headwater.arrays import MAX_COORDINATE
from headwater.errors import HeadwaterError
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.graph import as_field, node, walk
from headwater.world.fields.masks import IMAGE, read_mask
from headwater.world.fields.nodes import call, ref
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.erosion.land import RESULTS, grid_spacing
from headwater.world.terrain.erosion.sampling import FORMULAS, erosion_fields
from headwater.world.terrain.grid import ENDLESS, Grid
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
    bounds = ENDLESS if grid.territory else grid.bounds
    lowest = max(float(heightmap.heights.min()) - settings.sea_level, 0.0) if heightmap else 0.0
    numbers = {
        "sea_level": settings.sea_level,
        "ground.snow_height": settings.ground.snow_height,
        "lowest_elevation": lowest,
        "heightmap.latitude": blueprint.latitude,
        "half_width": min(bounds[2], MAX_COORDINATE),
        "half_length": min(bounds[3], MAX_COORDINATE),
    }
    for name, (base, step, levels) in band_extents(settings).items():
        numbers |= {f"terraces.{name}.base": base, f"terraces.{name}.top": base + step * levels}
    builtin = {name: as_field(value) for name, value in numbers.items()}
    builtin |= {f"terraces.{name}.cliffs": band.cliffs for name, band in settings.terraces.items()}
    for biome in blueprint.biomes:
        builtin |= {f"biomes.{biome.name}.detail": biome.detail, f"biomes.{biome.name}.where": biome.where}
    builtin |= {f"layers.{layer.name}.weight": layer.weight for layer in blueprint.layers}
    for rule in blueprint.catalogue.rules:
        builtin |= {f"scatter.{rule.name}.density": rule.density, f"scatter.{rule.name}.size": rule.size}
        builtin |= {f"scatter.{rule.name}.rows": rule.rows} if rule.rows else {}
    builtin |= {f"stamps.{name}.at": stamp.at for name, stamp in settings.stamps.items()}
    builtin |= mesher.height_fields(blueprint, nodes)
    if settings.erosion:
        spacing = settings.provinces and settings.erosion.spacing
        builtin |= erosion_fields(settings.erosion, spacing or grid_spacing(settings.erosion, grid))
        unsolved = dict.fromkeys(RESULTS, as_field(0.0))
        builtin |= land.fields(settings, nodes) if (land := blueprint.atlas or blueprint.eroded) else unsolved
    height = ref(SMOOTH_HEIGHT)
    builtin["claim_distance"] = as_field(FARTHEST_CLAIM)
    if shaper:
        nodes["(claims)"] = lambda x, z: shaper.claim_distance(np.array([x, z]))
        builtin["claim_distance"] = call("(claims)", ref("x"), ref("z"))
        nodes["(shapes)"] = lambda x, z, heights: shaper.shaped(np.array([x, z]), heights)
        height = call("(shapes)", ref("x"), ref("z"), height)
    nodes[IMAGE] = partial(read_mask, blueprint.masks, bounds)
    if heightmap:
        nodes["(heightmap)"], builtin["heightmap"] = heightmap, call("(heightmap)", ref("x"), ref("z"))
    builtin["elevation"] = height - settings.sea_level
    builtin["water_distance"] = node("unplanned")
    for name in settings.fields:
        if name in builtin or name in ("x", "y", "z"):
            raise HeadwaterError(f"fields.{name}: that name is built in, so choose another")
    fields = FieldSet({**settings.fields, **builtin}, settings.seed, nodes)
    if grid.territory:  # its world has checked them
        return fields
    if settings.erosion:
        _refuse_circles(fields)
    fields.tape(list(fields.fields), ("x", "z", "water_distance"))
    return fields


def _refuse_circles(fields: FieldSet) -> None:
    """Raise an error if what erosion is given depends on what it gives."""
    for first in ("height", *(f"erosion.{name}" for name in FORMULAS)):
        seen, pending = set[str](), [first]
        while pending:
            if (name := pending.pop()) in RESULTS:
                raise HeadwaterError(f"{first} uses {name}, but erosion is solved after it")
            if name not in seen and name in fields.fields:
                seen.add(name)
                pending.extend(each.value for each in walk([fields.fields[name]]) if each.kind == "ref")
