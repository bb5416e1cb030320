"""The `culling` system. It reads cameras, and writes `Chunk.visible` and `GrassBatch.visible`.

With no camera, nothing is culled.
"""

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.chunk import ChunkColumns, ChunkTable
from headwater.components.plants import GrassColumns, GrassTable
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.world.geometry.view import View, box_in_frustum
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.streaming.chunk_tree import drawn_boxes
from headwater.world.world import World


def culling(world: World, dt: float) -> None:
    chunks, grass = world.resource(ChunkTable).columns, world.resource(GrassTable).columns
    views = [View.of(transform, camera).planes() for _, transform, camera in world.query(Transform, Camera)]
    planes = np.array(views, np.float64).reshape(-1, 4, 4)
    _cull(chunks, drawn_boxes(chunks, world.terrain.cell_size), grass, planes)


@inline
def _in_any_frustum(box: Float64Array, frusta: Float64Array) -> bool:
    seen = len(frusta) == 0
    for frustum in range(len(frusta)):
        seen = seen or box_in_frustum(box, frusta[frustum], 0.0)
    return seen


@brief_kernel
def _cull(chunks: ChunkColumns, boxes: Float64Array, grass: GrassColumns, frusta: Float64Array) -> None:
    for row in range(len(boxes)):
        chunks.visible[row] = chunks.shown[row] and _in_any_frustum(boxes[row], frusta)
    for row in range(len(grass.box)):
        grass.visible[row] = _in_any_frustum(grass.box[row], frusta)
