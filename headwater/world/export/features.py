"""A region's rivers, lakes, roads, plots, landmarks, settlements and sites, as lines, outlines and points."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.footprint import Footprint
from headwater.components.places import Plot, Road, Settlement
from headwater.components.water import Lake, River
from headwater.world.export.output import as_json
from headwater.world.importers.geojson import OWN_AXES
from headwater.world.planners.sites.search import find_sites
from headwater.world.terrain.water.plan import Pond
from headwater.world.world import World

_SITES = 10


class GeoFeature(NamedTuple):
    kind: str
    geometry: Any  # of shapely, in x, z and y
    properties: dict[str, Any]

    def points(self) -> Float64Array:
        """Rows of x, y and z."""
        import shapely

        return shapely.get_coordinates(self.geometry, include_z=True)[:, [0, 2, 1]]  # type: ignore[no-any-return]


def features_in(world: World, region: Region) -> list[GeoFeature]:
    """Lines are cut at its edge. Whatever else touches it is whole."""
    import shapely

    box, found = shapely.box(*region), list[GeoFeature]()
    for feature in _everything(world, region):
        if feature.geometry.geom_type == "LineString":
            pieces = shapely.get_parts(shapely.clip_by_rect(feature.geometry, *region))
            found += [
                feature._replace(geometry=_with_heights(each, feature.geometry))
                for each in pieces
                if each.length
            ]
        elif feature.geometry.intersects(box):
            found.append(feature)
    return found


def _with_heights(piece: Any, line: Any) -> Any:
    import shapely

    points = shapely.get_coordinates(piece)
    along = shapely.line_locate_point(line, shapely.points(points))
    return shapely.linestrings(
        np.column_stack([points, shapely.get_z(shapely.line_interpolate_point(line, along))])
    )


def _everything(world: World, region: Region) -> Iterator[GeoFeature]:
    import shapely

    def turned(points: Any) -> Float64Array:
        return np.asarray(points)[..., [0, 2, 1]]

    provider = world.terrain.provider
    ponds = [each for net in provider.waters for each in net.plan.waters if isinstance(each, Pond)]
    for _, river in world.query(River):
        sizes = {"width": round(float(river.width.mean()), 2), "depth": round(float(river.depth.mean()), 2)}
        yield GeoFeature("river", shapely.linestrings(turned(river.course)), {"main": river.main, **sizes})
    for _, lake in world.query(Lake):
        islands = next(
            (each.islands for each in ponds if (each.outline[0] == lake.outline[0, ::2]).all()), ()
        )
        holes = [np.insert(each, 2, lake.level, axis=1) for each in islands]
        yield GeoFeature(
            "lake", shapely.Polygon(turned(lake.outline), holes), {"height": round(lake.level, 3)}
        )
    for _, road in world.query(Road):
        yield GeoFeature(
            "road", shapely.linestrings(turned(road.course)), {"name": road.name, "width": road.width}
        )
    for _, plot in world.query(Plot):
        yield GeoFeature(
            "plot", shapely.Polygon(plot.outline, plot.holes), {"name": plot.name, "layer": plot.layer}
        )
    for _, each in world.query(Footprint):
        said = {
            "name": each.name,
            "mesh": each.mesh,
            "yaw": each.yaw,
            "scale": each.scale,
            "variant": each.variant,
        }
        yield GeoFeature("landmark", shapely.Polygon(turned(each.outline)), said)
    for _, town in world.query(Settlement):
        yield GeoFeature(
            "settlement", shapely.points(turned(town.position)), {"name": town.name, "radius": town.radius}
        )
    for site in find_sites(world, _SITES, region=region) if world.registry.criteria else ():
        scores = {
            name: round(score, 3)
            for name, score in {"score": site.score, **site.parts}.items()
            if score == score
        }
        yield GeoFeature("site", shapely.points(turned(site.position)), {**scores, "radius": site.radius})


def geojson_of(features: list[GeoFeature], about: dict[str, Any]) -> bytes:
    """In metres east, north and up, as a GIS draws them. Rings wind as RFC 7946 asks."""
    import shapely

    def northward(geometry: Any) -> Any:
        geometry = shapely.transform(
            geometry, lambda at: np.round(at * (1, -1, 1)[: at.shape[1]], 3) + 0.0, include_z=geometry.has_z
        )
        return shapely.geometry.polygon.orient(geometry) if geometry.geom_type == "Polygon" else geometry

    members = [
        {
            "type": "GeoFeature",
            "properties": {**each.properties, "kind": each.kind},
            "geometry": shapely.geometry.mapping(northward(each.geometry)),
        }
        for each in features
    ]
    return as_json(
        {"type": "FeatureCollection", "headwater": {**about, "axes": OWN_AXES}, "features": members}, None
    )
