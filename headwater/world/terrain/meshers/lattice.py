"""The mesher of terraced cells on a square lattice."""

from collections.abc import Sequence
from typing import Any, ClassVar, cast

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.chunk import Block
from headwater.world.fields.grids import Samples
from headwater.world.fields.windows import Sampled, Windows
from headwater.world.geometry.aabb import extent_of, grown
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.climate.climate import BiomeMap, Climate
from headwater.world.terrain.edits.revision import Revision
from headwater.world.terrain.mesher import CellData, Checkpoints, Draft, Hems, Mesher, Valleys, paint_sources
from headwater.world.terrain.meshing.lattice_patch import HALO_CELLS, Cells
from headwater.world.terrain.meshing.spots import read_floors
from headwater.world.terrain.paint.mesh_kernels import MeshRegion, PaintedMesh, finish_cells
from headwater.world.terrain.paint.vertex_paint import PaintRules
from headwater.world.terrain.relief.terraces import Terraced
from headwater.world.terrain.shapes.grading import Beneath
from headwater.world.terrain.shapes.shaper import NEIGHBOURS, Shaper, neighbourhoods
from headwater.world.terrain.shapes.valleys import Valley
from headwater.world.terrain.stages import climate, order, relief, water

_HEIGHTS = water.find_valleys, relief.read_height, *order.LANDFORM  # the stages of `heights`
_UNSHAPED = water.find_valleys, relief.read_height, relief.drop_detail, *order.LANDFORM[:-1]  # of `survey`


class LatticeMesher(Mesher):
    terraced: ClassVar[bool] = True
    batches: ClassVar[bool] = True

    def survey(self, places: Float64Array) -> Beneath:
        spacing, shaper = self.grid.cell_size, self.parts[Shaper]
        made = self.parts.after(_UNSHAPED, {Sampled: Windows.at(places, spacing)})
        unshaped, valley = np.array(made[Terraced]), cast(Valley, made[cast(Any, Valley | None)])

        def read(some: Any, index: int) -> Float64Array:
            points, cells = places[some].T.copy(), Terraced(*unshaped[:, some].copy())
            chosen = shaper.sculptors(extent_of(points, 0.0), spacing)
            if (chosen := chosen[chosen < index]).size:
                shaper.shape_cells(
                    chosen, points, spacing, cells, Valley(*(each[some].copy() for each in valley))
                )
            return np.array([cells.height, cells.height - cells.wall * (0.5 - cells.tier % 1)])[..., 0]

        def beneath(some: slice, index: int) -> Float64Array:
            if (count := some.stop - some.start) <= NEIGHBOURS:
                return read(some, index)
            found = np.empty((2, count))
            for group in neighbourhoods(places[some]):
                found[:, group] = read(group + some.start, index)
            return found

        return beneath

    def read(self, samples: Samples, revision: Revision, checkpoints: Checkpoints = None) -> CellData:
        given = {Samples: samples, Sampled: samples, Revision: revision, Checkpoints: checkpoints}
        made = self.parts.after(order.CELLS, given)
        return CellData(made[Cells], made[BiomeMap], made[Valleys])

    def heights(self, samples: Samples, revision: Revision) -> Float64Array:
        if revision.edits or samples.spacing <= self.parts[Climate].pitch:
            return self.read(samples, revision).cells.height
        return self.parts.after(_HEIGHTS, {Sampled: samples})[Terraced].height  # biomes' detail is too fine

    def floors(self, cells: Int64Array, points: Float64Array) -> Float64Array:
        grid, settings = self.grid, self.parts[Settings]
        windows = Windows(grid.cells_around([Block(0, 0, 0, 1)]), cells - HALO_CELLS)
        stages = climate.map_roughness, *order.CELLS[1:-1]
        made = self.parts.after(stages, {Sampled: windows, Windows: windows})[Cells]
        return read_floors(
            made, windows, grid.bounds, settings.ground.rim_depth, settings.rivers.varied, points
        )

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
