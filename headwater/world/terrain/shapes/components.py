"""The components of the shapes that are entities, other than water and landmarks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.crowd import Crowd
from headwater.components.places import Place, Plot, Road, Settlement
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.distances import END_VALUE, VALUE
from headwater.world.terrain.shapes.shaper import Shaper

_WAKE_DISTANCE = 150.0


def marks_of(shaper: Shaper, height_at: Callable[[Float64Array], Float64Array]) -> dict[int, Any]:
    """Return the shapes' components by index, once roads are graded. `height_at` takes rows of (x, z)."""
    marks = dict[int, Any]()
    for n, shape, first, stop in zip(
        range(len(shaper.shapes)),
        shaper.shapes,
        *(shaper.table.rows[key].tolist() for key in ("first", "stop")),
        strict=True,
    ):
        if isinstance(shape, kinds.Landmark):
            continue
        if isinstance(shape, kinds.Road):
            segments = shaper.table.segments[first:stop]
            course = np.vstack([segments[:, [0, VALUE, 1]], segments[-1, [2, END_VALUE, 3]]])
            marks[n] = Road(course, shape.width, shape.name)
        elif isinstance(shape, kinds.Plot):
            outline, *holes = (curve.xz for curve in shape.curves())
            marks[n] = Plot(outline, tuple(holes), shape.layer, shape.name)
        elif isinstance(shape, kinds.Settlement):
            (x, z), y = shape.position, height_at(shape.plan()).item()
            marks[n] = Settlement(shape.name, (x, y, z), shape.radius)
        elif isinstance(shape, kinds.Place):
            (x, z), y = (
                shape.position,
                height_at(shape.plan()).item() if shape.height is None else shape.height,
            )
            marks[n] = Place(shape.name, shape.category, (x, y, z), shape.radius)
        elif isinstance(shape, kinds.Crowd):
            places = shape.points.copy()
            marks[n] = Crowd(places, shape.count, wake_distance=_WAKE_DISTANCE, mesh=shape.mesh)
    return marks
