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
    roads = [
        each for each in planning.shapes if isinstance(each, hw.shapes.Road) and each.name == settings.join
    ]
    if not settings.join or len(roads) < 2:
        return []
    ends = [road.points[-1] for road in roads]
    return hw.plan_roads(planning, ends, width=settings.width, max_gradient=0.16, loops=0.3, name="track")
