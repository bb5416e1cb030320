"""Run a world's plugins, and put them together with its recipe."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from headwater.errors import HeadwaterError, unknown
from headwater.world.climate.biome import Biome
from headwater.world.graphs.levels import given_levels, grid_of
from headwater.world.land.blueprint import Blueprint
from headwater.world.plugging.authoring import Author
from headwater.world.plugging.discovery import PluginSource, built_in, find
from headwater.world.plugging.registry import Registry
from headwater.world.plugging.typed import from_table
from headwater.world.recipes.heightmaps import fitted_to
from headwater.world.recipes.recipe import Recipe, resolve
from headwater.world.recipes.settings import Settings
from headwater.world.scatter.catalogue import Catalogue


def listed(plugins: Iterable[PluginSource] | PluginSource) -> list[PluginSource]:
    """One plugin stands for a list of one."""
    return [plugins] if isinstance(plugins, str) or not isinstance(plugins, Iterable) else list(plugins)


def load_plugins(plugins: Iterable[PluginSource] | PluginSource) -> Registry:
    """Run the built-in plugins, and then `plugins`."""
    registry = Registry()
    for plugin in [*built_in(), *listed(plugins)]:
        registry.require(plugin)
    return registry


def blueprint_of(recipe: Recipe, registry: Registry) -> Blueprint:
    """It also runs the plugins that the recipe names, and gives each its settings."""

    def activate(plugin: PluginSource, folder: Path | None) -> None:
        registry.require(
            plugin if isinstance(plugin, str) and plugin in registry.plugins else find(plugin, folder)[1]
        )

    settings, folders = resolve(recipe, registry.presets, activate, registry.nodes)
    for name in settings.settings:
        if name not in registry.settings:
            hint = "Is its plugin named in plugins?"
            raise HeadwaterError(f"{unknown('table of settings', name, registry.settings)} {hint}")
    for name, cls in registry.settings.items():
        registry.resources[cls] = from_table(cls, settings.settings.get(name, {}), f"settings.{name}")
    # A rule may name a biome that has been disabled.
    biomes = [name for kind, name in registry.owners if kind == "biome"]
    catalogue = Catalogue(registry.rules, settings.scatter, registry.meshes, biomes, registry.layers)
    heightmap = placement = None
    if settings.heightmap:
        from headwater.world.formats.heights import load_heightmap

        heightmap, placement = load_heightmap(settings.heightmap, sea_level=settings.sea_level)
        settings = fitted_to(heightmap, settings)
    if levels := given_levels(settings.graph) if settings.graph else None:
        settings = settings.model_copy(update={"cell_size": max(levels.quads.radius, 0.5)})
    if settings.density:
        settings = _for_density(settings)
    author, layers = Author(registry, catalogue, {}), tuple(registry.layers.values())
    chosen, shapes = (
        _chosen(settings.biomes, registry.biomes),
        author.shapes(settings, grid_of(settings, levels).bounds, placement, folders),
    )
    return Blueprint(
        settings,
        chosen,
        layers,
        catalogue,
        shapes,
        registry.nodes,
        heightmap,
        author.models,
        levels,
        name=recipe.name,
        make_shape=author.shape,
    )


def _for_density(settings: Settings) -> Settings:
    """Its cells' edges must be places that a vertex can have."""
    terraced = [f"terraces.{name}.levels = 0" for name, band in settings.terraces.items() if band.levels]
    if settings.graph:
        raise HeadwaterError(
            "the ground is a graph or a density, not both: start from a base with no [graph]"
        )
    if changes := terraced + ["rivers.count = 0"] * bool(settings.rivers.count):
        raise HeadwaterError(f"a density world has no terraces or rivers: set {', '.join(changes)}")
    return settings.model_copy(update={"cell_size": round(settings.cell_size * 128) / 128})


def _chosen(names: Iterable[str] | None, biomes: Mapping[str, Biome]) -> tuple[Biome, ...]:
    names = list(dict.fromkeys(biomes if names is None else names))
    for name in names:
        if name not in biomes:
            raise HeadwaterError("biomes: " + unknown("biome", name, biomes))
    if not names:
        raise HeadwaterError("a world needs at least one biome, but all are disabled or left out")
    return tuple(biomes[name] for name in names)
