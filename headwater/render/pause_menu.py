"""The pause menu: commands, settings and key bindings."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from headwater.components.events import Clicked
from headwater.components.hud import Hud
from headwater.errors import HeadwaterError
from headwater.render.console import print_error
from headwater.render.keyboard import MENU, Keyboard
from headwater.render.keys import canonical_names, key_label
from headwater.render.preferences import Preferences, write_preferences
from headwater.render.quality import QUALITIES
from headwater.world.gameplay.input import Input
from headwater.world.world import World

_SETTINGS: dict[str, tuple[str, Sequence[Any], str]] = {  # a label, the values, and their format
    "quality": ("Quality", list(QUALITIES), "{}"),
    "fov": ("Field of view", range(40, 101, 5), "{:.0f}°"),
    "mouse_speed": ("Mouse speed", (0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0), "{:g} ×"),
    "volume": ("Volume", [n / 10 for n in range(11)], "{:.0%}"),
}


class Host(Protocol):
    """The window, as the menu sees it."""

    def setting(self, name: str) -> Any:
        """Return the value that a setting has now."""

    def apply(self, name: str) -> None:
        """Make a preference take effect."""

    def notify(self, text: str) -> None: ...


class PauseMenu:
    """`commands` are by their labels, and the last goes under the settings. Each closes the menu."""

    def __init__(
        self,
        world: World,
        keyboard: Keyboard,
        host: Host,
        commands: dict[str, Callable[[], None]],
        preferences: Preferences,
        file: Path,
    ) -> None:
        self.hud, self.rebinding = Hud(), ""
        self.hud.emit = self._on_click
        self._world, self._keyboard, self._host, self._commands = world, keyboard, host, commands
        self._preferences, self._file, self._defaults = preferences, file, dict(self._keys)
        for action in preferences.keys.keys() & self._keys.keys():
            try:
                canonical_names(action, preferences.keys[action])
                self._keys[action] = tuple(preferences.keys[action])
            except HeadwaterError as error:
                print_error(f"headwater: a binding in {file} is not used: {error}")

    @property
    def is_open(self) -> bool:
        return bool(self.hud.items)

    def open(self) -> None:
        *first, last = self._commands
        rows = {"resume": "Resume"} | {label: label for label in first}
        for name, (label, _, form) in _SETTINGS.items():
            rows[name] = f"{label}\t\u2039 {form.format(self._host.setting(name))} \u203a"
        self._show("paused", "Paused", rows | {"keys": "Key bindings", last: last})

    def close(self) -> None:
        self.hud.items.clear()
        self.hud.focus, self.rebinding = None, ""

    def bind(self, name: str) -> None:
        """Give a key to the action that waits for one, in the place of its keys on that device."""
        (action, self.rebinding), bound = (self.rebinding, ""), self._keyboard.bound
        if name and (name != "ESCAPE" or action == MENU):
            with contextlib.suppress(HeadwaterError):  # a key with no name cannot be bound
                (given,), is_pad = canonical_names(action, name), name.startswith("PAD_")
                freed = [each for each in self._keys_of(action) if each.startswith("PAD_") == is_pad]
                for other in (other for other in bound if other != action and given in bound[other]):
                    swapped = zip(
                        self._keys_of(other), bound[other], strict=True
                    )  # so that it is not left with none
                    self._keys[other] = tuple(
                        n for own, now in swapped for n in (freed[:1] if now == given else [own])
                    )
                kept = [each for each in self._keys_of(action) if each not in freed]
                self._keys[action] = (*kept, given) if is_pad else (given, *kept)
                self._remember()
        self._show_keys()

    @property
    def _keys(self) -> dict[str, tuple[str, ...]]:
        return self._world.resource(Input).keys

    def _keys_of(self, action: str) -> list[str]:
        return canonical_names(action, self._keys[action])

    def _show(self, page: str, title: str, rows: dict[str, str]) -> None:
        self.hud.items.clear()
        self.hud.menu(page, rows, title)

    def _show_keys(self) -> None:
        rows = {}
        for action, keys in self._keyboard.bound.items():
            firsts = (
                next((each for each in keys if each.startswith("PAD_") == pad), "") for pad in (False, True)
            )
            shown = (
                "press a key" if action == self.rebinding else ", ".join(map(key_label, filter(None, firsts)))
            )
            rows[f"action {action}"] = f"{action.replace('_', ' ').capitalize()}\t{shown}"
        self._show("keys", "Key bindings", rows | {"reset": "Reset them all", "back": "Back"})

    def _on_click(self, clicked: Clicked) -> None:
        item = clicked.item
        if item in _SETTINGS:
            self._change(item, clicked.step)
        elif clicked.step:
            return
        elif clicked.key == "keys" and item not in (None, "back"):
            self.rebinding = str(item).partition(" ")[2]
            if item == "reset":
                self._keys.update(self._defaults)
                self._remember()
            self._show_keys()
        elif clicked.key == "keys":
            self.open()
            self.hud.focus = "paused", "keys"
        elif item == "keys":
            self._show_keys()
        else:
            self.close()
            self._commands.get(str(item), lambda: None)()

    def _change(self, name: str, step: int) -> None:
        """Step a setting. With no step it goes to the next value, and round to the first."""
        values, now = _SETTINGS[name][1], self._host.setting(name)
        place = (
            values.index(now)
            if now in values
            else min(range(len(values)), key=lambda n: abs(values[n] - now))
        )
        place = min(max(place + step, 0), len(values) - 1) if step else (place + 1) % len(values)
        if values[place] != now:
            setattr(self._preferences, name, values[place])
            self._host.apply(name)
            self._save()
        self.open()

    def _remember(self) -> None:
        changed = (action for action, keys in self._keys.items() if keys != self._defaults.get(action))
        self._preferences.keys = {action: self._keys_of(action) for action in changed}
        self._save()

    def _save(self) -> None:
        try:
            write_preferences(self._preferences, self._file)
        except HeadwaterError as error:
            self._host.notify(f"The settings will not last: {error}")
