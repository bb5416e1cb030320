"""The `controls` system. It reads `Input`, and writes each `Player`'s movement, yaw and pitch.

Any movement input removes the player's `Route`.
"""

import math

from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Player, Route, Walker
from headwater.world.gameplay.input import Input
from headwater.world.world import World

ACTIONS = {
    "forward": ("W", "UP"),
    "back": ("S", "DOWN"),
    "left": ("A", "LEFT"),
    "right": ("D", "RIGHT"),
    "jump": ("SPACE",),
    "sprint": ("LSHIFT", "RSHIFT"),
    "descend": ("C", "LCTRL"),
}
_MAX_PITCH = 89.0  # degrees


def controls(world: World, dt: float) -> None:
    for entity, player, transform, walker in world.query(Player, Transform, Walker):
        actions = world.resource(Input).player(player.index)
        left, up = actions.turned()
        if left:
            transform.yaw += left
        camera = world.try_get(entity, Camera) or Camera()
        camera.pitch = min(max(camera.pitch + up, -_MAX_PITCH), _MAX_PITCH)
        ahead, aside = _axis(actions, "forward", "back"), _axis(actions, "right", "left")
        if ahead or aside:
            world.remove(entity, Route)
        speed = (player.fly_speed if walker.fly else player.walk_speed) / max(math.hypot(ahead, aside), 1)
        yaw, pitch = math.radians(transform.yaw + camera.yaw), math.radians(camera.pitch if walker.fly else 0)
        forward, right = ahead * speed * math.cos(pitch), aside * speed
        sin, cos = math.sin(yaw), math.cos(yaw)
        walker.move = right * cos - forward * sin, -right * sin - forward * cos
        walker.sprint = actions.held("sprint")
        walker.jump = walker.jump or actions.pressed("jump")
        climb = speed * (ahead * math.sin(pitch) + _axis(actions, "jump", "descend") / 2)
        walker.climb = climb * (walker.sprint_factor if walker.sprint else 1)


def _axis(actions: Input, positive: str, negative: str) -> int:
    """Return −1, 0 or 1. A tap that began and ended between two frames still counts for one frame."""
    plus, minus = (actions.held(name) or actions.pressed(name) for name in (positive, negative))
    return plus - minus
