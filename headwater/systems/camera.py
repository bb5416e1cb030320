"""Camera. Reads `Transform` and `Walker`; writes `Camera.eye`."""

import math

from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Walker
from headwater.world.schedule import STEP, Clock
from headwater.world.world import World

_SETTLING = 0.06  # seconds in which the eye catches up with a step of the feet
_MOST_LAG = 0.8  # metres; a larger change is a teleport


def camera(world: World, dt: float) -> None:
    """Frames fall between steps, so a walker's eye is carried on by its velocity, and eased over steps."""
    ahead = world.resource(Clock).owed * STEP
    for entity, transform, view in world.query(Transform, Camera):
        x, y, z = transform.position.tolist()
        y += view.height
        walker = world.try_get(entity, Walker)
        if walker:
            x, y, z = (at + speed * ahead for at, speed in zip((x, y, z), walker.velocity, strict=True))
            if dt and walker.grounded and view.eye and abs(view.eye[1] - y) < _MOST_LAG:
                y += (view.eye[1] - y) * math.exp(-dt / _SETTLING)
        view.eye = x, y, z
