"""Run a world's plugins, and combine them with its recipe into a blueprint."""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from headwater.errors import HeadwaterError, unknown
from headwater.world.assembly.discovery import PluginSource, built_in, find
from headwater.world.assembly.imports import joined_credits, masks_of
from headwater.world.assembly.model_files import ModelFiles
from headwater.world.assembly.provinces import check_provinces
from headwater.world.assembly.registry import Registry
from headwater.world.assembly.shape_factory import ShapeFactory
from headwater.world.geometry.projection import LONLAT
from headwater.world.recipes.biome import Biome
from headwater.world.recipes.dataclass_tables import from_table
from headwater.world.recipes.heightmaps import fitted_to
from headwater.world.recipes.recipe import Recipe, resolve
from headwater.world.runtime.extras import MissingExtra
from headwater.world.runtime.input_files import error_context
from headwater.world.runtime.suffixes import is_model
from headwater.world.terrain.blueprint import VERSIONS, Blueprint
from headwater.world.terrain.grid import ENDLESS
from headwater.world.terrain.pipeline import mesher_for
from headwater.world.terrain.quad_graph.levels import grid_of
from headwater.world.terrain.scatter.catalogue import Catalogue, overridden


def as_plugin_list(plugins: Iterable[PluginSource] | PluginSource) -> list[PluginSource]:
    """Return the plugins as a list. A single plugin becomes a list of one."""
    return [plugins] if isinstance(plugins, str) or not isinstance(plugins, Iterable) else list(plugins)


def load_plugins(plugins: Iterable[PluginSource] | PluginSource, assets: Path = Path()) -> Registry:
    """Run the built-in plugins, and then `plugins`."""
    registry = Registry(assets)
    for plugin in [*built_in(), *as_plugin_list(plugins)]:
        registry.require(plugin)
    return registry


def blueprint_of(recipe: Recipe, registry: Registry) -> Blueprint:
    """Return a recipe's blueprint. This runs the plugins that it names, and gives each its settings."""

    def activate(plugin: PluginSource, folder: Path | None) -> None:
        is_loaded = isinstance(plugin, str) and plugin in registry.plugins
        registry.require(plugin if is_loaded else find(plugin, folder)[1])

    settings, folders = resolve(recipe, registry.presets, activate, registry.nodes)
    settings = check_provinces(settings) if settings.provinces else settings
    for name in settings.settings:
        if name not in registry.settings:
            hint = "Is its plugin named in plugins?"
            raise HeadwaterError(f"{unknown('table of settings', name, registry.settings)} {hint}")
    for name, cls in registry.settings.items():
        registry.resources[cls] = from_table(cls, settings.settings.get(name, {}), f"settings.{name}")
    # A rule may name a biome that has been disabled.
    biomes = [name for kind, name in registry.owners if kind == "biome"]
    files, makers = ModelFiles(registry.assets, {}), dict(registry.meshes)
    rules = overridden(registry.rules, settings.scatter, makers)
    for index, rule in enumerate(rules):
        if is_model(rule.drawn_as) and rule.drawn_as not in registry.meshes:
            with error_context(f"scatter rule {rule.name!r}"):
                rules[index] = rule.changed(mesh=files.name_of(rule.drawn_as, makers))
    catalogue = Catalogue(rules, makers, biomes, registry.layers, registry.assets.model)
    heightmap = placement = None
    if settings.heightmap:
        from headwater.world.importers.heights import load_heightmap

        heightmap, placement, credit = load_heightmap(settings.heightmap, sea_level=settings.sea_level)
        settings = fitted_to(heightmap, settings).model_copy(
            update={"credit": joined_credits(settings.credit, credit)}
        )
    factory, layers = ShapeFactory(registry, catalogue, files), tuple(registry.layers.values())
    content = _chosen_biomes(settings.biomes, registry.biomes), layers, catalogue, (), registry.nodes
    blueprint = Blueprint(dict(VERSIONS), settings, *content, heightmap, files.models)
    blueprint = mesher_for(settings).adapt(blueprint)
    bounds = grid_of(blueprint.settings, blueprint.levels).bounds
    masks = masks_of(blueprint, registry.assets, None if bounds == ENDLESS else bounds, placement)
    blueprint = factory.completed(blueprint, bounds, placement, folders)
    if projection := blueprint.projection:
        with contextlib.suppress(MissingExtra):
            latitude = projection.to_crs(np.zeros((1, 2)), LONLAT)[0, 1]
            blueprint = blueprint._replace(latitude=round(min(abs(float(latitude)), 90.0), 2))
    return blueprint._replace(masks=masks, name=recipe.name, make_shape=factory.shape)


def _chosen_biomes(names: Iterable[str] | None, biomes: Mapping[str, Biome]) -> tuple[Biome, ...]:
    names = list(dict.fromkeys(biomes if names is None else names))
    for name in names:
        if name not in biomes:
            raise HeadwaterError("biomes: " + unknown("biome", name, biomes))
    if not names:
        raise HeadwaterError("a world needs at least one biome, but all are disabled or left out")
    return tuple(biomes[name] for name in names)
