"""The `following` system. It reads each `Route`, and writes its `Walker.move` and `Transform.yaw`."""

import math

from headwater.arrays import Float64Array, as_xz_rows, coordinates
from headwater.components.transform import Transform
from headwater.components.walker import Route, Walker
from headwater.errors import HeadwaterError, number, whole_number
from headwater.world.geometry.view import yaw_towards
from headwater.world.world import World

_ARRIVAL_RADIUS = 0.5  # metres; a waypoint may be as near to a wall as the walker's radius
_LOOK_AHEAD = 4  # waypoints
_TURN_RATE = 1.2  # the share of the angle to the way ahead that is turned in a second


def following(world: World, dt: float) -> None:
    for entity, route, transform, walker in world.query(Route, Transform, Walker):
        try:
            points, here = _checked_points(route), transform.position[::2]
        except HeadwaterError as error:
            raise HeadwaterError(f"the Route of entity {entity}: {error}") from None
        while route.reached < len(points) and math.dist(points[route.reached], here) < _ARRIVAL_RADIUS:
            route.reached += 1
        if route.reached >= len(points):
            walker.move = 0.0, 0.0
            world.remove(entity, Route)
            continue
        dx, dz = (points[route.reached] - here).tolist()
        scale = min(route.speed / math.hypot(dx, dz), 1 / dt)
        walker.move, walker.sprint = (dx * scale, dz * scale), False
        if route.reached + _LOOK_AHEAD // 3 < len(points):
            dx, dz = (points[min(route.reached + _LOOK_AHEAD, len(points) - 1)] - here).tolist()
            transform.yaw += ((yaw_towards(dx, dz) - transform.yaw + 180) % 360 - 180) * _TURN_RATE * dt


def _checked_points(route: Route) -> Float64Array:
    """Validate a route, and return the (x, z) of its waypoints, which may be given as (x, y, z)."""
    number("speed", route.speed, 0)
    whole_number("reached", route.reached, 0, 2**62)
    points = coordinates("waypoints", route.waypoints)
    return as_xz_rows("waypoints", points) if points.size else points.reshape(0, 2)
