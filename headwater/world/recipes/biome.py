"""A biome: where it grows, and what the ground looks like there."""

import math
from typing import Annotated, Any

from annotated_types import Gt, MinLen
from pydantic import AfterValidator, InstanceOf

from headwater.world.fields.graph import as_field
from headwater.world.recipes.scatter_rule import Scatter
from headwater.world.recipes.settings import ANY, Color, Formula, Number, Range, Share, Table, validating


def _check_unit_range(span: tuple[float, float]) -> tuple[float, float]:
    if any(math.isfinite(end) and not 0 <= end <= 1 for end in span):
        raise ValueError(f"runs from 0 to 1, so {span} is out of range")
    return span


ShareRange = Annotated[Range, AfterValidator(_check_unit_range)]


class Biome(Table):
    """A kind of country. It applies wherever the climate is within all of its ranges, and fades outside.

    Where several apply, they blend in proportion to `strength`.
    """

    name: Annotated[str, MinLen(1)]
    moisture: ShareRange = ANY  # from 0 to 1
    temperature: ShareRange = ANY  # from 0 to 1
    elevation: Range = ANY  # metres above the sea
    water_distance: Range = ANY  # metres to a river, a lake or the sea
    strength: Annotated[Number, Gt(0)] = 1.0

    grass: Color = (96, 140, 62)
    dry_grass: Color = (142, 156, 74)  # the `cover` field moves between the two
    earth: Share = 0.0  # how much of the ground is bare of grass, and what shows instead
    rock: Share = 0.0
    sand: Share = 0.0
    snow: Share = 0.0

    detail: Formula = as_field(0.0)  # metres added to the height, after terracing
    scatter: tuple[InstanceOf[Scatter], ...] = ()  # they grow in this biome alone, unless they name others
    where: Formula = as_field(1.0)  # from 0 to 1: multiplies its strength from place to place

    def __init__(self, name: str, **settings: Any) -> None:
        with validating(Biome, f"biome {name!r}"):
            super().__init__(**{"name": name, **settings})
