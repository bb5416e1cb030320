"""A region's rivers, lakes, roads, plots, landmarks, settlements, places and sites, as geometry."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.footprint import Footprint
from headwater.components.places import Place, Plot, Road, Settlement
from headwater.components.water import Lake, River
from headwater.world.export.output import as_json
from headwater.world.importers.geojson import OWN_AXES
from headwater.world.planners.sites.search import find_sites
from headwater.world.terrain.provinces.province import key_of
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.water.plan import Pond
from headwater.world.world import World

MARKS = "river", "road", "place", "settlement"
"""The kinds of feature that a baked tile holds."""

_KINDS = River, Lake, Road, Plot, Footprint, Settlement, Place
_SITES = 10


class GeoFeature(NamedTuple):
    """A river, a road or another feature, with its geometry."""

    kind: str
    geometry: Any  # a shapely geometry, in x, z and y
    properties: dict[str, Any]
    source: Any = None  # the x, y and z at which a line began before it was clipped

    def points(self) -> Float64Array:
        """Return the geometry's points, as rows of x, y and z."""
        import shapely

        return shapely.get_coordinates(self.geometry, include_z=True)[:, [0, 2, 1]]  # type: ignore[no-any-return]


def features_in(world: World, region: Region, whole: bool = True) -> list[GeoFeature]:
    """Return the features in a region. Unless `whole` is off, they include provinces' and building sites."""
    import shapely

    terrain, entities, residents = world.terrain, world.state.entities, world.state.editor.residents
    marks = terrain.province_marks(region) if whole else {}
    asleep = [each for e, each in marks.items() if e not in entities.innate and e not in residents.gone]
    found = (row for kind in _KINDS for row in world.query(kind))
    awake = [each for entity, each in found if entity in marks or not key_of(entity)]
    features = features_of(terrain, [*asleep, *awake], region, region if whole else None)
    for site in find_sites(world, _SITES, region=region) if whole and world.registry.criteria else ():
        parts = {"score": site.score, **site.parts}
        scores = {name: round(score, 3) for name, score in parts.items() if not np.isnan(score)}
        place = shapely.points(_xzy(site.position))
        features.append(GeoFeature("site", place, {**scores, "radius": site.radius}))
    return features


def features_of(
    terrain: Terrain, marks: Collection[Any], region: Region, near: Region | None
) -> list[GeoFeature]:
    """Return the features of some components. Lines are clipped to `region`; anything else is whole.

    Lakes' islands are looked for in the provinces that are `near`, if any.
    """
    import shapely

    provider, box, found = terrain.provider, shapely.box(*region), list[GeoFeature]()
    networks = provider.networks(near) if near else provider.waters
    ponds = [each for net in networks for each in net.plan.waters if isinstance(each, Pond)]
    for feature in _all_features(marks, ponds):
        if (shape := feature.geometry).geom_type == "LineString":
            pieces = shapely.get_parts(shapely.clip_by_rect(shape, *region))
            feature = feature._replace(source=tuple(feature.points()[0].tolist()))
            found += [feature._replace(geometry=_with_heights(each, shape)) for each in pieces if each.length]
        elif shape.intersects(box):
            found.append(feature)
    return found


def _with_heights(piece: Any, line: Any) -> Any:
    import shapely

    points = shapely.get_coordinates(piece)
    along = shapely.line_locate_point(line, shapely.points(points))
    heights = shapely.get_z(shapely.line_interpolate_point(line, along))
    return shapely.linestrings(np.column_stack([points, heights]))


def _xzy(points: Any) -> Float64Array:
    return np.asarray(points)[..., [0, 2, 1]]


def _all_features(marks: Collection[Any], ponds: list[Pond]) -> Iterator[GeoFeature]:
    import shapely

    def pick(component: object, *names: str) -> dict[str, Any]:
        return {name: getattr(component, name) for name in names}

    def each_of(kind: type) -> Iterator[Any]:
        return (mark for mark in marks if isinstance(mark, kind))

    for river in each_of(River):
        sizes = {"width": round(float(river.width.mean()), 2), "depth": round(float(river.depth.mean()), 2)}
        yield GeoFeature(
            "river", shapely.linestrings(_xzy(river.course)), pick(river, "name", "main") | sizes
        )
    for lake in each_of(Lake):
        same = (pond for pond in ponds if (pond.outline[0] == lake.outline[0, ::2]).all())
        islands = next((pond.islands for pond in same), ())
        holes = [np.insert(each, 2, lake.level, axis=1) for each in islands]
        yield GeoFeature("lake", shapely.Polygon(_xzy(lake.outline), holes), {"height": round(lake.level, 3)})
    for road in each_of(Road):
        yield GeoFeature("road", shapely.linestrings(_xzy(road.course)), pick(road, "name", "width"))
    for plot in each_of(Plot):
        yield GeoFeature("plot", shapely.Polygon(plot.outline, plot.holes), pick(plot, "name", "layer"))
    for each in each_of(Footprint):
        properties = pick(each, "name", "mesh", "yaw", "scale", "variant")
        properties |= pick(each, "stretch") if each.stretch != (1, 1, 1) else {}
        yield GeoFeature("landmark", shapely.Polygon(_xzy(each.outline)), properties)
    for town in each_of(Settlement):
        yield GeoFeature("settlement", shapely.points(_xzy(town.position)), pick(town, "name", "radius"))
    for place in each_of(Place):
        properties = {"name": place.name, "category": place.kind, "radius": place.radius}
        yield GeoFeature("place", shapely.points(_xzy(place.position)), properties)


def geojson_of(features: list[GeoFeature], about: dict[str, Any], to_lonlat: Any = None) -> bytes:
    """Return GeoJSON in degrees, or else in metres east, north and up. Rings wind as RFC 7946 asks."""
    import shapely

    def converted(at: Float64Array) -> Float64Array:
        if not to_lonlat:
            return np.round(at * (1, -1, 1)[: at.shape[1]], 3) + 0.0
        return np.column_stack([*np.round(to_lonlat(at[:, 0], at[:, 1]), 8), np.round(at[:, 2:], 3)])

    def northward(geometry: Any) -> Any:
        geometry = shapely.transform(geometry, converted, include_z=geometry.has_z)
        return shapely.geometry.polygon.orient(geometry) if geometry.geom_type == "Polygon" else geometry

    members = [
        {
            "type": "Feature",
            "properties": {**each.properties, "kind": each.kind},
            "geometry": shapely.geometry.mapping(northward(each.geometry)),
        }
        for each in features
    ]
    header = {"headwater": about if to_lonlat else {**about, "axes": OWN_AXES}}
    credit = {"copyright": about["credit"]} if "credit" in about else {}
    return as_json({"type": "FeatureCollection", **credit, **header, "features": members}, None)
