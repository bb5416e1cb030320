"""Read the files of shapes that a recipe lists, and place them in the world."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from headwater.arrays import Region, as_region
from headwater.errors import HeadwaterError, HeadwaterWarning, unknown
from headwater.world.boxes import grown
from headwater.world.formats import suffixes
from headwater.world.formats.features import MAX_BYTES, Drawing
from headwater.world.formats.geojson import extent_of, fitted, read_geojson
from headwater.world.recipes.settings import FileName, Number, Table
from headwater.world.recipes.text import naming, read_text

_MARGIN = 0.05  # of the world, left round what is fitted to it
_ENDLESS_ROOM = (-4096.0, -4096.0, 4096.0, 4096.0)

Box = Annotated[tuple[Number, Number, Number, Number], AfterValidator(as_region)]


class ShapeFile(Table):
    """An SVG or GeoJSON file of shapes. Any other key is a default for those of its shapes that have it."""

    model_config = ConfigDict(extra="allow")

    file: FileName
    kind: str | None = None  # of what does not say
    layers: dict[str, dict[str, Any] | str] = Field(default={})  # by a layer, class or geometry
    region: Box | None = None  # where in the world it goes
    units: Literal["degrees", "projected", "world"] | None = None  # of GeoJSON
    extent: Box | None = None  # the west, south, east and north that are fitted to the region


def read_drawings(
    files: Mapping[int, ShapeFile], bounds: Region | None, mapped: Region | None
) -> dict[int, Drawing]:
    """`mapped` is the longitude and latitude of the world's bounds, if its heightmap gives them.

    GeoJSON files in the same units are fitted together, so that rivers stay on their land.
    """
    drawings = {index: _read(given, bounds) for index, given in files.items()}
    units = {n: _units(files[n], each, bounds) for n, each in drawings.items() if not _is_svg(files[n])}
    shared = {
        each: extent_of([drawings[n] for n in units if units[n] == each and not files[n].extent])
        for each in set(units.values())
    }
    room = bounds or _ENDLESS_ROOM
    inner = grown(room, -_MARGIN * min(room[2] - room[0], room[3] - room[1]))
    for index, unit in units.items():
        given, degrees = files[index], unit == "degrees"
        if unit == "world":
            continue
        if degrees and mapped and not (given.extent or given.region):
            drawings[index] = fitted(drawings[index], mapped, room, degrees, stretch=True)
        else:
            region = given.region or (room if given.extent else inner)
            drawings[index] = fitted(
                drawings[index], given.extent or shared[unit], region, degrees, stretch=False
            )
    return drawings


def _is_svg(given: ShapeFile) -> bool:
    return Path(given.file).suffix.lower() == suffixes.SVG


def _read(given: ShapeFile, bounds: Region | None) -> Drawing:
    path = Path(given.file)
    if path.suffix.lower() not in suffixes.DRAWINGS:
        raise HeadwaterError(f"{path}: {unknown('extension for shapes', path.suffix, suffixes.DRAWINGS)}")
    text = read_text(path, MAX_BYTES)
    with naming(path):
        if not _is_svg(given):
            return read_geojson(text)
        from headwater.world.formats.svg import read_svg

        return read_svg(text, given.region or bounds, framed=given.region is None)


def _units(given: ShapeFile, drawing: Drawing, bounds: Region | None) -> str:
    if units := given.units or drawing.units:
        return units
    west, south, east, north = given.extent or extent_of([drawing])
    if west >= -180.001 and max(east, east - west) <= 360.001 and max(-south, north) <= 90.001:
        if not given.extent:
            message = 'assuming units = "degrees", fitted to the world. For metres, give units = "world"'
            warnings.warn(f"{given.file}: {message}.", HeadwaterWarning, stacklevel=2)
        return "degrees"
    x0, z0, x1, z1 = bounds or (west, south, east, north)
    outside = west > x1 or east < x0 or south > z1 or north < z0
    return "projected" if outside or given.extent or given.region else "world"
