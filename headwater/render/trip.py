"""The trip that replaces play when there is no display: the player walks by itself and takes pictures."""

import math
from collections.abc import Iterator
from pathlib import Path

from headwater.components.transform import Transform
from headwater.components.walker import Player, Route, Walker
from headwater.render.offscreen import Offscreen
from headwater.render.player import player_of
from headwater.world.runtime.files import write_picture
from headwater.world.tour import begin_tour, rivers_near
from headwater.world.world import World

_PICTURES = 8
_LEG_SECONDS = 15  # of wandering, where there is no river to follow
_SPEED = 6.0


def take_trip(
    world: World, folder: Path, size: tuple[int, int], quality: str | None, tour: bool
) -> Iterator[Path]:
    """Follow a river to its source, or wander if there is none. Yield each picture's path once written."""
    with Offscreen(world, size, quality) as camera:
        entity = player_of(world, camera.renderer.quality)
        world.remove(entity, Player)
        rivers = rivers_near(world, world.get(entity, Transform))
        if tour or (world.has(entity, Walker) and any(river.main for river in rivers)):
            begin_tour(world, entity)
        route = world.try_get(entity, Route)
        for picture in range(_PICTURES):
            if route:
                _follow(world, route, len(route.waypoints) * picture // (_PICTURES - 1) - 6)
            elif picture:
                _wander(world, entity)
            path = folder / f"trip-{picture + 1}.png"
            write_picture(path, camera.through(entity))
            yield path


def _follow(world: World, route: Route, until: int) -> None:
    deadline = world.time + 5 * world.terrain.cell_size * (until - route.reached) / route.speed
    while route.reached < until and world.time < deadline:
        world.tick(0.5)


def _wander(world: World, entity: int) -> None:
    """Walk ahead, turning aside from what blocks the way."""
    transform, walker = world.get(entity, Transform), world.try_get(entity, Walker) or Walker()
    for _ in range(_LEG_SECONDS):
        yaw, before = math.radians(transform.yaw), transform.position.copy()
        walker.move = -_SPEED * math.sin(yaw), -_SPEED * math.cos(yaw)
        world.tick(1.0)
        if math.dist(before, transform.position) < 0.9 * _SPEED:
            transform.yaw += 55
