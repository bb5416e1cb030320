"""The mesher of terraced cells on a square lattice."""

from collections.abc import Sequence
from typing import ClassVar

from headwater.arrays import Float64Array
from headwater.components.chunk import Block
from headwater.world.fields.grids import Samples
from headwater.world.geometry.aabb import grown
from headwater.world.terrain.climate.climate import BiomeMap, Climate
from headwater.world.terrain.edits.revision import Revision
from headwater.world.terrain.mesher import CellData, Checkpoints, Draft, Hems, Mesher, Valleys, paint_sources
from headwater.world.terrain.meshing.lattice_patch import HALO_CELLS, Cells
from headwater.world.terrain.paint.mesh_kernels import MeshRegion, PaintedMesh, finish_cells
from headwater.world.terrain.paint.vertex_paint import PaintRules
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.stages import order, relief, water
from headwater.world.terrain.stages.shapes import ShapeLimit

_HEIGHTS = water.find_valleys, relief.read_height, *order.LANDFORM  # the stages of `heights`
_GRADING = water.find_valleys, relief.read_height, relief.drop_detail, *order.LANDFORM  # of `beneath`


class LatticeMesher(Mesher):
    terraced: ClassVar[bool] = True
    batches: ClassVar[bool] = True

    def beneath(self, x: float, z: float, index: int) -> tuple[float, float]:
        given = {Samples: Samples(self.grid.cell_size, 0.0, x, z, 0, 0, 1, 1), ShapeLimit: index}
        height, tier, wall = (plane.item() for plane in self.parts.after(_GRADING, given)[Terraced])
        return height, height - wall * (0.5 - tier % 1)

    def read(self, samples: Samples, revision: Revision, checkpoints: Checkpoints = None) -> CellData:
        made = self.parts.after(order.CELLS, {Samples: samples, Revision: revision, Checkpoints: checkpoints})
        return CellData(made[Cells], made[BiomeMap], made[Valleys])

    def heights(self, samples: Samples, revision: Revision) -> Float64Array:
        if revision.edits or samples.spacing <= self.parts[Climate].pitch:
            return self.read(samples, revision).cells.height
        return self.parts.after(_HEIGHTS, {Samples: samples})[Terraced].height  # biomes' detail is too fine

    def generate(self, blocks: Sequence[Block], revision: Revision, checkpoints: Checkpoints) -> list[Draft]:
        samples = self.grid.cells_around(blocks)
        cells, biomes, valleys = self.read(samples, revision, checkpoints)
        halo = HALO_CELLS * samples.spacing
        return [
            Draft(block, cells, samples, grown(self.grid.square(block), halo), biomes, valleys, revision)
            for block in blocks
        ]

    def refine(self, draft: Draft, region: MeshRegion, paint: PaintRules) -> tuple[PaintedMesh, Hems]:
        frame, side = self.grid.frame(draft.block), draft.block.size + 2 * HALO_CELLS
        return finish_cells(draft.ground, frame, side, region, paint_sources(draft), paint), None
