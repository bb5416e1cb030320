"""With no display, the player walks by itself and takes pictures."""

import math
from collections.abc import Iterator
from pathlib import Path

from headwater.components.transform import Transform
from headwater.components.walker import Player, Walker
from headwater.render.offscreen import Offscreen
from headwater.render.player import player_of
from headwater.world.files import write_picture
from headwater.world.world import World

_PICTURES = 6
_LEG_SECONDS = 25
_SPEED = 6.0


def take_trip(world: World, folder: Path, size: tuple[int, int], quality: str | None) -> Iterator[Path]:
    """Walk ahead, turning aside from what blocks the way. Yields each picture once it is written."""
    with Offscreen(world, size, quality) as camera:
        entity = player_of(world, camera.renderer.quality)
        world.remove(entity, Player)
        transform, walker = world.get(entity, Transform), world.try_get(entity, Walker) or Walker()
        goal = transform.yaw
        for picture in range(_PICTURES):
            for _ in range(_LEG_SECONDS if picture else 0):
                yaw, before = math.radians(transform.yaw), transform.position.copy()
                walker.move = -_SPEED * math.sin(yaw), -_SPEED * math.cos(yaw)
                world.tick(1.0)
                blocked = math.dist(before, transform.position) < _SPEED / 2
                transform.yaw += 55 if blocked else 0.15 * ((goal - transform.yaw + 180) % 360 - 180)
            path = folder / f"trip-{picture + 1}.png"
            write_picture(path, camera.through(entity))
            yield path
