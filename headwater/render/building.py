"""Build mode: a tool bar, a ring on the ground under the cursor, and drags that edit the world."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyglet

from headwater.arrays import Float64Array
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import HeadwaterError
from headwater.render.hud import PLAIN, Panel
from headwater.render.tools import TOOLS, Dab
from headwater.world.geometry.view import View
from headwater.world.terrain.mesher import Mesher
from headwater.world.world import World

_REACH = 400.0  # metres
_SMALLEST, _LARGEST, _A_NOTCH = 1.0, 60.0, 1.15  # of the radius
_FLOW = 0.07  # seconds between dabs while the button is held
_STRIDE, _MOST_STRIDES = 0.4, 12  # between a drag's dabs, as a share of the radius; in a frame
_RING = np.array([(math.cos(n * math.pi / 24), math.sin(n * math.pi / 24)) for n in range(48)])
_CHOSEN, _WHITE, _SHADE = (255, 214, 84), (255, 255, 255), (14, 20, 28, 170)
_MARGIN, _GAP = 10, 4
_HINT = "drag to use, wheel for size ({:.0f} m), right drag to look, Ctrl+Z and Ctrl+Y, B to leave"


class BuildMode:
    """Pixels are those of the framebuffer, from its lower left."""

    def __init__(self, world: World, scale: float, notify: Callable[[str], None]) -> None:
        self.active, self.used, self.cursor = False, False, (0.0, 0.0)
        self._world, self._notify, self._radius = world, notify, 5.0
        self._tool, self._options = 0, [0] * len(TOOLS)
        self._buttons, self._hint = [Panel(scale, PLAIN, 10) for _ in TOOLS], Panel(scale, PLAIN, 9)
        self._places: list[tuple[int, int, int, int]] = []
        self._drag: contextlib.ExitStack | None = None
        self._aim: Float64Array | None = None
        self._last: Float64Array | None = None
        self._anchor = self._waited = 0.0
        self._batch = pyglet.graphics.Batch()
        self._lines: list[list[Any]] = [
            [
                pyglet.shapes.Line(0, 0, 0, 0, width * scale, color, batch=self._batch, group=group)
                for _ in _RING
            ]
            for width, color, group in (
                (4, _SHADE, pyglet.graphics.Group(0)),
                (2, _CHOSEN, pyglet.graphics.Group(1)),
            )
        ]

    def toggle(self) -> None:
        self.release()
        self.active = not self.active

    def key(self, name: str, control: bool, shift: bool) -> bool:
        """Returns whether the key was for build mode."""
        if control and name in ("Z", "Y"):
            self.release()
            again = name == "Y" or shift
            done = self._world.redo() if again else self._world.undo()
            self.used |= done
            self._notify(
                ("Redone" if again else "Undone") if done else f"Nothing to {'redo' if again else 'undo'}"
            )
            return True
        if name.isdigit() and 1 <= int(name) <= len(TOOLS):
            self._choose(int(name) - 1)
            return True
        return False

    def scroll(self, notches: float) -> None:
        self._radius = min(max(self._radius * _A_NOTCH**notches, _SMALLEST), _LARGEST)

    def press(self, player: int) -> None:
        x, y = self.cursor
        for index, (left, bottom, width, height) in enumerate(self._places):
            if 0 <= x - left < width and 0 <= y - bottom < height:
                self._choose(index)
                return
        self.release()
        self._drag, self._last = contextlib.ExitStack(), None
        self._drag.enter_context(self._world.stroke())
        self.update(player, 0.0)

    def release(self) -> None:
        if self._drag:
            self._drag.close()
        self._drag = None

    def update(self, player: int, dt: float) -> None:
        view, (width, height) = self._view(player)
        x, y = (
            (2 * self.cursor[0] / width - 1) * view.half_width,
            (2 * self.cursor[1] / height - 1) * view.half_height,
        )
        way = view.axes[0] * x + view.axes[1] * y - view.axes[2]
        kinds = ("ground", "landmark") if TOOLS[self._tool].name == "remove" else ("ground",)
        hit = self._world.terrain.raycast(view.eye, way, _REACH, kinds)
        self._aim, self._waited = hit.position if np.isfinite(hit.distance) else None, self._waited + dt
        if self._drag and self._aim is not None:
            try:
                self._use(self._aim, self._world.get(player, Transform).yaw)
            except HeadwaterError as error:
                self.release()
                self._notify(str(error))

    def draw(self, player: int) -> None:
        view, size = self._view(player)
        if self._aim is not None:
            self._draw_ring(self._aim, view, size)
        for index, (tool, button) in enumerate(zip(TOOLS, self._buttons, strict=True)):
            option = self._option().replace("_", " ") if index == self._tool else ""
            button.write(
                f"{index + 1} {tool.name}" + f": {option}" * bool(option),
                _CHOSEN if index == self._tool else _WHITE,
            )
        again = f"{self._tool + 1} again for another, " if self._option() else ""
        self._hint.write(again + _HINT.format(self._radius))
        sizes = [button.size for button in self._buttons]
        x, self._places = (size[0] - sum(width + _GAP for width, _ in sizes)) // 2, []
        for button, (width, height) in zip(self._buttons, sizes, strict=True):
            self._places.append((x, _MARGIN, width, height))
            button.draw(x, _MARGIN)
            x += width + _GAP
        self._hint.draw((size[0] - self._hint.size[0]) // 2, _MARGIN + sizes[0][1] + _GAP)

    @property
    def height(self) -> int:
        """Of the tool bar, in pixels."""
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

    def _use(self, aim: Float64Array, yaw: float) -> None:
        """A quick drag gets dabs all along its way."""
        tool, here = TOOLS[self._tool], aim[::2]
        if self._last is None:
            self._anchor, places = float(aim[1]), [here]
        else:
            strides = min(int(math.dist(here, self._last) / (_STRIDE * self._radius)), _MOST_STRIDES)
            places = [self._last + (here - self._last) * (n + 1) / strides for n in range(strides)]
            places = places or [here] * (tool.flows and self._waited >= _FLOW)
        for place in places:
            dab = Dab(
                self._world.terrain,
                tuple(place.tolist()),
                self._radius,
                self._option(),
                self._anchor,
                yaw,
                float(aim[1]),
            )
            self._world.edit(tool.make(dab))
            self._last, self._waited, self.used = here, 0.0, True
        if not tool.drags:
            self.release()

    def _draw_ring(self, aim: Float64Array, view: View, size: tuple[int, int]) -> None:
        xz = aim[::2] + self._radius * _RING
        ceiling = aim[1] + self._radius if self._world.terrain.parts[Mesher].overhangs else None  # in a cave
        heights = np.nan_to_num(self._world.terrain.sample(xz[:, 0], xz[:, 1], ceiling).height, nan=aim[1])
        right, up, back = ((np.insert(xz, 1, heights, axis=1) - view.eye)[None] * view.axes[:, None]).sum(
            axis=2
        )
        ahead = np.maximum(-back, 0.2)
        x, y = (
            (1 + right / ahead / view.half_width) * size[0] / 2,
            (1 + up / ahead / view.half_height) * size[1] / 2,
        )
        seen = (back < -0.2) & np.roll(back < -0.2, 1)
        ends = np.column_stack([x, y, np.roll(x, 1), np.roll(y, 1)]) * seen[:, None]
        for lines in self._lines:
            for line, (x0, y0, x1, y1) in zip(lines, ends.tolist(), strict=True):
                line.position, line.x2, line.y2 = (x0, y0), x1, y1
        self._batch.draw()
