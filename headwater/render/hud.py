"""The HUD: a game's text and bars, and the window's help, statistics and notices."""

import math
import textwrap
import time
from typing import Any

import pyglet

from headwater.components.hud import Hud, HudItem, Target
from headwater.render.choices import ChoicePanel
from headwater.render.fonts import MONOSPACE, SANS

_MARGIN, _PADDING, _GAP = 10, 8, 4
_NOTICE_SECONDS, _NOTICE_COLUMNS = 4.0, 56
_MAX_NOTICE_LINES = 6
_BAR_SIZE = (170, 10)


class Panel:
    """Lines of text on a dark card, with an optional bar under them."""

    def __init__(self, scale: float, fonts: tuple[str, ...] = MONOSPACE, points: int = 9) -> None:
        self.visible = True
        self._scale, self._fonts, self._points = scale, fonts, points
        self._batch = pyglet.graphics.Batch()
        self._card = pyglet.shapes.Rectangle(0, 0, 0, 0, (14, 20, 28, 150))
        self._bars: list[Any] = []
        self._lines: list[Any] = []
        self._value: float | None = None
        self._layout: object = None

    def write(self, text: str, color: tuple[int, ...] = (255, 255, 255), value: float | None = None) -> None:
        """Set the text, and the bar's `value`. Layout is slow, so only changed lines are laid out again."""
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
            if not self._bars:
                self._bars = [pyglet.shapes.Rectangle(0, 0, 0, 0, (255, 255, 255, a)) for a in (50, 255)]
            self._bars[1].color = color

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels, or (0, 0) if there is nothing to show."""
        if not self.visible or (not self._lines and self._value is None):
            return 0, 0
        width, height = (0, 0) if self._value is None else (round(side * self._scale) for side in _BAR_SIZE)
        width = max([width, *(label.content_width for label in self._lines)])
        return width + 2 * _PADDING, height + len(self._lines) * self._line_height + 2 * _PADDING

    def draw(self, x: int, y: int) -> None:
        (width, height), bar = self.size, 0 if self._value is None else round(_BAR_SIZE[1] * self._scale)
        if self._layout != (x, y, width, height):
            self._layout = x, y, width, height
            self._card.position, self._card.width, self._card.height = (x, y), width, height
            pitch = self._line_height
            for row, label in enumerate(reversed(self._lines)):
                label.position = x + _PADDING, y + _PADDING + bar + row * pitch + pitch // 4, 0
        self._card.draw()
        self._batch.draw()
        for shape, share in zip(self._bars, (1, self._value), strict=True) if bar else ():
            shape.position, shape.height = (x + _PADDING, y + _PADDING), bar
            shape.width = (width - 2 * _PADDING) * (share or 0)
            shape.draw()

    @property
    def _line_height(self) -> int:
        return round(1.7 * self._points * self._scale)


class Panels:
    """All of a window's panels, stacked at their anchors."""

    def __init__(self, scale: float) -> None:
        self.help, self.statistics, self._notice = Panel(scale), Panel(scale), Panel(scale, SANS, 12)
        self.compass, self.place = Panel(scale), Panel(scale, SANS, 15)
        self._scale, self._notice_ends = scale, 0.0
        self._last_notice: tuple[Hud | None, int] = None, 0
        self._items: dict[str, tuple[HudItem, Panel]] = {}
        self._choices: dict[str, ChoicePanel] = {}
        dots = (3.5, (20, 20, 20, 200)), (2, (255, 255, 255, 200))
        self._crosshair = [pyglet.shapes.Circle(0, 0, radius * scale, color=color) for radius, color in dots]

    @property
    def has_notice(self) -> bool:
        return time.monotonic() < self._notice_ends

    def notify(self, text: str) -> None:
        self._notice.write("\n".join(textwrap.fill(line, _NOTICE_COLUMNS) for line in text.splitlines()))
        self._notice_ends = time.monotonic() + _NOTICE_SECONDS + len(text) / 40

    def notify_sticky(self, text: str) -> None:
        """Show a notice that stays until the next one."""
        self.notify("\n".join(text.splitlines()[:_MAX_NOTICE_LINES]))
        self._notice_ends = math.inf

    def draw(self, hud: Hud, size: tuple[int, int], floor: int = 0) -> None:
        """Draw every panel. Those anchored at the bottom are raised by `floor` pixels."""
        if hud.notices and self._last_notice != (hud, hud.notices):
            self._last_notice = hud, hud.notices
            self.notify(hud.notice)
        self._notice.visible = self.has_notice
        self._sync_items(hud)
        stacks: dict[str, list[Any]] = {"bottom left": [], "top left": [], "bottom": []}
        self._choices = synced_choices(self._choices, hud, self._scale)
        for key, item in hud.items.items():
            if not item.is_menu:
                stacks.setdefault(item.anchor, []).append(self._choices.get(key) or self._items[key][1])
        for anchor, panel in zip(stacks, (self.help, self.statistics, self._notice), strict=False):
            place = 0 if "bottom" in anchor else len(stacks[anchor])  # so that a game's panels stay put
            stacks[anchor].insert(place, panel)
        self.compass.visible = not self.statistics.visible  # which are wide enough to reach under it
        stacks.setdefault("top", []).extend([self.compass, self.place])
        for anchor, panels in stacks.items():
            _draw_stack(anchor, [panel for panel in panels if panel.size[1]], size, floor)
        for dot in self._crosshair if hud.crosshair else ():
            dot.position = size[0] / 2, size[1] / 2
            dot.draw()
        draw_menus(self._choices, size)

    def target_at(self, x: float, y: float) -> Target | None:
        return target_at(self._choices, x, y)

    def _sync_items(self, hud: Hud) -> None:
        before, self._items = self._items, {}
        for key, item in (each for each in hud.items.items() if not each[1].choices):
            shown, panel = before.get(key) or (None, Panel(self._scale, SANS, 12))
            if shown != item:
                panel.write(item.text, item.color, item.value)
            self._items[key] = item, panel


def synced_choices(before: dict[str, ChoicePanel], hud: Hud, scale: float) -> dict[str, ChoicePanel]:
    """Return a panel for each button and menu, with its focus. Only changed ones are made again."""
    panels, focus = {}, hud.focus
    for key, item in (each for each in hud.items.items() if each[1].choices):
        panel = panels[key] = (
            before[key] if key in before and before[key].item == item else ChoicePanel(item, scale)
        )
        panel.focus = next((n for n, (name, _) in enumerate(item.choices) if (key, name) == focus), None)
    return panels


def draw_menus(panels: dict[str, ChoicePanel], size: tuple[int, int]) -> None:
    for panel in (each for each in panels.values() if each.item.is_menu):
        panel.fit(size[1])
        if panel.item.anchor == "center":
            panel.draw(*((whole - part) // 2 for whole, part in zip(size, panel.size, strict=True)))
        else:
            _draw_stack(panel.item.anchor, [panel], size, 0)


def target_at(panels: dict[str, ChoicePanel], x: float, y: float) -> Target | None:
    """Return the button or the item that was last drawn at a pixel."""
    rows = (
        (key, panel, panel.row_at(x, y))
        for key, panel in sorted(panels.items(), key=lambda each: each[1].item.is_menu)
    )
    return next(
        reversed([(key, panel.item.choices[row][0]) for key, panel, row in rows if row is not None]), None
    )


def _draw_stack(anchor: str, panels: list[Any], size: tuple[int, int], floor: int) -> None:
    """Draw one anchor's panels from the top down. At the centre, they hang under the crosshair."""
    total = sum(panel.size[1] + _GAP for panel in panels) - _GAP
    if "top" in anchor:
        y = size[1] - _MARGIN
    else:
        y = _MARGIN + floor + total if "bottom" in anchor else size[1] // 2 - 3 * _MARGIN
    for panel in panels:
        width, height = panel.size
        spare = size[0] - width
        x = _MARGIN if "left" in anchor else spare - _MARGIN if "right" in anchor else spare // 2
        panel.draw(x, y - height)
        y -= height + _GAP
