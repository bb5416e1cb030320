"""Features from shapefiles, GeoPackage, KML, GPX and OpenStreetMap, through GDAL."""

import contextlib
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.errors import HeadwaterError
from headwater.world.geometry.projection import LONLAT, reproject
from headwater.world.importers.crs import parse_crs, text_of_code
from headwater.world.importers.features import Drawing, Feature, Geometry, Label, labels_from, snake_case
from headwater.world.importers.xml_repair import repaired
from headwater.world.runtime.extras import gis_library
from headwater.world.runtime.input_files import read_bytes, read_text
from headwater.world.terrain.shapes.rings import MAX_POINTS

Within = Callable[[str], Region | None]
"""A function from a CRS to the part of it that is wanted, or None for all."""

_MAX_BYTES = 2**30
_FORMATS = {
    ".shp": ("a shapefile", rb"\x00\x00\x27\x0a"),
    ".gpkg": ("a GeoPackage", rb"SQLite format 3\x00"),
    ".pbf": ("OpenStreetMap's PBF", rb"\x00\x00\x00.\x0a\x09OSMHeader"),
    ".kml": ("KML", rb"<(\w+:)?kml[\s>]"),
    ".gpx": ("GPX", rb"<gpx[\s>]"),
    ".osm": ("OpenStreetMap's XML", rb"<osm[\s>]"),
}
"""Each one's name, and how its file starts. GDAL would take others for formats that can name addresses."""
_XML = ".kml", ".gpx", ".osm"
_PROLOGUE = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->)*", re.DOTALL)
_OFFLINE = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GML_DOWNLOAD_WFS_SCHEMA": "NO",
    "GML_DOWNLOAD_SCHEMA": "NO",
}
_OSM_LAYERS = "points", "lines", "multipolygons"
_GPX_KINDS: dict[str, dict[str, Any]] = {"waypoints": {"kind": "place"}}
_GPX_KINDS |= {
    name: {"kind": "road", "width": 2, "max_gradient": 1, "falloff": 3} for name in ("tracks", "routes")
}
_GEOMETRIES: dict[int, Geometry] = {0: "points", 1: "lines", 2: "lines", 3: "polygons"}
_HSTORE = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
_STYLES = {"tessellate", "extrude", "visibility", "icon", "draw_order", "ele"}  # of KML and GPX


def read_vectors(path: Path, within: Within) -> Drawing:
    """Read every layer of a file, in the CRS of the first."""
    name, suffix = _FORMATS[path.suffix.lower()][0], path.suffix.lower()
    pyogrio = gis_library("pyogrio", f"reading {name}")
    is_osm = suffix in (".osm", ".pbf")
    options = (
        {"USE_CUSTOM_INDEXING": "NO"} if is_osm else {}
    )  # which needs ids that are positive and in order
    drawing, crs, count = Drawing([], [], is_osm=is_osm), None, 0
    try:
        with _offline(pyogrio), _staged(path) as copy:
            for layer in _OSM_LAYERS if is_osm else [n for n, kind in pyogrio.list_layers(copy) if kind]:
                if suffix == ".gpx" and layer not in _GPX_KINDS:
                    continue
                own = LONLAT if is_osm else _crs_of(pyogrio.read_info(copy, layer)["crs"])
                box = within(own) if own else None
                found = pyogrio.raw.read(copy, layer, bbox=box, max_features=MAX_POINTS, **options)
                title = Label(path.stem if suffix == ".shp" else layer, {})
                outer = [Label("", _GPX_KINDS[layer], False), title] if suffix == ".gpx" else [title]
                crs = crs or own
                # A height in KML or GPX is a satellite's guess or a drawing's style, and not the ground's.
                count += _add_layer(drawing, found, outer, own and crs and (own, crs), suffix not in _XML)
                if count > MAX_POINTS:
                    raise HeadwaterError(
                        f"it is over the limit of {MAX_POINTS:,} points: crop the heightmap with a region, "
                        "or give an extent, and only that part is read"
                    )
    except HeadwaterError:
        raise
    except (RuntimeError, ValueError, OSError, IndexError, SyntaxError) as error:
        cause = re.sub(r"\S*[/\\]drawing\.\w+\S*", "it", str(error))
        raise HeadwaterError(f"it is not {name}, or it is damaged: {cause:.160}") from None
    return drawing._replace(crs=crs, units=crs and ("degrees" if crs == LONLAT else "projected"))


def _crs_of(text: str | None) -> str | None:
    if found := re.fullmatch(r"EPSG:(\d+)", text or ""):
        return text_of_code(int(found[1]))
    return crs.text if text and (crs := parse_crs(text)) else None


@contextlib.contextmanager
def _offline(pyogrio: Any) -> Iterator[None]:
    before = {key: pyogrio.get_gdal_config_option(key) for key in _OFFLINE}
    pyogrio.set_gdal_config_options(_OFFLINE)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        pyogrio.set_gdal_config_options(before)


@contextlib.contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """Yield a checked copy in a folder of its own, where GDAL finds nothing else."""
    suffix = path.suffix.lower()
    if suffix in _XML:
        text = read_text(path, _MAX_BYTES)
        files = {suffix: text[len(_PROLOGUE.match(text)[0]) :].encode()}  # type: ignore[index]
    else:
        files = {suffix: read_bytes(path, _MAX_BYTES)}
    if not re.match(_FORMATS[suffix][1], files[suffix], re.DOTALL):
        raise HeadwaterError(f"it is not {_FORMATS[suffix][0]}: it starts with {files[suffix][:24]!r}")
    if suffix in _XML:
        files[suffix] = repaired(files[suffix].decode(), suffix).encode()
    if suffix == ".shp":
        beside = {each.suffix.lower(): each for each in path.parent.iterdir() if each.stem == path.stem}
        if missing := [path.stem + each for each in (".shx", ".dbf") if each not in beside]:
            raise HeadwaterError(f"it needs {' and '.join(missing)} beside it, which came with it")
        parts = beside.keys() & {".shx", ".dbf", ".prj", ".cpg"}
        files |= {each: read_bytes(beside[each], _MAX_BYTES) for each in parts}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for each, data in files.items():
            Path(folder, f"drawing{each}").write_bytes(data)
        yield Path(folder, f"drawing{suffix}")


def _add_layer(drawing: Drawing, found: Any, outer: list[Label], crss: Any, has_heights: bool) -> int:
    """Add what `pyogrio.raw.read` found to a drawing, and return how many points that has."""
    import shapely

    meta, _, blobs, columns = found
    shapes, owners = shapely.get_parts(shapely.from_wkb(blobs, on_invalid="ignore"), return_index=True)
    shapes, inner = shapely.get_parts(shapes, return_index=True)  # a collection may hold multi-geometries
    kept = (kinds := shapely.get_type_id(shapes)) <= 3
    kept &= ~shapely.is_empty(shapes)
    shapes, kinds, owners = shapes[kept], kinds[kept].tolist(), owners[inner][kept].tolist()
    properties = _properties(meta["fields"], columns, len(blobs))
    labelled = [labels_from(f"{outer[-1].title} / feature {n}", each) for n, each in enumerate(properties)]
    parts = _parts_of(shapes, crss, has_heights)
    for kind, owner, own in zip(kinds, owners, parts, strict=True):
        where, labels = labelled[owner]
        drawing.features.append(Feature(where, _GEOMETRIES[kind], own, outer + labels))
    drawing.skipped.extend(
        ("with no geometry", labelled[n][0]) for n in sorted({*range(len(blobs))} - {*owners})
    )
    return int(shapely.get_num_coordinates(shapes).sum())


def _parts_of(shapes: Any, crss: Any, has_heights: bool) -> list[list[Float64Array]]:
    """Return each geometry's points, or a polygon's for each ring. `crss` converts them."""
    import shapely

    rings, of_rings = shapely.get_rings(shapes, return_index=True)
    others = np.flatnonzero(shapely.get_type_id(shapes) != 3)
    lines, owners = np.append(rings, shapes[others]), np.append(of_rings, others).tolist()
    points = shapely.get_coordinates(lines, include_z=has_heights and bool(shapely.has_z(lines).all()))
    if crss:
        points[:, :2] = reproject(points[:, :2], *crss)
    if not np.isfinite(points).all():
        raise HeadwaterError("some of its coordinates are not numbers, or are not in its coordinate system")
    parts, ends = (
        [list[Float64Array]() for _ in shapes],
        np.cumsum(shapely.get_num_coordinates(lines)).tolist(),
    )
    for owner, start, end in zip(owners, [0, *ends], ends, strict=False):
        parts[owner].append(points[start:end])
    return parts


def _properties(fields: Any, columns: Any, count: int) -> list[dict[str, Any]]:
    """Return each feature's values by key. OpenStreetMap's rarer tags come packed into one."""
    found = [dict[str, Any]() for _ in range(count)]
    for key, column in zip(map(snake_case, fields), columns, strict=True):
        for own, value in zip(found, () if key in _STYLES else column.tolist(), strict=False):
            if key == "other_tags" and isinstance(value, str):
                own.update((snake_case(k), re.sub(r"\\(.)", r"\1", v)) for k, v in _HSTORE.findall(value))
            elif isinstance(value, str | int | float) and value == value and value != "":
                own[key] = value
    return found
