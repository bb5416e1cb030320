"""The edits' stage. Edits act last, on finished cells, so none of them plans anything again."""

from headwater.world.fields.grids import Samples, sample_points
from headwater.world.terrain.edits.revision import CellLocations, Revision
from headwater.world.terrain.mesher import Checkpoints, Valleys
from headwater.world.terrain.meshing.lattice_patch import Cells
from headwater.world.terrain.water.network import WaterNetwork, joined_valleys


def apply_edits(
    revision: Revision,
    water: WaterNetwork,
    samples: Samples,
    cells: Cells,
    valleys: Valleys,
    checkpoints: Checkpoints,
) -> tuple[Cells, Valleys]:
    """Apply a revision's edits to the cells in place, and add the valleys of any water that they draw."""
    if revision.edits:
        points = sample_points(samples, 0)
        locations = CellLocations(points, samples.spacing, lambda net: net.valley(samples), water.gauge)
        revision.shape_cells(cells, locations, (checkpoints, samples))
    return cells, Valleys(joined_valleys(valleys, revision.waters, samples))
