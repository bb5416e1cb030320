"""Choose where the player begins: on a beach, a ridge, a lake's shore, a village's edge or in a gorge."""

from collections.abc import Callable

import numpy as np

import headwater as hw
from headwater.plugins.optional.places.survey import RING, Survey, spread, square

_NEAR_RIVER = 420.0  # metres
_CLEAR_OF_BORDERS = 2000.0  # metres, so that the first frame waits for few provinces
_RANGES = np.array([25.0, 50, 90, 140, 200, 300, 420, 600, 850, 1200, 1700, 2400, 3400])
_AFTERNOON_SUN = np.array([-0.92, 0.39])  # its direction on the map, at the hour when a world begins
_SUN_GRADIENT = 0.58
_MOST_CANDIDATES, _MOST_TRIES = 500, 20
_SCREENING = {
    "tree": 200.0,
    "bush": 6.0,
    "hedgerow": 6.0,
}  # the square metres of view that each hides

Scene = tuple[np.ndarray, np.ndarray | None]
"""Places to stand, as rows of (x, z), and perhaps what to face from each."""


def first_view(planning: hw.Planning) -> None:
    """Start in the first scene, in an order that the seed picks, that has a clear view."""
    if not planning.has_start or not (survey := Survey(planning)).rivers:
        return
    courses = np.vstack([river.course[::12, ::2] for river in survey.rivers])
    scenes: list[Callable[[Survey], Scene]] = [_gorge, _lake_shore, _ridge, _village_edge, _beach]
    seed = planning.seed if isinstance(planning.seed, int) else int(1e6 * planning.rng().random())
    for turn in range(len(scenes)):  # a run of seeds has each scene in turn, and pairs it with each form
        places, targets = scenes[(seed + seed // len(scenes) + turn) % len(scenes)](survey)
        kept = np.flatnonzero(planning.contains(places[:, 0], places[:, 1], _CLEAR_OF_BORDERS))
        kept = kept[:: len(kept) // _MOST_CANDIDATES + 1]
        kept = kept[hw.geometry.lengths(places[kept, None] - courses).min(axis=1) < _NEAR_RIVER]
        if not kept.size:
            continue
        places = places[kept]
        headings, scores = _views(survey, places, None if targets is None else targets[kept])
        for best in spread(places, scores, 30, _MOST_TRIES):
            if _is_clear(survey, places[best], headings[best]):
                planning.start_at(
                    places[best, 0], places[best, 1], round(hw.geometry.yaw_towards(*headings[best]), 2)
                )
                return


def _beach(survey: Survey) -> Scene:
    """Stand at the water's edge, and look along the shore and over it."""
    height = survey.height - survey.sea
    near = survey.xz[(height > 0) & (height < 1.5) & (survey.around(height, 40, np.min) < -0.4)][::3]
    ring = survey.at(near[:, None] + 40 * RING).height.reshape(-1, len(RING))
    seaward, steps = RING[ring.argmin(axis=1)], np.arange(0.0, 40.0, 2.0)
    wet = (
        survey.at(near[:, None] + seaward[:, None] * steps[:, None]).height.reshape(-1, len(steps))
        < survey.sea + 0.1
    )
    places = (near + seaward * steps[wet.argmax(axis=1), None])[wet.any(axis=1)]
    aside = (
        seaward[wet.any(axis=1), None]
        + np.array([[1.3], [-1.3]]) * (seaward[wet.any(axis=1), ::-1] * (1, -1))[:, None]
    )
    return places.repeat(2, axis=0), (places[:, None] + aside).reshape(-1, 2)


def _ridge(survey: Survey) -> Scene:
    rise = survey.grid(survey.estimate.prominence)
    return survey.xz[(rise > 7) & (survey.gradient < 0.5)], None


def _gorge(survey: Survey) -> Scene:
    trails = [river.trail for river in survey.rivers if river.trail is not None and len(river.trail) > 20]
    places, ahead = (
        np.vstack([np.zeros((0, 3)), *(t[part] for t in trails)]) for part in np.s_[16::3, :-16:3]
    )
    across = (ahead - places)[:, None, 2::-2] * (1, -1) * np.array([[1], [-1]])
    sides = places[:, None, ::2] + 110 * across / hw.geometry.lengths(across)[..., None]
    deep = survey.at(sides).height.reshape(-1, 2).min(axis=1) > places[:, 1] + 28
    return places[deep, ::2], ahead[deep, ::2]


def _lake_shore(survey: Survey) -> Scene:
    places, middles = [np.zeros((0, 2))], [np.zeros((0, 2))]
    for lake in survey.terrain.marks(hw.Lake):
        shore = lake.outline[::3, ::2]
        out = shore - (middle := np.median(shore, axis=0))
        if np.median(hw.geometry.lengths(out)) > 80:
            places.append(shore + 7 * out / hw.geometry.lengths(out)[:, None])
            middles.append(0 * shore + middle)
    return np.vstack(places), np.vstack(middles)


def _village_edge(survey: Survey) -> Scene:
    towns = np.reshape(
        [(*town.position[::2], town.radius) for town in survey.terrain.marks(hw.Settlement)], (-1, 1, 3)
    )
    places = towns[..., :2] + RING * (towns[..., 2:] + 8)
    return places.reshape(-1, 2), (0 * RING + towns[..., :2]).reshape(-1, 2)


def _views(survey: Survey, places: np.ndarray, targets: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the best heading from each place, and its score: for depth, a skyline, water and sunlight."""
    if targets is None:
        headings = RING + 0 * places[:, None]
    else:
        headings = ((targets - places) / hw.geometry.lengths(targets - places)[:, None])[:, None]
    eye = survey.at(places).height[:, None, None] + 2
    ahead = survey.at(places[:, None, None] + headings[:, :, None] * _RANGES[:, None])
    shape = (*headings.shape[:2], len(_RANGES))
    angles = (np.maximum(ahead.height, survey.sea).reshape(shape) - eye) / _RANGES
    seen = angles >= np.maximum.accumulate(angles, axis=2)
    skyline, blocked = angles[..., 6:].max(axis=2), angles[..., :4].max(axis=2)
    water = (seen & (ahead.water_distance.reshape(shape) < 20))[..., :6].sum(axis=2)
    scores = seen.mean(axis=2) + 7 * skyline.clip(-0.05, 0.2) - 6 * blocked.clip(0) + 0.3 * water.clip(0, 3)
    if targets is None:  # from a height, the ground should fall away across the whole view
        falling = -angles[..., :6].max(axis=2)
        scores += 9 * np.minimum(falling, np.minimum(np.roll(falling, 2, 1), np.roll(falling, -2, 1))).clip(
            -1, 0.2
        )
    scores -= 0.9 * (headings * _AFTERNOON_SUN).sum(axis=2).clip(0)
    sunward = survey.at(places[:, None] + _AFTERNOON_SUN * _RANGES[:, None]).height.reshape(len(places), -1)
    scores -= 2 * (sunward - eye[:, 0] > 0.8 * _SUN_GRADIENT * _RANGES).any(axis=1)[:, None]
    return headings[np.arange(len(places)), scores.argmax(axis=1)], scores.max(axis=1)


def _is_clear(survey: Survey, place: np.ndarray, heading: np.ndarray) -> bool:
    """Return whether a place is dry, level and free, with no bank or tree close in front of it."""
    under = survey.terrain.sample(*(place + square(1, 1).reshape(-1, 2)).T)
    if not (np.ptp(under.height) < 1.3 and under.water_depth.max() == 0):
        return False
    away = np.arange(3.0, 40.0, 3.0)
    if ((survey.ground(place + heading * away[:, None]) - under.height[4] - 1.6) / away).max() > 0.06:
        return False
    props = survey.terrain.instances(hw.geometry.expand_region((*place, *place), 70))
    hidden, nearest = 0.0, 9.0
    for rule in props:
        if area := _SCREENING.get(rule.partition(".")[0]):
            offsets = props[rule].positions[:, ::2] - place
            gaps, onward = hw.geometry.lengths(offsets), (offsets * heading).sum(axis=1)
            hidden += ((onward > 0.88 * gaps) * area / (gaps * gaps + 1)).sum()
            nearest = gaps.min(initial=nearest)
    return bool(hidden < 0.35 and nearest > 6 and survey.at(place).claim_distance > 1)
