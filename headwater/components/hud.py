"""What a game shows over the picture."""

from collections.abc import Hashable
from typing import NamedTuple

from headwater.errors import HeadwaterError, number, unknown, whole_number

ANCHORS = ("top left", "top", "top right", "center", "bottom left", "bottom", "bottom right")


class HudItem(NamedTuple):
    """One block of text or one bar of the `Hud`."""

    text: str
    anchor: str
    color: tuple[int, ...]
    value: float | None  # of a bar


class Hud:
    """The heads-up display, an unsaved resource. An item stays until its key is set again or removed."""

    def __init__(self) -> None:
        self.items: dict[str, HudItem] = {}  # those at one anchor are stacked in this order
        self.crosshair = False
        self.notices = 0  # how many there have been
        self.notice = ""

    def text(
        self, key: str, text: object, anchor: str = "top right", color: object = (255, 255, 255)
    ) -> None:
        """Show one or more lines of text. Empty text shows nothing."""
        self.items[_key(key)] = HudItem(str(text), _anchor(anchor), _color(color), None)

    def bar(
        self,
        key: str,
        value: float,
        label: object = "",
        anchor: str = "top right",
        color: object = (226, 178, 74),
    ) -> None:
        """Show a bar that is filled to `value`, from 0 to 1."""
        filled = min(max(number("a bar's value", value), 0.0), 1.0)
        self.items[_key(key)] = HudItem(str(label), _anchor(anchor), _color(color), filled)

    def remove(self, key: str) -> None:
        self.items.pop(_key(key), None)

    def notify(self, text: object) -> None:
        """Show a message for a few seconds."""
        self.notice, self.notices = str(text), self.notices + 1


def _key(key: str) -> str:
    if not isinstance(key, Hashable):
        raise HeadwaterError(f"an item's key is some text, not {key!r:.80}")
    return key


def _anchor(name: str) -> str:
    if name not in ANCHORS:
        raise HeadwaterError(unknown("anchor", name, ANCHORS))
    return name


def _color(value: object) -> tuple[int, ...]:
    try:
        parts = list(bytes.fromhex(value.removeprefix("#")) if isinstance(value, str) else value)  # type: ignore[call-overload]
    except (ValueError, TypeError):
        parts = []
    if len(parts) != 3:
        raise HeadwaterError(f'a colour is "#rrggbb" or three numbers up to 255, not {value!r:.80}')
    return tuple(whole_number("each part of a colour", part, 0, 255) for part in parts)
