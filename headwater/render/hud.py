"""Text over the picture: help, statistics and notices."""

import time
from typing import Any

import pyglet

_MARGIN, _PADDING = 10, 8
_FONTS = ("DejaVu Sans Mono", "Consolas", "Menlo", "monospace")
_NOTICE_SECONDS = 4.0


class Panel:
    """Lines of text on a dark card, pinned to a corner of the window."""

    def __init__(self, right: bool, top: bool, scale: float) -> None:
        self.visible = True
        self._right, self._top, self._scale = right, top, scale
        self._batch = pyglet.graphics.Batch()
        self._card = pyglet.shapes.Rectangle(0, 0, 0, 0, (14, 20, 28, 150))
        self._lines: list[Any] = []

    def write(self, text: str) -> None:
        """Only the lines that changed are laid out again, since layout is slow."""
        lines = text.splitlines()
        while len(self._lines) > len(lines):
            self._lines.pop().delete()
        while len(self._lines) < len(lines):
            self._lines.append(
                pyglet.text.Label(font_name=_FONTS, font_size=10 * self._scale, batch=self._batch)
            )
        for label, line in zip(self._lines, lines, strict=True):
            if label.text != line:
                label.text = line

    def draw(self, size: tuple[int, int]) -> None:
        if not (self.visible and self._lines):
            return
        pitch = round(17 * self._scale)
        width = max(label.content_width for label in self._lines) + 2 * _PADDING
        height = len(self._lines) * pitch + 2 * _PADDING
        x = size[0] - width - _MARGIN if self._right else _MARGIN
        y = size[1] - height - _MARGIN if self._top else _MARGIN
        if (x, y, width, height) != (self._card.x, self._card.y, self._card.width, self._card.height):
            self._card.position, self._card.width, self._card.height = (x, y), width, height
            for row, label in enumerate(reversed(self._lines)):
                label.position = x + _PADDING, y + _PADDING + row * pitch + pitch // 4, 0
        self._card.draw()
        self._batch.draw()


class Hud:
    def __init__(self, scale: float) -> None:
        self.help = Panel(right=False, top=False, scale=scale)
        self.statistics = Panel(right=False, top=True, scale=scale)
        self._notice = Panel(right=True, top=False, scale=scale)
        self._notice_ends = 0.0

    def notify(self, text: str) -> None:
        self._notice.write(text)
        self._notice_ends = time.monotonic() + _NOTICE_SECONDS

    def draw(self, size: tuple[int, int]) -> None:
        self._notice.visible = time.monotonic() < self._notice_ends
        for panel in (self.help, self.statistics, self._notice):
            panel.draw(size)
