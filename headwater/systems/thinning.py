"""The `thinning` system. It reads viewers and cameras, and writes `GrassBatch.kept` from size on screen."""

import math

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.plants import GrassColumns, GrassTable
from headwater.world.geometry.view import box_distance
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.streaming.viewers import plant_viewers
from headwater.world.terrain.scatter.blades import share_kept
from headwater.world.world import World


def thinning(world: World, dt: float) -> None:
    columns, reach = world.resource(GrassTable).columns, world.terrain.planter.grass_reach
    if columns.blades.size:
        eyes = [(*viewer.eye, *viewer.thinning(reach)) for viewer in plant_viewers(world.state.entities)]
        _thin(columns, np.array(eyes, np.float64).reshape(-1, 5))


@brief_kernel
def _thin(batches: GrassColumns, eyes: Float64Array) -> None:
    """Write `kept` from a batch's nearest point, so that the shader has shrunk away every dropped blade."""
    for row in range(batches.blades.size):
        share = 0.0
        for eye in eyes:
            share = max(share, share_kept(box_distance(batches.box[row], eye), eye[3], eye[4]))
        batches.kept[row] = math.ceil(min(share, 1.0) * batches.blades[row])
