"""Turn the keys and buttons that are down into a world's actions, or into the window's own commands."""

from collections.abc import Callable
from typing import NamedTuple

from headwater.components.walker import Player
from headwater.render.keys import Layout, bindings
from headwater.world.gameplay.input import Input
from headwater.world.world import World

MENU = "pause_menu"
"""The action whose keys are the window's own, until another action takes them."""


class Command(NamedTuple):
    """What one of the window's own keys does."""

    label: str  # in the help
    run: Callable[[], None]


class Keyboard:
    """The keys that are down, by name. A game may rebind actions at any time, and so take a command's key."""

    def __init__(self, world: World, commands: dict[str, Command], menu: Command | None = None) -> None:
        self._world, self._commands, self._menu = world, commands, menu
        self._down: dict[int, dict[str, float]] = {
            0: {}
        }  # by the pad's number; the keyboard shares the first
        self.layout = Layout.of_machine()
        self.update_actions()  # a snapshot may have had keys down

    @property
    def bound(self) -> dict[str, list[str]]:
        return bindings(self._world.resource(Input), self.layout)

    @property
    def commands(self) -> dict[str, Command]:
        """Each command by its key, without the keys that actions have taken."""
        bound = self.bound
        placed = {
            self.layout.unless_moved(name, self._world.resource(Input)): each
            for name, each in self._commands.items()
        }
        placed |= dict.fromkeys(bound.pop(MENU, ()), self._menu) if self._menu else {}
        taken = {name for keys in bound.values() for name in keys}
        return {name: command for name, command in placed.items() if name not in taken}

    def press(self, name: str, strength: float = 1.0, pad: int = 0) -> None:
        """Set how far a key is down. Its command runs as it leaves 0."""
        is_new, down = not self._down.setdefault(pad, {}).get(name), self._down[pad]
        if strength and is_new and (command := self.commands.get(name)):
            command.run()
        down[name] = strength
        self.update_actions()

    def release(self, name: str) -> None:
        self.press(name, 0.0)

    def release_all(self) -> None:
        for down in self._down.values():
            down.clear()
        self.update_actions()

    def player_of(self, pad: int) -> Input:
        """Return the input of the player with a pad's number, if there is one; otherwise the first's."""
        has_player = pad and any(player.index == pad for _, player in self._world.query(Player))
        return self._world.resource(Input).player(pad if has_player else 0)

    def update_actions(self) -> None:
        """Hold the actions that have a key down, and let go of the others."""
        devices, bound = dict[Input, list[dict[str, float]]](), self.bound
        for pad, down in self._down.items():
            devices.setdefault(self.player_of(pad), []).append(down)
        for actions, downs in devices.items():
            for action, keys in bound.items():
                actions.set_key(
                    action, max((down.get(name, 0.0) for down in downs for name in keys), default=0.0)
                )
