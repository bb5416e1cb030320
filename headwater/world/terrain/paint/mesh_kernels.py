"""The refinement kernels, one for each kind of ground. Each does a whole block, releasing the GIL once."""

from typing import NamedTuple

from headwater.arrays import ByteArray, Float32Array, Int32Array, Region
from headwater.world.geometry.triangle_bins import measure_heights
from headwater.world.runtime.kernels import allocating, kernel
from headwater.world.terrain.meshing.builder import Geometry
from headwater.world.terrain.meshing.lattice_patch import Cells, LatticeFrame, lattice_patch
from headwater.world.terrain.meshing.patch import QuadPatch
from headwater.world.terrain.meshing.refine import refine_patch
from headwater.world.terrain.paint.vertex_paint import PaintRules, PaintSources, paint_vertices
from headwater.world.terrain.water.surfaces import mesh_water


class MeshRegion(NamedTuple):
    """The arguments of `refine_patch`."""

    square: Region
    origin: tuple[float, float]
    rim: float
    brooks: bool


class PaintedMesh(NamedTuple):
    """A block's triangles, with their paint, their range of heights and their water."""

    mesh: Geometry
    own: int
    looks: tuple[ByteArray, ByteArray]  # layers and tints
    heights: tuple[float, float, float]
    water: tuple[Float32Array, Int32Array, int]


@allocating
def _finish(
    mesh: Geometry, own: int, region: MeshRegion, sources: PaintSources, paint: PaintRules
) -> PaintedMesh:
    looks = paint_vertices(mesh, region.origin, sources, paint)
    heights = measure_heights(mesh.positions, mesh.triangles)
    water = mesh_water(mesh, own, region.origin, sources.valley, sources.cells, paint.sea)
    return PaintedMesh(mesh, own, looks, heights, water)


@kernel
def finish_mesh(mesh: Geometry, region: MeshRegion, sources: PaintSources, paint: PaintRules) -> PaintedMesh:
    return _finish(mesh, len(mesh.triangles), region, sources, paint)


@kernel
def finish_patch(
    patch: QuadPatch, region: MeshRegion, sources: PaintSources, paint: PaintRules
) -> PaintedMesh:
    mesh, own = refine_patch(patch, region.square, region.origin, region.rim, region.brooks)
    return _finish(mesh, own, region, sources, paint)


@kernel
def finish_cells(
    cells: Cells, frame: LatticeFrame, side: int, region: MeshRegion, sources: PaintSources, paint: PaintRules
) -> PaintedMesh:
    """Mesh and paint one block of a lattice. `cells` may cover several blocks."""
    patch = lattice_patch(cells, frame.j - sources.cells.j, frame.i - sources.cells.i, side, frame)
    mesh, own = refine_patch(patch, region.square, region.origin, region.rim, region.brooks)
    return _finish(mesh, own, region, sources, paint)
