"""The queries behind `World.pick` and `World.near`."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import coordinates
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import HeadwaterError, number
from headwater.world.ecs.entities import Entities, require_class
from headwater.world.ecs.spatial import SpatialIndex
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.view import View
from headwater.world.terrain.queries.rays import Hit
from headwater.world.terrain.terrain import Terrain


def looked_at(
    terrain: Terrain,
    entity: int,
    transform: Transform,
    camera: Camera,
    reach: float,
    include: Collection[str],
) -> Hit:
    right, _, back = View.of(transform, camera).axes
    head = (
        transform.position
        + np.array([0.0, camera.height, 0.0])
        + right * camera.shoulder * bool(camera.distance)
    )
    return terrain.raycast(head, -back, reach, include, ignore=entity)


class Neighbours:
    """The resource that indexes every entity's position, for `World.near`."""

    def __init__(self) -> None:
        self._index = SpatialIndex()

    def find(
        self, entities: Entities, point: ArrayLike, radius: float, kinds: tuple[type, ...]
    ) -> list[tuple[Any, ...]]:
        place, radius = coordinates("point", point), number("radius", radius, 0)
        if place.shape not in ((2,), (3,)):
            raise HeadwaterError(f"a point is (x, y, z), or (x, z) to ignore height, not {point!r:.80}")
        for kind in kinds:
            require_class(kind)
        self._index.refresh(entities.join(Transform))
        x, z = place[[0, -1]].tolist()
        rows = self._index.grid.within(grown((x, z, x, z), radius + 1e-6))
        squares = ((self._index.poses.position[rows, :: 1 if place.size == 3 else 2] - place) ** 2).sum(
            axis=1
        )
        nearest = np.argsort(squares, kind="stable")[: np.count_nonzero(squares <= radius * radius)]
        records = ((entity, entities.record(entity)) for entity in self._index.ids[rows[nearest]].tolist())
        return [
            (e, *map(held.__getitem__, kinds)) for e, held in records if all(map(held.__contains__, kinds))
        ]
