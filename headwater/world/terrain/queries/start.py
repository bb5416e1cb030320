"""Choose the start point: where a player begins, and which way they face."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.grids import Samples
from headwater.world.geometry.polylines import lengths
from headwater.world.geometry.view import yaw_towards
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.edits.revision import UNEDITED
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.provinces.store import Provinces
from headwater.world.terrain.queries.sampling import sample_ground, water_level_at
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.stages.shapes import BroadHeight, ShapeEntities
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import main_streams

_SEARCH_POINTS = 96  # along each side, where there is no river to begin by
_SEARCH_REACH = 6000.0  # metres from the origin
_CANDIDATES, _CRAGGY = 48, 6  # and how many times as many where the fields do not show all of the ground
_OUTLOOK = 100.0  # metres of the wrong height that an `outlook` of 1 makes up for
_LANDMARK = 30.0, 250.0  # metres: how near and how far one may be, to be faced
_LEVEL_ENOUGH = 0.97  # the normal's upward part
_NEAR_GROUND = np.array([40.0, 80.0, 140.0, 220.0, 320.0])  # metres; what would block a view
_FAR_GROUND = np.array([700.0, 1000.0, 1400.0, 1900.0, 2500.0])  # what would make one
_FINE_VIEW = 0.15  # the gradient from the eye to the skyline
_UPSTREAM = 9  # points of a course between the start and the water that it faces
_HEADINGS = np.array([(x, z) for x in range(-3, 4) for z in range(-3, 4) if 3 in (abs(x), abs(z))], float)


class StartPoint(NamedTuple):
    """Where a player begins, and the way that they face."""

    position: tuple[float, float, float]
    yaw: float


def find_start(provider: ChunkProvider) -> StartPoint:
    """Return the recipe's `start` and `start_yaw`, choosing the best for either that it leaves out."""
    settings = provider.parts[Settings]
    if settings.start is None and provider.provinces:
        found = _in_first_province(provider, provider.provinces)
    elif settings.start is None:
        found = _best_place(provider)
    else:
        (x, z), y = settings.start, float(sample_ground(provider, np.array([settings.start]).T.copy())[0, 0])
        if np.isnan(y):
            bounds = provider.grid.bounds
            raise HeadwaterError(f"start is [{x:g}, {z:g}], which is outside the world's bounds {bounds}")
        found = StartPoint((x, y, z), best_view(provider, (x, y, z)))
    return found if settings.start_yaw is None else found._replace(yaw=settings.start_yaw)


def _in_first_province(provider: ChunkProvider, provinces: Provinces) -> StartPoint:
    start = provinces.get(provinces.layout.first).start
    assert start
    x, z, yaw = start
    return StartPoint((x, float(sample_ground(provider, np.array([[x], [z]]))[0, 0]), z), yaw)


def _best_place(provider: ChunkProvider) -> StartPoint:
    """Find dry, level ground with a view, on a river's path if there is one; or else the flattest."""
    search = _beside_rivers if provider.waters[0].plan.trails else _anywhere
    places, headings, scores = search(provider)
    scores = scores - 1e7 * ~provider.grid.owns(places.T)
    best, chosen, flattest = np.argsort(-scores, kind="stable"), 0, -1.0
    for index in best[: _CANDIDATES * (_CRAGGY if provider.parts[Mesher].overhangs else 1)].tolist():
        if (flatness := _flatness(provider, *places[index])) > flattest:
            chosen, flattest = index, flatness
        if flattest > _LEVEL_ENOUGH:
            break
    (x, z), heading = places[chosen].tolist(), headings[chosen]
    y = float(sample_ground(provider, np.array([[x], [z]]))[0, 0])
    return StartPoint((x, y, z), yaw_towards(*heading) if heading.any() else best_view(provider, (x, y, z)))


def best_view(provider: ChunkProvider, position: tuple[float, float, float]) -> float:
    """Return the yaw from `position` to a nearby landmark, or else to the finest skyline."""
    footprints = provider.parts[ShapeEntities].footprints.values()
    offsets = np.array([each.position[::2] for each in footprints]).reshape(-1, 2) - position[::2]
    if len(offsets) and _LANDMARK[0] < lengths(nearest := offsets[lengths(offsets).argmin()]) < _LANDMARK[1]:
        return yaw_towards(*nearest)
    places = np.tile(position[::2], (len(_HEADINGS), 1))
    scores = _view_score(provider, places, np.full(len(places), position[1]), _HEADINGS)
    return yaw_towards(*_HEADINGS[scores.argmax()])


def _view_score(
    provider: ChunkProvider, places: Float64Array, heights: Float64Array, headings: Float64Array
) -> Float64Array:
    """Score views, up to 1, by how well high ground shows in the distance over open ground near by."""
    away = np.concatenate([_NEAR_GROUND, _FAR_GROUND])
    ahead = places[:, None] + (headings / lengths(headings)[:, None])[:, None] * away[:, None]
    ahead = np.clip(ahead, *np.reshape(provider.grid.bounds, (2, 2)))
    ground = provider.parts[BroadHeight].at(ahead.reshape(-1, 2).T.copy()).reshape(len(places), -1)
    near, far = np.split((ground - heights[:, None]) / away, 2, axis=1)
    return (np.minimum(far.max(axis=1), _FINE_VIEW) - 1.5 * np.maximum(near.max(axis=1), 0)) / _FINE_VIEW  # type: ignore[no-any-return]


def _beside_rivers(provider: ChunkProvider) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Return places on river paths, upstream headings, and scores for width, a fall and a high source."""
    plan, found = provider.parts[WaterNetwork].plan, []
    for stream, trail in zip(main_streams(plan.waters), plan.trails, strict=True):
        on_trail = np.arange(min(_UPSTREAM, len(trail.xz) - 1), len(trail.xz), 2)
        beside = 2 * on_trail
        faced = np.maximum(beside - _UPSTREAM, 0)
        places, floor = trail.xz[on_trail], trail.floor[on_trail]
        headings = stream.xz[faced] - places
        drop = stream.level[faced] - stream.level[np.maximum(beside - 3, 0)]
        score = _view_score(provider, places, floor, headings) + 0.5 * ((drop > 1.2) & (drop < 4))
        width_score = np.minimum(stream.half_width[beside] / 12, 0.5)
        score += width_score + np.minimum(stream.level[0] - floor, 150) / 300
        found.append((places, headings, score - np.maximum(lengths(places - stream.xz[beside]) - 30, 0)))
    return tuple(map(np.concatenate, zip(*found, strict=True)))  # type: ignore[return-value]


def _anywhere(provider: ChunkProvider) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Return places scored for middling height, nearness to the playable middle, and the `outlook` field."""
    low, high = np.reshape(provider.parts[Shaper].playable(provider.grid.bounds), (2, 2))
    middle = (low + high) / 2 if np.isfinite(low).all() else np.zeros(2)
    reach_x, reach_z = np.minimum(0.95 * (high - low) / 2, _SEARCH_REACH)
    spacing = 2 * max(reach_x, reach_z) / _SEARCH_POINTS
    i, j = int(reach_x / spacing), int(reach_z / spacing)
    lattice = Samples(spacing, 0.0, middle[0], middle[1], -i, -j, 2 * i + 1, 2 * j + 1)
    places = provider.parts[Mesher].points_on_ground(lattice, _SEARCH_POINTS**2)
    height = provider.parts[BroadHeight].at(places) - provider.sea_level
    water, near = provider.parts[WaterNetwork], 4 * provider.grid.cell_size
    height[np.minimum(water.lake_distance(places, near), water.river_distance(places, near)) < near] = 0
    lowland = np.median(height[height > 0]) if (height > 0).any() else 0.0
    score = np.where(height > 1, -abs(height - lowland), height - 1e6) - lengths(places.T - middle) / 300
    outlook = provider.parts[Climate].field("outlook", places)
    score += _OUTLOOK * outlook - 1e7 * provider.parts[Shaper].is_out_of_play(places)
    return places.T, np.zeros_like(places.T), score


def _flatness(provider: ChunkProvider, x: float, z: float) -> float:
    """Return the lowest normal's y round a point; less if there is a step, and 0 if it is wet or claimed."""
    found = sample_ground(provider, np.array([[x, x - 1, x + 1, x, x], [z, z, z, z - 1, z + 1]]))
    level = np.nan_to_num(found[:, 2].min() / max(2 * np.ptp(found[:, 0]), 1))
    claim = UNEDITED.claim_distance(provider.parts[Shaper], lambda: np.array([[x], [z]]), (x, z, x, z))
    free = claim is None or claim[0] > 1
    return float(level) if free and found[0, 0] > water_level_at(provider, x, z) else 0.0
