"""Free the walkers that a landmark has just been placed on."""

import numpy as np

from headwater.components.footprint import Footprint
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.ecs.entities import Entities
from headwater.world.geometry.polylines import lengths
from headwater.world.terrain.terrain import Terrain

_DIRECTIONS = np.array([(x, 0.0, z) for x in range(-2, 3) for z in range(-2, 3) if 2 in (abs(x), abs(z))])


def free_walkers(entities: Entities, terrain: Terrain, entity: int, footprint: Footprint) -> None:
    """Move each walker that a landmark encloses on every side to the nearest corner of its footprint."""
    corners = footprint.outline[:, ::2]
    join = entities.join(Transform, Walker, local=False)
    xz = join.read(0, "position")[:, ::2]
    inside = ((corners.min(axis=0) < xz) & (corners.max(axis=0) > xz)).all(axis=1) & ~join.read(1, "fly")
    for each in join.ids[inside].tolist():
        transform, walker = (table.components[each] for table in join.tables)
        x, y, z = transform.position.tolist()
        waist = x, max(y, footprint.position[1]) + walker.height / 2, z
        if (terrain.raycast(waist, _DIRECTIONS, include=["landmark"]).entity == entity).all():
            x, z = corners[lengths(corners - (x, z)).argmin()].tolist()
            transform.position = x, float(np.fmax(terrain.sample(x, z).height, y)), z
