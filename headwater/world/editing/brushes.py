"""The brushes. Each is one round dab, which `entry_of` turns into a row of the shape table."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

import headwater.world.terrain.shapes.distances as op
from headwater.world.recipes.settings import Color, Height, Number, Share, Whole
from headwater.world.terrain.shapes.kinds import Coordinate, Length, Name, Shape, Size
from headwater.world.terrain.shapes.table import (
    ShapeContext,
    TableEntry,
    entry_of,
    paint_settings,
    segments_of,
)

Radius = Annotated[Size, Le(5000)]
SMOOTHING_SIDE, SMOOTHING_PITCH = 13, 0.25  # the grid that `Smooth` reads: points a side, and radii apart


@dataclass(frozen=True, eq=False)
class Brush(Shape):
    """The base class of the brushes."""

    position: tuple[Coordinate, Coordinate]

    def dab(self, value: float = 0.0) -> Any:
        return segments_of([np.array([self.position] * 2)], value)


@dataclass(frozen=True, eq=False)
class Raise(Brush):
    """A smooth mound, `amount` high in the middle."""

    radius: Radius = 8.0
    amount: Annotated[Number, Ge(-2000), Le(2000)] = 1.0


@dataclass(frozen=True, eq=False)
class Lower(Raise):
    """A smooth hollow, `amount` deep in the middle."""


@dataclass(frozen=True, eq=False)
class Flatten(Brush):
    """A level disc. Its inner half moves `strength` of the way to `height`, by default its middle's."""

    radius: Radius = 8.0
    height: Height | None = None
    strength: Share = 1.0


@dataclass(frozen=True, eq=False)
class Smooth(Brush):
    """A blur of the bumps and walls that are smaller than about half of `radius`."""

    radius: Radius = 8.0
    strength: Share = 1.0


@dataclass(frozen=True, eq=False)
class Paint(Brush):
    """A disc of a ground layer."""

    radius: Radius = 4.0
    layer: Name = "path"
    _: KW_ONLY
    color: Color | None = None


@dataclass(frozen=True, eq=False)
class SetLevel(Brush):
    """A change of level for the cell at `position`, and all with middles within `radius` of its own."""

    level: Annotated[Whole, Ge(-100_000), Le(100_000)]
    radius: Annotated[Length, Le(5000)] = 0.0


@dataclass(frozen=True, eq=False)
class RemoveLandmark(Brush):
    """The removal of the nearest landmark with a footprint within `radius`. Its levelled ground stays."""

    radius: Annotated[Length, Le(5000)] = 1.0


BRUSHES: dict[str, type[Brush]] = {
    "raise": Raise,
    "lower": Lower,
    "flatten": Flatten,
    "smooth": Smooth,
    "paint": Paint,
    "set_level": SetLevel,
    "remove_landmark": RemoveLandmark,
}


@entry_of.register
def _(brush: Raise, context: ShapeContext) -> TableEntry:
    amount = -brush.amount if isinstance(brush, Lower) else brush.amount
    flat = min(1.5 * context.cell_size, brush.radius / 3)  # or the cells round its middle would blunt it
    return TableEntry(brush.dab(), {"op": op.RAISE, "flat": flat, "reach": brush.radius, "height": amount})


@entry_of.register
def _(brush: Flatten, context: ShapeContext) -> TableEntry:
    settings = {"op": op.GRADE, "flat": brush.radius / 2, "reach": brush.radius, "strength": brush.strength}
    return TableEntry(brush.dab(brush.height or 0.0), settings)


@entry_of.register
def _(brush: Smooth, context: ShapeContext) -> TableEntry:
    pitch = SMOOTHING_PITCH * brush.radius
    grid = (*np.subtract(brush.position, SMOOTHING_SIDE // 2 * pitch), pitch, SMOOTHING_SIDE)
    settings = {"op": op.BLUR, "flat": brush.radius / 2, "reach": brush.radius, "strength": brush.strength}
    return TableEntry(brush.dab(), {**settings, "tilt": grid}, np.zeros((SMOOTHING_SIDE**2, op.COLUMNS)))


@entry_of.register
def _(brush: Paint, context: ShapeContext) -> TableEntry:
    return TableEntry(
        brush.dab(), {"half_width": brush.radius, **paint_settings(brush.layer, context, brush.color)}
    )


@entry_of.register
def _(brush: SetLevel, context: ShapeContext) -> TableEntry:
    # The op and the height depend on the mesher, so `prepare` fills them in.
    reach = brush.radius + 1e-3
    return TableEntry(brush.dab(), {"op": op.LEVEL, "flat": reach, "reach": reach, "depth": brush.level})
