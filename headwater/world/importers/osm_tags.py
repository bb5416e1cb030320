"""What OpenStreetMap's tags stand for. Widths are in metres."""

import re
from collections.abc import Mapping
from typing import Any

from headwater.world.importers.features import Feature, snake_case

CREDIT = "© OpenStreetMap contributors"
ROADS = {
    **dict.fromkeys(("motorway", "trunk"), 11.0),
    "primary": 9.0,
    "secondary": 8.0,
    "tertiary": 7.0,
    **dict.fromkeys(("residential", "unclassified", "road", "busway"), 5.5),
    **dict.fromkeys(("living_street", "pedestrian"), 5.0),
    **{f"{name}_link": 5.0 for name in ("motorway", "trunk", "primary", "secondary", "tertiary")},
    **dict.fromkeys(("service", "track"), 3.5),
    **dict.fromkeys(("path", "footway", "cycleway", "bridleway", "steps"), 2.0),
}
RIVERS = {"river": 16.0, "canal": 10.0, "stream": 4.0}

_Ground = tuple[str, dict[str, Any]]
_WOODS: _Ground = "woods", {"kind": "biome_area", "biome": ("forest",), "falloff": 6}
_TOWN: _Ground = "towns", {"kind": "biome_area", "biome": ("town", "meadow"), "falloff": 15}
_LAKE: _Ground = "lakes", {"kind": "lake", "falloff": 12}
AREAS: dict[str, _Ground] = {
    **dict.fromkeys(("residential", "commercial", "retail", "industrial", "farmyard", "railway"), _TOWN),
    **dict.fromkeys(("wood", "forest"), _WOODS),
    **dict.fromkeys(("water", "reservoir", "basin"), _LAKE),
    **dict.fromkeys(("meadow", "grassland"), ("fields", _TOWN[1] | {"biome": ("pasture", "meadow")})),
    **dict.fromkeys(("scrub", "heath"), ("wilds", _WOODS[1] | {"biome": ("scrub",)})),
    "wetland": ("wilds", _WOODS[1] | {"biome": ("wetland",)}),
    **dict.fromkeys(("farmland", "allotments", "vineyard"), ("fields", {"kind": "plot", "layer": "field"})),
    "orchard": ("fields", {"kind": "plot", "layer": "orchard"}),
    **dict.fromkeys(
        ("park", "garden", "grass", "village_green", "recreation_ground", "cemetery", "pitch", "golf_course"),
        ("parks", {"kind": "plot", "layer": "lawn"}),
    ),
    **dict.fromkeys(("beach", "sand"), ("wilds", {"kind": "paint", "layer": "sand", "falloff": 3})),
    **dict.fromkeys(
        ("bare_rock", "scree", "quarry"), ("wilds", {"kind": "paint", "layer": "rock", "falloff": 6})
    ),
    "glacier": ("wilds", {"kind": "paint", "layer": "snow", "falloff": 10}),
    "pedestrian": ("roads", {"kind": "paint", "layer": "path"}),
}
"""The layer and the shape of an area, by its tag's value. A biome is the first that the world has."""

KEYS = (
    *("building", "highway", "waterway", "natural", "landuse", "leisure"),
    *("place", "historic", "tourism", "amenity", "man_made", "railway"),
)
"""The keys that say what a feature is, with the most telling first."""
LAYERS = (
    "roads",
    "bridges",
    "rivers",
    "buildings",
    "places",
    *dict.fromkeys(name for name, _ in AREAS.values()),
)
_TOWNS = {
    "city": 600.0,
    "town": 400.0,
    "suburb": 300.0,
    "village": 200.0,
    "neighbourhood": 150.0,
    "hamlet": 80.0,
}
_CATEGORIES = {"peak": "summit", "volcano": "summit", "saddle": "pass", "water": "lake", "reservoir": "lake"}
_TELLING = {"highway": ROADS, "waterway": RIVERS, "place": _TOWNS, "natural": {*AREAS, *_CATEGORIES}}
_TELLING |= {"landuse": AREAS, "leisure": AREAS}
_GEOFABRIK = {"roads": "highway", "waterways": "waterway", "water": "natural", "places": "place"}
_GEOFABRIK |= {"buildings": "building", "landuse": "landuse", "natural": "natural"}
_LENGTH = re.compile(r"\s*(\d+(?:[.,]\d+)?)\s*(m|ft|')?\s*")

Tags = Mapping[str, Any]


def tags_of(feature: Feature) -> Tags:
    """Return a feature's tags. Some tools nest them, and Geofabrik's shapefiles have a class instead."""
    tags = feature.labels[-1].settings if feature.labels else {}
    if isinstance(nested := tags.get("tags"), dict):
        return {snake_case(key): value for key, value in nested.items()}
    if "fclass" in tags and (found := re.match(r"gis_osm_([a-z]+)", feature.labels[0].title)):
        flags = {key: "yes" for key in ("bridge", "tunnel") if tags.get(key) == "T"}
        return {"name": tags["name"], _GEOFABRIK.get(found[1], "amenity"): tags["fclass"], **flags}
    return tags


def is_tagged(feature: Feature) -> bool:
    """Return whether a feature is plainly OpenStreetMap's, and has no kind of its own."""
    if "kind" in (tags := tags_of(feature)):
        return False
    is_building = feature.geometry == "polygons" and isinstance(tags.get("building"), str)
    return is_building or any(str(tags.get(key)) in values for key, values in _TELLING.items())


def is_set(tags: Tags, key: str) -> bool:
    return str(tags.get(key, "no")) not in ("no", "F", "False", "0")


def length_of(tags: Tags, key: str, low: float, high: float) -> float | None:
    """Return a tag's number, in metres if it is in feet, or None if it is not a likely one."""
    if key not in tags or not (found := _LENGTH.fullmatch(str(tags[key]))):
        return None
    value = float(found[1].replace(",", ".")) * (0.3048 if found[2] in ("ft", "'") else 1)
    return value if low <= value <= high else None


def place_of(key: str, value: str) -> dict[str, Any]:
    """Return the category and the radius of the place that a named feature is."""
    return {
        "category": _CATEGORIES.get(value, key if value == "yes" else value),
        "radius": _TOWNS.get(value, 30.0),
    }
