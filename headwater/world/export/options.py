"""Validate the arguments of an export or a bake."""

from typing import Any

from numpy.typing import ArrayLike

from headwater.arrays import Region, as_region, vector
from headwater.components.chunk import COARSEST_LEVEL
from headwater.errors import HeadwaterError, number, unknown, whole_number
from headwater.world.export.heightmaps import require_rasterio
from headwater.world.geometry.aabb import intersection
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.terrain import Terrain

GODOT = "godot", "godot-project"
SCENES, HEIGHTMAPS = ("glb", "gltf", *GODOT), ("png", "r16", "tif")
FORMATS = (*SCENES, *HEIGHTMAPS, "geojson")
_ALIASES = {"raw": "r16", "tiff": "tif", "geotiff": "tif", "png16": "png", "json": "geojson", "tscn": "godot"}
_APPLIES_TO = {
    "lod": SCENES,
    "props": SCENES,
    "grass": SCENES,
    "instancing": SCENES[:2],
    "lonlat": ("geojson",),
    "spacing": HEIGHTMAPS,
    "range": HEIGHTMAPS[:2],
}


def parse_format(name: object, allowed: tuple[str, ...] = FORMATS) -> str:
    plain = str(name).strip().lower().removeprefix(".")
    if (plain := _ALIASES.get(plain, plain)) not in allowed:
        raise HeadwaterError(unknown("format", name, allowed))
    if plain == "tif":
        require_rasterio()
    return plain


def check_applicable(kind: str, **given: Any) -> None:
    """Raise an error if an option is given that does not apply to the format."""
    for name, value in given.items():
        if value is not None and kind not in _APPLIES_TO[name]:
            raise HeadwaterError(f"{name} is for {', '.join(_APPLIES_TO[name])}, and the format is {kind}")


def region_in(terrain: Terrain, region: ArrayLike | None) -> Region:
    if region is None and terrain.bounds is None:
        raise HeadwaterError("this world is endless, so give a region: --region X0 Z0 X1 Z1")
    grid = terrain.provider.grid
    wanted = as_region(grid.bounds if region is None else region)
    if grid.clip(wanted) is None or intersection(wanted, grid.bounds) != wanted:
        where = "lies" if grid.clip(wanted) is None else "reaches"
        raise HeadwaterError(
            f"the region {wanted} {where} outside the world, whose bounds are {terrain.bounds}"
        )
    return wanted


def level_of(lod: int | None) -> int:
    return whole_number("lod", 0 if lod is None else lod, 0, COARSEST_LEVEL)


def spacing_of(terrain: Terrain, spacing: float | None) -> float:
    return number("spacing", terrain.cell_size if spacing is None else spacing, 0.01, 100_000)


def span_of(given: ArrayLike | None) -> tuple[float, float] | None:
    if given is None:
        return None
    low, high = vector("range", given, 2).tolist()
    if not -MAX_HEIGHT <= low < high <= MAX_HEIGHT:
        raise HeadwaterError(f"range is a low and a higher height within ±{MAX_HEIGHT:g}, not {given!r:.80}")
    return low, high


def provenance(terrain: Terrain) -> dict[str, Any]:
    """Return the metadata that every export carries about its source."""
    blueprint = terrain.parts[Blueprint]
    about = {"recipe": blueprint.name, "seed": blueprint.settings.seed, "sea_level": terrain.sea_level}
    return about | ({"credit": terrain.credit} if terrain.credit else {})
