"""The `lod` system. It reads viewers and their cameras, and writes `Chunk.split` from size on screen."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.chunk import ChunkColumns, ChunkState, ChunkTable
from headwater.components.transform import Transform
from headwater.components.viewer import Camera, Viewer
from headwater.errors import number
from headwater.world.geometry.view import box_distance, eye_of, focal_pixels_of
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.world import World

HYSTERESIS = 1.2
"""The ratio of the distance at which a chunk merges to that at which it splits."""

# Factors on a cell's apparent width: less on level ground and under deep water, more among cliffs.
_FLAT, _PER_GRADIENT, _RUGGED, _SUBMERGED = 0.75, 0.45, 1.7, 0.35
_DEEP = 10.0  # metres of water


def lod(world: World, dt: float) -> None:
    viewers = []
    for entity, transform, viewer in world.query(Transform, Viewer):
        camera = world.try_get(entity, Camera) or Camera()
        reach = focal_pixels_of(camera) / number("Viewer.cell_pixels", viewer.cell_pixels, 1)
        viewers.append((*eye_of(transform, camera), reach, viewer.distance))
    terrain = world.terrain
    eyes = np.array(viewers, np.float64).reshape(-1, 5)
    _choose_splits(world.resource(ChunkTable).columns, eyes, terrain.cell_size, terrain.sea_level)


@brief_kernel
def _choose_splits(chunks: ChunkColumns, eyes: Float64Array, cell_size: float, sea_level: float) -> None:
    for row in range(chunks.state.size):
        if chunks.state[row] == ChunkState.UNUSED:
            continue
        cell = cell_size * (1 << chunks.level[row])
        width = min(_FLAT * cell + _PER_GRADIENT * chunks.relief[row], _RUGGED * cell)
        if chunks.box[row, 4] < sea_level - _DEEP:
            width = _SUBMERGED * cell
        slack = HYSTERESIS if chunks.split[row] else 1.0
        too_coarse = False
        for eye in eyes:
            too_coarse |= box_distance(chunks.box[row], eye) < min(width * eye[3], eye[4]) * slack
        chunks.split[row] = too_coarse and chunks.level[row] > 0 and chunks.state[row] == ChunkState.READY
