"""Build things for a walker to find, each where it makes sense, and most where there is nothing else."""

from collections.abc import Iterator

import numpy as np

import headwater as hw
from headwater.plugins.optional.places.survey import Spot, Survey, spread

_NEAR_ENOUGH, _LEFT_OVER = 930.0, 0.03  # metres to a place; the share of the land that may be further
_MOST, _PER_SQUARE_KM = 60, 1.0  # monuments; and places of any kind, at least
_MESHES = {
    "ruin": "ruined_tower",
    "arch": "kit.arch",
    "standing stones": "standing_stones",
    "great tree": "kit.great_tree",
    "cairn": "cairn",
}
_MILL_FOOTPRINT = [(-5.2, -4), (5.2, -4), (5.2, 3), (-5.2, 3)]


def monuments(survey: Survey, found: list[Spot]) -> Iterator[Spot]:
    mills = list(_mills(survey))
    yield from mills
    dry, random = (survey.height > survey.sea) & survey.own, survey.planning.rng("monuments")
    points, fitness = survey.xz[dry], {kind: grid[dry] for kind, grid in _fitness(survey).items()}
    gaps, counts = np.full(len(points), 4 * _NEAR_ENOUGH), dict.fromkeys(fitness, 0)
    for spot in (*found, *mills):
        gaps = np.minimum(gaps, hw.geometry.lengths(points - spot.position[::2]))
    wanted = _PER_SQUARE_KM * len(points) * survey.pitch**2 / 1e6 - len(found) - len(mills)
    for placed in range(_MOST if len(points) else 0):
        missing = [
            kind for kind, count in counts.items() if not count and (fitness[kind] * (gaps > 250)).any()
        ]
        if not missing and (gaps > _NEAR_ENOUGH).mean() < _LEFT_OVER and placed >= wanted:
            break
        scores = {
            kind: fitness[kind] * gaps * (gaps > 250) / (1 + counts[kind] / 12) for kind in missing or counts
        }
        kind = max(scores, key=lambda each: scores[each].max())
        if not scores[kind].any():
            break
        at = points[scores[kind].argmax()]
        landmark = hw.shapes.Landmark(_MESHES[kind], at.tolist(), yaw=int(360 * random.random()))
        counts[kind], gaps = counts[kind] + 1, np.minimum(gaps, hw.geometry.lengths(points - at))
        yield Spot(kind, survey.on_ground(at), 35.0, landmark=landmark)


def _fitness(survey: Survey) -> dict[str, np.ndarray]:
    """Return a grid for each kind: 0 where it cannot stand, and about 1 where it belongs."""
    height, gradient = survey.height - survey.sea, survey.gradient
    water, rise = survey.grid(survey.estimate.water_distance), survey.grid(survey.estimate.prominence)
    free = (height > 1.5) & (water > 60)
    free[[0, -1]] = free[:, [0, -1]] = False
    claimed = np.zeros_like(free)
    claimed[free] = survey.at(survey.xz[free]).claim_distance < 15.9
    free &= ~survey.around(claimed, 60, np.max)
    coastal = survey.around(height, 100, np.min) < 0
    spur = (rise > 5) & (survey.around(height, 400, np.max) > height + 30)
    return {
        "ruin": free * spur * (gradient < 0.3) * 1.2,
        "arch": free * (coastal | (survey.around(gradient, 64, np.max) > 0.8)) * (gradient < 0.25) * 0.9,
        "standing stones": free * (gradient < 0.07) * (rise > 0) * 1.0,
        "great tree": free * (gradient < 0.14) * (height < 250) * 0.95,
        "cairn": free * (gradient < 0.5) * (rise > 1) * np.where(height > 150, 0.95, 0.6),
    }


def _mills(survey: Survey) -> Iterator[Spot]:
    """Yield mills on straight reaches of the main rivers near settlements, across the water from the path."""
    towns = np.reshape([town.position[::2] for town in survey.terrain.marks(hw.Settlement)], (-1, 2))
    rows, names = [np.zeros((0, 6))], []
    for river in survey.rivers if len(towns) else ():
        if river.trail is not None and len(river.course) > 60:
            line, at = river.course[:, ::2], np.arange(20, len(river.course) - 20, 6)
            across = hw.geometry.right_normals(line)
            straight = (across[at - 4] * across[at + 4]).sum(axis=1) > 0.985
            level = river.course[at - 4, 1] - river.course[at + 4, 1] < 0.8
            at = at[straight & level & (river.width[at] > 5) & (river.course[at, 1] > survey.sea + 1)]
            path = river.trail[hw.geometry.lengths(river.trail[:, ::2] - line[at, None]).argmin(axis=1), ::2]
            out = across[at] * -np.sign(((path - line[at]) * across[at]).sum(axis=1, keepdims=True))
            sites = line[at] + out * (river.width[at, None] / 2 + 3.2)
            gaps = hw.geometry.lengths(sites[:, None] - towns).min(axis=1)
            rows.append(np.column_stack([sites, out, river.course[at, 1], gaps]))
            names += [river.name] * len(at)
    sites = np.vstack(rows)
    behind = survey.at(sites[:, :2] + 6 * sites[:, 2:4])
    sound = np.flatnonzero(
        (sites[:, 5] > 150) & (behind.claim_distance > 15.9) & (behind.bank_distance > 8.5)
    )
    for index in sound[spread(sites[sound, :2], -sites[sound, 5], 3000, 3)]:
        x, z, east, south, level, _ = sites[index].tolist()
        yaw = round(hw.geometry.yaw_towards(east, south), 2)
        mill = hw.shapes.Landmark(
            "mill", (x, z), yaw=yaw, height=level + 0.6, footprint=_MILL_FOOTPRINT, falloff=5
        )
        yield Spot("mill", (x, level + 0.6, z), 35.0, names[index], mill)
