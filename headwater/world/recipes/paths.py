"""Resolve a recipe's relative paths against its own folder, before it is merged with others."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from headwater.world.runtime import suffixes


def anchored(keys: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    keys = {
        key: value if key.endswith("shapes") else _anchored_images(value, folder)
        for key, value in keys.items()
    }
    if "heightmap" in keys:
        keys["heightmap"] = table = anchored_shape(keys["heightmap"], folder)
        if isinstance(table, dict) and isinstance(tiles := table.get("file"), list):
            table["file"] = [anchored_shape({"file": each}, folder)["file"] for each in tiles]
    for key in ("shapes", "more_shapes"):
        if isinstance(keys.get(key), list):
            keys[key] = [anchored_shape(shape, folder) for shape in keys[key]]
    if isinstance(stamps := keys.get("stamps"), Mapping):
        keys["stamps"] = {
            n: anchored(each, folder) if isinstance(each, Mapping) else each for n, each in stamps.items()
        }
    if "scatter" in keys:
        keys["scatter"] = _anchored_rules(keys["scatter"], folder)
    return keys


def _anchored_images(table: Any, folder: Path) -> Any:
    if not isinstance(table, Mapping):
        return table
    if table.get("kind") == "image":
        return anchored_shape(table, folder.absolute())
    return {key: _anchored_images(value, folder) for key, value in table.items()}


def _anchored_rules(table: Any, folder: Path) -> Any:
    if not isinstance(table, Mapping):
        return table
    return {key: _anchored_rules(value, folder) for key, value in anchored_shape(table, folder).items()}


def names_file(key: str, value: object) -> bool:
    """Return whether a shape's key holds a file path that is still a string."""
    return isinstance(value, str) and (
        key in ("file", "sidecar") or (key == "mesh" and Path(value).suffix.lower() in suffixes.MODELS)
    )


def anchored_shape(table: Any, folder: Path) -> Any:
    """Return a table with its file paths under `folder`. Each becomes a `Path`, so it is resolved once."""
    if not isinstance(table, Mapping):
        return table
    table = dict(table)
    for key, value in table.items():
        if names_file(key, value):
            # A model's path that is still relative would start from the asset folder.
            table[key] = (folder.absolute() if key == "mesh" else folder) / value.replace("\\", "/")
        elif key == "layers" and isinstance(value, Mapping):
            table[key] = {name: anchored_shape(layer, folder) for name, layer in value.items()}
    return table
