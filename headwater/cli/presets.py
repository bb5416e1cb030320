"""`headwater presets`."""

from headwater.cli.options import Plugins


def presets(plugin: Plugins = None) -> None:
    """List the presets."""
    from headwater.world.assembly.builder import load_plugins

    found = load_plugins(plugin or ()).presets
    for name in sorted(found):
        print(f"{name:<{max(map(len, found))}}  {found[name].summary}".rstrip())
