"""The `camera` system. It reads `Transform` and `Walker`, and writes `Camera.head` and `Camera.eye`."""

import math

from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Walker
from headwater.errors import number
from headwater.world.ecs.schedule import STEP, Clock
from headwater.world.geometry.view import View
from headwater.world.world import World

_SMOOTHING_TIME = 0.06  # seconds in which the eye catches up with a step of the feet
_MAX_LAG = 0.8  # metres; a larger change is a teleport
_CLEARANCE = 0.4  # metres that a third-person eye keeps in front of what would hide the head


def camera(world: World, dt: float) -> None:
    """Place each camera. A walker's is extrapolated between fixed steps, and its height is smoothed."""
    ahead = world.resource(Clock).owed * STEP
    for entity, transform, view in world.query(Transform, Camera):
        x, y, z = transform.position.tolist()
        y += view.height
        walker = world.try_get(entity, Walker)
        if walker:
            x, y, z = (at + speed * ahead for at, speed in zip((x, y, z), walker.velocity, strict=True))
            if dt and walker.grounded and view.head and abs(view.head[1] - y) < _MAX_LAG:
                y += (view.head[1] - y) * math.exp(-dt / _SMOOTHING_TIME)
        view.head = view.eye = x, y, z
        if distance := number("Camera.distance", view.distance, 0, 10_000):
            back = View.of(transform, view).axes[2]
            clear = world.terrain.raycast(view.head, back, distance + _CLEARANCE, ignore=entity).distance
            x, y, z = (view.head + back * min(distance, max(clear - _CLEARANCE, 0.0))).tolist()
            view.eye = x, y, z
