"""Find plugins, and run them to fill a registry."""

import functools
from collections.abc import Iterable
from importlib import metadata

from headwater.errors import HeadwaterError, unknown
from headwater.world.registry import Plugin, Registry

GROUP = "headwater.plugins"


@functools.cache
def _installed() -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group=GROUP)}


def load_plugins(plugins: Iterable[Plugin | str]) -> Registry:
    """Run the built-in plugins and then `plugins`: functions, or the names of installed entry points."""
    built_in = sorted(name for name, point in _installed().items() if point.module.startswith("headwater."))
    if not built_in:
        raise HeadwaterError("Headwater's own plugins were not found: install it with pip, or use dev.py")
    chosen = [plugins] if isinstance(plugins, str) or callable(plugins) else plugins
    registry = Registry()
    for plugin in dict.fromkeys([*built_in, *chosen]):
        registry.install(*_resolved(plugin))
    return registry


def _resolved(plugin: Plugin | str) -> tuple[str, Plugin]:
    if callable(plugin):
        return getattr(plugin, "__name__", type(plugin).__name__), plugin
    if plugin not in _installed():
        raise HeadwaterError(unknown("plugin", plugin, _installed()))
    try:
        return plugin, _installed()[plugin].load()
    except Exception as error:
        raise HeadwaterError(
            f"plugin {plugin!r} failed to import: {type(error).__name__}: {error}"
        ) from error
