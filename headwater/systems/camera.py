"""The `camera` system. It reads `Transform` and `Walker`, and writes `Camera.head` and `Camera.eye`."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Walker
from headwater.errors import number
from headwater.world.ecs.schedule import STEP, Clock
from headwater.world.gameplay.input import Input
from headwater.world.geometry.view import View
from headwater.world.world import World

_SMOOTHING_TIME = 0.06  # seconds in which the eye catches up with a step of the feet
_MAX_LAG = 0.8  # metres; a larger change is a teleport
_MAX_TRAIL = 3.0  # the same for what a third-person camera looks at
_CLEARANCE = 0.4  # metres that a third-person eye keeps in front of what would hide the head


class _Boom(NamedTuple):
    pivot: Float64Array  # what the view is centred on
    length: float


class CameraSystem:
    """Places each camera. A walker's is extrapolated between fixed steps, and its height is smoothed."""

    def __init__(self) -> None:
        self._booms: dict[int, _Boom] = {}

    def __call__(self, world: World, dt: float) -> None:
        ahead, before, self._booms = world.resource(Clock).owed * STEP, self._booms, {}
        pointer = world.resource(Input).pointer
        pointer.camera = None
        for entity, transform, view in world.query(Transform, Camera):
            x, y, z = transform.position.tolist()
            y += view.height
            walker = world.try_get(entity, Walker)
            if walker:
                x, y, z = (at + speed * ahead for at, speed in zip((x, y, z), walker.velocity, strict=True))
                if dt and walker.grounded and view.head and abs(view.head[1] - y) < _MAX_LAG:
                    y += (view.head[1] - y) * math.exp(-dt / _SMOOTHING_TIME)
            view.head = view.eye = x, y, z
            if number("Camera.distance", view.distance, 0, 10_000):
                axes = View.of(transform, view).axes
                boom = self._booms[entity] = _boom(
                    world, entity, view, axes, before.get(entity) if dt else None, dt
                )
                x, y, z = (boom.pivot + axes[2] * boom.length).tolist()
                view.eye = x, y, z
            pointer.camera = pointer.camera or (transform, view)


def _boom(
    world: World, entity: int, view: Camera, axes: Float64Array, before: _Boom | None, dt: float
) -> _Boom:
    """Return a third-person camera's boom. It eases, but it comes in front of an obstacle at once."""

    def clear_for(start: Float64Array, way: Float64Array, metres: float) -> float:
        if world.waiting:  # the ray would wait for the land
            return metres
        free = world.terrain.raycast(start, way, metres + _CLEARANCE, ignore=entity).distance
        return min(metres, max(float(free) - _CLEARANCE, 0.0))

    head, easing = np.array(view.head), number("Camera.easing", view.easing, 0)
    aside, kept = axes[0] * number("Camera.shoulder", view.shoulder, -100, 100), 0.0
    if before and easing and math.dist(before.pivot, head + aside) < _MAX_TRAIL:
        kept = math.exp(-dt / easing)
        aside += (before.pivot - head - aside) * kept
    if (gap := math.hypot(*aside)) > 1e-6:
        aside *= clear_for(head, aside / gap, gap) / gap
    length = clear_for(head + aside, axes[2], view.distance)
    return _Boom(
        head + aside, min(length, length + (before.length - length) * kept**0.4) if before else length
    )
