"""Find the files that a list, a glob, a bake's manifest, a VRT or an archive stands for."""

import contextlib
import glob
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from headwater.errors import HeadwaterError
from headwater.world.importers.archives import is_archive, unpacked
from headwater.world.importers.gdal_rasters import tiles_of_vrt
from headwater.world.importers.sidecar import sidecar_name, sidecar_of
from headwater.world.runtime import suffixes
from headwater.world.runtime.input_files import read_text

MAX_TILES = 100_000
_PREVIEWS = {*suffixes.PICTURES, suffixes.VRT}  # which a download often has beside its data


@contextlib.contextmanager
def listed_files(given: str | Sequence[str]) -> Iterator[list[Path]]:
    """Yield the heightmaps' paths. Those from archives last for the block."""
    with contextlib.ExitStack() as stack:
        paths = list[Path]()
        for path in (
            each for name in ([given] if isinstance(given, str) else given) for each in matches(name)
        ):
            if is_archive(path):
                found = stack.enter_context(unpacked(path, suffixes.HEIGHTMAPS))
                paths += _heights_among([n for n in found if n.suffix.lower() not in _PREVIEWS] or found)
            elif path.suffix.lower() == ".json":
                paths += _tiles_of_bake(path)
            else:
                paths += tiles_of_vrt(path) if path.suffix.lower() == suffixes.VRT else [path]
        if len(paths) > MAX_TILES:
            raise HeadwaterError(f"there are {len(paths):,} tiles, and the limit is {MAX_TILES:,}")
        yield _heights_among(list(dict.fromkeys(paths))) if len(paths) > 1 else paths


def matches(name: str) -> list[Path]:
    """Return the files that a name with `*` or `?` matches, in order; or else the name itself."""
    if not {"*", "?"} & set(name) or os.path.exists(name):
        return [Path(name)]
    if not (found := sorted(glob.glob(name.replace("[", "[[]")))):  # noqa: PTH207
        raise HeadwaterError(f"no file matches {name}")
    return [Path(each) for each in found]


def manifest_of(path: Path) -> dict[str, Any] | None:
    """Return a bake's manifest, or None if the file is other JSON."""
    if '"tile_size"' not in (text := read_text(path, 2**27)):
        return None
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(text), dict) and isinstance(document.get("tiles"), list):
            return document
    return None


def _tiles_of_bake(path: Path) -> list[Path]:
    if not (manifest := manifest_of(path)):
        raise HeadwaterError(f"{path} is not a bake's manifest")
    if manifest.get("format") in ("glb", "godot") or manifest.get("complete") is False:
        fault = (
            "is of scenes, not heightmaps" if manifest.get("complete") else "is not finished: run it again"
        )
        raise HeadwaterError(f"{path}: that bake {fault}")
    names = [Path(str(tile.get("file"))).name for tile in manifest["tiles"] if isinstance(tile, dict)]
    for name in names:
        if not os.path.isfile(sidecar := path.parent / sidecar_name(name)):
            raise HeadwaterError(f"{path}: the tile {name} has no sidecar {sidecar.name}: run the bake again")
    if not names:
        raise HeadwaterError(f"{path} lists no tiles")
    return [path.parent / name for name in names]


def _heights_among(paths: list[Path]) -> list[Path]:
    """Leave out the masks and the copies that exports put beside their heightmaps."""
    owned = ((path.parent, sidecar) for path in paths if (sidecar := sidecar_of(path)))
    extras = {folder / name for folder, each in owned for name in (*each.masks.values(), each.original or "")}
    return [path for path in paths if path not in extras]
