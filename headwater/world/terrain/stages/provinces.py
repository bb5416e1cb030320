"""The stages of a world of provinces. They solve nothing: each province is solved when it is first read."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from headwater.arrays import MAX_COORDINATE, Float64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.grids import require_finite
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.terrain.blueprint import Blueprint, ProvincePlanners
from headwater.world.terrain.climate.water_distance import WaterDistance
from headwater.world.terrain.erosion.filters import resized
from headwater.world.terrain.erosion.land import ErodedLand
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.provinces.atlas import Sheet
from headwater.world.terrain.provinces.compressed_land import CompressedLand
from headwater.world.terrain.provinces.eroding import Eroder, lattice_of
from headwater.world.terrain.provinces.joined import JoinedShaper, JoinedWater, JoinedWaterDistance
from headwater.world.terrain.provinces.layout import Layout
from headwater.world.terrain.provinces.province import MOST_SHAPES, MOST_WATERS, Province, first_id
from headwater.world.terrain.provinces.store import Provinces
from headwater.world.terrain.relief.relief import SMOOTH_HEIGHT, Relief
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.table import ShapeContext
from headwater.world.terrain.stages.builtin_fields import field_set
from headwater.world.terrain.stages.shapes import ShapeEntities
from headwater.world.terrain.stages.water import WaterEntities
from headwater.world.terrain.territory import Territory
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import WaterPlan


def open_provinces(
    blueprint: Blueprint, grid: Grid, mesher: type[Mesher], context: ShapeContext
) -> tuple[Blueprint, Provinces]:
    """Lay out the provinces on the recipe's height and its landforms, and put their atlas in its place."""
    settings, fields = blueprint.settings, field_set(blueprint._replace(atlas=None), grid, mesher)
    tape, landforms = fields.tape([SMOOTH_HEIGHT]), Shaper(blueprint.landforms, settings, context)

    def height(points: Float64Array) -> Float64Array:
        require_finite(["height"], values := tape(points), points, MAX_HEIGHT)
        return landforms.shaped(points, values[0])

    layout = Layout(settings, height)
    solve = functools.partial(_solve, blueprint, layout)
    provinces = Provinces(layout, Eroder(settings, layout, fields, height), settings.sea_level, solve)
    return blueprint._replace(atlas=provinces.atlas, plan=WaterPlan(), lift=0.0, make_shape=None), provinces


def join_water(
    blueprint: Blueprint, provinces: Provinces, relief: Relief
) -> tuple[WaterNetwork, WaterEntities, WaterDistance]:
    """Stand in for the water's plan. Its entities come and go with their provinces."""
    water = JoinedWater(blueprint.settings, relief.terrace_edges, provinces)
    return water, WaterEntities({}), JoinedWaterDistance(provinces.atlas)


def join_shapes(shaper: Shaper, provinces: Provinces) -> Shaper:
    return JoinedShaper(shaper, provinces)


def take_horizon(
    blueprint: Blueprint, provinces: Provinces, relief: Relief, context: ShapeContext, graded: Shaper
) -> tuple[Blueprint, WaterNetwork, WaterDistance, Shaper]:
    """Swap the provinces for their coarse stage, which has no rivers, and only the recipe's shapes."""
    settings = blueprint.settings
    water = WaterNetwork(WaterPlan(), settings, relief.terrace_edges)
    shaper = Shaper(blueprint.shapes, settings, context, graded.table)
    return blueprint._replace(atlas=provinces.horizon), water, JoinedWaterDistance(provinces.horizon), shaper


def _solve(
    world: Blueprint, layout: Layout, territory: Territory, erode: Callable[[], ErodedLand]
) -> Province:
    """Plan a province as a bounded world of its own, or make that again from its stored solution."""
    planners = world.planners
    assert isinstance(planners, ProvincePlanners)
    stored, lattice = planners.archive.get(territory.key), lattice_of(territory, 0)
    land = stored.land if stored else erode()
    if land.height.shape != (lattice.rows, lattice.columns):
        raise HeadwaterError(f"the stored province {territory.key} does not fit its place in this world")
    rain = resized(layout.rain(territory.lattice), land.height.shape, 0.0, 0).astype(np.float32)
    drawn, settings = world.shapes[: planners.drawn], world.settings
    if not (settings.start and territory.in_core(np.reshape(settings.start, (2, 1)))[0]):
        settings = settings.model_copy(update={"start": None, "start_yaw": None})
    own = world._replace(
        settings=settings,
        territory=territory,
        eroded=replace(land, weather={"rain": rain}),
        atlas=None,
        plan=stored and stored.plan,
        shapes=(*drawn, *(stored.shapes if stored else ())),
        make_shape=None if stored else planners.make_shape,
    )
    if max(map(abs, territory.bounds)) > MAX_COORDINATE:  # no shape or river may lie so far out
        own = own._replace(plan=WaterPlan(), make_shape=None)
    parts = planners.run(own, world.settings.start is None and territory.key == layout.first)
    own, settings = parts[Blueprint], parts[Blueprint].settings
    assert own.eroded and own.plan
    if len(own.plan.waters) > MOST_WATERS or len(own.shapes) > MOST_SHAPES:
        raise HeadwaterError(
            f"a province may have {MOST_WATERS:,} rivers and lakes and {MOST_SHAPES:,} shapes, but "
            f"{territory.key} has {len(own.plan.waters):,} and {len(own.shapes):,}: lower provinces.size"
        )
    start = stored.start if stored else settings.start and (*settings.start, settings.start_yaw or 0)
    first, entities = first_id(territory.key) + MOST_WATERS, parts[ShapeEntities]
    shaper, found = parts[Shaper].without_first(len(drawn), first), entities.footprints | entities.marks
    shaped = {entity: found[entity] for entity in sorted(found) if entity >= first + len(drawn)}
    components = parts[WaterEntities].components | shaped
    sheet = Sheet(territory, CompressedLand(own.eroded), parts[WaterDistance].at)
    return Province(sheet, own.shapes[len(drawn) :], start, parts[WaterNetwork], shaper, components)
