"""Wind paths through the playable area, plant the parcels between them, and let the guests in."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

import headwater as hw

_SMALLEST, _LARGEST_ORCHARD, _LARGEST_BED = 150.0, 16_000.0, 2500.0  # square metres
_BORDER, _BORDER_EVERY = (17, 5.0), 45  # a bed's length in points of 2 m, and its width; points between beds
_MAX_STOPS = 10
_SLOPES = 8, 12  # degrees, where paths meet. The second is for a park with few level places.


@dataclass
class Parkland:
    paths: bool = False
    spacing: Annotated[hw.Number, Ge(40), Le(2000)] = 105.0  # the least between the places that they join
    width: Annotated[hw.Number, Ge(1), Le(20)] = 3.6
    guests: Annotated[hw.Count, Le(100_000)] = 0


def parkland(planning: hw.Planning) -> list[Any]:
    import shapely

    settings, random = planning.resource(Parkland), planning.rng()
    areas = [each for each in planning.shapes if isinstance(each, hw.shapes.Playable)]
    if not settings.paths or not areas:
        return []
    outline, *holes = (curve.xz for curve in areas[0].curves())
    area, start = shapely.make_valid(shapely.Polygon(outline, holes)), np.array(planning.terrain.start[::2])
    inner = area.buffer(-settings.spacing / 3)
    for slope in _SLOPES:
        sites = hw.find_sites(
            planning,
            200,
            1.5 * settings.width,
            spacing=settings.spacing,
            max_slope=slope,
            where=lambda at: shapely.contains_xy(inner, at.x, at.z),
        )
        if len(sites) * settings.spacing**2 > 0.65 * inner.area:
            break
    places = np.reshape([site.position[::2] for site in sites], (-1, 2))
    places = places[hw.geometry.lengths(places - start) > settings.spacing / 2]
    places = np.vstack([places, start]) if shapely.contains_xy(area, *start) else places
    if len(places) < 2:
        return []
    network = hw.plan_roads(planning, places, width=settings.width, loops=1, name="path")
    lines = [way.points for way in network if isinstance(way, hw.shapes.Road)]
    if not lines:
        return []
    paved = shapely.buffer(shapely.MultiLineString(lines), settings.width / 2 + 0.5, quad_segs=2)
    parcels = shapely.get_parts(shapely.simplify(shapely.difference(area, paved), 0.4))
    parcels = [each for each in parcels if each.area > _SMALLEST]
    plots = [_planted(each, each.distance(area.boundary) < 1, random) for each in parcels]
    shapes = [*plots, *_borders(planning, lines, settings.width, paved), *network]
    if settings.guests:
        stops = _farthest_points(places[shapely.dwithin(paved, shapely.points(places), 1)])
        shapes.append(hw.shapes.Crowd(stops, settings.guests))
    return shapes


def _planted(parcel: Any, outer: bool, random: np.random.Generator) -> Any:
    """Return a parcel's plot, with a layer that suits its size. An `outer` parcel stays wild."""
    import shapely

    orchards = ["orchard"] * 2 * (parcel.area < _LARGEST_ORCHARD)
    choices = ["grass"] if outer else ["lawn", "lawn", "grass", *orchards]
    layer = "flowerbed" if parcel.area < _LARGEST_BED else choices[int(random.random() * len(choices))]
    outline, *holes = (np.round(shapely.get_coordinates(ring), 3) for ring in shapely.get_rings(parcel))
    return hw.shapes.Plot(outline, layer, holes=tuple(holes), name="parcel")


def _borders(planning: hw.Planning, lines: list[Any], width: float, paved: Any) -> list[Any]:
    """Return the flowerbeds beside the paths."""
    import shapely

    beds, (count, depth) = [], _BORDER
    profile = np.sqrt(1 - (np.arange(count)[:, None] * (2 / (count - 1)) - 1) ** 2) * 0.8 + 0.2
    for line in (hw.geometry.resample(line, 2.0) for line in lines):
        for n, first in enumerate(range(6, len(line) - count - 6, _BORDER_EVERY)):
            along = line[first : first + count]
            out = hw.geometry.right_normals(line)[first : first + count] * (-1) ** n
            inner = along + out * (width / 2 + 1)
            outline = np.round(np.vstack([inner, (inner + out * depth * profile)[::-1]]), 2)
            land, bed = planning.estimate(*outline.T), shapely.polygons(outline)
            fits = land.gradient.max() < 0.25 and land.height.min() > planning.terrain.sea_level + 0.8
            if fits and bed.is_valid and not bed.intersects(paved):
                beds.append(hw.shapes.Plot(outline, "flowerbed", name="border"))
    return beds


def _farthest_points(places: np.ndarray) -> np.ndarray:
    """Choose places by farthest-point sampling, starting from the last."""
    chosen = [len(places) - 1]
    while len(chosen) < min(_MAX_STOPS, len(places)):
        chosen.append(int(hw.geometry.lengths(places[:, None] - places[chosen]).min(axis=1).argmax()))
    return places[chosen]
