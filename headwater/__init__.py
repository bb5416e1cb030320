"""Headwater generates worlds that you can walk in, query and script.

Names are imported when first used, so `import headwater` is instant and needs no display.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headwater import brushes, fields, noise, shapes
    from headwater.components.chunk import Chunk
    from headwater.components.crowd import Crowd
    from headwater.components.daylight import TimeOfDay
    from headwater.components.events import (
        AreaEntered,
        AreaLeft,
        BiomeChanged,
        Quit,
        Saved,
        Started,
        WaterEntered,
        WaterLeft,
    )
    from headwater.components.footprint import Footprint
    from headwater.components.hud import Hud
    from headwater.components.mesh import Mesh
    from headwater.components.model import Collider, Model
    from headwater.components.places import Plot, Road, Settlement
    from headwater.components.plants import GrassBatch
    from headwater.components.surface import Surface
    from headwater.components.transform import Transform
    from headwater.components.viewer import Camera, Viewer
    from headwater.components.walker import Player, Route, Walker
    from headwater.components.water import Lake, River
    from headwater.errors import HeadwaterError, HeadwaterWarning
    from headwater.render.app import run
    from headwater.world.assembly.planning import Planning
    from headwater.world.assembly.registry import Registry
    from headwater.world.export.bake import bake
    from headwater.world.export.region import export
    from headwater.world.gameplay.input import Input
    from headwater.world.gameplay.navigation.flow import FlowField
    from headwater.world.gameplay.navigation.search import find_path
    from headwater.world.planners.roads.network import plan_roads
    from headwater.world.planners.sites.estimate import Estimate
    from headwater.world.planners.sites.search import Site, find_sites
    from headwater.world.recipes.biome import Biome
    from headwater.world.recipes.layer import Layer
    from headwater.world.recipes.recipe import Recipe
    from headwater.world.recipes.scatter_rule import Scatter
    from headwater.world.terrain.mesher import Draft
    from headwater.world.terrain.terrain import Terrain
    from headwater.world.world import World

__all__ = [
    "AreaEntered",
    "AreaLeft",
    "Biome",
    "BiomeChanged",
    "Camera",
    "Chunk",
    "Collider",
    "Crowd",
    "Draft",
    "Estimate",
    "FlowField",
    "Footprint",
    "GrassBatch",
    "HeadwaterError",
    "HeadwaterWarning",
    "Hud",
    "Input",
    "Lake",
    "Layer",
    "Mesh",
    "Model",
    "Planning",
    "Player",
    "Plot",
    "Quit",
    "Recipe",
    "Registry",
    "River",
    "Road",
    "Route",
    "Saved",
    "Scatter",
    "Settlement",
    "Site",
    "Started",
    "Surface",
    "Terrain",
    "TimeOfDay",
    "Transform",
    "Viewer",
    "Walker",
    "WaterEntered",
    "WaterLeft",
    "World",
    "bake",
    "brushes",
    "export",
    "fields",
    "find_path",
    "find_sites",
    "noise",
    "plan_roads",
    "run",
    "shapes",
]

_HOMES = {
    "AreaEntered": "components.events",
    "AreaLeft": "components.events",
    "Biome": "world.recipes.biome",
    "BiomeChanged": "components.events",
    "Camera": "components.viewer",
    "Chunk": "components.chunk",
    "Collider": "components.model",
    "Crowd": "components.crowd",
    "Draft": "world.terrain.mesher",
    "Estimate": "world.planners.sites.estimate",
    "FlowField": "world.gameplay.navigation.flow",
    "Footprint": "components.footprint",
    "GrassBatch": "components.plants",
    "HeadwaterError": "errors",
    "HeadwaterWarning": "errors",
    "Hud": "components.hud",
    "Input": "world.gameplay.input",
    "Lake": "components.water",
    "Layer": "world.recipes.layer",
    "Mesh": "components.mesh",
    "Model": "components.model",
    "Planning": "world.assembly.planning",
    "Player": "components.walker",
    "Plot": "components.places",
    "Quit": "components.events",
    "Recipe": "world.recipes.recipe",
    "Registry": "world.assembly.registry",
    "River": "components.water",
    "Road": "components.places",
    "Route": "components.walker",
    "Saved": "components.events",
    "Scatter": "world.recipes.scatter_rule",
    "Settlement": "components.places",
    "Site": "world.planners.sites.search",
    "Started": "components.events",
    "Surface": "components.surface",
    "Terrain": "world.terrain.terrain",
    "TimeOfDay": "components.daylight",
    "Transform": "components.transform",
    "Viewer": "components.viewer",
    "Walker": "components.walker",
    "WaterEntered": "components.events",
    "WaterLeft": "components.events",
    "World": "world.world",
    "bake": "world.export.bake",
    "export": "world.export.region",
    "find_path": "world.gameplay.navigation.search",
    "find_sites": "world.planners.sites.search",
    "plan_roads": "world.planners.roads.network",
    "run": "render.app",
}

if not TYPE_CHECKING:  # so that a type checker still catches a misspelt name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'headwater' has no attribute {name!r}")
        module = importlib.import_module(f"headwater.{_HOMES.get(name, name)}")
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
