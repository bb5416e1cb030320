"""Give heights to the roads and landmarks that take theirs from the land.

It happens once the water is planned, so that one beside a river stands on its bank, and moves no river.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.geometry.polylines import lengths, smoothed
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.curves import Curve, Profile
from headwater.world.terrain.shapes.distances import GRADE, LEVEL, VALUE
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.table import road_curve, values_along

Beneath = Callable[[slice, int], Float64Array]
"""A function of some of the places that were surveyed, and a shape's index, for the heights under that shape.

It returns two rows, both free of detail: the ground with its walls, and with none.
"""

_CAUSEWAY = 1.2  # metres above the sea
_CROSS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])


def grade_shapes(shaper: Shaper, settings: Settings, survey: Callable[[Float64Array], Beneath]) -> None:
    """Write the heights of the roads and landmarks that follow the land into the shaper's table.

    `survey` is given all the rows (x, z) at which they will read it.
    """
    rows, shapes, jobs, places = shaper.table.rows, shaper.shapes, list[tuple[int, int, Any]](), list[Any]()
    for index, shape in enumerate(shapes[shaper.graded :], shaper.graded):
        detail: Any = None
        if isinstance(shape, kinds.Road) and shape.height is None:
            own = (detail := road_curve(shape, settings.cell_size)).xz.tolist()
        elif isinstance(shape, kinds.Landmark) and shape.stance == "lean":
            detail = float(lengths(shape.outline() - shape.position).mean())
            own = (shape.position + detail * _CROSS).tolist()
        elif isinstance(shape, kinds.Landmark) and shape.height is None:
            own = [shape.position]
        else:
            continue
        jobs.append((index, len(places), detail))
        places += own
    if not jobs:
        return
    beneath = survey(np.array(places))
    # A run of landmarks that leave the ground alone is read at once.
    for is_free, group in itertools.groupby(
        jobs, lambda job: getattr(shapes[job[0]], "stance", "") == "free"
    ):
        for run in _unbroken(list(group)) if is_free else ():
            rows["height"][[job[0] for job in run]] = beneath(slice(run[0][1], run[-1][1] + 1), run[0][0])[0]
        for index, first, detail in () if is_free else group:
            shape, row = shapes[index], rows[index]
            if isinstance(detail, Curve):
                land = beneath(slice(first, first + len(detail.xz)), index)[1]
                heights = graded(
                    np.maximum(land, settings.sea_level + _CAUSEWAY), detail.along * shape.max_gradient
                )
                values = values_along(detail, Profile(detail.along, heights))
                shaper.table.segments[row["first"] : row["stop"], VALUE:], row["op"] = values, GRADE
                continue
            found = beneath(slice(first, first + (len(_CROSS) if detail else 1)), index)
            row["op"], row["height"] = LEVEL, found[0, 0] if shape.height is None else shape.height
            if detail:
                _, east, west, south, north = found[1]
                row["tilt"][2:] = (east - west) / (2 * detail), (south - north) / (2 * detail)


def _unbroken(jobs: list[Any]) -> Iterator[list[Any]]:
    """Split jobs wherever another shape lies between two, since that may have moved the ground."""
    for _, run in itertools.groupby(enumerate(jobs), lambda pair: pair[1][0] - pair[0]):
        yield [job for _, job in run]


def point_by_point(
    under: Callable[[float, float, int], tuple[float, float]], places: Float64Array
) -> Beneath:
    """Survey ground that is read one place at a time."""
    return lambda some, index: np.array([under(x, z, index) for x, z in places[some].tolist()]).T


def graded(land: Float64Array, allowed: Float64Array) -> Float64Array:
    """Return heights halfway between all cutting and all fill. `allowed` is the most rise to each point."""

    def all_cutting(heights: Float64Array) -> Float64Array:
        forward = np.minimum.accumulate(heights - allowed) + allowed
        return np.minimum.accumulate((forward + allowed)[::-1])[::-1] - allowed

    land = smoothed(land, 1)
    return smoothed((all_cutting(land) - all_cutting(-land)) / 2, 1)
