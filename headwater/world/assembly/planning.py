"""Run the planners, which lay more shapes on a new world once its water is planned."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import BoolArray, Region, as_region, stack_args
from headwater.errors import HeadwaterError, cause_of, number
from headwater.world.assembly.registry import Registry
from headwater.world.ecs.random_streams import RandomStreams
from headwater.world.importers.patches import load_patch
from headwater.world.planners.sites.estimate import Estimate, TerrainSummary
from headwater.world.planners.sites.search import default_region
from headwater.world.recipes.settings import Settings
from headwater.world.runtime import progress
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.names import invented_names
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.pipeline import TerrainPipeline
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.height_patch import Patch
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.territory import Territory

T = TypeVar("T")
_CACHE_BYTES = 2**23
_FARTHEST_IN_PROVINCE = 3  # cells of the layout that a shape may reach from the core
_WATER_SHAPES = kinds.River, kinds.Lake, kinds.Coastline


class Planning:
    """A planner's view of a new world. `find_sites`, `plan_roads` and `find_path` take it for a `World`."""

    def __init__(
        self,
        terrain: Terrain,
        registry: Registry,
        name: str,
        settings: Mapping[type, Any],
        has_start: bool,
    ) -> None:
        self.terrain, self.registry = terrain, registry
        self.seed = (terrain.provider.grid.territory or terrain.parts[Settings]).seed
        self.has_start = has_start
        """Whether play begins here. Of a world's provinces, one has the start."""
        self._streams, self._name, self._settings = RandomStreams(self.seed), name, settings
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

    def contains(self, x: ArrayLike, z: ArrayLike, margin: float = 0.0) -> BoolArray:
        """Return whether shapes may stand within `margin` of each place. In a province, only some may."""
        points, shape = stack_args(x=x, z=z)
        return self.terrain.provider.grid.owns(points, number("margin", margin, 0)).reshape(shape)

    def resource(self, kind: type[T]) -> T:
        """Return a plugin's settings, or another resource."""
        return cast(T, self._settings[kind]) if kind in self._settings else self.registry.resource(kind)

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
    if blueprint.make_shape is None:
        return TerrainPipeline(blueprint)
    patches = [shape for shape in blueprint.shapes if isinstance(shape, Patch)]
    blueprint = blueprint._replace(shapes=tuple(s for s in blueprint.shapes if not isinstance(s, Patch)))
    pipeline = _planned(blueprint, registry, () if blueprint.planners else registry.planners, {}, True)
    for patch in patches:  # last of all, so that they move no river, hamlet or start
        terrain = Terrain.detached(pipeline, _CACHE_BYTES)
        if not blueprint.planners:
            terrain.start  # noqa: B018
        pipeline = _with_shapes(terrain, [load_patch(patch, terrain)])
    return pipeline


def planned_province(
    registry: Registry, names: list[str], settings: Mapping[type, Any], blueprint: Blueprint, is_first: bool
) -> Parts:
    """Return the parts of one province, after running the planners unless it was stored."""
    if blueprint.make_shape is None:
        return TerrainPipeline(blueprint).parts
    has_start = is_first or blueprint.settings.start is not None
    pipeline = _planned(blueprint, registry, names, settings, has_start)
    if is_first and None in (pipeline.parts[Settings].start, pipeline.parts[Settings].start_yaw):
        (terrain := Terrain.detached(pipeline, _CACHE_BYTES)).start  # noqa: B018
        pipeline = _with_shapes(terrain, [])
    return pipeline.parts


def _planned(
    blueprint: Blueprint,
    registry: Registry,
    names: Iterable[str],
    settings: Mapping[type, Any],
    has_start: bool,
) -> TerrainPipeline:
    pipeline, make_shape = TerrainPipeline(blueprint), blueprint.make_shape
    assert make_shape
    for name in names:
        progress.report(f"Planning: {name}")
        terrain = Terrain.detached(pipeline, _CACHE_BYTES)
        try:
            given = registry.planners[name](
                planning := Planning(terrain, registry, name, settings, has_start)
            )
            shapes = [make_shape(shape, f"its shape {n}") for n, shape in enumerate(given or ())]
            for shape in shapes:
                if isinstance(shape, _WATER_SHAPES):
                    raise HeadwaterError(f"the water is planned already, so it cannot add {shape.error_name}")
            if territory := blueprint.territory:
                shapes = [shape for shape in shapes if _stays_in(territory, shape)]
            chosen = planning._start if blueprint.settings.start is None and has_start else {}
            start = {key: value for key, value in chosen.items() if getattr(blueprint.settings, key) is None}
            if shapes or start:
                pipeline = _with_shapes(terrain, shapes, **start)
        except Exception as error:
            plugin = registry.owners["planner", name]
            raise HeadwaterError(f"planner {name!r} of plugin {plugin!r}: {cause_of(error)}") from error
        terrain.provider.clear()  # or its arrays would wait for the garbage collector
    return pipeline


def _stays_in(territory: Territory, shape: Any) -> bool:
    """Return whether a shape is in a province's core, and so is the province's to add."""
    if isinstance(shape, kinds.Shape):
        most = _FARTHEST_IN_PROVINCE * territory.lattice.spacing
        if isinstance(shape, kinds.Playable) or (getattr(shape, "falloff", 0) or 0) > most:
            raise HeadwaterError(f"{shape.error_name} would reach past its province: the limit is {most:g} m")
        points = shape.plan()
    else:
        points = np.array(as_region(shape.bounds))[[[0, 1], [2, 1], [0, 3], [2, 3]]]
    return bool(territory.in_core(points.T.copy(), -territory.lattice.spacing / 4).all())


def _with_shapes(terrain: Terrain, shapes: list[Any], **start: Any) -> TerrainPipeline:
    """Return a terrain's pipeline with more shapes. If its start has been read, that stays where it is."""
    settings = terrain.parts[Settings]
    if "start_point" in vars(terrain):
        settings = settings.model_copy(update={"start": terrain.start[::2], "start_yaw": terrain.start_yaw})
    return terrain.provider.pipeline.with_shapes(shapes, settings.model_copy(update=start))
