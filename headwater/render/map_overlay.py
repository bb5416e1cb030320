"""The map over the window, with the player marked on it."""

import math
from concurrent.futures import Future
from functools import partial
from typing import Any

import pyglet

from headwater.arrays import ByteArray, Region
from headwater.components.transform import Transform
from headwater.world.maps.chart import draw_chart, map_region
from headwater.world.maps.legend import annotate
from headwater.world.runtime.workers import Workers
from headwater.world.terrain.terrain import Terrain
from headwater.world.world import World

_FILL = 0.94  # of the window
_ENDLESS_REACH = 4000.0  # metres round the player, where the world has no bounds
_MARKER = 9.0  # pixels


def _render_map(terrain: Terrain, region: Region, size: int) -> ByteArray:
    return annotate(*draw_chart(terrain, region, size), region, terrain)


class MapOverlay:
    """The map overlay. A worker draws it, so it appears a moment after it is first asked for."""

    def __init__(self, world: World) -> None:
        self.visible = False
        self._world = world
        self._region: Region = (0, 0, 1, 1)
        self._job: Future[ByteArray] | None = None
        self._mapped_terrain: Terrain | None = None
        self._sprite: Any = None

    def toggle(self, player: Transform, size: tuple[int, int]) -> None:
        self.visible = not self.visible
        terrain, (x, _, z), reach = self._world.terrain, player.position.tolist(), _ENDLESS_REACH
        if self.visible and (self._mapped_terrain is not terrain or terrain.bounds is None):
            x, z, self._mapped_terrain = round(x), round(z), terrain
            self._region = map_region(terrain, terrain.bounds or (x - reach, z - reach, x + reach, z + reach))
            workers, self._sprite = self._world.resource(Workers), None
            pixels = max(int(min(size) * _FILL), 64)
            self._job = workers.submit(partial(_render_map, terrain, self._region, pixels))
            workers.wait(0)

    def place_at(self, x: float, y: float) -> tuple[float, float] | None:
        """Return the world's (x, z) under a pixel, or None if the pixel is off the map."""
        sprite, (x0, z0, x1, z1) = self._sprite, self._region
        if not sprite:
            return None
        across, down = (x - sprite.x) / sprite.width, 1 - (y - sprite.y) / sprite.height
        on_map = 0 <= min(across, down) <= max(across, down) <= 1
        return (x0 + across * (x1 - x0), z0 + down * (z1 - z0)) if on_map else None

    def draw(self, player: Transform, size: tuple[int, int]) -> bool:
        """Draw the map, and return whether it was visible and ready."""
        if not (self.visible and self._job and self._job.done()):
            return False
        if not self._sprite:
            pixels = self._job.result()
            image = pyglet.image.ImageData(pixels.shape[1], pixels.shape[0], "RGB", pixels[::-1].tobytes())
            self._sprite = pyglet.sprite.Sprite(image)
        sprite, (x0, z0, x1, z1) = self._sprite, self._region
        width, height = int(size[0] * _FILL), int(size[1] * _FILL)
        sprite.scale = min(width / sprite.image.width, height / sprite.image.height)
        sprite.position = (size[0] - sprite.width) // 2, (size[1] - sprite.height) // 2, 0
        sprite.draw()
        x = sprite.x + (player.position[0] - x0) / (x1 - x0) * sprite.width
        y = sprite.y + (z1 - player.position[2]) / (z1 - z0) * sprite.height
        for radius, color in ((1.5 * _MARKER, (20, 24, 30)), (_MARKER, (255, 226, 64))):
            angles = (math.radians(player.yaw + 90 + turn) for turn in (0, 142, -142))
            tips = [part for a in angles for part in (x + radius * math.cos(a), y + radius * math.sin(a))]
            arrow = pyglet.shapes.Triangle(*tips, color=color)
            arrow.draw()
            arrow.delete()
        return True
