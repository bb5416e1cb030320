"""Run the planners, which lay more shapes on a new world once its water is planned."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Region, stack_args
from headwater.errors import HeadwaterError, cause_of, number
from headwater.world.assembly.registry import Registry
from headwater.world.ecs.random_streams import RandomStreams
from headwater.world.importers.patches import load_patch
from headwater.world.planners.sites.estimate import Estimate, TerrainSummary
from headwater.world.planners.sites.search import default_region
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.names import invented_names
from headwater.world.terrain.pipeline import TerrainPipeline
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.height_patch import Patch
from headwater.world.terrain.terrain import Terrain

T = TypeVar("T")
_CACHE_BYTES = 2**25
_WATER_SHAPES = kinds.River, kinds.Lake, kinds.Coastline


class Planning:
    """A planner's view of a new world. `find_sites`, `plan_roads` and `find_path` take it for a `World`."""

    def __init__(self, terrain: Terrain, registry: Registry, name: str) -> None:
        self.terrain, self.registry, self.seed = terrain, registry, terrain.parts[Settings].seed
        self._streams, self._name = RandomStreams(self.seed), name
        self._start: dict[str, Any] = {}

    @cached_property
    def region(self) -> Region:
        """The playable area's bounding box, or else the world's; 3 km round the start if that is endless."""
        return default_region(self.terrain)

    @property
    def shapes(self) -> tuple[Any, ...]:
        """The shapes of the recipe and of the earlier planners."""
        return self.terrain.parts[Blueprint].shapes

    def estimate(self, x: ArrayLike, z: ArrayLike) -> Estimate:
        """Return a quick estimate of the land at places in `region`."""
        return Estimate(self._summary, stack_args(x=x, z=z)[0])

    def resource(self, kind: type[T]) -> T:
        """Return a plugin's settings, or another resource."""
        return self.registry.resource(kind)

    def rng(self, name: str = "") -> np.random.Generator:
        """Return a random stream seeded by the world's seed, the planner's name and `name`."""
        return self._streams.named(f"{self._name} planner {name}")

    def names(self) -> Iterator[str]:
        """Yield invented words that all differ, in an order of this planner's own."""
        return invented_names(self.seed, f"{self._name} planner")

    def start_at(self, x: float, z: float, yaw: float = 0.0) -> None:
        """Have the player begin here, unless the recipe says where."""
        self._start = {"start": (number("x", x), number("z", z)), "start_yaw": number("yaw", yaw)}

    @cached_property
    def _summary(self) -> TerrainSummary:
        return TerrainSummary(self.terrain.provider, self.region, 2 * self.terrain.cell_size)


def planned_pipeline(blueprint: Blueprint, registry: Registry) -> TerrainPipeline:
    """Return a blueprint's pipeline, after running the planners. A snapshot has their shapes already."""
    if (make_shape := blueprint.make_shape) is None:
        return TerrainPipeline(blueprint)
    patches = [shape for shape in blueprint.shapes if isinstance(shape, Patch)]
    others = tuple(shape for shape in blueprint.shapes if not isinstance(shape, Patch))
    pipeline = TerrainPipeline(blueprint._replace(shapes=others))
    for name, planner in registry.planners.items():
        terrain = Terrain.detached(pipeline, _CACHE_BYTES)
        try:
            given = planner(planning := Planning(terrain, registry, name))
            shapes = [make_shape(shape, f"its shape {n}") for n, shape in enumerate(given or ())]
            for shape in shapes:
                if isinstance(shape, _WATER_SHAPES):
                    raise HeadwaterError(f"the water is planned already, so it cannot add {shape.error_name}")
            chosen = planning._start if blueprint.settings.start is None else {}
            start = {key: value for key, value in chosen.items() if getattr(blueprint.settings, key) is None}
            if shapes or start:
                pipeline = _with_shapes(terrain, shapes, **start)
        except Exception as error:
            plugin = registry.owners["planner", name]
            raise HeadwaterError(f"planner {name!r} of plugin {plugin!r}: {cause_of(error)}") from error
    for patch in patches:  # last of all, so that they move no river, hamlet or start
        terrain = Terrain.detached(pipeline, _CACHE_BYTES)
        terrain.start  # noqa: B018
        pipeline = _with_shapes(terrain, [load_patch(patch, terrain)])
    return pipeline


def _with_shapes(terrain: Terrain, shapes: list[Any], **start: Any) -> TerrainPipeline:
    """Return a terrain's pipeline with more shapes. If its start has been read, that stays where it is."""
    settings = terrain.parts[Settings]
    if "start_point" in vars(terrain):
        settings = settings.model_copy(update={"start": terrain.start[::2], "start_yaw": terrain.start_yaw})
    return terrain.provider.pipeline.with_shapes(shapes, settings.model_copy(update=start))
