"""The water's stages: rivers and lakes are planned, and then carve their valleys and channels."""

import itertools
from typing import NamedTuple

import numpy as np

from headwater.components.chunk import CHUNK_CELLS
from headwater.components.surface import WaterSurface
from headwater.components.water import Lake, River
from headwater.world.ecs.entities import FIRST_DERIVED_ID
from headwater.world.fields.windows import Sampled, Windows
from headwater.world.geometry.triangle_bins import index_triangles
from headwater.world.runtime import progress
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Draft, Valleys
from headwater.world.terrain.meshing.lattice_patch import Cells
from headwater.world.terrain.names import invented_names
from headwater.world.terrain.paint.mesh_kernels import MeshRegion, PaintedMesh
from headwater.world.terrain.provinces.province import first_id
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.rivers.components import water_components
from headwater.world.terrain.rivers.planner import plan_water
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.valleys import Valley
from headwater.world.terrain.stages.relief import SmoothGround
from headwater.world.terrain.water import carving
from headwater.world.terrain.water.network import WaterNetwork


class WaterEntities(NamedTuple):
    """The components of the recipe's rivers and lakes, by the id of their entity."""

    components: dict[int, River | Lake]


def plan_rivers(
    blueprint: Blueprint, grid: Grid, relief: Relief, shaper: Shaper
) -> tuple[Blueprint, WaterNetwork]:
    """Plan a new world's rivers and lakes. A snapshot has its plan already."""
    progress.report("Finding the rivers")
    plan = blueprint.plan or plan_water(blueprint.settings, grid, relief, shaper)
    return blueprint._replace(plan=plan), WaterNetwork(plan, blueprint.settings, relief.terrace_edges)


def describe_water(blueprint: Blueprint, water: WaterNetwork, relief: Relief) -> WaterEntities:
    """Make the components of the rivers and lakes. A drawn river keeps any name that it has."""
    territory = blueprint.territory
    first = first_id(territory.key) if territory else FIRST_DERIVED_ID
    ids = list(range(first, first + len(water.plan.waters)))
    drawn = [shape.name for shape in blueprint.shapes if isinstance(shape, kinds.River)]
    invented = invented_names((territory or blueprint.settings).seed, "rivers")
    names = (name or next(invented) for name in itertools.chain(drawn, itertools.repeat("")))
    return WaterEntities(dict(zip(ids, water_components(water, relief, ids, names), strict=True)))


def find_valleys(water: WaterNetwork, samples: Sampled) -> Valleys:
    """Sample the valleys of the rivers and lakes that are near a block."""
    return Valleys(water.valleys(samples) if isinstance(samples, Windows) else water.valley(samples))


def sink_valleys(ground: SmoothGround, valleys: Valleys) -> tuple[SmoothGround, Valley | None]:
    """Lower the ground to the valleys' floors, and keep its height from before for the shapes."""
    if not valleys.size:
        return ground, None
    valley = Valley(valleys, ground[0].copy(), ground[0])
    carving.lower_land(valleys, ground[0], ground[1])
    return ground, valley


def cut_channels(water: WaterNetwork, ground: SmoothGround, valleys: Valleys, cells: Terraced) -> Cells:
    """Cut the beds of rivers and lakes, and give each cell its shore distance and water depth."""
    depths = np.full(cells.height.shape, -water.gauge.freeboard)
    if not valleys.size:
        return Cells(*cells, np.full(depths.shape, carving.FAR), depths)
    carving.cut_channels(valleys, ground[0], water.gauge, cells.height, depths)
    return Cells(*cells, valleys[..., carving.SHORE].copy(), depths)


def add_ribbons(water: WaterNetwork, draft: Draft, region: MeshRegion, painted: PaintedMesh) -> PaintedMesh:
    """Lay rivers as ribbons over ground that is too coarse to have their channels."""
    if not draft.valleys.size or water.has_channels(draft.samples):
        return painted
    (x, z), mesh, surface = region.origin, painted.mesh, WaterSurface(*painted.water)
    index = index_triangles(mesh.positions, mesh.triangles, (x, 0.0, z), region.square, CHUNK_CELLS)
    for network in (water, *draft.revision.waters):
        surface = network.with_ribbons(surface, index, region.square)
    return painted._replace(water=surface)
