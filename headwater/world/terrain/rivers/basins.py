"""Find lakes in closed basins, and pools for sources."""

from typing import NamedTuple

import contourpy
import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.geometry.polylines import arc_lengths, encloses, lengths, resampled, smoothed
from headwater.world.geometry.regions import label_regions
from headwater.world.terrain.rivers.drainage import Drainage
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond

_SHALLOWEST = 1.5  # metres from a basin's floor to its rim
_GRID = 56  # points along each side of the ground that is read round a basin
_BELOW_RIM = (0.05, 0.2, 0.4, 0.6)  # shares of its depth to try, since the graph may miss a gap in the rim
_LEAST_SHORE = 60  # steps of `Gauge.pitch`
_EDGE_MARGIN = 8.0  # steps between the world's edge and a lake
_DEEPEST = 5.0
_POOL_RADIUS, _POOL_DEPTH, _POOL_CUT = 2.1, 1.0, 3.5  # in steps; in metres; in metres
_ROTATION = 0.96, 0.28  # the cosine and sine of a 22nd of a circle, nearly
_POOL_SIDES = 22


class Basin(NamedTuple):
    """A connected group of nodes that could hold a lake."""

    pit: int  # its lowest node
    depth: float
    nodes: Int64Array
    places: Float64Array  # of those


def closed_basins(survey: Survey, drainage: Drainage) -> list[Basin]:
    """Return the basins that have no outlet, largest first."""
    depth = drainage.filled - survey.nodes.height
    group = label_regions(depth > 0.2, survey.nodes.columns)
    order = np.argsort(group, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(group))[:-1])[1:]
    basins = [
        Basin(int(nodes[depth[nodes].argmax()]), float(depth[nodes].max()), nodes, survey.nodes.xz[nodes])
        for nodes in members
        if len(nodes) > 1
    ]
    deep = [basin for basin in basins if basin.depth > _SHALLOWEST]
    return sorted(deep, key=lambda basin: -len(basin.places))


def bottom_of(survey: Survey, basin: Basin, depth: float) -> Basin:
    """Return the lowest `depth` metres of a basin."""
    low = survey.nodes.height[basin.nodes] < survey.nodes.height[basin.pit] + depth
    return Basin(basin.pit, depth, basin.nodes[low], basin.places[low])


def lake_in(survey: Survey, basin: Basin) -> Pond | None:
    """Return a lake whose shore is a closed contour round the basin's pit, so that the ground holds it."""
    pit, pitch = survey.nodes.xz[basin.pit][None], survey.gauge.pitch
    margin, bounds = 2 * survey.lattice.spacing, survey.inset(_EDGE_MARGIN)
    low = np.maximum(basin.places.min(axis=0) - margin, bounds[0])
    high = np.minimum(basin.places.max(axis=0) + margin, bounds[1])
    x, z = (low + np.arange(_GRID)[:, None] / (_GRID - 1) * (high - low)).T
    heights = survey.heights(np.stack(np.meshgrid(x, z), axis=-1))
    contours = contourpy.contour_generator(x, z, heights, line_type="Separate")
    for share in _BELOW_RIM:
        floor = float(survey.nodes.height[basin.pit] + basin.depth * (1 - share))
        lines = [np.asarray(line) for line in contours.lines(floor)]
        rings = [line for line in lines if (line[0] == line[-1]).all() and encloses(line, pit)[0]]
        if not rings or floor < survey.sea_level + 2 * survey.gauge.freeboard:
            continue
        shore = min(rings, key=len)
        if arc_lengths(shore)[-1] < _LEAST_SHORE * pitch:
            return None
        shore = smoothed(resampled(shore, pitch)[:-1], 3, closed=True)
        depth = min(basin.depth * (1 - share) + 1, _DEEPEST)
        return Pond(np.vstack([shore, shore[:1]]), floor, 0.0, depth, natural=survey.natural_lakes)
    return None


def pool_at(survey: Survey, centre: Float64Array) -> Pond | None:
    """Return a source pool, or None unless the ground is level enough for a small cut to hold it."""
    spokes = [(1.0, 0.0)]
    for _ in range(_POOL_SIDES - 1):
        x, z = spokes[-1]
        spokes.append((x * _ROTATION[0] - z * _ROTATION[1], x * _ROTATION[1] + z * _ROTATION[0]))
    radii = np.array([*spokes, spokes[0]])
    radii *= (_POOL_RADIUS * survey.gauge.pitch * (1 + 0.35 * survey.noise(radii * 0.45 + centre)))[:, None]
    rim = survey.heights(centre + radii * (1 + survey.gauge.floor / lengths(radii))[:, None])
    pool = Pond(centre + radii, float(rim.min()), 0.0, _POOL_DEPTH, pool=True)
    return pool if np.ptp(rim) <= _POOL_CUT else None
