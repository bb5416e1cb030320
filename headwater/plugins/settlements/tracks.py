"""Join the far ends of some of the recipe's roads."""

from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Ge, Le

import headwater as hw


@dataclass
class Tracks:
    join: str = ""  # the name of the roads whose last points are joined
    width: Annotated[hw.Number, Ge(1), Le(20)] = 3.5


def tracks(planning: hw.Planning) -> list[Any]:
    settings = planning.resource(Tracks)
    roads = [shape for shape in planning.shapes if isinstance(shape, hw.shapes.Road)]
    ends = [road.points[-1] for road in roads if road.name == settings.join]
    if not settings.join or len(ends) < 2:
        return []
    return hw.plan_roads(planning, ends, width=settings.width, max_gradient=0.16, loops=0.3, name="track")
