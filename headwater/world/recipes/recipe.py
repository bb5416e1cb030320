"""Load recipes, and merge each with its bases into `Settings`."""

import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from headwater.errors import HeadwaterError, unknown
from headwater.world.recipes import variants
from headwater.world.recipes.paths import anchored
from headwater.world.recipes.ranges import EXTREMES, Choice, by_seed, is_range, pick_ranges
from headwater.world.recipes.settings import Settings, validating
from headwater.world.recipes.typos import refuse_typos, refuse_unknown_nodes
from headwater.world.runtime import suffixes
from headwater.world.runtime.files import as_path
from headwater.world.runtime.input_files import error_context, read_text
from headwater.world.runtime.seeds import as_seed

DEFAULT_PRESET = "continent"
ROOT_PRESET = "blank"
SNAPSHOT_SUFFIX = ".hws"
IMPORT_PRESET = "wilds"  # the preset under a heightmap or a drawing that is opened by itself
_MAX_BYTES = 16 * 2**20
_ALTERNATIVES = {"scale": "frequency", "frequency": "scale"}  # either one overrides the other in a noise

PathLike = str | os.PathLike[str]
Activate = Callable[[Any, Path | None], None]
"""A callback that activates a plugin, given the folder that its path is relative to."""


class Recipe:
    """What a world is made from. It takes every TOML key, and overrides those of `base`.

    `base` is a preset's name, a recipe file, a heightmap, a drawing or another `Recipe`.
    A `World` checks the keys.
    """

    def __init__(self, base: "PathLike | Recipe" = DEFAULT_PRESET, **keys: Any) -> None:
        if not isinstance(base, str | os.PathLike | Recipe):
            raise HeadwaterError(f"a world's base is a preset's name or a recipe's path, not {base!r:.80}")
        self.base = base
        self.keys = keys
        self.path: Path | None = None
        self.origin = "recipe"  # what errors call it, if it has no path
        self.title = ""  # the name of the file that it stands for, if it has no path
        self.summary = ""  # the comment on its file's first line

    def __repr__(self) -> str:
        return f"Recipe({', '.join(f'{k}={v!r}' for k, v in {'base': self.base, **self.keys}.items())})"

    @property
    def name(self) -> str:
        """The name of the preset or the file that the recipe starts from."""
        if self.path or self.title:
            return self.path.name if self.path else self.title
        return self.base.name if isinstance(self.base, Recipe) else Path(self.base).name

    @classmethod
    def load(cls, path: PathLike) -> "Recipe":
        """Read a TOML file."""
        path = as_path(path)
        if path.suffix.lower() == SNAPSHOT_SUFFIX:
            raise HeadwaterError(f"{path} is a snapshot, not a recipe: open it with World.load")
        text = read_text(path, _MAX_BYTES)
        if not text.strip():
            raise HeadwaterError(f'{path} is empty: a recipe needs at least a line such as base = "blank"')
        try:
            keys = tomllib.loads(text)
            recipe = cls(keys.pop("base", DEFAULT_PRESET))
        except (ValueError, RecursionError) as error:
            raise HeadwaterError(f"{path}: {error}{_quote_line(text, str(error))}") from None
        recipe.keys, recipe.path = keys, path
        recipe.summary = text.partition("\n")[0].lstrip("#").strip() if text.startswith("#") else ""
        return recipe


def resolve(
    recipe: Recipe, presets: Mapping[str, Recipe], activate: Activate, nodes: Collection[str]
) -> tuple[Settings, list[Path]]:
    """Merge a recipe with its bases, and return the settings and the folders of the recipes' files.

    Each layer is checked in turn, so an error names the file at fault.
    A layer's plugins are activated before its base is looked up, since they may add to `presets` and `nodes`.
    """
    layers = [recipe]
    while layers[-1] is not presets.get(ROOT_PRESET):
        _activate_plugins(layers[-1], activate)
        base = _base_of(layers[-1], presets)
        if any(base is layer or _same_file(base, layer) for layer in layers):
            raise HeadwaterError(f"{base.path or base} is its own base, directly or through others")
        layers.append(base)
    keys: dict[str, Any] = {}
    settings = Settings()
    for layer in reversed(layers):
        inherited, where = settings, str(layer.path or layer.origin)
        with error_context(where):
            for own in (layer.keys, *_variants_of(layer, layers)):
                own = anchored(own, layer.path.parent) if layer.path else own
                keys = _merged(keys, {key: own[key] for key in own if key not in ("plugins", variants.KEY)})
            if "more_shapes" in keys:
                lists = keys.get("shapes", ()), keys.pop("more_shapes")
                if not all(isinstance(each, list | tuple) for each in lists):
                    raise HeadwaterError("shapes and more_shapes are lists: write [[more_shapes]]")
                keys["shapes"] = [*lists[0], *lists[1]]
        settings = _validated(keys, where)
        refuse_unknown_nodes(settings, nodes, where)
        if layer not in presets.values():
            refuse_typos(settings, inherited, where)
    return settings, [layer.path.parent for layer in layers if layer.path]


def _variants_of(layer: Recipe, layers: list[Recipe]) -> Iterable[dict[str, Any]]:
    """Return a layer's variants. Those above it choose them, by their settings or by their seed."""
    if variants.KEY not in layer.keys:
        return ()
    seed = as_seed(next((each.keys["seed"] for each in layers if "seed" in each.keys), 0))
    return variants.chosen_variants(
        layer.keys[variants.KEY], (each.keys.get("settings") for each in layers), seed
    )


def _validated(keys: dict[str, Any], where: str) -> Settings:
    """Validate the keys, with ranges at both ends so that every seed works. Stamps pick their own ranges."""

    def resolved(choose: Choice) -> dict[str, Any]:
        with error_context(where):
            return keys | {
                key: pick_ranges(each, choose, (key,)) for key, each in keys.items() if key != "stamps"
            }

    with validating(Settings, where):
        seed = Settings.model_validate({"seed": keys.get("seed", 0)}).seed
        chosen = resolved(by_seed(seed))
        if any(chosen[key] is not value for key, value in keys.items()):
            for choose in EXTREMES:
                Settings.model_validate(resolved(choose))
        return Settings.model_validate(chosen)


def _activate_plugins(layer: Recipe, activate: Activate) -> None:
    plugins = layer.keys.get("plugins", ())
    try:
        for plugin in plugins if isinstance(plugins, list | tuple) else [plugins]:
            activate(plugin, layer.path.parent if layer.path else None)
    except HeadwaterError as error:
        raise HeadwaterError(f"{layer.path or layer.origin}: {error}") from error


def _same_file(a: Recipe, b: Recipe) -> bool:
    return a.path is not None and b.path is not None and a.path.resolve() == b.path.resolve()


def _base_of(recipe: Recipe, presets: Mapping[str, Recipe]) -> Recipe:
    base = recipe.base
    if isinstance(base, Recipe):
        return base
    if isinstance(base, str) and base.strip().lower() in presets:
        return presets[base.strip().lower()]
    path = recipe.path.parent / str(base).replace("\\", "/") if recipe.path else Path(base)
    if path.suffix.lower() in suffixes.HEIGHTMAPS:
        return Recipe(IMPORT_PRESET, heightmap={"file": path})
    if path.suffix.lower() in suffixes.DRAWINGS:
        return Recipe(IMPORT_PRESET, shapes=[{"file": path, "guess": path.suffix.lower() != suffixes.SVG}])
    if path.suffix.lower() in suffixes.ARCHIVES and os.path.isfile(path):
        raise HeadwaterError(f"{path}: an archive cannot be a base. Name it under heightmap or shapes.")
    if not isinstance(base, str) or re.search(r"[./\\]", base) or os.path.isfile(path):
        try:
            return Recipe.load(path)
        except HeadwaterError as error:
            if path.suffix.lower() in ("", ".toml", SNAPSHOT_SUFFIX) or not os.path.isfile(path):
                raise
            known = " ".join((*suffixes.HEIGHTMAPS, *suffixes.DRAWINGS, *suffixes.ARCHIVES))
            fault = (
                f"{path}: its format is unknown. A world opens from a .toml recipe, a snapshot, or: {known}"
            )
            raise HeadwaterError(
                fault + f"\nAs a recipe: {error}" * (path.suffix.lower() == ".txt")
            ) from None
    raise HeadwaterError((f"{recipe.path}: " if recipe.path else "") + unknown("preset", base, presets))


def _merged(base: Mapping[str, Any], override: Mapping[str, Any]) -> dict[str, Any]:
    """Merge tables key by key, except that a field of another kind replaces the old one whole.

    A table whose keys are numbers changes those items of a list.
    """
    replaced = [_ALTERNATIVES[key] for key in override if key in _ALTERNATIVES and "kind" in base]
    merged = {key: value for key, value in base.items() if key not in replaced}
    for key, value in override.items():
        old = merged.get(key)
        if isinstance(old, list | tuple) and isinstance(value, Mapping) and value:
            for index in value.keys() - set(map(str, range(len(old)))):
                raise HeadwaterError(f"{key} has items 0 to {len(old) - 1}, and no item {index!r}")
            merged[key] = list(_merged({str(n): item for n, item in enumerate(old)}, value).values())
            continue
        tables = isinstance(old, Mapping) and isinstance(value, Mapping)
        merged[key] = _merged(old, value) if tables and _same_kind(old, value) else value  # type: ignore[arg-type]
    return merged


def _same_kind(old: Any, new: Any) -> bool:
    if is_range(old) or is_range(new):
        return False
    return "kind" not in new or "kind" not in old or new["kind"] == old["kind"]


def _quote_line(text: str, message: str) -> str:
    found, lines = re.search(r"at line (\d+)", message), text.split("\n")
    if not found or int(found[1]) > len(lines):
        return ""
    line = lines[int(found[1]) - 1]
    char = re.search("[\u2018\u2019\u201c\u201d\u00a0\u2212\u2013]", line)
    hint = f"\nIt holds the typographic character U+{ord(char[0]):04X}: retype it plainly." if char else ""
    return f"\n    {line.strip():.200}{hint}"
