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
"""A function of x, z and a shape's index for the height under that shape: see `Mesher.beneath`."""

_CAUSEWAY = 1.2  # metres above the sea


def grade_shapes(shaper: Shaper, settings: Settings, beneath: Beneath) -> None:
    """Write the heights of the roads and landmarks that follow the land into the shaper's table."""
    for index, (shape, row) in enumerate(zip(shaper.shapes, shaper.table.rows, strict=True)):
        if isinstance(shape, kinds.Road) and shape.height is None:
            curve = road_curve(shape, settings.cell_size)
            land = np.array([beneath(x, z, index)[1] for x, z in curve.xz.tolist()])
            land = np.maximum(land, settings.sea_level + _CAUSEWAY)
            heights = graded(land, curve.along * shape.max_gradient)
            values = values_along(curve, Profile(curve.along, heights))
            shaper.table.segments[row["first"] : row["stop"], VALUE:], row["op"] = values, GRADE
        elif isinstance(shape, kinds.Landmark):
            x, z = shape.position
            if shape.height is None:
                row["height"] = beneath(x, z, index)[0]
            if shape.stance == "lean":
                radius = float(lengths(shape.outline() - shape.position).mean())
                offsets = (radius, 0), (-radius, 0), (0, radius), (0, -radius)
                east, west, south, north = (beneath(x + dx, z + dz, index)[1] for dx, dz in offsets)
                row["tilt"][2:] = (east - west) / (2 * radius), (south - north) / (2 * radius)
            if shape.stance != "free":
                row["op"] = LEVEL


def graded(land: Float64Array, allowed: Float64Array) -> Float64Array:
    """Return heights halfway between all cutting and all fill. `allowed` is the most rise to each point."""

    def all_cutting(heights: Float64Array) -> Float64Array:
        forward = np.minimum.accumulate(heights - allowed) + allowed
        return np.minimum.accumulate((forward + allowed)[::-1])[::-1] - allowed

    land = smoothed(land, 1)
    return smoothed((all_cutting(land) - all_cutting(-land)) / 2, 1)
