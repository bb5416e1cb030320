"""Culling. Reads cameras and `Chunk.shown`; writes `Chunk.visible`. With no camera, all shown are visible."""

from headwater.arrays import Float64Array
from headwater.components.chunk import ChunkColumns, ChunkTable
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.world.kernels import brief_kernel
from headwater.world.view import View
from headwater.world.world import World

_OVERHANG = 2.0  # cells by which a chunk's triangles may reach past its square


def culling(world: World, dt: float) -> None:
    columns = world.resource(ChunkTable).columns
    views = [View.of(transform, camera) for _, transform, camera in world.query(Transform, Camera)]
    columns.visible[:] = False if views else columns.shown
    for view in views:
        _mark_visible(columns, view.eye, view.sides(), world.terrain.cell_size)


@brief_kernel
def _mark_visible(chunks: ChunkColumns, eye: Float64Array, sides: Float64Array, cell_size: float) -> None:
    for row in range(chunks.shown.size):
        if not chunks.shown[row]:
            continue
        box, margin = chunks.box[row], _OVERHANG * cell_size * (1 << chunks.level[row])
        low = box[0] - margin, min(box[1], chunks.skirt_floor[row]), box[2] - margin
        high = box[3] + margin, box[4], box[5] + margin
        inside = True
        for normal in sides:
            deepest = 0.0  # how far the box's innermost corner is inside this side
            for axis in range(3):
                deepest += normal[axis] * ((high[axis] if normal[axis] > 0 else low[axis]) - eye[axis])
            inside &= deepest >= 0
        chunks.visible[row] |= inside
