"""The map over the window, with the player marked on it. It pans and zooms."""

import math
import threading
from concurrent.futures import CancelledError, Future
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyglet

from headwater.arrays import MAX_COORDINATE, ByteArray, Region
from headwater.components.transform import Transform
from headwater.render.context import gl
from headwater.render.fonts import SANS
from headwater.render.hud import Panel
from headwater.world.maps.chart import draw_chart
from headwater.world.maps.legend import annotate
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.terrain.terrain import Terrain
from headwater.world.world import World

_FILL = 0.94  # of the window
_ENDLESS_SIDE = 8000.0  # metres round the player at first, where the world has no bounds
_NARROWEST, _WIDEST_IN_CELLS = 200.0, 60_000  # metres; and of an endless world
_DETAILED, _WIDEST = 1.2, 10  # provinces across: up to which rivers and places show; and at most
_ZOOM = 1.3  # for a notch of the wheel
_MARKER = 9.0  # pixels
_BLANK = 26, 32, 40


class _Picture(NamedTuple):
    """What a picture of the map shows."""

    terrain: Terrain
    region: Region
    rough: bool  # whether it has only the provinces' horizon


class _Job(NamedTuple):
    picture: _Picture
    pixels: Future[ByteArray]
    abandoned: threading.Event


def _render_map(picture: _Picture, size: int, abandoned: threading.Event) -> ByteArray:
    def check() -> None:
        if abandoned.is_set():
            raise CancelledError

    terrain, region, rough = picture
    return annotate(*draw_chart(terrain, region, size, rough=rough, between_bands=check), region, terrain)


class MapOverlay:
    """The map overlay. A worker draws it, and the last picture stands in until that is done."""

    def __init__(self, world: World, scale: float) -> None:
        self.visible = False
        self.region: Region = (0, 0, 1, 1)
        self._world, self._frame = world, (0.0, 0.0, 1.0, 1.0)  # its left, bottom, width and height in pixels
        self._job: _Job | None = None
        self._shown: _Picture | None = None
        self._sprite: Any = None
        self._notice = Panel(scale, SANS, 13)
        self._notice.write("Drawing the map")

    def toggle(self, player: Transform, size: tuple[int, int]) -> None:
        self.visible = not self.visible
        if self.visible:
            terrain, (x, _, z), half = self._world.terrain, player.position.tolist(), _ENDLESS_SIDE / 2
            self.region = terrain.bounds or (
                round(x) - half,
                round(z) - half,
                round(x) + half,
                round(z) + half,
            )
            if self._shown and self._shown[:2] != (terrain, self.region):
                self._shown = None
            self._refresh(size)

    def place_at(self, x: float, y: float) -> tuple[float, float] | None:
        """Return the world's (x, z) under a pixel, or None if the pixel is off the map."""
        (left, bottom, width, height), (x0, z0, x1, z1) = self._frame, self.region
        across, down = (x - left) / width, 1 - (y - bottom) / height
        on_map = self._shown and 0 <= min(across, down) <= max(across, down) <= 1
        return (x0 + across * (x1 - x0), z0 + down * (z1 - z0)) if on_map else None

    def pan(self, right: float, up: float) -> None:
        """Drag the map by some pixels."""
        metres = (self.region[2] - self.region[0]) / self._frame[2]
        self._move_to(np.reshape(self.region, (2, 2)) + metres * np.array([-right, up]))

    def zoom(self, x: float, y: float, notches: float) -> None:
        """Zoom in or out about a pixel."""
        terrain, corners = self._world.terrain, np.reshape(self.region, (2, 2))
        provinces, about = terrain.provider.provinces, self.place_at(x, y) or corners.mean(axis=0)
        widest = _WIDEST * provinces.layout.size if provinces else _WIDEST_IN_CELLS * terrain.cell_size
        widest = terrain.bounds[2] - terrain.bounds[0] if terrain.bounds else widest
        width = self.region[2] - self.region[0]
        scale = min(max(width / _ZOOM ** min(max(notches, -50), 50), _NARROWEST), widest) / width
        self._move_to(about + (corners - about) * scale)

    def draw(self, player: Transform, size: tuple[int, int]) -> bool:
        """Draw the map, and return whether it was visible and ready."""
        if not self.visible:
            self.abandon()
            return False
        self._refresh(size)
        if self._shown:
            self._draw_picture(self._shown, player, size)
        if self._job and not (self._shown and self._shown.region == self.region):
            self._notice.draw((size[0] - self._notice.size[0]) // 2, size[1] // 10)
        return bool(self._shown)

    def abandon(self) -> None:
        """Stop making a picture, since a wide one keeps a worker for many seconds."""
        self._world.resource(ProvinceJobs).release("map")
        if self._job:
            self._job.abandoned.set()
            self._job = None

    def _draw_picture(self, shown: _Picture, player: Transform, size: tuple[int, int]) -> None:
        x0, z0, x1, z1 = self.region
        scale = _FILL * min(size[0] / (x1 - x0), size[1] / (z1 - z0))
        width, height = (x1 - x0) * scale, (z1 - z0) * scale
        left, bottom = (size[0] - width) // 2, (size[1] - height) // 2
        self._frame, (west, north, east, south) = (left, bottom, width, height), shown.region
        self._sprite.update(
            left + (west - x0) * scale,
            bottom + (z1 - south) * scale,
            scale_x=(east - west) * scale / self._sprite.image.width,
            scale_y=(south - north) * scale / self._sprite.image.height,
        )
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(*map(round, self._frame))
        gl.glClearColor(*(part / 255 for part in _BLANK), 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        self._sprite.draw()
        x, _, z = player.position.tolist()
        _draw_marker(left + (x - x0) * scale, bottom + (z1 - z) * scale, player.yaw)
        gl.glDisable(gl.GL_SCISSOR_TEST)

    def _move_to(self, corners: Any) -> None:
        low, high = np.reshape(
            self._world.terrain.bounds or (-1, -1, 1, 1) * np.array(MAX_COORDINATE), (2, 2)
        )
        corners = corners + np.maximum(low - corners[0], 0) + np.minimum(high - corners[1], 0)
        self.region = tuple(corners.clip(low, high).ravel().tolist())

    def _refresh(self, size: tuple[int, int]) -> None:
        """Take a finished picture, and ask for another if it is not the one wanted."""
        if self._job and self._job.pixels.done():
            (self._shown, job, _), self._job = self._job, None
            pixels = job.result()
            if self._sprite:
                self._sprite.delete()
            image = pyglet.image.ImageData(pixels.shape[1], pixels.shape[0], "RGB", pixels[::-1].tobytes())
            self._sprite = pyglet.sprite.Sprite(image)
        if self._job and self._job.picture.rough and self._job.picture.region != self.region:
            self.abandon()
        if not self._job and (wanted := self._wanted()) != self._shown:
            workers, abandoned = self._world.resource(Workers), threading.Event()
            work = partial(_render_map, wanted, max(int(min(size) * _FILL), 64), abandoned)
            self._job = _Job(wanted, workers.submit(work), abandoned)
            workers.wait(0)

    def _wanted(self) -> _Picture:
        """Return the picture to show. Provinces are rough at first, and for good if many are in view."""
        terrain, shown = self._shown.terrain if self._shown else self._world.terrain, self._shown
        picture = _Picture(terrain, self.region, bool(provinces := terrain.provider.provinces))
        width = self.region[2] - self.region[0]
        if not provinces or width > max(_DETAILED * provinces.layout.size, _ENDLESS_SIDE + 1):
            return picture
        if shown and shown[:2] == picture[:2]:
            are_solved = self._world.resource(ProvinceJobs).hold("map", provinces.keys(self.region))
            return picture._replace(rough=shown.rough and not are_solved)
        return picture


def _draw_marker(x: float, y: float, yaw: float) -> None:
    for radius, color in ((1.5 * _MARKER, (20, 24, 30)), (_MARKER, (255, 226, 64))):
        angles = (math.radians(yaw + 90 + turn) for turn in (0, 142, -142))
        tips = [part for a in angles for part in (x + radius * math.cos(a), y + radius * math.sin(a))]
        arrow = pyglet.shapes.Triangle(*tips, color=color)
        arrow.draw()
        arrow.delete()
