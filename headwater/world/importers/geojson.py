"""Features from GeoJSON."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwater.arrays import MAX_COORDINATE, Float64Array
from headwater.errors import HeadwaterError, unknown
from headwater.world.importers.crs import code_in, text_of_code
from headwater.world.importers.features import MAX_DEPTH, Drawing, Feature, Geometry, labels_from, snake_case
from headwater.world.terrain.shapes.rings import MAX_POINTS, as_numbers

OWN_AXES = "metres east (x), north (-z) and up (y)"  # marks a file that Headwater exported
_GEOMETRIES: dict[str, Geometry] = {"point": "points", "linestring": "lines", "polygon": "polygons"}
_TOO_DEEP = f"it is nested more than the limit of {MAX_DEPTH} deep"


def read_geojson(text: str) -> Drawing:
    """Parse GeoJSON into a drawing in the file's own coordinates."""
    if text.count("[") > 2 * MAX_POINTS:
        raise HeadwaterError(f"it is over the limit of {MAX_POINTS:,} points")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 30, 0) : error.pos + 30]
        raise HeadwaterError(f"it is not valid JSON: {error}, near {near!r}") from None
    except (RecursionError, ValueError):
        raise HeadwaterError(f"{_TOO_DEEP}, or has a huge number") from None
    if isinstance(document, dict) and "elements" in document and "type" not in document:
        raise HeadwaterError("it is OpenStreetMap's own JSON: ask Overpass for [out:xml], and name that .osm")
    drawing = Drawing([], [])
    members: Any = document if isinstance(document, list) else [document]
    if _type_of(document) == "featurecollection":
        members = document.get("features")
    if not isinstance(members, list):
        raise HeadwaterError("its FeatureCollection has no list of features")
    for number, member in enumerate(members):
        is_feature = _type_of(member) == "feature"
        given = member.get("properties") if is_feature else None
        pairs = given.items() if isinstance(given, dict) else ()
        properties = {snake_case(key): value for key, value in pairs if value not in (None, "")}
        where, labels = labels_from(f"feature {number}", properties)
        try:
            found = list(_geometries(member.get("geometry") if is_feature else member, 0))
        except (ValueError, TypeError) as error:
            raise HeadwaterError(f"{where}: {error}") from None
        drawing.features.extend(Feature(where, geometry, parts, labels) for geometry, parts in found)
        if not found:
            drawing.skipped.append(("with no geometry", where))
    if sum(len(part) for feature in drawing.features for part in feature.parts) > MAX_POINTS:
        raise HeadwaterError(f"it is over the limit of {MAX_POINTS:,} points")
    header = document if isinstance(document, dict) else {}
    metadata = header.get("headwater")
    credits = (header.get(key) for key in ("copyright", "attribution"))
    drawing = drawing._replace(credit=next((each for each in credits if isinstance(each, str)), ""))
    if isinstance(metadata, dict) and metadata.get("axes") == OWN_AXES:
        for part in (part for feature in drawing.features for part in feature.parts):
            part[:, 1] *= -1
        return drawing._replace(units="world")
    return drawing._replace(crs=text_of_code(code) if (code := _crs_code(document)) else None)


def _crs_code(document: Any) -> int | None:
    """Return the code in the `crs` member, which GIS tools write unless coordinates are in degrees."""
    match document:
        case {"crs": {"properties": {"name": str(name)}}} | {"crs": str(name)}:
            return code_in(name)
        case {"crs": {"properties": {"code": code}}}:
            return code_in(f"EPSG:{code}")
    return None


def _type_of(node: Any) -> str:
    return str(node.get("type", "")).strip().lower() if isinstance(node, dict) else ""


def _geometries(geometry: Any, depth: int) -> Iterator[tuple[Geometry, list[Float64Array]]]:
    if geometry is None:
        return
    if depth > MAX_DEPTH:
        raise HeadwaterError(_TOO_DEEP)
    kind = _type_of(geometry)
    if kind == "geometrycollection":
        for member in geometry.get("geometries") or ():
            yield from _geometries(member, depth + 1)
        return
    single = kind.removeprefix("multi")
    if single not in _GEOMETRIES:
        valid = [*_GEOMETRIES, *(f"multi{name}" for name in _GEOMETRIES), "feature", "featurecollection"]
        raise HeadwaterError(unknown("GeoJSON type", kind, valid))
    given = geometry.get("coordinates") or []
    for each in [given] if kind == single else given:
        lists = each if single == "polygon" else [[each]] if single == "point" and each else [each]
        if parts := [_positions(positions) for positions in lists if positions]:
            yield _GEOMETRIES[single], parts


def _positions(positions: Any) -> Float64Array:
    """Convert a list of positions to an array. Heights count only if every position has one."""
    with contextlib.suppress(ValueError):  # as nearly all are
        rows: Float64Array = np.array(positions)
        if rows.dtype.kind == "f" and rows.shape[1:] == (2,) and abs(rows).max() <= MAX_COORDINATE:
            return rows + 0.0
    if not isinstance(positions, list) or not all(isinstance(p, list) and len(p) >= 2 for p in positions):
        raise HeadwaterError(f"its coordinates must be positions such as [7.5, 46.1], not {positions!r:.60}")
    width = min(3, *map(len, positions))
    try:
        rows = as_numbers([position[:width] for position in positions])
    except ValueError as error:
        raise HeadwaterError(f"its coordinates: {error}") from None
    if rows.ndim != 2:
        raise HeadwaterError("its coordinates are nested too deeply for its type")
    return rows
