"""The way up a river on foot."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.transform import Transform
from headwater.components.walker import Route, Walker
from headwater.components.water import River
from headwater.errors import HeadwaterError
from headwater.world.gameplay.navigation.grid import WalkGrid
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.geometry.aabb import grown
from headwater.world.terrain.terrain import Terrain
from headwater.world.world import World

CORRIDOR = 100.0
"""Metres from a main river's course within which there is a way."""


def path_in_corridor(
    terrain: Terrain,
    line: Float64Array,
    reach: float,
    start: Float64Array,
    goal: Float64Array,
    walker: Walker,
) -> Float64Array | None:
    """Waypoints from `start` to `goal` that stay within `reach` of `line`, all given as (x, z); or None."""
    line = np.vstack([line[::3], line[-1:]])
    blocks = (block for at in line.tolist() for block in terrain.provider.grid.blocks(grown(at * 2, reach)))
    grid = WalkGrid(terrain, blocks, Limits.of(walker, terrain.sea_level))
    grid.keep_within(line, reach)
    return grid.path(start, goal)


def way_upstream(terrain: Terrain, river: River, start: Float64Array, walker: Walker) -> Float64Array | None:
    """Waypoints from an (x, z) near a main river into the water at its source."""
    course = river.course[:, ::2]
    gaps = np.linalg.norm(course - start, axis=1)
    beside = np.flatnonzero(gaps <= gaps.min() + CORRIDOR)[-1]
    return path_in_corridor(terrain, course[: beside + 1], CORRIDOR, start, course[0], walker)


def begin_tour(world: World, entity: int) -> None:
    """Send a walker up the nearest main river. If it is not beside one, it is put there."""
    transform, walker = world.get(entity, Transform), world.get(entity, Walker)
    trails = [(river.trail, river) for _, river in world.query(River) if river.trail is not None]
    if not trails:
        raise HeadwaterError(
            "a tour follows a river, but this world has none: set rivers.count in its recipe"
        )
    trail, river = min(trails, key=lambda pair: np.linalg.norm(pair[0] - transform.position, axis=1).min())
    if np.linalg.norm(river.course - transform.position, axis=1).min() > CORRIDOR / 2:
        transform.position = trail[np.linalg.norm(trail - transform.position, axis=1).argmin()]
    way = way_upstream(world.terrain, river, transform.position[::2], walker)
    if way is None:
        raise HeadwaterError(
            "this walker has no way up the river: loosen its limits, or lower rivers.max_gradient"
        )
    world.add(entity, Route(way))
