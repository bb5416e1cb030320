"""Level of detail. Reads viewers and their cameras; writes `Chunk.split` from size on screen."""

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
"""A split chunk merges only this much further away than it split."""

# How wide a cell counts as being: less on level ground and under deep water, more among cliffs.
_LEVEL, _PER_GRADIENT, _RUGGED, _DROWNED = 0.75, 0.45, 1.7, 0.35
_DEEP = 10.0  # metres of water


def lod(world: World, dt: float) -> None:
    viewers = []
    for entity, transform, viewer in world.query(Transform, Viewer):
        camera = world.try_get(entity, Camera) or Camera()
        reach = focal_pixels_of(camera) / number("Viewer.cell_pixels", viewer.cell_pixels, 1)
        viewers.append((*eye_of(transform, camera), reach, viewer.distance))
    terrain = world.terrain
    eyes = np.array(viewers, np.float64).reshape(-1, 5)
    _choose(world.resource(ChunkTable).columns, eyes, terrain.cell_size, terrain.sea_level)


@brief_kernel
def _choose(chunks: ChunkColumns, eyes: Float64Array, cell_size: float, sea_level: float) -> None:
    for row in range(chunks.state.size):
        if chunks.state[row] == ChunkState.UNUSED:
            continue
        cell = cell_size * (1 << chunks.level[row])
        width = min(_LEVEL * cell + _PER_GRADIENT * chunks.relief[row], _RUGGED * cell)
        if chunks.box[row, 4] < sea_level - _DEEP:
            width = _DROWNED * cell
        slack = HYSTERESIS if chunks.split[row] else 1.0
        too_coarse = False
        for eye in eyes:
            too_coarse |= box_distance(chunks.box[row], eye) < min(width * eye[3], eye[4]) * slack
        chunks.split[row] = too_coarse and chunks.level[row] > 0 and chunks.state[row] == ChunkState.READY
