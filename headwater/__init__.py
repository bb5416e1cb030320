"""Headwater generates worlds that you can walk in, query and script.

Names are imported when first used, so `import headwater` is instant and needs no display.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headwater import fields, noise
    from headwater.components.chunk import Chunk
    from headwater.components.daylight import TimeOfDay
    from headwater.components.mesh import Mesh
    from headwater.components.plants import GrassBatch
    from headwater.components.surface import Surface
    from headwater.components.transform import Transform
    from headwater.components.viewer import Camera, Viewer
    from headwater.components.walker import Player, Walker
    from headwater.components.water import Lake, River
    from headwater.errors import HeadwaterError, HeadwaterWarning
    from headwater.render.app import run
    from headwater.world.climate.biome import Biome
    from headwater.world.input import Input
    from headwater.world.recipes.recipe import Recipe
    from headwater.world.registry import Registry
    from headwater.world.scatter.rule import Scatter
    from headwater.world.terrain import Terrain
    from headwater.world.world import World

__all__ = [
    "Biome",
    "Camera",
    "Chunk",
    "GrassBatch",
    "HeadwaterError",
    "HeadwaterWarning",
    "Input",
    "Lake",
    "Mesh",
    "Player",
    "Recipe",
    "Registry",
    "River",
    "Scatter",
    "Surface",
    "Terrain",
    "TimeOfDay",
    "Transform",
    "Viewer",
    "Walker",
    "World",
    "fields",
    "noise",
    "run",
]

_HOMES = {
    "Biome": "world.climate.biome",
    "Camera": "components.viewer",
    "Chunk": "components.chunk",
    "HeadwaterError": "errors",
    "HeadwaterWarning": "errors",
    "Input": "world.input",
    "Lake": "components.water",
    "Player": "components.walker",
    "Recipe": "world.recipes.recipe",
    "Registry": "world.registry",
    "River": "components.water",
    "Surface": "components.surface",
    "Terrain": "world.terrain",
    "Transform": "components.transform",
    "Viewer": "components.viewer",
    "Walker": "components.walker",
    "World": "world.world",
    "GrassBatch": "components.plants",
    "Mesh": "components.mesh",
    "Scatter": "world.scatter.rule",
    "TimeOfDay": "components.daylight",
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
