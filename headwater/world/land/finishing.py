"""Refinement's kernels, one for each kind of ground. Each does a whole block, crossing the GIL once."""

from typing import NamedTuple

from headwater.arrays import ByteArray, Float32Array, Int32Array, Region
from headwater.world.kernels import allocating, kernel
from headwater.world.land.painting import Paint, Sources, paint_vertices
from headwater.world.meshing.binning import measure_heights
from headwater.world.meshing.builder import Geometry
from headwater.world.meshing.lattice import Cells, Frame, lattice_patch, window_of
from headwater.world.meshing.patch import Patch
from headwater.world.meshing.refine import refine_patch
from headwater.world.water.surfaces import water_over


class Cut(NamedTuple):
    """The arguments of `refine_patch`."""

    square: Region
    origin: tuple[float, float]
    rim: float


class Finished(NamedTuple):
    mesh: Geometry
    own: int
    looks: tuple[ByteArray, ByteArray]  # layers and tints
    heights: tuple[float, float, float]
    water: tuple[Float32Array, Int32Array, int]


@allocating
def _finish(mesh: Geometry, own: int, cut: Cut, sources: Sources, paint: Paint) -> Finished:
    looks, heights = (
        paint_vertices(mesh, cut.origin, sources, paint),
        measure_heights(mesh.positions, mesh.triangles),
    )
    water = water_over(mesh, own, cut.origin, sources.valley, sources.cells, paint.sea)
    return Finished(mesh, own, looks, heights, water)


@kernel
def finish_mesh(mesh: Geometry, cut: Cut, sources: Sources, paint: Paint) -> Finished:
    return _finish(mesh, len(mesh.triangles), cut, sources, paint)


@kernel
def finish_patch(patch: Patch, cut: Cut, sources: Sources, paint: Paint) -> Finished:
    mesh, own = refine_patch(patch, cut.square, cut.origin, cut.rim)
    return _finish(mesh, own, cut, sources, paint)


@kernel
def finish_cells(cells: Cells, frame: Frame, side: int, cut: Cut, sources: Sources, paint: Paint) -> Finished:
    """`cells` may be those of several blocks."""
    window = window_of(cells, frame.j - sources.cells.j, frame.i - sources.cells.i, side)
    mesh, own = refine_patch(lattice_patch(window, frame), cut.square, cut.origin, cut.rim)
    return _finish(mesh, own, cut, sources, paint)
