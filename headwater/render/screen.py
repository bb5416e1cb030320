"""Open a game's window, as the game and the player's settings would have it."""

from typing import Any, NamedTuple

from headwater.render.context import open_window, renderer_name
from headwater.render.preferences import Preferences, file_for, read_preferences
from headwater.render.quality import Quality, choose_quality


class Screen(NamedTuple):
    window: Any  # pyglet's
    title: str
    quality: Quality
    preferences: Preferences
    has_menu: bool

    def close(self) -> None:
        if self.window.context:  # unless a game has closed it
            self.window.close()


def open_screen(
    title: str, quality: str | None = None, size: tuple[int, int] | None = None, has_menu: bool = False
) -> Screen:
    """Open a hidden window. Only a game with a pause menu has a player's settings."""
    preferences = read_preferences(file_for(title)) if has_menu else Preferences()
    quality = quality or preferences.quality
    window = open_window(size or choose_quality(quality).window, title)
    chosen = choose_quality(quality, renderer_name())
    window.set_size(*size or chosen.window)
    return Screen(window, title, chosen, preferences, has_menu)
