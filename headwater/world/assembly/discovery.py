"""Find a plugin's function from an entry point, a module's name or a file."""

import functools
import importlib
import importlib.abc
import importlib.util
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from headwater.errors import HeadwaterError, cause_of, unknown

GROUP = "headwater.plugins"
_OPTIONAL = "headwater.plugins.optional."

Plugin = Callable[[Any], object]
PluginSource = Plugin | str | os.PathLike[str]
PLUGIN_FOLDERS = set[str]()
"""The folders of the plugins that were given as files."""


class _SiblingFinder(importlib.abc.MetaPathFinder):
    """An import hook for the files beside a plugin. Unlike `sys.path`, it answers only that plugin."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if path is not None:  # its package finds it
            return None
        callers = [Path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(sys._getframe())]
        folders = [each for each in PLUGIN_FOLDERS if any(file.is_relative_to(each) for file in callers)]
        return PathFinder.find_spec(name, sorted(folders, key=len, reverse=True))


@functools.cache
def installed() -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group=GROUP)}


def built_in() -> list[str]:
    """Return the names of the plugins that are active in every world."""
    own = {name: point.module for name, point in installed().items() if point.module.startswith("headwater.")}
    names = sorted(name for name, module in own.items() if not module.startswith(_OPTIONAL))
    if not names:
        raise HeadwaterError("Headwater's own plugins were not found: install it with pip, or use dev.py")
    return names


def find(source: PluginSource, folder: Path | None = None) -> tuple[str, Plugin]:
    """Return a plugin's name and function. A relative path starts from `folder`."""
    if callable(source):
        return name_of(source), source
    if not isinstance(source, str | os.PathLike):
        raise HeadwaterError(f"a plugin is a function, a name or a .py file, not {source!r:.80}")
    text = os.fspath(source).strip()
    location, _, function = text.rpartition(":")
    location, function = (location, function) if location and function.isidentifier() else (text, "")
    if text in installed():
        return text, _imported(text, installed()[text].load)
    if location.lower().endswith(".py"):
        path = (folder or Path()) / location.replace("\\", "/")
        if not os.path.isfile(path):
            raise HeadwaterError(f"plugin {text!r}: there is no file {path}")
        module = _imported(text, functools.partial(_import_file, path.resolve()))
    elif is_module(location):
        module = _imported(text, functools.partial(importlib.import_module, location))
    else:
        others = [name for name in installed() if name not in built_in()]
        hint = "Or name a module that can be imported, or a .py file."
        raise HeadwaterError(f"{unknown('plugin', text, others)} {hint}")
    return find(_function_of(module, function, text))


def name_of(plugin: Plugin) -> str:
    """Return a plugin's name. It is the same however the plugin was found, since it keys saved data."""
    module_name, name = getattr(plugin, "__module__", ""), getattr(plugin, "__name__", type(plugin).__name__)
    for point in installed().values():
        if getattr(sys.modules.get(point.module), point.attr or "", None) is plugin:
            return point.name
    return _stem(sys.modules[module_name]) if name == "plugin" and module_name in sys.modules else str(name)


def _stem(module: ModuleType) -> str:
    path = Path(getattr(module, "__file__", None) or module.__name__)
    return path.parent.name if path.stem == "__init__" else path.stem


def _imported(name: str, load: Callable[[], Any]) -> Any:
    try:
        return load()
    except (Exception, SystemExit) as error:
        raise HeadwaterError(f"plugin {name!r} failed to import: {cause_of(error)}") from error


def is_module(name: str) -> bool:
    parts = name.split(".")
    if not all(map(str.isidentifier, parts)):
        return False
    return parts[0] in sys.modules or importlib.util.find_spec(parts[0]) is not None


def _import_file(path: Path) -> ModuleType:
    """Import a file only once, so that its classes are the same for every world and every importer."""
    name = path.stem
    while (loaded := sys.modules.get(name)) or (name == path.stem and _belongs_elsewhere(name, path)):
        if loaded and Path(getattr(loaded, "__file__", None) or "").resolve() == path:
            return loaded
        name += "_"
    loader = SourceFileLoader(name, str(path))
    _forget_namesakes(path.parent, path.stem)
    spec: Any = importlib.util.spec_from_loader(name, loader)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if not PLUGIN_FOLDERS:
        sys.meta_path.append(_SiblingFinder())
    PLUGIN_FOLDERS.add(str(path.parent))
    try:
        loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _forget_namesakes(folder: Path, plugin: str) -> None:
    """Forget the files beside other plugins that are named like one in this folder, which gets its own."""
    for other in PLUGIN_FOLDERS - {str(folder), *sys.path}:
        for _, name, _ in pkgutil.iter_modules([str(folder)]):
            theirs, loaded = (
                PathFinder.find_spec(name, [other]),
                getattr(sys.modules.get(name), "__file__", None),
            )
            if name != plugin and theirs and loaded and theirs.origin == loaded:
                for each in [each for each in sys.modules if each.partition(".")[0] == name]:
                    del sys.modules[each]


def _belongs_elsewhere(name: str, path: Path) -> bool:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return spec is not None and Path(spec.origin or "").resolve() != path


def _function_of(module: ModuleType, wanted: str, source: str) -> Plugin:
    names = [wanted] if wanted else ["plugin", _stem(module)]
    for name in names:
        if callable(function := getattr(module, name, None)):
            return function  # type: ignore[no-any-return]
    raise HeadwaterError(
        f"plugin {source!r} has no function called {' or '.join(map(repr, names))}: "
        "define one that takes the registry, or name it after a colon"
    )
