"""Read the files of shapes that a recipe lists, and place them in the world."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from headwater.arrays import Region
from headwater.errors import HeadwaterError, unknown
from headwater.world.geometry.projection import LONLAT, reproject
from headwater.world.importers import osm_tags, placing
from headwater.world.importers.archives import unpacked
from headwater.world.importers.crs import Crs, format_extent
from headwater.world.importers.features import MAX_BYTES, Drawing, ShapeFile, snake_case
from headwater.world.importers.geojson import read_geojson
from headwater.world.importers.raster import Georeference, Placement
from headwater.world.runtime import suffixes
from headwater.world.runtime.input_files import error_context, read_text

_ENDLESS_BOUNDS = (-4096.0, -4096.0, 4096.0, 4096.0)


def read_drawings(
    files: Mapping[int, ShapeFile], bounds: Region | None, placement: Placement | None
) -> tuple[dict[int, Drawing], Placement | None]:
    """Read each file into world coordinates. `placement` is that of the heightmap, if it has one.

    With no georeference there, OpenStreetMap's data gives the placement that is returned. Other files in the
    same units are fitted together, so that rivers stay on their land.
    """
    placement, world = placement if placement and placement.georeference else None, bounds or _ENDLESS_BOUNDS
    is_free = {n: not (source.extent or source.region) for n, source in files.items()}
    drawings = {n: _read(source, bounds, placement if is_free[n] else None) for n, source in files.items()}
    units = {
        n: placing.units_of(files[n], drawings[n], bounds, placement if is_free[n] else None) for n in files
    }
    for index, drawing in drawings.items():
        if drawing.is_osm and units[index] == "degrees" and is_free[index] and not placement:
            georeference = Georeference(Crs(True, text=LONLAT), placing.true_size(drawing, world).extent)
            placement = Placement(georeference, world, 1.0)
    shared_extents = {
        each: placing.extent_of([drawings[n] for n in units if units[n] == each and not files[n].extent])
        for each in set(units.values())
    }
    for index, unit in units.items():
        source, drawing, degrees = files[index], drawings[index], unit == "degrees"
        if unit == "world":
            continue
        with error_context(source.file):
            placed = placement and is_free[index] and placing.on_map(source, drawing, degrees, placement)
        if not placed and degrees and not (source.units or source.extent or drawing.units):
            placing.assume(source, 'units = "degrees", fitted to the world. For metres, give units = "world"')
        drawings[index] = placed or placing.fitted(source, drawing, shared_extents[unit], world, degrees)
    return drawings, placement


def _read(source: ShapeFile, bounds: Region | None, placement: Placement | None) -> Drawing:
    with unpacked(Path(source.file), suffixes.DRAWINGS) as paths:
        # A download may have its description in JSON beside its data.
        paths = [each for each in paths if each.suffix.lower() in suffixes.VECTORS] or paths
        drawing, *others = (_read_one(path, source, bounds, placement) for path in paths)
    for other in others:
        if other.crs and drawing.crs and other.crs != drawing.crs:
            other = placing.transformed(other, lambda at, crs=other.crs: reproject(at, crs, drawing.crs))  # type: ignore[misc]
        drawing.features.extend(other.features)
        drawing.skipped.extend(other.skipped)
    names_kinds = source.kind or {"points", "lines", "polygons"} & set(map(snake_case, source.layers))
    is_osm = drawing.is_osm or (drawing.units != "world" and any(map(osm_tags.is_tagged, drawing.features)))
    return drawing._replace(
        is_osm=is_osm and not names_kinds, credit=osm_tags.CREDIT if is_osm else drawing.credit
    )


def _read_one(path: Path, source: ShapeFile, bounds: Region | None, placement: Placement | None) -> Drawing:
    if (suffix := path.suffix.lower()) not in suffixes.DRAWINGS:
        if suffix in ("", ".xml"):
            raise HeadwaterError(f"{path}: its extension must name its format, as .osm does OpenStreetMap's")
        raise HeadwaterError(f"{path}: {unknown('extension for shapes', path.suffix, suffixes.DRAWINGS)}")
    with error_context(path):
        if suffix in suffixes.VECTORS:
            return _read_vectors(path, source, placement)
        if suffix != suffixes.SVG:
            return read_geojson(read_text(path, MAX_BYTES))
        from headwater.world.importers.svg import read_svg

        shown = set(map(snake_case, source.only or ()))
        drawing = read_svg(read_text(path, MAX_BYTES), source.region or bounds, source.region is None, shown)
        return drawing._replace(units="world")


def _read_vectors(path: Path, source: ShapeFile, placement: Placement | None) -> Drawing:
    """Read only what touches the heightmap, since a download is often of a whole country."""
    from headwater.world.importers.gis_vectors import read_vectors

    def within(crs: str) -> Region | None:
        if not (placement and placement.projection.crs):
            return source.extent
        edges = np.stack(np.meshgrid(*np.linspace(placement.region[:2], placement.region[2:], 9).T), axis=-1)
        points = placement.projection.to_crs(edges.reshape(-1, 2), crs)
        return (
            (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
            if np.isfinite(points).all()
            else None
        )

    drawing = read_vectors(path, within)
    if not drawing.features and drawing.crs and (box := within(drawing.crs)):
        covers = "its extent" if source.extent else "the heightmap"
        raise HeadwaterError(f"nothing in it overlaps {covers}, which is {format_extent(box)} in its CRS")
    return drawing
