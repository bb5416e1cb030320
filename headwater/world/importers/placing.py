"""Place drawings in the world: by their coordinate systems, at their true size, or fitted to it."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.geometry.aabb import grown, overlap
from headwater.world.geometry.projection import LONLAT, WEB_MERCATOR, Projection, reproject
from headwater.world.importers.crs import format_extent, may_be_degrees, metres_in_a_degree, text_of_code
from headwater.world.importers.features import Drawing, ShapeFile
from headwater.world.importers.raster import Placement
from headwater.world.runtime.extras import MissingExtra

_MARGIN = 0.05  # of the world, left round what is fitted to it


def units_of(source: ShapeFile, drawing: Drawing, bounds: Region | None, placement: Placement | None) -> str:
    if units := source.units or drawing.units:
        return units
    extent = source.extent or extent_of([drawing])
    georeference = placement and placement.georeference
    crs, mapped = georeference if georeference and not georeference.crs.geographic else (None, None)
    if drawing.crs and drawing.crs in (WEB_MERCATOR, crs and crs.code and text_of_code(crs.code)):
        return "projected"
    if may_be_degrees(extent):
        return "degrees"
    if source.extent or source.region or not overlap(extent, bounds or extent):
        return "projected"
    if placement and mapped and overlap(extent, mapped):  # a local grid, with coordinates like the world's
        if drawing.crs or _share_within(drawing, mapped) > _share_within(drawing, placement.region):
            return "projected"
        assume(source, 'units = "world". For the heightmap\'s easting and northing, give units = "projected"')
    return "world"


def on_map(source: ShapeFile, drawing: Drawing, degrees: bool, placement: Placement) -> Drawing | None:
    """Place a drawing by the world's CRS. Return None if it is in degrees that cannot be converted."""
    assert placement.georeference
    (crs, mapped), given = placement.georeference, extent_of([drawing])
    own = drawing.crs or (LONLAT if degrees else None)
    is_same = not own or (crs.code and own == text_of_code(crs.code)) or own == crs.text
    if degrees and not drawing.crs and crs.geographic:
        is_same = True
    if degrees and not crs.text:
        return None
    if not is_same and crs.text:
        try:
            drawing = transformed(drawing, lambda points: reproject(points, own or "", crs.text or ""))
        except MissingExtra:
            if degrees:
                assume(source, "that it fits the world. The gis extra would put it in its true place")
                return None
            if not source.units:
                raise
    elif not degrees:
        drawing = transformed(drawing, lambda points: points, placement.height_unit)
    projection = placement.projection._replace(crs=LONLAT if crs.geographic else "")
    if is_astray := not np.isfinite(points_of([drawing])).all() or (crs.geographic and not own):
        placed = drawing
    else:
        placed = transformed(drawing, lambda points: np.round(projection.from_crs(points), 3))
    if drawing.features and (is_astray or not overlap(extent_of([placed]), placement.region)):
        remedy = "check their coordinate systems, or give a region to fit it to"
        if not drawing.crs and (path := Path(source.file)).suffix.lower() in (".shp", ".zip"):
            remedy = f"it lacks the {path.stem}.prj that would give its coordinate system"
        raise HeadwaterError(
            f"it covers {format_extent(given)}, but the heightmap covers {format_extent(mapped)}, "
            f"so they do not overlap: {remedy}"
        )
    return placed


def true_size(drawing: Drawing, world: Region) -> Projection:
    """Return the projection that puts the middle of a drawing in degrees at the origin, at its true size."""
    middle = np.round(np.median(points_of([drawing]), axis=0), 7)
    half = np.array(world[2:]) / metres_in_a_degree(middle[1])
    return Projection(LONLAT, (*(middle - half).tolist(), *(middle + half).tolist()), world)


def fitted(source: ShapeFile, drawing: Drawing, shared: Region, world: Region, degrees: bool) -> Drawing:
    """Scale a drawing so that its extent, or else the `shared` one, fits its region with north up."""
    inner = grown(world, -_MARGIN * min(world[2] - world[0], world[3] - world[1]))
    region = source.region or (world if source.extent else inner)
    (low, high), (first, last) = np.reshape(source.extent or shared, (2, 2)), np.reshape(region, (2, 2))
    unit = np.array(metres_in_a_degree((low[1] + high[1]) / 2) if degrees else (1.0, 1.0))
    scale = unit * ((last - first) / np.maximum((high - low) * unit, 1e-6)).min() * (1, -1)
    return transformed(drawing, lambda at: np.round((at - (low + high) / 2) * scale + (first + last) / 2, 3))


def transformed(
    drawing: Drawing, move: Callable[[Float64Array], Float64Array], height_unit: float = 1.0
) -> Drawing:
    """Return the drawing with `move` applied to its rows of two coordinates, and its heights in metres."""
    moved, features, end = move(points_of([drawing])), [], 0
    for feature in drawing.features:
        parts = []
        for part in feature.parts:
            own = moved[end : (end := end + len(part))]
            parts.append(own if part.shape[1] == 2 else np.hstack([own, part[:, 2:] * height_unit]))
        features.append(feature._replace(parts=parts))
    return drawing._replace(features=features)


def points_of(drawings: Sequence[Drawing]) -> Float64Array:
    """Return all the drawings' points as rows of two coordinates, or the origin if there are none."""
    parts = [part[:, :2] for each in drawings for feature in each.features for part in feature.parts]
    return np.concatenate(parts or [np.zeros((1, 2))])


def extent_of(drawings: Sequence[Drawing]) -> Region:
    """Return the west, south, east and north of all the drawings' points."""
    points = points_of(drawings)
    return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def assume(source: ShapeFile, what: str) -> None:
    warnings.warn(f"{source.file}: assuming {what}.", HeadwaterWarning, stacklevel=2)


def _share_within(drawing: Drawing, region: Region) -> float:
    """Return the fraction of a drawing's points that lie in a region."""
    points = points_of([drawing])
    return float(((points >= region[:2]) & (points <= region[2:])).all(axis=1).mean())
