"""Text and bars over the picture: a game's, and the help, statistics and notices."""

import math
import textwrap
import time
from typing import Any

import pyglet

from headwater.components.hud import Hud, HudItem

_MARGIN, _PADDING, _GAP = 10, 8, 4
_FIXED = ("DejaVu Sans Mono", "Consolas", "Menlo", "monospace")
PLAIN = ("DejaVu Sans", "Segoe UI", "Helvetica Neue", "sans-serif")
_NOTICE_SECONDS, _NOTICE_COLUMNS = 4.0, 56
_MOST_LINES = 6
_BAR = (170, 10)


class Panel:
    """Lines of text on a dark card, and perhaps a bar under them."""

    def __init__(self, scale: float, fonts: tuple[str, ...] = _FIXED, points: int = 9) -> None:
        self.visible = True
        self._scale, self._fonts, self._points = scale, fonts, points
        self._batch = pyglet.graphics.Batch()
        self._card = pyglet.shapes.Rectangle(0, 0, 0, 0, (14, 20, 28, 150))
        self._bars: list[Any] = []
        self._lines: list[Any] = []
        self._value: float | None = None
        self._layout: object = None

    def write(self, text: str, color: tuple[int, ...] = (255, 255, 255), value: float | None = None) -> None:
        """Only the lines that changed are laid out again, since layout is slow."""
        lines, self._value = text.splitlines(), value
        while len(self._lines) > len(lines):
            self._lines.pop().delete()
        while len(self._lines) < len(lines):
            size = self._points * self._scale
            self._lines.append(pyglet.text.Label(font_name=self._fonts, font_size=size, batch=self._batch))
            self._layout = None
        ink = (*color, 255) if value is None else (255,) * 4
        for label, line in zip(self._lines, lines, strict=True):
            if (label.text, label.color) != (line, ink):
                label.text, label.color = line, ink
        if value is not None:
            self._bars = self._bars or [
                pyglet.shapes.Rectangle(0, 0, 0, 0, (255, 255, 255, a)) for a in (50, 255)
            ]
            self._bars[1].color = color

    @property
    def size(self) -> tuple[int, int]:
        """(0, 0) if it has nothing to show."""
        if not self.visible or (not self._lines and self._value is None):
            return 0, 0
        width, height = (0, 0) if self._value is None else (round(side * self._scale) for side in _BAR)
        width = max([width, *(label.content_width for label in self._lines)])
        return width + 2 * _PADDING, height + len(self._lines) * self._pitch + 2 * _PADDING

    def draw(self, x: int, y: int) -> None:
        (width, height), bar = self.size, 0 if self._value is None else round(_BAR[1] * self._scale)
        if self._layout != (x, y, width, height):
            self._layout = x, y, width, height
            self._card.position, self._card.width, self._card.height = (x, y), width, height
            for row, label in enumerate(reversed(self._lines)):
                label.position = x + _PADDING, y + _PADDING + bar + row * self._pitch + self._pitch // 4, 0
        self._card.draw()
        self._batch.draw()
        for shape, share in zip(self._bars, (1, self._value), strict=True) if bar else ():
            shape.position, shape.height = (x + _PADDING, y + _PADDING), bar
            shape.width = (width - 2 * _PADDING) * (share or 0)
            shape.draw()

    @property
    def _pitch(self) -> int:
        return round(1.7 * self._points * self._scale)


class Panels:
    def __init__(self, scale: float) -> None:
        self.help, self.statistics, self._notice = Panel(scale), Panel(scale), Panel(scale, PLAIN, 12)
        self._scale, self._notice_ends = scale, 0.0
        self._last_notice: tuple[Hud | None, int] = None, 0
        self._items: dict[str, tuple[HudItem, Panel]] = {}
        self._crosshair = [
            pyglet.shapes.Circle(0, 0, r * scale, color=(c, c, c, 200)) for r, c in ((3.5, 20), (2, 255))
        ]

    def notify(self, text: str) -> None:
        self._notice.write("\n".join(textwrap.fill(line, _NOTICE_COLUMNS) for line in text.splitlines()))
        self._notice_ends = time.monotonic() + _NOTICE_SECONDS + len(text) / 40

    def insist(self, text: str) -> None:
        """A notice that stays until the next."""
        self.notify("\n".join(text.splitlines()[:_MOST_LINES]))
        self._notice_ends = math.inf

    def draw(self, hud: Hud, size: tuple[int, int], floor: int = 0) -> None:
        """What is at the bottom stands `floor` pixels up."""
        if hud.notices and self._last_notice != (hud, hud.notices):
            self._last_notice = hud, hud.notices
            self.notify(hud.notice)
        self._notice.visible = time.monotonic() < self._notice_ends
        self._follow(hud)
        stacks: dict[str, list[Panel]] = {"bottom left": [], "top left": [], "bottom": []}
        for item, panel in self._items.values():
            stacks.setdefault(item.anchor, []).append(panel)
        for anchor, panel in zip(stacks, (self.help, self.statistics, self._notice), strict=False):
            place = 0 if "bottom" in anchor else len(stacks[anchor])  # so that a game's panels stay put
            stacks[anchor].insert(place, panel)
        for anchor, panels in stacks.items():
            _draw_stack(anchor, [panel for panel in panels if panel.size[1]], size, floor)
        for dot in self._crosshair if hud.crosshair else ():
            dot.position = size[0] / 2, size[1] / 2
            dot.draw()

    def _follow(self, hud: Hud) -> None:
        before, self._items = self._items, {}
        for key, item in hud.items.items():
            shown, panel = before.get(key) or (None, Panel(self._scale, PLAIN, 12))
            if shown != item:
                panel.write(item.text, item.color, item.value)
            self._items[key] = item, panel


def _draw_stack(anchor: str, panels: list[Panel], size: tuple[int, int], floor: int) -> None:
    """From the top down. At the centre, it hangs under the crosshair."""
    total = sum(panel.size[1] + _GAP for panel in panels) - _GAP
    y = (
        size[1] - _MARGIN
        if "top" in anchor
        else _MARGIN + floor + total
        if "bottom" in anchor
        else size[1] // 2 - 3 * _MARGIN
    )
    for panel in panels:
        width, height = panel.size
        x = (
            _MARGIN
            if "left" in anchor
            else size[0] - width - _MARGIN
            if "right" in anchor
            else (size[0] - width) // 2
        )
        panel.draw(x, y - height)
        y -= height + _GAP
