"""The stages that make the mesher, and have it turn a draft into a `Surface`."""

from headwater.components.surface import Surface, WaterSurface
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.grid import snap_corner
from headwater.world.terrain.mesher import Draft, Hems, Mesher
from headwater.world.terrain.paint.mesh_kernels import MeshRegion, PaintedMesh
from headwater.world.terrain.paint.vertex_paint import PaintRules
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.relief.relief import Relief

_RIMMED_LEVELS = 2  # at coarser levels a wall's rim is thinner than a pixel


def build_mesher(
    kind: type[Mesher], blueprint: Blueprint, relief: Relief, parts: Parts
) -> tuple[Blueprint, Mesher]:
    """Complete the blueprint, make the mesher, and grade the roads and landmarks."""
    blueprint = kind.complete(blueprint, relief)
    mesher = kind(parts.after((), {Blueprint: blueprint}))
    mesher.grade()
    return blueprint, mesher


def triangulate(
    mesher: Mesher, settings: Settings, paint: PaintRules, draft: Draft
) -> tuple[MeshRegion, PaintedMesh, Hems]:
    """Mesh a draft and its water, and paint the built-in layers."""
    square = mesher.grid.square(draft.block)
    rim = settings.ground.rim_depth * (draft.block.level < _RIMMED_LEVELS)
    region = MeshRegion(square, (snap_corner(square[0]), snap_corner(square[1])), rim, settings.rivers.varied)
    return region, *mesher.refine(draft, region, paint)


def make_surface(
    settings: Settings, draft: Draft, region: MeshRegion, painted: PaintedMesh, hems: Hems
) -> Surface:
    """Pack a painted mesh into a `Surface`."""
    (x, z), mesh, water = region.origin, painted.mesh, WaterSurface(*painted.water)
    empty = not len(mesh.positions)  # a graph need not have a cell in every square
    heights = (settings.sea_level, settings.sea_level, 0.0) if empty else painted.heights
    arrays = mesh.positions, mesh.normals, *painted.looks, mesh.water, mesh.triangles
    fresh = water if len(water.triangles) else None
    return Surface((x, 0.0, z), *arrays, painted.own, mesh.outline, *heights, fresh, draft.revision, hems)
