"""The `distance` system. It reads viewers and their cameras, and writes `Chunk.distance`."""

import numpy as np

from headwater.components.chunk import ChunkTable
from headwater.components.transform import Transform
from headwater.components.viewer import Camera, Viewer
from headwater.world.geometry.view import eye_of
from headwater.world.streaming.chunk_tree import measure_distances
from headwater.world.world import World


def distance(world: World, dt: float) -> None:
    viewers, table = world.query(Transform, Viewer), world.resource(ChunkTable)
    eyes = [eye_of(transform, world.try_get(entity, Camera) or Camera()) for entity, transform, _ in viewers]
    table.eyes = np.array(eyes, np.float64).reshape(-1, 3)
    measure_distances(table.columns.box, table.eyes, table.columns.distance)
