"""Find summits, passes, capes, springs, waterfalls, gorges and lakes. Each is settled on the final mesh."""

from collections.abc import Iterator

import numpy as np

import headwater as hw
from headwater.plugins.optional.places.survey import RING, Spot, Survey, spread, square

_WALKABLE = 0.6  # the steepest gradient of the survey that a way to a pass may have


def landforms(survey: Survey) -> Iterator[Spot]:
    for find in (_summits, _passes, _capes, _springs, _waterfalls, _gorges, _lakes):
        yield from find(survey)


def _summits(survey: Survey) -> Iterator[Spot]:
    height = survey.height
    relief = height - np.maximum(survey.around(height, 350, np.min), survey.sea)
    tops = (height == survey.around(height, 250, np.max)) & (relief > 35) & survey.own
    ring = survey.at(survey.xz[tops][:, None] + 150 * RING).height.reshape(-1, len(RING))
    tops[tops] = np.median(ring, axis=1) < height[tops] - 12  # a tableland's highest point is no summit
    for index in spread(survey.xz[tops], height[tops], 1000, 24):
        top = survey.xz[tops][index]
        while True:  # climb until nothing within 60 m is higher
            points = (top + square(60, 3)).reshape(-1, 2)
            heights = survey.ground(points)
            if heights.max() <= heights[len(points) // 2]:
                break
            top = points[heights.argmax()]
        points = (top + square(3, 0.5)).reshape(-1, 2)
        yield Spot("summit", survey.on_ground(points[survey.ground(points).argmax()]))


def _passes(survey: Survey) -> Iterator[Spot]:
    points = survey.xz[_reachable(survey) & (survey.height > survey.sea + 60) & survey.own]
    if not len(points):
        return
    rise = survey.at(points[:, None] + 150 * RING).height.reshape(-1, 16) - survey.at(points).height[:, None]
    # A saddle has high ground on two opposite sides, and low ground between those.
    walls, ways = np.minimum(rise, np.roll(rise, 8, 1)), -np.maximum(rise, np.roll(rise, 8, 1))
    depth = np.minimum(walls, np.roll(ways, 4, 1))
    saddles = np.flatnonzero(depth.max(axis=1) > 9)
    for index in saddles[spread(points[saddles], depth[saddles].max(axis=1), 900, 10)]:
        along = RING[depth[index].argmax()]
        offsets = square(64, 4)
        grid = points[index] + offsets[..., 1:] * along + offsets[..., :1] * (-along[1], along[0])
        heights = survey.ground(grid)
        row = heights.max(axis=1).argmin()  # the lowest point of the crest
        column = heights[row].argmax()
        higher = survey.ground(grid[row, column] + 150 * RING) > heights[row, column]
        if (
            0 < min(row, column) <= max(row, column) < len(grid) - 1
            and (higher != np.roll(higher, 1)).sum() >= 4
        ):
            yield Spot("pass", survey.on_ground(grid[row, column]))


def _reachable(survey: Survey) -> np.ndarray:
    """Return where gentle ground leads to from the lowland."""
    gentle = survey.gradient < _WALKABLE
    reached, count = gentle & (survey.height < survey.height.clip(survey.sea).min() + 20), 0
    while count != (count := int(reached.sum())):
        for _ in range(8):
            reached[1:] |= reached[:-1] & gentle[1:]
            reached[:-1] |= reached[1:] & gentle[:-1]
            reached[:, 1:] |= reached[:, :-1] & gentle[:, 1:]
            reached[:, :-1] |= reached[:, 1:] & gentle[:, :-1]
    return reached  # type: ignore[no-any-return]


def _capes(survey: Survey) -> Iterator[Spot]:
    dry = survey.height > survey.sea + 0.5
    near, far = (survey.around(dry.astype(np.int32), reach, np.sum) for reach in (300, 800))
    full = survey.around(np.ones(dry.shape, np.int32), 300, np.sum)
    tips = (
        dry & survey.own & (near < 0.3 * full) & (far > 0.8 * full)
    )  # with more land behind it than an islet has
    ring = survey.at(survey.xz[tips][:, None] + 300 * RING).height.reshape(-1, len(RING))
    tips[tips] = (ring < survey.sea).mean(axis=1) > 0.65
    for index in spread(survey.xz[tips], -near[tips], 1500, 10):
        points = (survey.xz[tips][index] + square(24, 4)).reshape(-1, 2)
        if (heights := survey.ground(points)).max() > survey.sea + 0.3:
            yield Spot("cape", survey.on_ground(points[heights.argmax()]), 60.0)


def _springs(survey: Survey) -> Iterator[Spot]:
    """Yield the sources of the main rivers, which have a path."""
    rivers = [river for river in survey.rivers if river.main]
    sources = np.reshape([river.course[0] for river in rivers], (-1, 3))
    for index in spread(sources[:, ::2], np.array([river.length for river in rivers]), 400, 16):
        yield Spot("spring", tuple(sources[index].tolist()), river=rivers[index].name)


def _waterfalls(survey: Survey) -> Iterator[Spot]:
    """Yield the highest falls over walls, and the torrents that are steeper than 45°."""
    rows = [np.zeros((0, 5))]
    for number, river in enumerate(survey.rivers):
        drops = river.course[:-3, 1] - river.course[3:, 1]
        steep = drops > hw.geometry.lengths((river.course[:-3] - river.course[3:])[:, ::2])
        cascades = np.column_stack([river.course[1:-2], drops / 2])[steep]
        rows.append(np.insert(np.vstack([river.falls[river.falls[:, 3] > 3], cascades]), 4, number, axis=1))
    falls = np.vstack(rows)
    for x, y, z, _, number in falls[spread(falls[:, [0, 2]], falls[:, 3], 700, 12)].tolist():
        yield Spot("waterfall", (x, y, z), 50.0, survey.rivers[int(number)].name)


def _gorges(survey: Survey) -> Iterator[Spot]:
    rows = [np.zeros((0, 7))]
    for number, river in enumerate(survey.rivers):
        across = hw.geometry.right_normals(river.course[:, ::2])
        rows.append(np.column_stack([river.course, across, river.width, river.width * 0 + number])[20:-5:8])
    points = np.vstack(rows)
    sides = points[:, None, [0, 2]] + points[:, None, 3:5] * [[70], [-70]]
    depth = survey.at(sides).height.reshape(-1, 2).min(axis=1) - points[:, 1]
    deep = np.flatnonzero(depth > 35)
    for index in deep[spread(points[deep][:, [0, 2]], (depth + 3 * points[:, 5])[deep], 1400, 6)]:
        if survey.ground(sides[index]).min() > points[index, 1] + 30:
            yield Spot(
                "gorge", tuple(points[index, :3].tolist()), 60.0, survey.rivers[int(points[index, 6])].name
            )


def _lakes(survey: Survey) -> Iterator[Spot]:
    for lake in sorted(survey.terrain.marks(hw.Lake), key=lambda lake: -len(lake.outline))[:8]:
        if not lake.pool:
            shore = lake.outline[:, ::2]
            points = (shore + shore[::-1])[:: max(len(shore) // 24, 1)] / 2
            points = np.vstack([shore.mean(axis=0).round(), points])
            water = survey.terrain.sample(*points.T)
            if (wet := np.flatnonzero((water.water_kind == "lake") & (water.water_depth > 0.8))).size:
                x, z = points[wet[hw.geometry.lengths(points[wet] - points[0]).argmin()]].tolist()
                yield Spot(
                    "lake",
                    (x, lake.level, z),
                    round(float(np.median(hw.geometry.lengths(shore - (x, z))))) + 20,
                )
