"""The units and the distortion of a coordinate reference system (CRS), read without the gis extra."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from headwater.arrays import Region
from headwater.errors import HeadwaterError
from headwater.world.geometry.projection import EARTH_RADIUS, LONLAT, WEB_MERCATOR

UNITS = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}  # the metres in each unit that a recipe may name
WEB_MERCATOR_CODE = 3857
_WEB_MERCATOR_ALIASES = (3785, 102100, 102113, 900913)
_LONLAT_CODES = 4326, 4979, 4269, 4258, 4283, 4617, 4612, 6668, 7844  # datums within 2 m of WGS 84
_UTM_CODES = {"wgs84": 32600, "nad83": 26900, "nad27": 26700}
_ECCENTRICITY_SQUARED = 0.00669437999  # of WGS 84
_UNIT_NAMES = {
    r"m|met(er|re)s?": 1.0,
    r"dm|decimet(er|re)s?": 0.1,
    r"cm|centimet(er|re)s?": 0.01,
    r"mm|millimet(er|re)s?": 0.001,
    r"km|kilomet(er|re)s?": 1000.0,
    r"(us|survey)+(ft|foot|feet)|(ft|foot|feet)(us|survey)+": UNITS["us-ft"],
    r"(intl?|international)?(ft|foot|feet)(intl?|international)?": UNITS["ft"],
    r"fathoms?": 1.8288,
}
_WKT_TOKEN = re.compile(r'(\w+)\s*[\[(]|([\])])|"([^"]*)"|([^\s,\[\]()"]+)')
_PROJECTED = ("PROJCS", "PROJCRS", "PROJECTEDCRS", "LOCAL_CS", "ENGCRS")
_GEOGRAPHIC = ("GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS")
_VERTICAL = ("VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS")
_WKT_UNITS = ("UNIT", "LENGTHUNIT", "ANGLEUNIT")


def metres_in_a_degree(latitude: float) -> tuple[float, float]:
    """Return the metres in a degree east and north on WGS 84, rounded since a sine's bits differ by CPU."""
    sin, cos = math.sin(math.radians(latitude)), math.cos(math.radians(latitude))
    bulge = 1 - _ECCENTRICITY_SQUARED * sin * sin
    across = math.radians(EARTH_RADIUS / math.sqrt(bulge))
    return max(round(across * cos, 1), 1.0), round(across * (1 - _ECCENTRICITY_SQUARED) / bulge, 1)


class Mercator(NamedTuple):
    """A Mercator projection, whose metres shrink on the ground towards the poles."""

    web: bool = True  # whether it applies the sphere's formulas to the ellipsoid
    equator_scale: float = 1.0
    false_northing: float = 0.0  # in the CRS's unit
    radius: float = EARTH_RADIUS

    def latitude(self, northing: float) -> float:
        """Return the latitude in degrees at `northing` map metres from the equator."""
        isometric = northing / (self.radius * self.equator_scale)
        eccentricity, sin = 0.0 if self.web else math.sqrt(_ECCENTRICITY_SQUARED), 0.0
        for _ in range(5):
            sin = math.tanh(isometric + eccentricity * math.atanh(eccentricity * sin))
        return math.degrees(math.asin(sin))

    def ground_scale(self, latitude: float) -> tuple[float, float]:
        """Return the metres on the ground in a metre on the map, eastward and northward."""
        across, down = (each / math.radians(EARTH_RADIUS) for each in metres_in_a_degree(latitude))
        down = down * math.cos(math.radians(latitude)) if self.web else across
        return round(across / self.equator_scale, 6), round(down / self.equator_scale, 6)


class Crs(NamedTuple):
    """What Headwater needs to know of a CRS. The default is a plain grid in metres."""

    geographic: bool = False  # whether its coordinates are longitude and latitude
    unit: float = 1.0  # metres, or degrees, in a unit of its coordinates
    height_unit: float | None = None  # metres in a unit of height, if it says
    depths: bool = False  # whether its heights count downwards
    mercator: Mercator | None = None
    code: int | None = None  # in the EPSG registry, if it says
    text: str | None = None  # what PROJ would take for it, if it is known to be on the Earth

    def agrees_with(self, other: "Crs") -> bool:
        is_same = self.code == other.code if self.code and other.code else self.text == other.text
        return is_same or self.text == other.text == LONLAT


WEB_MERCATOR_CRS = Crs(mercator=Mercator(), code=WEB_MERCATOR_CODE, text=WEB_MERCATOR)


def guessed_crs(west: float, north: float, steps: tuple[float, float]) -> Crs:
    """Return the CRS of a grid that names none: degrees, if its cells are small at a possible place."""
    return Crs(True, text=LONLAT) if max(steps) < 0.1 and abs(west) <= 360 and abs(north) <= 90 else Crs()


def text_of_code(code: int) -> str:
    return LONLAT if code in _LONLAT_CODES else f"EPSG:{code}"


def may_be_degrees(extent: Region, widest: float = 360.001) -> bool:
    """Return whether an extent could be of longitudes and latitudes, and is at most `widest` across."""
    west, south, east, north = extent
    return west >= -180.001 and east <= 360.001 and east - west <= widest and max(-south, north) <= 90.001


def format_extent(extent: Region) -> str:
    return f"[{', '.join(f'{edge:.9g}' for edge in extent)}]"


def metres_in(unit: str) -> float | None:
    """Return the metres in a unit of length, however its name is spelt, or None if it is unknown."""
    letters = re.sub(r"[^a-z]", "", unit.lower())
    return next((metres for names, metres in _UNIT_NAMES.items() if re.fullmatch(names, letters)), None)


def code_in(name: str) -> int | None:
    """Return the EPSG code in a name such as `urn:ogc:def:crs:EPSG::3857`. Web Mercator is always 3857."""
    found = re.search(r"(?:EPSG|ESRI|OSGEO)(?::[\d.]*:|/[\d.]+/|:)(\d{4,6})\b", name, re.IGNORECASE)
    code = int(found[1]) if found else None
    return WEB_MERCATOR_CODE if code in _WEB_MERCATOR_ALIASES else code


def parse_crs(text: str) -> Crs | None:
    """Parse any dialect of well-known text (WKT), or ArcInfo's lines of keys. Return None for other text."""
    try:
        crs = _from_arcinfo(text) if re.match(r"\s*projection\s", text, re.IGNORECASE) else _from_wkt(text)
    except (ValueError, LookupError, ArithmeticError, RecursionError) as error:
        raise HeadwaterError(f"its coordinate system is damaged ({error!s:.80}): export it again") from None
    if crs and crs.code == WEB_MERCATOR_CODE:
        return crs._replace(mercator=Mercator(), text=WEB_MERCATOR)
    if crs and crs.geographic and (crs.code in (None, *_LONLAT_CODES) or crs.unit != 1):
        return crs._replace(text=LONLAT)
    return crs


class _WktNode(NamedTuple):
    keyword: str
    values: list[str]
    children: list["_WktNode"]

    def all(self, *keywords: str) -> Iterator["_WktNode"]:
        """Yield the descendants that have any of the keywords, in the order of the text."""
        for child in self.children:
            if child.keyword in keywords:
                yield child
            yield from child.all(*keywords)

    def unit(self) -> float | None:
        """Return the size of this node's unit, or of its axes' unit, in metres or radians."""
        holders = self, *(child for child in self.children if child.keyword == "AXIS")
        units = (child for holder in holders for child in holder.children if child.keyword in _WKT_UNITS)
        return next((_size(unit.values[1]) for unit in units), None)

    def parameter(self, names: str, default: float) -> float:
        """Return the value of the parameter whose name matches a pattern."""
        named = (each for each in self.all("PARAMETER") if re.match(names, each.values[0], re.IGNORECASE))
        return next((_finite(each.values[1]) for each in named), default)


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"it holds {text}")
    return value


def _size(text: str) -> float:
    if not 1e-9 < (value := float(text)) < 1e9:
        raise ValueError(f"it has a size of {text}")
    return value


def _parse_wkt(text: str) -> _WktNode:
    stack = [_WktNode("", [], [])]
    for keyword, closing, quoted, bare in _WKT_TOKEN.findall(text):
        if keyword:
            stack[-1].children.append(node := _WktNode(keyword.upper(), [], []))
            stack.append(node)
        elif not closing:
            stack[-1].values.append(quoted or bare)
        elif len(stack) > 1:
            stack.pop()
    return stack[0]


def _from_wkt(text: str) -> Crs | None:
    root = _parse_wkt(text)
    if (horizontal := next(root.all(*_PROJECTED, *_GEOGRAPHIC), None)) is None:
        return None
    ids = (":".join(node.values[:2]) for node in horizontal.children if node.keyword in ("AUTHORITY", "ID"))
    code, unit = code_in(next(ids, "")), horizontal.unit()
    if horizontal.keyword in _GEOGRAPHIC:
        crs = Crs(True, float(f"{math.degrees(unit):.6g}") if unit else 1.0, code=code)
    else:
        mercator = _mercator_of(horizontal)
        crs = Crs(False, unit or 1.0, mercator=mercator, code=code)
        crs = crs._replace(code=WEB_MERCATOR_CODE) if mercator == Mercator() else crs
    crs = crs if horizontal.keyword in ("LOCAL_CS", "ENGCRS") else crs._replace(text=text.strip())
    if vertical := next(root.all(*_VERTICAL), None):
        down = any(axis.values[-1].lower() == "down" for axis in vertical.all("AXIS"))
        height_unit = vertical.unit()
        return crs._replace(height_unit=height_unit, depths=down or vertical.parameter("direction", 1) < 0)
    return crs


def _mercator_of(crs: _WktNode) -> Mercator | None:
    method = " ".join(node.values[0] for node in crs.all("PROJECTION", "METHOD")).lower()
    if "mercator" not in method or re.search("transverse|oblique", method):
        return None
    ellipsoid = next(
        (node.values for node in crs.all("SPHEROID", "ELLIPSOID")), ["", str(EARTH_RADIUS), "298"]
    )
    web = re.search(r"pseudo|auxiliary|spherical|web.mercator|google", f"{method} {crs.values[0]}".lower())
    scale = crs.parameter("scale.factor", 1.0)
    scale *= _equator_scale(crs.parameter("standard.parallel.1|latitude of 1st", 0.0))
    northing = crs.parameter("false.northing", 0.0)
    return Mercator(bool(web) or not float(ellipsoid[2]), _size(str(scale)), northing, _size(ellipsoid[1]))


def _equator_scale(true_latitude: float) -> float:
    """Return the scale at the equator of a Mercator map that is true at some latitude."""
    return metres_in_a_degree(true_latitude)[0] / metres_in_a_degree(0)[0]


def _from_arcinfo(text: str) -> Crs:
    head, _, tail = text.lower().partition("parameters")
    keys = {words[0]: words[1] for line in head.splitlines() if len(words := line.split()) > 1}

    def length(key: str) -> float | None:
        """Return the metres in a unit. FEET are US survey feet, and a number is how many make a metre."""
        name = keys.get(key, "")
        if re.fullmatch(r"[\d.]+", name):
            return 1 / _size(name)
        return UNITS["us-ft"] if name == "feet" else metres_in(name)

    if keys["projection"] == "geographic":
        return Crs(True, 1 / 3600 if keys.get("units") == "ds" else 1.0, length("zunits"))
    unit, mercator = length("units") or 1.0, None
    if keys["projection"] == "mercator":
        rows = [words for line in tail.splitlines() if (words := line.partition("/*")[0].split())]
        latitude = sum(abs(_finite(part)) / 60**place for place, part in enumerate(rows[1]))
        mercator = Mercator(False, _equator_scale(latitude), _finite(rows[3][0]) / unit)
    crs = Crs(False, unit, length("zunits"), mercator=mercator)
    if keys["projection"] == "utm" and unit == 1 and (first := _UTM_CODES.get(keys.get("datum", "wgs84"))):
        zone = int(keys.get("zone", "0"))
        is_south = zone < 0 or _finite(keys.get("yshift", "0")) == 1e7
        return crs._replace(text=f"EPSG:{32700 + abs(zone) if is_south else first + zone}") if zone else crs
    return crs
