"""The `facing` system. It turns each `Player` that has a `turn_speed` the way that it walks."""

import math

from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Player, Walker
from headwater.errors import number
from headwater.world.geometry.view import yaw_towards
from headwater.world.world import World


def facing(world: World, dt: float) -> None:
    for entity, player, transform, walker in world.state.entities.shared(Player, Transform, Walker):
        if player.turn_speed and math.hypot(*walker.move) > 1e-6:
            most = number("Player.turn_speed", player.turn_speed, 0) * dt
            turn = min(max((yaw_towards(*walker.move) - transform.yaw + 180) % 360 - 180, -most), most)
            transform.yaw += turn
            if camera := world.try_get(entity, Camera):
                camera.yaw = (camera.yaw - turn + 180) % 360 - 180
