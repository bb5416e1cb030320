"""The queries behind `World.pick` and `World.near`."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import coordinates
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import HeadwaterError, number
from headwater.world.ecs.entities import Entities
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
    head = transform.position + np.array([0.0, camera.height, 0.0])
    return terrain.raycast(head, -View.of(transform, camera).axes[2], reach, include, ignore=entity)


def entities_near(
    entities: Entities, point: ArrayLike, radius: float, kinds: tuple[type, ...]
) -> list[tuple[Any, ...]]:
    place, rows = coordinates("point", point), list(entities.query((Transform, *kinds)))
    if place.shape not in ((2,), (3,)):
        raise HeadwaterError(f"a point is (x, y, z), or (x, z) to ignore height, not {point!r:.80}")
    positions = np.array([row[1].position for row in rows]).reshape(-1, 3)
    squares = ((positions[:, :: 1 if place.size == 3 else 2] - place) ** 2).sum(axis=1)
    inside = np.flatnonzero(squares <= number("radius", radius, 0) ** 2)
    return [(rows[n][0], *rows[n][2:]) for n in inside[np.argsort(squares[inside], kind="stable")].tolist()]
