"""Find lakes in closed basins, and pools for sources."""

from typing import NamedTuple

import contourpy
import numpy as np

from headwater.arrays import Float64Array
from headwater.world.geometry.polylines import arc_lengths, encloses, lengths, resampled, smoothed
from headwater.world.terrain.rivers.drainage import Drainage, label_regions
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond

_SHALLOWEST = 1.5  # metres from a basin's floor to its rim
_GRID = 56  # points along each side of the ground that is read round a basin
_BELOW_RIM = (0.05, 0.2, 0.4, 0.6)  # shares of its depth to try, since the graph may miss a gap in the rim
_LEAST_SHORE = 60  # steps of `Gauge.pitch`
_EDGE_MARGIN = 24.0  # steps between the world's edge and a basin's nodes
_LOWEST_SHARE = 0.05  # of the land, which is flooded in a world with no sea
_DEEPEST = 5.0
_POOL_RADIUS, _POOL_DEPTH, _POOL_CUT = 2.1, 1.0, 3.5  # in steps; in metres; in metres
_ROTATION = 0.96, 0.28  # the cosine and sine of a 22nd of a circle, nearly
_POOL_SIDES = 22


class Basin(NamedTuple):
    """A connected group of nodes that could hold a lake."""

    pit: int  # its lowest node
    depth: float
    places: Float64Array  # of its nodes


def closed_basins(survey: Survey, drainage: Drainage) -> list[Basin]:
    """Return the basins that have no outlet, largest first."""
    return _basins(survey, drainage.filled - survey.nodes.height, _SHALLOWEST)


def lowest_ground(survey: Survey) -> list[Basin]:
    """Return the patches of lowest land, away from the world's edge, as basins, largest first."""
    height, (low, high) = survey.nodes.height, survey.inset(_EDGE_MARGIN)
    inside = ((survey.nodes.xz > low) & (survey.nodes.xz < high)).all(axis=1)
    return _basins(survey, (np.sort(height)[int(height.size * _LOWEST_SHARE)] - height) * inside, 0.0)


def _basins(survey: Survey, depth: Float64Array, shallowest: float) -> list[Basin]:
    group = label_regions(depth > 0.2, survey.nodes.columns)
    order = np.argsort(group, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(group))[:-1])[1:]
    basins = [
        Basin(int(nodes[depth[nodes].argmax()]), float(depth[nodes].max()), survey.nodes.xz[nodes])
        for nodes in members
        if len(nodes) > 1
    ]
    deep = [basin for basin in basins if basin.depth > shallowest]
    return sorted(deep, key=lambda basin: -len(basin.places))


def lake_in(survey: Survey, basin: Basin, dammed: bool = False) -> Pond | None:
    """Return a lake whose shore is a closed contour round the basin's pit, so that the ground holds it.

    If `dammed`, a bank closes it wherever the contour does not, as at the world's edge.
    """
    pit, pitch = survey.nodes.xz[basin.pit][None], survey.gauge.pitch
    margin, bounds = 2 * survey.lattice.spacing, survey.inset(_EDGE_MARGIN / 3)
    low = np.maximum(basin.places.min(axis=0) - margin, bounds[0])
    high = np.minimum(basin.places.max(axis=0) + margin, bounds[1])
    x, z = (low + np.arange(_GRID)[:, None] / (_GRID - 1) * (high - low)).T
    heights = survey.heights(np.stack(np.meshgrid(x, z), axis=-1))
    if dammed:
        heights[[0, -1]] = heights[:, [0, -1]] = heights.max() + basin.depth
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
        return Pond(np.vstack([shore, shore[:1]]), floor, 0.0, min(basin.depth * (1 - share) + 1, _DEEPEST))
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
