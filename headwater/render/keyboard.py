"""Turn the keys and buttons that are down into a world's actions, or into the window's own commands."""

from collections.abc import Callable
from typing import NamedTuple

from headwater.render.keys import bindings
from headwater.world.gameplay.input import Input
from headwater.world.world import World


class Command(NamedTuple):
    """What one of the window's own keys does."""

    label: str  # in the help
    run: Callable[[], None]


class Keyboard:
    """The keys that are down, by name. A game may rebind actions at any time, and so take a command's key."""

    def __init__(self, world: World, commands: dict[str, Command]) -> None:
        self._world, self._commands = world, commands
        self._down: set[str] = set()
        self.update_actions()  # a snapshot may have had keys down

    @property
    def labels(self) -> dict[str, str]:
        """The label of each command, by key, without the keys that actions have taken."""
        taken = {name for keys in bindings(self._world.resource(Input)).values() for name in keys}
        taken.discard("ESCAPE")
        return {name: command.label for name, command in self._commands.items() if name not in taken}

    def press(self, name: str) -> None:
        if name in self.labels:
            self._commands[name].run()
        self._down.add(name)
        self.update_actions()

    def release(self, name: str) -> None:
        self._down.discard(name)
        self.update_actions()

    def release_all(self) -> None:
        self._down.clear()
        self.update_actions()

    def update_actions(self) -> None:
        """Hold the actions that have a key down, and let go of the others."""
        actions = self._world.resource(Input)
        for action, keys in bindings(actions).items():
            actions.set_key(action, not self._down.isdisjoint(keys))
