"""Headwater generates worlds that you can walk in, query and script.

Names are imported when first used, so `import headwater` is instant and needs no display.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `as` marks a name as public for a type checker
    from headwater import brushes as brushes
    from headwater import fields as fields
    from headwater import geometry as geometry
    from headwater import noise as noise
    from headwater import shapes as shapes
    from headwater.audio.mixer import Mixer as Mixer
    from headwater.components.animation import Animation as Animation
    from headwater.components.animation import Parent as Parent
    from headwater.components.chunk import Chunk as Chunk
    from headwater.components.crowd import Crowd as Crowd
    from headwater.components.daylight import TimeOfDay as TimeOfDay
    from headwater.components.events import AreaEntered as AreaEntered
    from headwater.components.events import AreaLeft as AreaLeft
    from headwater.components.events import Arrived as Arrived
    from headwater.components.events import BiomeChanged as BiomeChanged
    from headwater.components.events import Clicked as Clicked
    from headwater.components.events import PlaceReached as PlaceReached
    from headwater.components.events import Quit as Quit
    from headwater.components.events import Saved as Saved
    from headwater.components.events import Started as Started
    from headwater.components.events import Stuck as Stuck
    from headwater.components.events import WaterEntered as WaterEntered
    from headwater.components.events import WaterLeft as WaterLeft
    from headwater.components.footprint import Footprint as Footprint
    from headwater.components.hud import Hud as Hud
    from headwater.components.light import Light as Light
    from headwater.components.mesh import Mesh as Mesh
    from headwater.components.model import Collider as Collider
    from headwater.components.model import Model as Model
    from headwater.components.packing import packed as packed
    from headwater.components.places import Place as Place
    from headwater.components.places import Plot as Plot
    from headwater.components.places import Road as Road
    from headwater.components.places import Settlement as Settlement
    from headwater.components.plants import GrassBatch as GrassBatch
    from headwater.components.sound import Ambience as Ambience
    from headwater.components.sound import Sound as Sound
    from headwater.components.surface import Surface as Surface
    from headwater.components.transform import Transform as Transform
    from headwater.components.viewer import Camera as Camera
    from headwater.components.viewer import Viewer as Viewer
    from headwater.components.walker import Player as Player
    from headwater.components.walker import Route as Route
    from headwater.components.walker import Walker as Walker
    from headwater.components.water import Lake as Lake
    from headwater.components.water import River as River
    from headwater.errors import HeadwaterError as HeadwaterError
    from headwater.errors import HeadwaterWarning as HeadwaterWarning
    from headwater.render.app import run as run
    from headwater.world.assembly.planning import Planning as Planning
    from headwater.world.assembly.registry import Registry as Registry
    from headwater.world.export.bake import bake as bake
    from headwater.world.export.region import export as export
    from headwater.world.gameplay.input import Input as Input
    from headwater.world.gameplay.navigation.flow import FlowField as FlowField
    from headwater.world.gameplay.navigation.paths import find_path as find_path
    from headwater.world.planners.roads.network import plan_roads as plan_roads
    from headwater.world.planners.sites.estimate import Estimate as Estimate
    from headwater.world.planners.sites.search import Site as Site
    from headwater.world.planners.sites.search import find_sites as find_sites
    from headwater.world.recipes.biome import Biome as Biome
    from headwater.world.recipes.layer import Layer as Layer
    from headwater.world.recipes.recipe import Recipe as Recipe
    from headwater.world.recipes.scatter_rule import Scatter as Scatter
    from headwater.world.recipes.settings import Count as Count
    from headwater.world.recipes.settings import Number as Number
    from headwater.world.terrain.erosion.arrays import erode as erode
    from headwater.world.terrain.mesher import Draft as Draft
    from headwater.world.terrain.terrain import Terrain as Terrain
    from headwater.world.world import World as World

_SUBMODULES = "brushes", "fields", "geometry", "noise", "shapes"
_EXPORTS = {
    "audio.mixer": "Mixer",
    "components.animation": "Animation Parent",
    "components.chunk": "Chunk",
    "components.crowd": "Crowd",
    "components.daylight": "TimeOfDay",
    "components.events": "AreaEntered AreaLeft Arrived BiomeChanged Clicked PlaceReached Quit Saved Started "
    "Stuck WaterEntered WaterLeft",
    "components.footprint": "Footprint",
    "components.hud": "Hud",
    "components.light": "Light",
    "components.mesh": "Mesh",
    "components.model": "Collider Model",
    "components.packing": "packed",
    "components.places": "Place Plot Road Settlement",
    "components.plants": "GrassBatch",
    "components.sound": "Ambience Sound",
    "components.surface": "Surface",
    "components.transform": "Transform",
    "components.viewer": "Camera Viewer",
    "components.walker": "Player Route Walker",
    "components.water": "Lake River",
    "errors": "HeadwaterError HeadwaterWarning",
    "render.app": "run",
    "world.assembly.planning": "Planning",
    "world.assembly.registry": "Registry",
    "world.export.bake": "bake",
    "world.export.region": "export",
    "world.gameplay.input": "Input",
    "world.gameplay.navigation.flow": "FlowField",
    "world.gameplay.navigation.paths": "find_path",
    "world.planners.roads.network": "plan_roads",
    "world.planners.sites.estimate": "Estimate",
    "world.planners.sites.search": "Site find_sites",
    "world.recipes.biome": "Biome",
    "world.recipes.layer": "Layer",
    "world.recipes.recipe": "Recipe",
    "world.recipes.scatter_rule": "Scatter",
    "world.recipes.settings": "Count Number",
    "world.terrain.erosion.arrays": "erode",
    "world.terrain.mesher": "Draft",
    "world.terrain.terrain": "Terrain",
    "world.world": "World",
}

if not TYPE_CHECKING:  # hidden, so that a type checker goes by the imports and catches a misspelt name
    _MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}
    __all__ = sorted([*_MODULE_OF, *_SUBMODULES])

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'headwater' has no attribute {name!r}")
        module = importlib.import_module(f"headwater.{_MODULE_OF.get(name, name)}")
        globals()[name] = getattr(module, name) if name in _MODULE_OF else module
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
