"""Mend what GDAL misreads in GPX and OpenStreetMap's XML, as devices and editors write them."""

import re
from xml.etree import ElementTree

_KINDS = "node", "way", "relation"
_UNUSUAL = {
    ".gpx": re.compile("<trkseg"),
    ".osm": re.compile(r"""action=["']delete|visible=["']false|<nd\s[^>]*lat="""),
}


def repaired(text: str, suffix: str) -> str:
    """Return a document as GDAL needs it. `text` starts at its root, so it declares no entities."""
    if suffix not in _UNUSUAL or not _UNUSUAL[suffix].search(text):
        return text
    root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    (_drop_pauses if suffix == ".gpx" else _as_downloaded)(root)
    return ElementTree.tostring(root, "unicode")


def _drop_pauses(gpx: ElementTree.Element) -> None:
    """Drop segments of one point, which would make their whole track invalid."""
    for track in gpx.iter("trk"):
        track[:] = [each for each in track if each.tag != "trkseg" or len(each.findall("trkpt")) > 1]


def _as_downloaded(osm: ElementTree.Element) -> None:
    """Drop what an editor has deleted, and make elements of the geometry that Overpass writes in line."""
    kept = [each for each in osm if each.get("action") != "delete" and each.get("visible") != "false"]
    nodes, ways, relations = ({each.get("id"): each for each in kept if each.tag == tag} for tag in _KINDS)
    for member in (each for relation in relations.values() for each in relation.iter("member")):
        if len(member) and member.get("ref") not in ways:
            ways[member.get("ref")] = way = ElementTree.Element("way", id=member.get("ref", ""))
            way.extend(member)
        member[:] = []
    unnamed = dict[tuple[str, str], str]()
    for point in (each for way in ways.values() for each in way.iter("nd") if "lat" in each.attrib):
        lat, lon = point.get("lat", ""), point.get("lon", "")
        name = point.get("ref") or unnamed.setdefault((lat, lon), str(-1 - len(unnamed)))
        point.attrib = {"ref": name}  # GDAL reads only the first attribute
        nodes.setdefault(name, ElementTree.Element("node", id=name, lat=lat, lon=lon))
    osm[:] = [*nodes.values(), *ways.values(), *relations.values()]
