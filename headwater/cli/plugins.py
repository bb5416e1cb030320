"""`headwater plugins`."""

import textwrap
from typing import TYPE_CHECKING

from headwater.cli.options import Plugins
from headwater.errors import HeadwaterError

if TYPE_CHECKING:
    from headwater.world.assembly.registry import Registry


def plugins(plugin: Plugins = None) -> None:
    """List the installed plugins, what each adds, and the schedule.

    The schedule is that of the built-in plugins and those named with --plugin.
    """
    from headwater.world.assembly.builder import load_plugins
    from headwater.world.assembly.discovery import built_in, installed
    from headwater.world.ecs.schedule import PHASES

    active = load_plugins(plugin or ())
    for name in active.plugins:
        _describe(name, "built in" if name in built_in() else "active", active)
    for name in sorted(installed().keys() - active.plugins.keys()):
        try:
            _describe(name, "installed; active only when named", load_plugins([name]))
        except HeadwaterError as error:
            print(f"{name} (installed, but broken)\n{textwrap.indent(str(error), '  ')}")
    print("\nSchedule")
    for phase in PHASES:
        systems = [each for each in active.systems.values() if each.phase == phase]
        _row(phase, [each.name + ("" if each.plugin == "core" else f" ({each.plugin})") for each in systems])


def _describe(name: str, state: str, registry: "Registry") -> None:
    print(f"{name} ({state})")
    added: dict[str, list[str]] = {}
    for (kind, item), owner in registry.owners.items():
        if owner == name:
            added.setdefault(kind, []).append(item)
    for kind, items in added.items():
        _row(kind, items)


def _row(heading: str, names: list[str]) -> None:
    text = ", ".join(names) or "-"
    print(textwrap.fill(text, 100, initial_indent=f"  {heading:<14}", subsequent_indent=" " * 16))
