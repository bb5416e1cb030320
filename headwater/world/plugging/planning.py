"""Run the planners, which lay more shapes on a new world once its water is planned."""

from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Region, stacked
from headwater.errors import HeadwaterError, cause_of
from headwater.world.entities import Entities
from headwater.world.land.blueprint import Blueprint
from headwater.world.land.cache import SurfaceCache
from headwater.world.land.source import GroundSource
from headwater.world.land.stages import Land
from headwater.world.play.streams import Streams
from headwater.world.plugging.registry import Registry
from headwater.world.shapes import kinds
from headwater.world.shapes.patches import Patch, patch_on
from headwater.world.sites.estimate import Estimate, Lie
from headwater.world.sites.screening import usual_region
from headwater.world.terrain import Terrain

T = TypeVar("T")
_CACHE = 2**25  # bytes
_BEFORE_PLANNERS = kinds.River, kinds.Lake, kinds.Coastline


class Planning:
    """What a planner is given. `find_sites`, `plan_roads` and `find_path` take it in the place of a world."""

    def __init__(self, terrain: Terrain, registry: Registry, name: str) -> None:
        self.terrain, self.registry, self.seed = terrain, registry, terrain.source.land.settings.seed
        self._streams, self._name = Streams(self.seed), name

    @cached_property
    def region(self) -> Region:
        """The box round the playable area; or the world; or if that is endless, 3 km round the start."""
        return usual_region(self.terrain)

    @property
    def shapes(self) -> tuple[Any, ...]:
        """The recipe's, and those of the planners before this one."""
        return self.terrain.source.land.blueprint.shapes

    def estimate(self, x: ArrayLike, z: ArrayLike) -> Estimate:
        """A quick reading of places in `region`."""
        return Estimate(self._lie, stacked(x=x, z=z)[0])

    def resource(self, kind: type[T]) -> T:
        """A plugin's settings, or another resource."""
        return self.registry.resource(kind)

    def rng(self, name: str = "") -> np.random.Generator:
        """A random stream from the world's seed, the planner's name and this name."""
        return self._streams.named(f"{self._name} planner {name}")

    @cached_property
    def _lie(self) -> Lie:
        return Lie(self.terrain.source, self.region, 2 * self.terrain.cell_size)


def planned_land(blueprint: Blueprint, registry: Registry) -> Land:
    """A snapshot's blueprint has its planners' shapes already."""
    if (make := blueprint.make_shape) is None:
        return Land(blueprint)
    patches = [shape for shape in blueprint.shapes if isinstance(shape, Patch)]
    land = Land(
        blueprint._replace(shapes=tuple(shape for shape in blueprint.shapes if not isinstance(shape, Patch)))
    )
    entities = Entities()
    entities.close()
    for name, planner in registry.planners.items():
        terrain = Terrain(GroundSource(land, SurfaceCache(_CACHE)), entities)
        try:
            given = planner(Planning(terrain, registry, name))
            shapes = [make(shape, f"its shape {n}") for n, shape in enumerate(given or ())]
            for shape in shapes:
                if isinstance(shape, _BEFORE_PLANNERS):
                    raise HeadwaterError(f"the water is planned already, so it cannot add {shape.called}")
            if shapes:
                land = _with_shapes(land, terrain, shapes)
        except Exception as error:
            plugin = registry.owners["planner", name]
            raise HeadwaterError(f"planner {name!r} of plugin {plugin!r}: {cause_of(error)}") from error
    for patch in patches:  # last of all, so that they move no river, hamlet or start
        terrain = Terrain(GroundSource(land, SurfaceCache(_CACHE)), entities)
        terrain.start  # noqa: B018
        land = _with_shapes(land, terrain, [patch_on(patch, terrain)])
    return land


def _with_shapes(land: Land, terrain: Terrain, shapes: list[Any]) -> Land:
    """If the start has been read, it stays there."""
    settings = land.settings
    if "outlook" in vars(terrain):
        settings = settings.model_copy(update={"start": terrain.start[::2], "start_yaw": terrain.start_yaw})
    return Land(land.blueprint._replace(settings=settings, shapes=(*land.blueprint.shapes, *shapes)), land)
