"""Read the files of shapes that a recipe lists, and place them in the world."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from headwater.arrays import Region, as_region
from headwater.errors import HeadwaterError, HeadwaterWarning, unknown
from headwater.world.geometry.aabb import grown, overlap
from headwater.world.importers.crs import WEB_MERCATOR_CODE, from_web_mercator, to_web_mercator
from headwater.world.importers.features import MAX_BYTES, Drawing
from headwater.world.importers.geojson import extent_of, fitted, points_of, read_geojson, transformed
from headwater.world.importers.raster import Placement
from headwater.world.recipes.settings import FileName, Number, Table
from headwater.world.runtime import suffixes
from headwater.world.runtime.input_files import error_context, read_text

_MARGIN = 0.05  # of the world, left round what is fitted to it
_ENDLESS_BOUNDS = (-4096.0, -4096.0, 4096.0, 4096.0)

Box = Annotated[tuple[Number, Number, Number, Number], AfterValidator(as_region)]


class ShapeFile(Table):
    """An SVG or GeoJSON file of shapes. Any other key is a default for those of its shapes that have it."""

    model_config = ConfigDict(extra="allow")

    file: FileName
    kind: str | None = None  # of features that name none
    layers: dict[str, dict[str, Any] | str] = Field(default={})  # by a layer, class or geometry
    region: Box | None = None  # where in the world it goes
    units: Literal["degrees", "projected", "world"] | None = None  # of GeoJSON
    extent: Box | None = None  # the west, south, east and north that are fitted to the region


def read_drawings(
    files: Mapping[int, ShapeFile], bounds: Region | None, placement: Placement | None
) -> dict[int, Drawing]:
    """Read each file into world coordinates. `placement` is that of the heightmap, if it has one.

    GeoJSON files in the same units are fitted together, so that rivers stay on their land.
    """
    drawings = {index: _read(source, bounds) for index, source in files.items()}
    placements = {n: None if source.extent or source.region else placement for n, source in files.items()}
    geojson = {n: each for n, each in drawings.items() if not _is_svg(files[n])}
    units = {n: _units_of(files[n], each, bounds, placements[n]) for n, each in geojson.items()}
    shared_extents = {
        each: extent_of([drawings[n] for n in units if units[n] == each and not files[n].extent])
        for each in set(units.values())
    }
    world = bounds or _ENDLESS_BOUNDS
    inner = grown(world, -_MARGIN * min(world[2] - world[0], world[3] - world[1]))
    for index, unit in units.items():
        source, degrees = files[index], unit == "degrees"
        if unit == "world":
            continue
        with error_context(source.file):
            placed = (target := placements[index]) and _on_heightmap(source, drawings[index], degrees, target)
        if not placed and degrees and not (source.units or source.extent):
            _assume(source, 'units = "degrees", fitted to the world. For metres, give units = "world"')
        region = source.region or (world if source.extent else inner)
        extent = source.extent or shared_extents[unit]
        drawings[index] = placed or fitted(drawings[index], extent, region, degrees, stretch=False)
    return drawings


def _is_svg(source: ShapeFile) -> bool:
    return Path(source.file).suffix.lower() == suffixes.SVG


def _read(source: ShapeFile, bounds: Region | None) -> Drawing:
    path = Path(source.file)
    if path.suffix.lower() not in suffixes.DRAWINGS:
        raise HeadwaterError(f"{path}: {unknown('extension for shapes', path.suffix, suffixes.DRAWINGS)}")
    text = read_text(path, MAX_BYTES)
    with error_context(path):
        if not _is_svg(source):
            return read_geojson(text)
        from headwater.world.importers.svg import read_svg

        return read_svg(text, source.region or bounds, framed=source.region is None)


def _assume(source: ShapeFile, what: str) -> None:
    warnings.warn(f"{source.file}: assuming {what}.", HeadwaterWarning, stacklevel=2)


def _units_of(source: ShapeFile, drawing: Drawing, bounds: Region | None, placement: Placement | None) -> str:
    if units := source.units or drawing.units:
        return units
    extent = west, south, east, north = source.extent or extent_of([drawing])
    is_projected = placement and not placement.georeference.crs.geographic
    crs, mapped = placement.georeference if placement and is_projected else (None, None)
    if drawing.crs_code and drawing.crs_code in (WEB_MERCATOR_CODE, crs and crs.code):
        return "projected"
    if west >= -180.001 and max(east, east - west) <= 360.001 and max(-south, north) <= 90.001:
        return "degrees"
    if source.extent or source.region or not overlap(extent, bounds or extent):
        return "projected"
    if placement and mapped and overlap(extent, mapped):  # a local grid, with coordinates like the world's
        if drawing.crs_code or _share_within(drawing, mapped) > _share_within(drawing, placement.region):
            return "projected"
        _assume(
            source, 'units = "world". For the heightmap\'s easting and northing, give units = "projected"'
        )
    return "world"


def _share_within(drawing: Drawing, region: Region) -> float:
    """Return the fraction of a drawing's points that lie in a region."""
    points = points_of([drawing])
    return float(((points >= region[:2]) & (points <= region[2:])).all(axis=1).mean())


def _on_heightmap(source: ShapeFile, drawing: Drawing, degrees: bool, placement: Placement) -> Drawing | None:
    """Place a drawing by the heightmap's CRS. Return None if it is in degrees and the projection unknown."""
    (crs, mapped), code = placement.georeference, drawing.crs_code
    if degrees and not crs.geographic:
        if crs.code != WEB_MERCATOR_CODE:
            return None
        drawing = transformed(drawing, to_web_mercator)
    elif not degrees and crs.geographic and code == WEB_MERCATOR_CODE:
        drawing = transformed(drawing, from_web_mercator)
    elif not degrees:
        if code and crs.code and code != crs.code and not source.units:
            raise HeadwaterError(
                f"it is in EPSG:{code}, but the heightmap is in EPSG:{crs.code}: save it in the heightmap's "
                'CRS, or give units = "projected" if the two agree'
            )
        if drawing.features and (crs.geographic or not overlap(extent_of([drawing]), mapped)):
            raise HeadwaterError(
                f"it covers {_format(extent_of([drawing]))}, but the heightmap covers {_format(mapped)}: "
                "save it in the heightmap's CRS, or give a region to fit it to"
            )
        drawing = transformed(drawing, lambda points: points, placement.height_unit)
    return fitted(drawing, mapped, placement.region, crs.geographic, stretch=True)


def _format(extent: Region) -> str:
    return f"[{', '.join(f'{edge:.9g}' for edge in extent)}]"
