"""Give heights to the roads and landmarks that take theirs from the land.

It happens once the water is planned, so that one beside a river stands on its bank, and moves no river.
"""

from collections.abc import Callable

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.geometry.polylines import lengths, smoothed
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.curves import Profile
from headwater.world.terrain.shapes.distances import GRADE, LEVEL, VALUE
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.table import road_curve, values_along

Beneath = Callable[[float, float, int], tuple[float, float]]
"""The ground at (x, z) under the shape of some index, free of detail: with its walls, and with none."""

_CAUSEWAY = 1.2  # metres above the sea


def settle(shaper: Shaper, settings: Settings, beneath: Beneath) -> None:
    for index, (shape, row) in enumerate(zip(shaper.shapes, shaper.table.rows, strict=True)):
        if isinstance(shape, kinds.Road) and shape.height is None:
            curve = road_curve(shape, settings.cell_size)
            land = np.array([beneath(x, z, index)[1] for x, z in curve.xz.tolist()])
            heights = graded(
                np.maximum(land, settings.sea_level + _CAUSEWAY), curve.along * shape.max_gradient
            )
            values = values_along(curve, Profile(curve.along, heights))
            shaper.table.segments[row["first"] : row["stop"], VALUE:], row["op"] = values, GRADE
        elif isinstance(shape, kinds.Landmark):
            x, z = shape.position
            if shape.height is None:
                row["height"] = beneath(x, z, index)[0]
            if shape.stance == "lean":
                out = float(lengths(shape.outline() - shape.position).mean())
                east, west, south, north = (
                    beneath(x + dx, z + dz, index)[1] for dx, dz in ((out, 0), (-out, 0), (0, out), (0, -out))
                )
                row["tilt"][2:] = (east - west) / (2 * out), (south - north) / (2 * out)
            if shape.stance != "free":
                row["op"] = LEVEL


def graded(land: Float64Array, allowed: Float64Array) -> Float64Array:
    """Halfway between all cutting and all embankment. `allowed` is the most that it may have risen so far."""

    def under(heights: Float64Array) -> Float64Array:
        forward = np.minimum.accumulate(heights - allowed) + allowed
        return np.minimum.accumulate((forward + allowed)[::-1])[::-1] - allowed

    land = smoothed(land, 1)
    return smoothed((under(land) - under(-land)) / 2, 1)
