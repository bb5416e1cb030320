"""What a game shows over the picture."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple

from headwater.components.events import Clicked
from headwater.errors import HeadwaterError, number, unknown, whole_number

ANCHORS = ("top left", "top", "top right", "center", "bottom left", "bottom", "bottom right")

Target = tuple[str, str | None]
"""A button's key and None, or a menu's key and one of its items."""


class HudItem(NamedTuple):
    """One block of text, bar, button or menu of the `Hud`."""

    text: str
    anchor: str
    color: tuple[int, ...]
    value: float | None  # of a bar
    choices: tuple[tuple[str | None, str], ...] = ()  # items and labels; a button has one, whose item is None

    @property
    def is_menu(self) -> bool:
        return bool(self.choices) and self.choices[0][0] is not None


class Hud:
    """The heads-up display, an unsaved resource. An item stays until its key is set again or removed."""

    def __init__(self) -> None:
        self.items: dict[str, HudItem] = {}  # those at one anchor are stacked in this order
        self.crosshair = False
        self.notices = 0  # how many there have been
        self.notice = ""
        self.emit: Callable[[Clicked], object] = lambda _: None  # the world replaces it
        self._focus: Target | None = None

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

    def button(
        self, key: str, label: object, anchor: str = "bottom", color: object = (255, 255, 255)
    ) -> None:
        """Show a button, which emits `Clicked(key)`."""
        self.items[_key(key)] = HudItem("", _anchor(anchor), _color(color), None, ((None, str(label)),))

    def menu(
        self,
        key: str,
        items: Iterable[str] | Mapping[str, object],
        title: object = "",
        anchor: str = "center",
    ) -> None:
        """Show a menu of items, or of labels by item. It takes the input, and emits `Clicked(key, item)`."""
        names = list(items) if isinstance(items, Iterable) and not isinstance(items, str) else []
        if not names or not all(isinstance(name, str) for name in names):
            raise HeadwaterError(f"a menu's items are a list of one or more texts, not {items!r:.80}")
        labels = [str(items[name]) for name in names] if isinstance(items, Mapping) else names
        choices = tuple(zip(names, labels, strict=True))
        self.items[_key(key)] = HudItem(str(title), _anchor(anchor), (255, 255, 255), None, choices)

    def click(self, key: str, item: str | None = None, step: int = 0) -> None:
        """Press a button or a menu's item, as a player would. For a menu, no item means going back."""
        pressable = {str(name): each for name, each in self.items.items() if each.choices}
        if str(key) not in pressable:
            raise HeadwaterError(unknown("button or menu", key, pressable))
        if item is not None and item not in (
            items := [name for name, _ in pressable[str(key)].choices if name]
        ):
            raise HeadwaterError(f"{key!r}: {unknown('item', item, items)}")
        self.emit(Clicked(key, item, step))

    @property
    def open_menu(self) -> str | None:
        """The key of the menu that takes the input, which is the last that was shown."""
        return next((key for key, item in reversed(self.items.items()) if item.is_menu), None)

    @property
    def targets(self) -> list[Target]:
        """What can be pressed now: the open menu's items, or else the buttons."""
        keys = self.items if (menu := self.open_menu) is None else [menu]
        return [(key, name) for key in keys for name, _ in self.items[key].choices]

    @property
    def focus(self) -> Target | None:
        """What Enter would press. In a menu there always is one."""
        targets = self.targets
        return self._focus if self._focus in targets else None if self.open_menu is None else targets[0]

    @focus.setter
    def focus(self, target: Target | None) -> None:
        self._focus = target

    def move_focus(self, step: int) -> None:
        if targets := self.targets:
            place = min(step, 0) if self.focus is None else targets.index(self.focus) + step
            self._focus = targets[place % len(targets)]

    def remove(self, key: str) -> None:
        self.items.pop(_key(key), None)
        self._focus = None if self._focus and self._focus[0] == key else self._focus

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
