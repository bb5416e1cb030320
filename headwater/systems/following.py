"""The `following` system. It reads each `Route`, and writes its `Walker.move` and `Transform.yaw`."""

import math
import weakref
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, ByteArray, Float64Array, Int64Array, as_xz_rows, coordinates
from headwater.components.events import Arrived, Stuck
from headwater.components.transform import Transform
from headwater.components.walker import Route, Walker
from headwater.errors import HeadwaterError
from headwater.world.ecs.derived import Derived
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.runtime.pointers import array_at
from headwater.world.world import World

_ARRIVAL_RADIUS = 0.5  # metres; a waypoint may be as near to a wall as the walker's radius
_TIGHTEST = 0.2  # the same, for waypoints that are close together
_LOOK_AHEAD = 4  # waypoints
_TURN_RATE = 1.2  # the share of the angle to the way ahead that is turned in a second
_PATIENCE, _HEADWAY = 2.0, 0.5  # seconds in which to move so many metres, or less if its speed is very low
_FLOOR_SLACK = 0.5  # metres between a goal and a floor that it is on
_GOING, _ARRIVED, _STUCK, _INVALID, _OFF_LEVEL = 0, 1, 2, 3, 4  # the last is added to _GOING or _STUCK
_LOCATED = weakref.WeakKeyDictionary[Route, Float64Array]()  # so that no address outlives its array


class _Columns(NamedTuple):
    position: Float64Array
    rotation: Float64Array
    move: Float64Array
    sprint: BoolArray
    height: Float64Array
    speed: Float64Array
    reached: Int64Array
    anchor: Float64Array
    stalled: Float64Array


class FollowingSystem:
    def __init__(self) -> None:
        self._waypoints = Derived(_locate_waypoints, 3, np.int64)

    def __call__(self, world: World, dt: float) -> None:
        if not (join := world.state.entities.join(Transform, Walker, Route, local=False)).ids.size:
            return
        waypoints, rows = self._waypoints.update(join), tuple(each.numbers for each in join.rows)
        with join.in_place("rotation", "move", "sprint", "reached", "anchor", "stalled"):
            data = {name: each.data for table in join.tables for name, each in table.columns.items()}
            states = _follow(_Columns(*(data[name] for name in _Columns._fields)), rows, waypoints, dt)
        for entity, state in zip(join.ids[states > 0].tolist(), states[states > 0].tolist(), strict=True):
            if state == _INVALID:
                route = world.get(entity, Route)
                fault = f"speed and reached must be finite and at least 0, not {route.speed}, {route.reached}"
                raise HeadwaterError(f"the Route of entity {entity}: {fault}")
            if state >= _OFF_LEVEL:  # it is right under or over its goal
                route = world.get(entity, Route)
                state = state - _OFF_LEVEL if _is_on_a_floor(world, route.waypoints[-1], entity) else _ARRIVED
                route.reached += state == _ARRIVED
            if state == _ARRIVED:
                world.remove(entity, Route)
            if state != _GOING:
                world.emit(Arrived(entity) if state == _ARRIVED else Stuck(entity))


def _is_on_a_floor(world: World, goal: Float64Array, walker: int) -> bool:
    """Return whether a goal's y names a floor. If not, it means nothing, as for `find_path`."""
    above = np.add(goal, (0, _FLOOR_SLACK, 0))
    return bool(world.terrain.raycast(above, (0, -1, 0), 2 * _FLOOR_SLACK, ignore=walker).normal[1] > 0)


def _locate_waypoints(route: Route) -> tuple[int, int, int]:
    """Return the address and the shape of a route's waypoints, having made them an array if need be."""
    points = coordinates("waypoints", route.waypoints)
    if points.size:
        as_xz_rows("waypoints", points)
    if points.ndim != 2 or not points.flags.c_contiguous or not points.flags.aligned:
        points = points.reshape(-1, points.shape[-1] if points.size else 2).copy()
    if points is not route.waypoints:
        route.waypoints = points
    _LOCATED[route] = points
    return points.__array_interface__["data"][0], len(points) if points.size else 0, points.shape[1]


@inline
def _way_to(points: Float64Array, n: int, position: Float64Array) -> tuple[float, float]:
    return points[n, 0] - position[0], points[n, points.shape[1] - 1] - position[2]


@inline
def _is_at(points: Float64Array, n: int, position: Float64Array) -> bool:
    """Return whether a waypoint counts as reached. Where they are close together, no corner may be cut."""
    radius, last = _ARRIVAL_RADIUS, points.shape[1] - 1
    if 0 < n < len(points) - 1:
        leg = math.sqrt((points[n, 0] - points[n - 1, 0]) ** 2 + (points[n, last] - points[n - 1, last]) ** 2)
        radius = min(max(leg / 3, _TIGHTEST), radius)
    dx, dz = _way_to(points, n, position)
    return dx * dx + dz * dz < radius * radius


@inline
def _turn_towards(rotation: Float64Array, dx: float, dz: float, dt: float) -> None:
    x, y, z, w = rotation[0], rotation[1], rotation[2], rotation[3]
    yaw = math.degrees(math.atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y)))
    yaw += ((math.degrees(math.atan2(-dx, -dz)) - yaw + 180) % 360 - 180) * _TURN_RATE * dt
    rotation[0], rotation[2] = 0.0, 0.0
    rotation[1], rotation[3] = math.sin(math.radians(yaw) / 2), math.cos(math.radians(yaw) / 2)


@inline
def _has_just_stuck(columns: _Columns, route: int, position: Float64Array, dt: float) -> bool:
    anchor, before = columns.anchor[route], columns.stalled[route]
    enough = min(_HEADWAY, columns.speed[route] * _PATIENCE / 8)
    if (position[0] - anchor[0]) ** 2 + (position[2] - anchor[1]) ** 2 >= enough * enough:
        anchor[0], anchor[1], columns.stalled[route] = position[0], position[2], 0.0
    else:
        columns.stalled[route] += dt
    return bool(before < _PATIENCE <= columns.stalled[route])


@brief_kernel
def _follow(columns: _Columns, rows: tuple[Int64Array, ...], waypoints: Int64Array, dt: float) -> ByteArray:
    states = np.zeros(len(waypoints), np.uint8)
    for n in range(len(waypoints)):
        position, walker, route = columns.position[rows[0][n]], rows[1][n], rows[2][n]
        points = array_at(waypoints[n, 0], (waypoints[n, 1], waypoints[n, 2]), np.float64)
        reached, speed = columns.reached[route], columns.speed[route]
        if not (reached >= 0 and 0 <= speed < math.inf):
            states[n] = _INVALID
            continue
        while reached < len(points) and _is_at(points, reached, position):
            reached += 1
        columns.reached[route] = reached
        if reached >= len(points):
            columns.move[walker, 0], columns.move[walker, 1], states[n] = 0.0, 0.0, _ARRIVED
            if (
                len(points)
                and points.shape[1] == 3
                and abs(points[-1, 1] - position[1]) > columns.height[walker]
            ):
                columns.reached[route] = len(points) - 1
                states[n] = _OFF_LEVEL + (_STUCK if _has_just_stuck(columns, route, position, dt) else _GOING)
            continue
        dx, dz = _way_to(points, reached, position)
        scale = min(speed / math.sqrt(dx * dx + dz * dz), 1 / dt)
        columns.move[walker, 0], columns.move[walker, 1], columns.sprint[walker] = (
            dx * scale,
            dz * scale,
            False,
        )
        if reached + _LOOK_AHEAD // 3 < len(points):
            dx, dz = _way_to(points, min(reached + _LOOK_AHEAD, len(points) - 1), position)
            _turn_towards(columns.rotation[rows[0][n]], dx, dz, dt)
        states[n] = _STUCK if _has_just_stuck(columns, route, position, dt) else _GOING
    return states
