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
    "forward": ("PLACE_W", "UP", "PAD_LEFT_STICK_UP"),
    "back": ("PLACE_S", "DOWN", "PAD_LEFT_STICK_DOWN"),
    "left": ("PLACE_A", "LEFT", "PAD_LEFT_STICK_LEFT"),
    "right": ("PLACE_D", "RIGHT", "PAD_LEFT_STICK_RIGHT"),
    "jump": ("SPACE", "PAD_A"),
    "sprint": ("LSHIFT", "RSHIFT", "PAD_LEFT_STICK", "PAD_LEFT_TRIGGER"),
    "descend": ("C", "LCTRL", "PAD_B"),
    "pause_menu": ("ESCAPE", "PAD_START"),
}
AXES = {"move_x": ("left", "right"), "move_y": ("back", "forward"), "climb": ("descend", "jump")}
_MAX_PITCH = 89.0  # degrees


def controls(world: World, dt: float) -> None:
    for entity, player, transform, walker in world.query(Player, Transform, Walker):
        actions = world.resource(Input).player(player.index)
        left, up = actions.turned()
        camera = world.try_get(entity, Camera) or Camera()
        if left and player.turn_speed:  # the `facing` system turns the body
            camera.yaw += left
        elif left:
            transform.yaw += left
        camera.pitch = min(max(camera.pitch + up, -_MAX_PITCH), _MAX_PITCH)
        ahead, aside = actions.axis("move_y"), actions.axis("move_x")
        if ahead or aside:
            world.remove(entity, Route)
        speed = (player.fly_speed if walker.fly else player.walk_speed) / max(math.hypot(ahead, aside), 1)
        heading = 0.0 if player.turn_speed and not world.has(entity, Camera) else transform.yaw + camera.yaw
        yaw, pitch = math.radians(heading), math.radians(camera.pitch if walker.fly else 0)
        forward, right = ahead * speed * math.cos(pitch), aside * speed
        sin, cos = math.sin(yaw), math.cos(yaw)
        walker.move = right * cos - forward * sin, -right * sin - forward * cos
        walker.sprint = actions.held("sprint")
        walker.jump = walker.jump or actions.pressed("jump")
        climb = speed * (ahead * math.sin(pitch) + actions.axis("climb") / 2)
        walker.climb = climb * (walker.sprint_factor if walker.sprint else 1)
