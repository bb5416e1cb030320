"""Build mode: a tool bar, a ring on the ground under the cursor, and drags that edit the world."""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyglet

from headwater.arrays import Float64Array
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import HeadwaterError
from headwater.render.fonts import SANS
from headwater.render.hud import Panel
from headwater.render.tools import TOOLS, Dab
from headwater.world.geometry.view import View
from headwater.world.terrain.mesher import Mesher
from headwater.world.world import World

_REACH = 400.0  # metres
_MIN_RADIUS, _MAX_RADIUS, _NOTCH_FACTOR = 1.0, 60.0, 1.15  # metres; the factor for a notch of the wheel
_REPEAT_SECONDS = 0.07  # seconds between dabs while the button is held
_DAB_SPACING, _MAX_DABS = 0.4, 12  # radii between a drag's dabs; the most in one frame
_RING = np.array([(math.cos(n * math.pi / 24), math.sin(n * math.pi / 24)) for n in range(48)])
_HIGHLIGHT, _WHITE, _SHADE = (255, 214, 84), (255, 255, 255), (14, 20, 28, 170)
_MARGIN, _GAP = 10, 4
_HINT = "drag to use, wheel for size ({:.0f} m), right drag to look, Ctrl+Z and Ctrl+Y, B to leave"


class BuildMode:
    """The in-game terrain editor. Coordinates are framebuffer pixels, from the lower left."""

    def __init__(self, world: World, scale: float, notify: Callable[[str], None]) -> None:
        self.active, self.used, self.cursor = False, False, (0.0, 0.0)
        self._world, self._notify, self._radius = world, notify, 5.0
        self._tool, self._options = 0, [0] * len(TOOLS)
        self._buttons, self._hint = [Panel(scale, SANS, 10) for _ in TOOLS], Panel(scale, SANS, 9)
        self._button_boxes: list[tuple[int, int, int, int]] = []
        self._drag: contextlib.ExitStack | None = None
        self._aim: Float64Array | None = None
        self._last_dab: Float64Array | None = None
        self._anchor = self._waited = 0.0
        self._batch = pyglet.graphics.Batch()
        self._lines: list[list[Any]] = []  # the ring's dark outline, and then the ring
        for order, (width, color) in enumerate(((4, _SHADE), (2, _HIGHLIGHT))):
            line = partial(pyglet.shapes.Line, batch=self._batch, group=pyglet.graphics.Group(order))
            self._lines.append([line(0, 0, 0, 0, width * scale, color) for _ in _RING])

    def toggle(self) -> None:
        self.release()
        self.active = not self.active

    def key(self, name: str, control: bool, shift: bool) -> bool:
        """Handle a key, and return whether it was one of build mode's."""
        if control and name in ("Z", "Y"):
            self.release()
            redo = name == "Y" or shift
            done = self._world.redo() if redo else self._world.undo()
            self.used |= done
            success, failure = ("Redone", "Nothing to redo") if redo else ("Undone", "Nothing to undo")
            self._notify(success if done else failure)
            return True
        if name.isdigit() and 1 <= int(name) <= len(TOOLS):
            self._choose(int(name) - 1)
            return True
        return False

    def scroll(self, notches: float) -> None:
        self._radius = min(max(self._radius * _NOTCH_FACTOR**notches, _MIN_RADIUS), _MAX_RADIUS)

    def press(self, player: int) -> None:
        x, y = self.cursor
        for index, (left, bottom, width, height) in enumerate(self._button_boxes):
            if 0 <= x - left < width and 0 <= y - bottom < height:
                self._choose(index)
                return
        self.release()
        self._drag, self._last_dab = contextlib.ExitStack(), None
        self._drag.enter_context(self._world.stroke())
        self.update(player, 0.0)

    def release(self) -> None:
        if self._drag:
            self._drag.close()
        self._drag = None

    def update(self, player: int, dt: float) -> None:
        view, (width, height) = self._view(player)
        x = (2 * self.cursor[0] / width - 1) * view.half_width
        y = (2 * self.cursor[1] / height - 1) * view.half_height
        direction = view.axes[0] * x + view.axes[1] * y - view.axes[2]
        kinds = ("ground", "landmark") if TOOLS[self._tool].name == "remove" else ("ground",)
        hit = self._world.terrain.raycast(view.eye, direction, _REACH, kinds)
        self._aim = hit.position if np.isfinite(hit.distance) else None
        self._waited += dt
        if self._drag and self._aim is not None:
            try:
                self._apply_tool(self._aim, self._world.get(player, Transform).yaw)
            except HeadwaterError as error:
                self.release()
                self._notify(str(error))

    def draw(self, player: int) -> None:
        view, size = self._view(player)
        if self._aim is not None:
            self._draw_ring(self._aim, view, size)
        for index, (tool, button) in enumerate(zip(TOOLS, self._buttons, strict=True)):
            option = self._option().replace("_", " ") if index == self._tool else ""
            label = f"{index + 1} {tool.name}" + f": {option}" * bool(option)
            button.write(label, _HIGHLIGHT if index == self._tool else _WHITE)
        again = f"{self._tool + 1} again for another, " if self._option() else ""
        self._hint.write(again + _HINT.format(self._radius))
        sizes = [button.size for button in self._buttons]
        x, self._button_boxes = (size[0] - sum(width + _GAP for width, _ in sizes)) // 2, []
        for button, (width, height) in zip(self._buttons, sizes, strict=True):
            self._button_boxes.append((x, _MARGIN, width, height))
            button.draw(x, _MARGIN)
            x += width + _GAP
        self._hint.draw((size[0] - self._hint.size[0]) // 2, _MARGIN + sizes[0][1] + _GAP)

    @property
    def height(self) -> int:
        """The height of the tool bar in pixels, or 0 when it is hidden."""
        return self._buttons[0].size[1] + self._hint.size[1] + 2 * _GAP if self.active else 0

    def _view(self, player: int) -> tuple[View, tuple[int, int]]:
        camera = self._world.get(player, Camera)
        return View.of(self._world.get(player, Transform), camera), camera.viewport

    def _choose(self, tool: int) -> None:
        self.release()
        self._options[tool] += tool == self._tool
        self._tool = tool

    def _option(self) -> str:
        options = TOOLS[self._tool].options(self._world.terrain) or ("",)
        return options[self._options[self._tool] % len(options)]

    def _apply_tool(self, aim: Float64Array, yaw: float) -> None:
        """Apply the tool at `aim`. A quick drag is filled in with dabs along its path."""
        tool, here, height = TOOLS[self._tool], aim[::2], float(aim[1])
        if self._last_dab is None:
            self._anchor, places = height, [here]
        else:
            dabs = min(int(math.dist(here, self._last_dab) / (_DAB_SPACING * self._radius)), _MAX_DABS)
            places = [self._last_dab + (here - self._last_dab) * (n + 1) / dabs for n in range(dabs)]
            places = places or [here] * (tool.flows and self._waited >= _REPEAT_SECONDS)
        for place in places:
            position = tuple(place.tolist())
            dab = Dab(self._world.terrain, position, self._radius, self._option(), self._anchor, yaw, height)
            self._world.edit(tool.make(dab))
            self._last_dab, self._waited, self.used = here, 0.0, True
        if not tool.drags:
            self.release()

    def _draw_ring(self, aim: Float64Array, view: View, size: tuple[int, int]) -> None:
        xz = aim[::2] + self._radius * _RING
        ceiling = aim[1] + self._radius if self._world.terrain.parts[Mesher].overhangs else None  # in a cave
        heights = np.nan_to_num(self._world.terrain.sample(xz[:, 0], xz[:, 1], ceiling).height, nan=aim[1])
        from_eye = np.insert(xz, 1, heights, axis=1) - view.eye
        right, up, back = (from_eye[None] * view.axes[:, None]).sum(axis=2)
        ahead = np.maximum(-back, 0.2)
        x = (1 + right / ahead / view.half_width) * size[0] / 2
        y = (1 + up / ahead / view.half_height) * size[1] / 2
        seen = (back < -0.2) & np.roll(back < -0.2, 1)
        ends = np.column_stack([x, y, np.roll(x, 1), np.roll(y, 1)]) * seen[:, None]
        for lines in self._lines:
            for line, (x0, y0, x1, y1) in zip(lines, ends.tolist(), strict=True):
                line.position, line.x2, line.y2 = (x0, y0), x1, y1
        self._batch.draw()
