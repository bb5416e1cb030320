"""The tour: a route on foot up a main river to its source."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.transform import Transform
from headwater.components.walker import Route, Walker
from headwater.components.water import River
from headwater.errors import HeadwaterError
from headwater.world.gameplay.navigation.grid import WalkGrid
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.geometry.aabb import grown
from headwater.world.terrain.terrain import Terrain
from headwater.world.world import World

CORRIDOR = 100.0
"""The distance in metres from a main river's course within which a walkable path exists."""


def path_in_corridor(
    terrain: Terrain,
    line: Float64Array,
    reach: float,
    start: Float64Array,
    goal: Float64Array,
    walker: Walker,
) -> Float64Array | None:
    """Return waypoints from `start` to `goal` within `reach` of `line`, or None. Inputs are (x, z)."""
    line = np.vstack([line[::3], line[-1:]])
    blocks = (block for at in line.tolist() for block in terrain.provider.grid.blocks(grown(at * 2, reach)))
    grid = WalkGrid(Obstructed.of(terrain), blocks, Limits.of(walker, terrain.sea_level))
    grid.keep_within(line, reach)
    return grid.path(start, goal)


def way_upstream(terrain: Terrain, river: River, start: Float64Array, walker: Walker) -> Float64Array | None:
    """Return waypoints from an (x, z) near a main river into the water at its source, or None."""
    course = river.course[:, ::2]
    distances = np.linalg.norm(course - start, axis=1)
    last = np.flatnonzero(distances <= distances.min() + CORRIDOR)[-1]
    line = course[: last + 1]
    if river.trail is not None:  # it strays from the course only to go round a lake
        trail = river.trail[:, ::2]
        strays = np.linalg.norm(trail[:, None] - course[::4], axis=2).min(axis=1) > 0.7 * CORRIDOR
        line = np.vstack([line, trail[strays].repeat(3, axis=0)])
    return path_in_corridor(terrain, line, CORRIDOR, start, course[0], walker)


def rivers_near(world: World, transform: Transform) -> list[River]:
    """Return the world's rivers; or, if it has provinces, those of the ones round a place."""
    if not (provinces := world.terrain.provider.provinces):
        return [river for _, river in world.query(River)]
    x, _, z = transform.position.tolist()
    return [river for each in provinces.near((x, z, x, z)) for river in each.of_kind(River)]


def begin_tour(world: World, entity: int) -> None:
    """Send a walker up the nearest main river. If it is not beside one, it is put there."""
    transform, walker = world.get(entity, Transform), world.get(entity, Walker)
    trails = [(river.trail, river) for river in rivers_near(world, transform) if river.trail is not None]
    if not trails:
        raise HeadwaterError(
            "a tour follows a river, but this world has none: set rivers.count in its recipe"
        )
    trail, river = min(trails, key=lambda pair: np.linalg.norm(pair[0] - transform.position, axis=1).min())
    is_beside = np.linalg.norm(river.course - transform.position, axis=1).min() <= CORRIDOR / 2
    waypoints = way_upstream(world.terrain, river, transform.position[::2], walker) if is_beside else None
    if waypoints is None:  # it may be on the wrong bank
        transform.position = trail[np.linalg.norm(trail - transform.position, axis=1).argmin()]
        waypoints = way_upstream(world.terrain, river, transform.position[::2], walker)
    if waypoints is None:
        raise HeadwaterError(
            "this walker has no way up the river: loosen its limits, or lower rivers.max_gradient"
        )
    world.add(entity, Route(waypoints))
