"""Turn OpenStreetMap's features, once they are placed in the world, into tables of shapes."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Region
from headwater.world.importers import osm_tags
from headwater.world.importers.features import Feature
from headwater.world.importers.osm_buildings import houses_on
from headwater.world.importers.osm_tags import AREAS, RIVERS, ROADS, Tags, is_set, length_of
from headwater.world.terrain.scatter.catalogue import MeshMaker

_TOLERANCE = 0.3  # metres by which a line may be straightened
_SHORTEST_ROAD, _SHORTEST_RIVER, _LONGEST_CULVERT = 1.0, 25.0, 80.0
_SMALLEST_AREA, _SMALLEST_LAKE = 12.0, 120.0  # square metres
_BRIDGE = 28.0, 4.2, 12.0  # the kit's length, the width between its parapets, and its arch's span
_APPROACH = 8.0  # metres from the water to a bridge's end
_UNPAVED, _FOLLOWING = {"track", "path", "bridleway"}, {"falloff": 4, "max_gradient": 1}
_FLOWING = {"river", "canal", "stream", "stream_pool", "rapids", "lock"}


class _Item(NamedTuple):
    where: str
    shape: Any  # of shapely's, within the world
    tags: Tags
    names: tuple[str, str, str]  # its layer, and the key and value of its main tag


class MapContext(NamedTuple):
    """What a world offers a map's features."""

    bounds: Region
    biomes: Collection[str]
    meshes: Mapping[str, MeshMaker]


class OsmShapes:
    """The shapes of some features. `wanted` is given each one's names."""

    def __init__(self, features: Sequence[Feature], context: MapContext, wanted: Callable[..., bool]) -> None:
        self.skipped, self._context, self._wanted = Counter[str](), context, wanted
        self._items: dict[str, list[_Item]] = {layer: [] for layer in (*osm_tags.LAYERS, "banks")}
        import shapely

        shapes = _clipped(features, context.bounds)
        for feature, shape, is_outside in zip(
            features, shapes, shapely.is_empty(shapes).tolist(), strict=True
        ):
            tags = osm_tags.tags_of(feature)
            key = next((key for key in osm_tags.KEYS if key in tags and is_set(tags, key)), "other")
            layer = _layer_of(feature.geometry, key, value := str(tags.get(key, "")), tags, shape)
            is_place = tags.get("name") and key not in ("other", "highway") and feature.geometry != "lines"
            if is_outside:
                self.skipped["outside the world"] += 1
            elif not (layer or is_place):
                self.skipped[key] += 1
            for each in () if is_outside else filter(None, (layer, "places" if is_place else None)):
                if each == "banks" or wanted(each, key, value):
                    self._items[each].append(_Item(feature.where, shape, tags, (each, key, value)))

    def tables(self) -> Iterator[tuple[_Item, dict[str, Any]]]:
        """Yield each shape's table, with its feature. The ground comes first, and then what stands on it."""
        rivers, roads = self._rivers(), self._roads()
        yield from self._areas()
        for item, width in rivers:
            sizes = {"width": width, "depth": round(min(0.4 + width / 20, 3), 2), "downstream": True}
            yield item, {"kind": "river", **_line(item), **sizes}
        for item, width in roads:
            layer = "earth" if item.names[2] in _UNPAVED else "path"
            yield item, {"kind": "road", **_line(item), "width": width, "layer": layer, **_FOLLOWING}
        yield from self._bridges(roads, rivers)
        yield from self._buildings()
        yield from self._places()

    def start(self) -> tuple[tuple[float, float], float] | None:
        """Return a place on a street among the buildings, and the yaw along it; or None."""
        import shapely

        lines = [each for each in self._items["roads"] if each.shape.geom_type == "LineString"]
        lines = [
            each for each in lines if not is_set(each.tags, "bridge") and each.shape.length > 30
        ] or lines
        streets = np.array([each.shape for each in lines if 5 <= ROADS[each.names[2]] <= 8 or len(lines) < 9])
        if not (streets.size and self._items["buildings"]):
            return None
        houses = shapely.get_coordinates(shapely.centroid([each.shape for each in self._items["buildings"]]))
        _, blocks, counts = np.unique(houses // 200, axis=0, return_inverse=True, return_counts=True)
        heart = shapely.Point(houses[blocks.ravel() == counts.argmax()].mean(axis=0))
        street = streets[shapely.distance(streets, heart).argmin()]
        along = min(max(street.project(heart), 0.2 * street.length), 0.8 * street.length)
        here, ahead = (
            street.interpolate(along),
            street.interpolate(along + math.copysign(1, street.length / 2 - along)),
        )
        return (round(here.x, 2), round(here.y, 2)), round(_yaw(ahead.x - here.x, ahead.y - here.y))

    def _areas(self) -> Iterator[tuple[_Item, dict[str, Any]]]:
        """Yield the areas, largest first, so that a small one shows within a large one."""
        layers = ("towns", "woods", "wilds", "fields", "parks", "lakes", "roads")
        items = [each for layer in layers for each in self._items[layer] if each.shape.area]
        for item in sorted(items, key=lambda item: -item.shape.area):
            table = {**AREAS[item.names[2]][1], "name": str(item.tags.get("name", ""))}
            if "biome" in table:
                table["biome"] = next((each for each in table["biome"] if each in self._context.biomes), None)
            least = _SMALLEST_LAKE if table["kind"] == "lake" else _SMALLEST_AREA
            parts = [each for each in _parts(item.shape, 3) if each.area >= least and table.get("biome", 1)]
            self.skipped[item.names[1]] += not parts
            for part in parts:
                points, *holes = (np.array(ring.coords)[:-1] for ring in (part.exterior, *part.interiors))
                yield item, {**table, "points": points, "holes": holes}

    def _rivers(self) -> list[tuple[_Item, float]]:
        """Return the rivers and their widths, with the larger first, so that the smaller meet their level."""
        import shapely

        areas = [each.shape for each in self._items["banks"]]
        banks, found, measured = shapely.union_all(areas), [], []
        for item in _merged(self._items["rivers"], directed=True):
            if item.shape.length < _SHORTEST_RIVER:
                self.skipped["waterway"] += 1
                continue
            width, within = length_of(item.tags, "width", 1, 500), item.shape & banks
            if within.length > item.shape.length / (2 if item.names[2] == "stream" else 4):
                measured.append(within)
                lines = shapely.multilinestrings(_parts(within, 1))
                middles = shapely.line_interpolate_point(lines, np.linspace(0, 1, 33), normalized=True)
                across = 2 * float(np.quantile(shapely.distance(middles, banks.boundary), 0.6))
                width = width or round(min(across, 300))
            found.append((item, width or RIVERS[item.names[2]]))
        flowing = shapely.intersects(np.array(areas, object), shapely.GeometryCollection(measured))
        self.skipped["river area with no line along it"] += int((~flowing).sum())
        return sorted(found, key=lambda pair: (-RIVERS[pair[0].names[2]], -pair[0].shape.length))

    def _roads(self) -> list[tuple[_Item, float]]:
        """Return the roads and their widths, with the larger first, so that the smaller meet their level."""
        lines = (each for each in _merged(self._items["roads"], False) if each.shape.length >= _SHORTEST_ROAD)
        found = [(each, length_of(each.tags, "width", 2, 40) or ROADS[each.names[2]]) for each in lines]
        return sorted(found, key=lambda pair: -pair[1])

    def _bridges(
        self, roads: list[tuple[_Item, float]], rivers: list[tuple[_Item, float]]
    ) -> Iterator[tuple[_Item, dict[str, Any]]]:
        """Yield a bridge wherever a road crosses water. Of two side by side, the wider is built."""
        import shapely

        waters = [item.shape.buffer(width / 2 + _APPROACH, quad_segs=2) for item, width in rivers]
        waters += [item.shape.buffer(_APPROACH, quad_segs=2) for item in self._items["lakes"]]
        middles = [item.shape for item, _ in rivers] + [item.shape for item in self._items["lakes"]]
        if not (roads and waters and self._wanted("bridges", "roads")):
            return
        built = list[Any]()
        for road, water in shapely.STRtree(middles).query([item.shape for item, _ in roads], "crosses").T:
            item, width = roads[road]
            for piece in _parts(item.shape & waters[water], 1):
                if not piece.intersects(middles[water]) or is_set(item.tags, "ford"):
                    continue
                wet = (piece & middles[water]).centroid
                if any(wet.dwithin(other, 2) for other in built):
                    continue
                along = item.shape.project(wet)
                half = (
                    rivers[water][1] / 2 if water < len(rivers) else (piece & middles[water]).length / 2
                ) + 2
                half = min(max(piece.length / 2, half + _APPROACH - 2), 1.5 * half + _APPROACH)
                a, b = (item.shape.interpolate(max(along + step, 0)) for step in (-half, half))
                across, long = max(width, 2.5) / _BRIDGE[1], 2 * half / _BRIDGE[0]
                stretch = round(across, 3), round(min(max(0.6 * long, 0.35), 1.6), 3), round(long, 3)
                built.append(shapely.LineString([a, b]).buffer(width / 2, cap_style="flat"))
                table = {"kind": "landmark", "mesh": "bridge", "stance": "free", "stretch": stretch}
                place = {"position": (round(wet.x, 2), round(wet.y, 2)), "yaw": _yaw(b.x - a.x, b.y - a.y)}
                yield item._replace(names=("bridges", "bridge", "yes")), table | place

    def _buildings(self) -> Iterator[tuple[_Item, dict[str, Any]]]:
        items = self._items["buildings"]
        houses = houses_on(
            np.array([each.shape for each in items], object),
            [each.tags for each in items],
            self._context.meshes,
        )
        for item, wings in zip(items, houses, strict=True):
            self.skipped["building"] += not wings
            for n, table in enumerate(wings):
                yield item, table | {"name": "" if n else str(item.tags.get("name", ""))}

    def _places(self) -> Iterator[tuple[_Item, dict[str, Any]]]:
        """Yield a place for each name. Those of the land come first, since a map has room for only some."""
        seen = set[tuple[str, int, int]]()
        for item in sorted(self._items["places"], key=lambda each: each.names[1] not in ("place", "natural")):
            at, name = item.shape.point_on_surface(), str(item.tags["name"])
            if (key := (name, round(at.x / 200), round(at.y / 200))) not in seen:
                seen.add(key)
                table = {"kind": "place", "name": name, "position": (round(at.x, 2), round(at.y, 2))}
                yield item, table | osm_tags.place_of(*item.names[1:])


def _layer_of(geometry: str, key: str, value: str, tags: Tags, shape: Any) -> str | None:
    is_buried = is_set(tags, "tunnel") or tags.get("location") == "underground" or is_set(tags, "indoor")
    if geometry == "lines" and key == "highway":
        is_beside = tags.get("footway") in ("sidewalk", "crossing")
        return "roads" if value in ROADS and not (is_buried or is_beside) else None
    if geometry == "lines":
        is_open = not is_buried or shape.length < _LONGEST_CULVERT
        return "rivers" if key == "waterway" and value in RIVERS and is_open else None
    if geometry != "polygons" or is_buried:
        return None
    if key == "building":
        return None if value in ("roof", "ruins", "bridge") else "buildings"
    if value == "riverbank" or (value == "water" and tags.get("water") in _FLOWING):
        return "banks"
    return AREAS[value][0] if value in AREAS and (key == "highway") == (value == "pedestrian") else None


def _clipped(features: Sequence[Feature], bounds: Region) -> Any:
    """Return the features' geometries: simplified, valid, and cut at the world's edge."""
    import shapely

    parts = [part[:, :2] for feature in features for part in feature.parts]
    sizes, firsts = np.array([*map(len, parts)]), np.cumsum([0, *(len(each.parts) for each in features)])
    owners, points = np.arange(len(features)).repeat(np.diff(firsts)), np.concatenate(parts)
    shapes = shapely.points(
        points[(sizes.cumsum() - sizes)[firsts[:-1]]]
    )  # for those with too few points too
    kinds, fewest = np.array([each.geometry for each in features]), np.minimum.reduceat(sizes, firsts[:-1])
    for kind, least, make in (("lines", 2, shapely.linestrings), ("polygons", 3, shapely.linearrings)):
        if (chosen := ((kinds == kind) & (fewest >= least))[owners]).any():
            lines = make(points[chosen.repeat(sizes)], indices=np.arange(chosen.sum()).repeat(sizes[chosen]))
            if kind == "lines":
                shapes[owners[chosen]] = lines
            else:
                shapely.polygons(lines, indices=owners[chosen], out=shapes)
    invalid = ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.buffer(shapely.make_valid(shapes[invalid]), 0)
    if np.isfinite(bounds).all():
        crossing = ~shapely.covers(box := shapely.box(*bounds), shapes)
        shapes[crossing] = shapely.intersection(shapes[crossing], box)
    detailed = shapely.get_num_coordinates(shapes) > 5
    shapes[detailed] = shapely.simplify(shapes[detailed], _TOLERANCE)
    return shapes


def _merged(items: list[_Item], directed: bool) -> Iterator[_Item]:
    """Join the ways that carry on from each other with the same name, class and width."""
    import shapely

    groups: dict[tuple[str, ...], list[_Item]] = {}
    for item in items:
        if not item.shape.area:
            key = item.names[2], *(str(item.tags.get(key)) for key in ("name", "width", "ford"))
            groups.setdefault(key, []).append(item)
    for group in groups.values():
        if len(lines := [part for each in group for part in _parts(each.shape, 1)]) > 1:
            lines = _parts(shapely.line_merge(shapely.multilinestrings(lines), directed), 1)
        yield from (group[0]._replace(shape=line) for line in lines)


def _parts(shape: Any, type_id: int) -> list[Any]:
    import shapely

    parts = shapely.get_parts(shapely.get_parts(shape)) if hasattr(shape, "geoms") else [shape]
    return [each for each in parts if shapely.get_type_id(each) == type_id and not each.is_empty]


def _line(item: _Item) -> dict[str, Any]:
    return {"points": np.round(np.array(item.shape.coords), 3), "name": str(item.tags.get("name", ""))}


def _yaw(east: float, south: float) -> float:
    return round(math.degrees(math.atan2(-east, -south)), 2)
