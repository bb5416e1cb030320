"""Fit a recipe to provinces, and fix the planners that each province will have."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any

from headwater.errors import HeadwaterError
from headwater.world.assembly.model_files import ModelFiles
from headwater.world.assembly.planning import planned_province
from headwater.world.assembly.registry import Registry
from headwater.world.assembly.shape_factory import ShapeFactory
from headwater.world.recipes.settings import Erosion, Settings
from headwater.world.terrain.blueprint import Blueprint, ProvincePlanners
from headwater.world.terrain.provinces.province import Archive
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.height_patch import Patch
from headwater.world.terrain.stages.erosion import LANDFORMS

_SPACING = 20.0  # metres between the erosion's points
_ACROSS = 192, 2000  # the fewest and the most of those across a province


def check_provinces(settings: Settings) -> Settings:
    """Return a world's settings with its erosion's spacing, or refuse what provinces cannot have."""
    assert settings.provinces
    erosion, size = settings.erosion or Erosion(), settings.provinces.size
    if settings.cells != "endless":
        raise HeadwaterError('[provinces] are for a world without end, so set cells = "endless"')
    others = {key: getattr(settings, key) for key in ("heightmap", "graph", "density", "stamps")}
    others |= {"water_fraction": settings.water_fraction is not None, "erosion.surveyed": erosion.surveyed}
    for key in filter(others.get, others):
        raise HeadwaterError(f"a world with [provinces] cannot have {key}")
    spacing = erosion.spacing or _SPACING
    low, high = max(size / _ACROSS[1], _SPACING / 2), min(size / _ACROSS[0], 2 * _SPACING)
    if not low <= spacing <= high:
        raise HeadwaterError(f"for provinces of {size:g} m, erosion.spacing is from {low:g} to {high:.3g}")
    return settings.model_copy(update={"erosion": erosion.model_copy(update={"spacing": spacing})})


def with_new_planners(blueprint: Blueprint, registry: Registry, archive: Archive) -> Blueprint:
    """Return a new world's blueprint with the planners and their settings as they now are."""
    for shape in blueprint.shapes:
        if isinstance(shape, kinds.River | kinds.Lake):
            raise HeadwaterError(f"provinces plan their own water, so add {shape.error_name} with world.edit")
    shapes = tuple(shape for shape in blueprint.shapes if not isinstance(shape, LANDFORMS))
    landforms = tuple(shape for shape in blueprint.shapes if isinstance(shape, LANDFORMS))
    plugins = {name: registry.owners["planner", name] for name in registry.planners}
    settings = {cls: copy.deepcopy(registry.resources[cls]) for cls in registry.settings.values()}
    drawn = sum(not isinstance(shape, Patch) for shape in shapes)
    blueprint = blueprint._replace(shapes=shapes, landforms=landforms)
    return with_planners(blueprint, registry, plugins, settings, drawn, archive)


def with_planners(
    blueprint: Blueprint,
    registry: Registry,
    plugins: Mapping[str, str],
    settings: dict[type, Any],
    drawn: int,
    archive: Archive,
) -> Blueprint:
    factory = ShapeFactory(registry, blueprint.catalogue, ModelFiles(registry.assets, blueprint.models))
    run = partial(planned_province, registry, list(plugins), settings)
    return blueprint._replace(
        planners=ProvincePlanners(dict(plugins), settings, drawn, run, factory.shape, archive)
    )
