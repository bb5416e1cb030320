"""Culling. Reads cameras; writes `visible` of chunks and grass batches. With no camera, all are visible."""

import numpy as np

from headwater.components.chunk import ChunkTable
from headwater.components.plants import GrassTable
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.world.chunk_tree import drawn_boxes
from headwater.world.view import View, boxes_within
from headwater.world.world import World


def culling(world: World, dt: float) -> None:
    chunks, grass = world.resource(ChunkTable).columns, world.resource(GrassTable).columns
    views = [View.of(transform, camera).planes() for _, transform, camera in world.query(Transform, Camera)]
    chunks.visible[:] = grass.visible[:] = not views
    for planes in views:
        chunks.visible[:] |= boxes_within(drawn_boxes(chunks, world.terrain.cell_size), planes)
        grass.visible[:] |= boxes_within(grass.box, planes)
    np.logical_and(chunks.visible, chunks.shown, out=chunks.visible)
