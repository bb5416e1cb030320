"""The two stages that build a block. The systems and on-the-spot queries call the same ones."""

from dataclasses import dataclass

from headwater.arrays import Float64Array
from headwater.components.chunk import Block
from headwater.components.surface import Surface
from headwater.world.fields.grids import Samples
from headwater.world.land.grid import Grid, on_grid
from headwater.world.land.painting import Paint, paint_vertices
from headwater.world.land.relief import Relief
from headwater.world.meshing.binning import measure_heights
from headwater.world.meshing.lattice import HALO_CELLS, lattice_patch
from headwater.world.meshing.patch import Patch
from headwater.world.meshing.refine import refine_patch
from headwater.world.recipes.settings import Settings

_RIMMED_LEVELS = 2  # at coarser levels a wall's rim is thinner than a pixel


@dataclass(frozen=True, eq=False)
class Draft:
    """A block's cells and corners. A chunk holds it between generation and refinement."""

    block: Block
    patch: Patch
    values: Float64Array  # the fields at each cell


class Land:
    """A recipe, ready to build any block. Both stages are pure, so any thread may call them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.grid = Grid.of(settings)
        self.relief = Relief(settings, self.grid)
        ground = settings.ground
        shore = settings.sea_level + ground.shore_height
        self._paint = Paint(ground.grass, ground.dry_grass, shore, ground.snow_height, ground.rock_gradient)

    def generate(self, block: Block) -> Draft:
        frame, side = self.grid.frame(block), block.size + 2 * HALO_CELLS
        samples = Samples(frame.spacing, 0.5, frame.offset_x, frame.offset_z, frame.i, frame.j, side, side)
        cells, values = self.relief.cells(samples)
        return Draft(block, lattice_patch(cells, frame), values)

    def refine(self, draft: Draft) -> Surface:
        block = draft.block
        square, spacing = self.grid.square(block), self.grid.spacing(block.level)
        x, z = on_grid(square[0]), on_grid(square[1])
        rim = self.settings.ground.rim_depth if block.level < _RIMMED_LEVELS else 0.0
        mesh, own = refine_patch(draft.patch, square, (x, z), rim)
        corner, back = (square[0] - x, square[1] - z), (HALO_CELLS - 0.5) * spacing
        first_cell = corner[0] - back, corner[1] - back
        layers, tints = paint_vertices(mesh, draft.values[2], first_cell, spacing, self._paint)
        heights = measure_heights(mesh.positions, mesh.triangles)
        arrays = mesh.positions, mesh.normals, layers, tints, mesh.triangles
        return Surface((x, 0.0, z), *arrays, own, mesh.outline, *heights)
