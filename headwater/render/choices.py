"""The panel of a button or a menu."""

from typing import Any

import pyglet

from headwater.components.hud import HudItem
from headwater.render.fonts import SANS

_CARD, _FOCUS, _DARK_INK, _TITLE_INK = (
    (14, 20, 28, 215),
    (226, 178, 74, 255),
    (24, 22, 18, 255),
    (226, 178, 74, 255),
)
_ROW, _TITLE, _PADDING, _LEAST_MENU_WIDTH = 30, 42, 8, 240  # pixels, at a scale of 1


class ChoicePanel:
    """Rows of text, of which one may have the focus. A menu that is too tall scrolls to keep that in view."""

    def __init__(self, item: HudItem, scale: float) -> None:
        self.item, self._scale = item, scale
        self.focus: int | None = None
        self._card, self._bar = (pyglet.shapes.Rectangle(0, 0, 0, 0, color) for color in (_CARD, _FOCUS))
        self._titles = [self._label(line, 12 if n else 16) for n, line in enumerate(item.text.splitlines())]
        # A tab parts a label from a value, which is set to the right.
        self._rows = [
            [self._label(part, 12) for part in label.replace("\n", " ").split("\t", 1)]
            for _, label in item.choices
        ]
        self._first, self._shown, self._boxes = 0, len(self._rows), dict[int, tuple[int, int, int, int]]()

    def fit(self, height: int) -> None:
        self._shown = min(max((height - self._heading) // self._pixels(_ROW) - 1, 1), len(self._rows))

    @property
    def size(self) -> tuple[int, int]:
        widths = (
            sum(label.content_width + self._pixels(24) for label in row)
            for row in (*self._rows, *zip(self._titles))
        )
        padding = self._pixels(_PADDING) * self.item.is_menu
        width = max(*widths, self._pixels(_LEAST_MENU_WIDTH) * self.item.is_menu)
        return width + 2 * padding, self._heading + self._shown * self._pixels(_ROW) + 2 * padding

    def row_at(self, x: float, y: float) -> int | None:
        return next((n for n, (a, b, w, h) in self._boxes.items() if a <= x < a + w and b <= y < b + h), None)

    def is_on_less(self, x: float, y: float) -> bool:
        """Return whether a point is on the arrow that lowers a row's value, or on the space before that."""
        value = None if (row := self.row_at(x, y)) is None else self._rows[row][-1]
        return bool(value and value.text.startswith("\u2039") and abs(x - value.x) < self._pixels(22))

    def draw(self, x: int, y: int) -> None:
        (width, height), row, padding = (
            self.size,
            self._pixels(_ROW),
            self._pixels(_PADDING) * self.item.is_menu,
        )
        _fill(self._card, (x, y, width, height))
        for n, label in enumerate(self._titles):
            middle = y + height - padding - self._pixels(_TITLE) // 2 - n * row
            _write(
                label,
                x + (width - label.content_width) // 2,
                middle,
                (220, 220, 220, 255) if n else _TITLE_INK,
            )
        focus = self._first if self.focus is None else self.focus
        self._first = min(
            max(self._first, focus + 2 - self._shown), max(focus - 1, 0), len(self._rows) - self._shown
        )
        self._first, self._boxes = max(self._first, focus + 1 - self._shown), {}
        for place in range(self._shown):
            n, inset = self._first + place, self._pixels(12)
            left, bottom, inner, _ = self._boxes[n] = (
                x + padding,
                y + padding + (self._shown - 1 - place) * row,
                width - 2 * padding,
                row,
            )
            if n == self.focus:
                _fill(self._bar, self._boxes[n])
            for label, start in zip(
                self._rows[n],
                (left + inset, left + inner - inset - self._rows[n][-1].content_width),
                strict=False,
            ):
                _write(
                    label, start, bottom + row // 2, _DARK_INK if n == self.focus else (*self.item.color, 255)
                )

    @property
    def _heading(self) -> int:
        return self._pixels(_TITLE + _ROW * (len(self._titles) - 1)) if self._titles else 0

    def _pixels(self, count: int) -> int:
        return round(count * self._scale)

    def _label(self, text: str, points: int) -> Any:
        return pyglet.text.Label(text, font_name=SANS, font_size=points * self._scale, anchor_y="center")


def _fill(rectangle: Any, box: tuple[int, int, int, int]) -> None:
    rectangle.position, rectangle.width, rectangle.height = box[:2], *box[2:]
    rectangle.draw()


def _write(label: Any, x: int, y: int, ink: tuple[int, ...]) -> None:
    if label.position != (x, y, 0):
        label.position = x, y, 0
    if label.color != ink:
        label.color = ink
    label.draw()
