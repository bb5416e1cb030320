"""The recipe of a file that is given by itself as the world."""

import contextlib
import os
import warnings
from pathlib import Path

from headwater.errors import HeadwaterError
from headwater.world.recipes.recipe import IMPORT_PRESET, PathLike, Recipe
from headwater.world.recipes.settings import HeightmapFile
from headwater.world.runtime import suffixes

_REAL_PLACES = "earth"


def recipe_for(given: Recipe | PathLike) -> Recipe | PathLike:
    """Return what to open. A real place goes over `earth`, and a bake is opened as it was written."""
    if not isinstance(given, str | os.PathLike) or (path := Path(given)).suffix.lower() in (
        "",
        ".toml",
        ".hws",
    ):
        return given
    from headwater.world.importers.archives import is_archive, names_in
    from headwater.world.importers.tile_lists import manifest_of

    suffix, heightmap = path.suffix.lower(), {"file": os.fspath(path)}
    inner = {Path(name).suffix.lower() for name in names_in(path)} if is_archive(path) else set()
    recipe: Recipe | None = None
    if suffix == ".json" and (manifest := manifest_of(path)):
        level = manifest.get("sea_level", 0.0)
        recipe = Recipe(IMPORT_PRESET, heightmap=heightmap, sea_level=level, fields={"detail_scale": 0})
    elif inner & set(suffixes.VECTORS) or (inner and not inner & set(suffixes.HEIGHTMAPS)):
        recipe = Recipe(IMPORT_PRESET, shapes=[{"file": path, "guess": True}])
    elif suffix not in suffixes.DRAWINGS and (is_real := _is_real_place(path)) is not None:
        recipe = Recipe(_REAL_PLACES if is_real else IMPORT_PRESET, heightmap=heightmap)
    if recipe:
        recipe.title = path.name
    return recipe or given


def _is_real_place(path: Path) -> bool | None:
    """Return whether a heightmap is georeferenced and not Headwater's own, or None if it is no heightmap."""
    from headwater.world.importers.raster_files import open_raster
    from headwater.world.importers.sidecar import sidecar_of
    from headwater.world.importers.tile_lists import listed_files

    with (
        contextlib.suppress(HeadwaterError),  # which the recipe then reports
        warnings.catch_warnings(action="ignore"),
        listed_files(os.fspath(path)) as (first, *others),
    ):
        is_bare = first.suffix.lower() in (*suffixes.RAW_BITS, suffixes.EXR) or sidecar_of(first)
        return not is_bare and bool(
            open_raster(first, HeightmapFile(file=os.fspath(first)), bool(others)).lattice
        )
    return False if path.suffix.lower() in (*suffixes.HEIGHTMAPS, *suffixes.ARCHIVES) else None
