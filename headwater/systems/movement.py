"""The `movement` system. It reads each `Walker` and the colliders, and writes its `Transform` and state."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from headwater.arrays import MAX_COORDINATE, Float64Array, Region, vector
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, number
from headwater.world.gameplay.walking.contact import nearby_triangles
from headwater.world.gameplay.walking.motion import SLIDE_SPEED, Body, BodyState, advance
from headwater.world.gameplay.walking.obstacles import nearby_obstacles
from headwater.world.terrain.queries.sampling import water_level_at
from headwater.world.terrain.terrain import Terrain
from headwater.world.world import World

_Colliders = Callable[[Region], Iterable[Float64Array]]
_MAX_SPEED = 10_000.0  # metres a second
_MAX_SUBSTEP = 3.0  # metres covered with one query for nearby triangles
_RANGES = {
    "radius": (0.05, 20),
    "height": (0.1, 100),
    "step_height": (0.01, 100),
    "max_slope": (1, 75),
    "gravity": (0, 1000),
    "jump_height": (0, 1000),
    "swim_depth": (0, 1e6),
    "swim_factor": (0, 100),
    "sprint_factor": (0, 100),
    "climb": (-_MAX_SPEED, _MAX_SPEED),
}


def movement(world: World, dt: float) -> None:
    colliders = None
    for entity, transform, walker in world.query(Transform, Walker):
        colliders = colliders or world.terrain.colliders()
        try:
            _step(world.terrain, partial(colliders.near, ignore=entity), transform, walker, dt)
        except HeadwaterError as error:
            raise HeadwaterError(f"entity {entity}: {error}") from error


def _step(terrain: Terrain, colliders: _Colliders, transform: Transform, walker: Walker, dt: float) -> None:
    desired, provider = _desired_velocity(walker), terrain.provider
    x0, z0, x1, z1 = bounds = provider.grid.bounds
    x, y, z = transform.position.tolist()
    if not abs(x) + abs(y) + abs(z) <= MAX_COORDINATE:
        vector("position", transform.position, 3)
    x, z = min(max(x, x0), x1), min(max(z, z0), z1)
    body = _body(walker, water_level_at(provider, x, z))
    rise = float(walker.climb if walker.fly else walker.velocity[1])
    if walker.jump and (walker.grounded or walker.swimming) and not walker.fly:
        rise = math.sqrt(2 * walker.gravity * walker.jump_height)
    state = BodyState(x, y, z, rise, bool(walker.grounded), bool(walker.swimming))
    distance = math.hypot(*desired) * dt
    substeps = int(distance / _MAX_SUBSTEP) + 1
    reach = distance / substeps + 2 * (body.radius + SLIDE_SPEED * dt)
    for _ in range(substeps):
        region = state.x - reach, state.z - reach, state.x + reach, state.z + reach
        soup = nearby_triangles(provider, region)
        if not body.flying:
            obstacles = [*nearby_obstacles(terrain.planter, region), *provider.fences_near(region)]
            obstacles += [each for landmarks in terrain.landmarks for each in landmarks.near(region)]
            obstacles += colliders(region)
            if obstacles:
                soup = np.concatenate([soup, *obstacles])
        state = advance(soup, body, state, desired, dt / substeps, bounds)
    transform.position[:] = state[:3]
    walker.velocity = (state.x - x) / dt, state.rise, (state.z - z) / dt
    walker.grounded, walker.swimming, walker.jump = state.grounded, state.swimming, False


def _body(walker: Walker, water_level: float) -> Body:
    sizes = float(walker.radius), float(walker.height), float(walker.step_height)
    flattest, float_height = math.cos(math.radians(walker.max_slope)), water_level - walker.swim_depth
    return Body(*sizes, flattest, float(walker.gravity), float(float_height), bool(walker.fly))


def _desired_velocity(walker: Walker) -> tuple[float, float]:
    """Validate a walker's settings, and return the (x, z) velocity that it asks for."""
    for name, (low, high) in _RANGES.items():
        value = getattr(walker, name)
        if type(value) is not float or not low <= value <= high:
            number(f"Walker.{name}", value, low, high)
    scale = (walker.sprint_factor if walker.sprint else 1) * (walker.swim_factor if walker.swimming else 1)
    x, z = vector("Walker.move", walker.move, 2).tolist()
    number("a walker's speed", math.hypot(x, z) * scale, 0, _MAX_SPEED)
    return x * scale, z * scale
