"""The built-in kinds of shape. They are data: `table.py` turns them into what the kernels read."""

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from annotated_types import Ge, Gt, Le, MinLen
from pydantic import BeforeValidator, PlainValidator, create_model

from headwater.arrays import MAX_COORDINATE, Float64Array, Int64Array
from headwater.errors import HeadwaterError, number
from headwater.world.recipes.settings import (
    MAX_HEIGHT,
    Color,
    Count,
    Height,
    Number,
    Share,
    Table,
    as_text,
    validating,
)
from headwater.world.runtime.tick_priority import give_way
from headwater.world.terrain.shapes import rings
from headwater.world.terrain.shapes.curves import Curve, curve_through


def profile_validator(low: float, high: float) -> PlainValidator:
    """Return a validator for a value that may vary along a line: a number, or a list of them."""

    def checked(value: object) -> Float64Array:
        values = np.atleast_1d(rings.as_numbers(value))
        if values.ndim != 1 or not values.size:
            raise ValueError(f"must be a number, or a list of numbers, not {value!r:.80}")
        for end in (values.min(), values.max()):
            number("each", float(end), low, high)
        return values

    return PlainValidator(checked, json_schema_input_type=float | list[float])


def sin_cos(degrees: float) -> tuple[float, float]:
    """Return an angle's sine and cosine, rounded because their last bits differ by CPU."""
    angle = math.radians(degrees)
    return round(math.sin(angle), 9), round(math.cos(angle), 9)


def transform_xz(points: Float64Array, yaw: float, position: tuple[float, float]) -> Float64Array:
    """Return rows of (x, z), rotated about the origin by `yaw` and then translated to `position`."""
    (x, z), (sin, cos) = points.T, sin_cos(yaw)
    return np.column_stack([x * cos + z * sin, z * cos - x * sin]) + np.array(position)  # type: ignore[no-any-return]


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


# These hold arrays once they are checked, but take any sequence.
Points = Annotated[Any, PlainValidator(rings.as_points, json_schema_input_type=list[tuple[float, float]])]
Heights = Annotated[Any, profile_validator(-MAX_HEIGHT, MAX_HEIGHT)]
Sizes = Annotated[Any, profile_validator(0.1, 2000)]
Length = Annotated[Number, Ge(0), Le(100_000)]
Size = Annotated[Length, Gt(0)]
Gap = Annotated[Number, Ge(0)]
Factor = Annotated[Number, Gt(0), Le(1000)]
Coordinate = Annotated[Number, Ge(-MAX_COORDINATE), Le(MAX_COORDINATE)]
Name = Annotated[str, MinLen(1)]


@functools.cache
def _model_of(cls: Any) -> type[Table]:
    fields: dict[str, Any] = {field.name: (field.type, ...) for field in dataclasses.fields(cls)}
    return create_model(cls.__name__, __base__=Table, **fields)


@functools.cache
def _defaults_of(cls: Any) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(cls)}


@dataclass(frozen=True, eq=False)
class Shape:
    """The base of the built-in shapes. It validates and normalises their fields."""

    _: KW_ONLY
    name: str = ""

    def __post_init__(self) -> None:
        give_way()
        with validating(Table, self.error_name):
            vars(self).update(_model_of(cast(Any, type(self))).model_validate(vars(self)))
        vars(self).update(self._tidied())

    @classmethod
    def unchecked(cls, values: Mapping[str, Any]) -> Self:
        """Return a shape of values that are known to be valid and tidy, which is far quicker."""
        shape = object.__new__(cls)
        vars(shape).update(_defaults_of(cast(Any, cls)), **values)
        return shape

    @property
    def error_name(self) -> str:
        return f"the {type(self).__name__}" + (f" {self.name!r}" if self.name else "")

    def plan(self) -> Float64Array:
        """Return the points that locate the shape on the map, as rows of (x, z)."""
        return np.array([vars(self)["position"]]) if "position" in vars(self) else vars(self)["points"]

    def _tidied(self) -> dict[str, Any]:
        """Return the normalised values of any fields that need them, once they are validated."""
        return {}


@dataclass(frozen=True, eq=False)
class Drawn(Shape):
    """A shape that is drawn as a line through points."""

    points: Points
    _: KW_ONLY
    smooth: bool = False  # a curve through the points, in the place of straight lines
    ragged: Annotated[Length, Le(5000)] = 0.0  # metres by which the line may wander

    def _tidied(self) -> dict[str, Any]:
        """Drop repeated points, and their entries in any array that has one for each point."""
        kept = rings.not_repeated(self.points)
        if kept.sum() < 2:
            raise rings.TooFewPoints(f"{self.error_name} needs two or more different points")
        arrays = {key: each for key, each in vars(self).items() if isinstance(each, np.ndarray)}
        return {key: each[kept] for key, each in arrays.items() if len(each) == len(kept)}

    def curves(self) -> list[Curve]:
        return [curve_through(self.points, self.smooth, self.ragged)]


@dataclass(frozen=True, eq=False)
class Area(Drawn):
    """A shape that covers what lies within an odd number of its rings."""

    _: KW_ONLY
    holes: tuple[Points, ...] = ()

    def _tidied(self) -> dict[str, Any]:
        points, *holes = rings.tidy_rings([self.points, *self.holes], self.error_name)
        return {"points": points, "holes": tuple(holes)}

    def curves(self) -> list[Curve]:
        outlines = self.points, *self.holes
        return [curve_through(rings.closed(ring), self.smooth, self.ragged) for ring in outlines]


@dataclass(frozen=True, eq=False)
class Coastline(Area):
    """Land within, and sea everywhere that no coastline encloses."""

    _: KW_ONLY
    falloff: Size = 60.0  # to each side of the shore
    height: Annotated[Size, Le(1000)] = 2.0  # above the sea; lower land is raised to it
    depth: Annotated[Size, Le(10_000)] = 24.0


@dataclass(frozen=True, eq=False)
class Ridge(Drawn):
    """A crest at the heights given, with flanks that fall to the land round it."""

    height: Heights
    _: KW_ONLY
    falloff: Size | None = None  # by default, 2.5 times its greatest height, and at least 40
    width: Length = 0.0  # of the level top
    roughness: Share = 0.6  # how far spurs and gullies break the flanks


@dataclass(frozen=True, eq=False)
class HeightPoints(Shape):
    """Ground that passes through each point's height, weighted by inverse distance between them."""

    points: Points
    height: Heights
    _: KW_ONLY
    falloff: Size = 60.0  # beyond the outermost points
    gaps: tuple[Gap, Gap] | None = None  # the least and the greatest distance between neighbouring points

    def measured_gaps(self) -> tuple[float, float] | None:
        """Return the lengths of the shortest and the longest Delaunay edge, if there is any edge."""
        import shapely

        edges = shapely.delaunay_triangles(shapely.multipoints(self.points), only_edges=True)
        sides = shapely.length(shapely.get_parts(edges))
        return (float(sides.min()), float(sides.max())) if sides.size else None

    def _tidied(self) -> dict[str, Any]:
        if len(self.height) not in (1, len(self.points)):
            counts = f"{len(self.points)} points and {len(self.height)} heights"
            raise HeadwaterError(f"{self.error_name} has {counts}: give a height for each point")
        rows = np.column_stack([self.points, np.broadcast_to(self.height, len(self.points))])
        rows = np.unique(rows, axis=0)
        for x, z, _ in rows[~rings.not_repeated(rows[:, :2])]:
            raise HeadwaterError(f"{self.error_name} has two different heights at ({x:g}, {z:g})")
        return {"points": rows[:, :2].copy(), "height": rows[:, 2].copy()}


@dataclass(frozen=True, eq=False)
class Plateau(Area):
    """Level ground. Where its edge would be steeper than 45°, it is a wall with scree at its foot."""

    height: Height
    falloff: Length = 10.0


@dataclass(frozen=True, eq=False)
class Cliff(Drawn):
    """A wall, `step` high, with the raised land on the left of the line; or within it, if it is closed."""

    step: Annotated[Number, Ge(-2000), Le(2000)]
    _: KW_ONLY
    falloff: Size | None = None  # over which the raised land sinks back; by default 8 steps, and at least 40


@dataclass(frozen=True, eq=False)
class Road(Drawn):
    """Smooth, level from side to side, paved and claimed. With no `height` it follows the land."""

    _: KW_ONLY
    width: Annotated[Size, Le(500)] = 5.0
    height: Heights | None = None
    falloff: Length = 12.0
    max_gradient: Annotated[Number, Gt(0), Le(2)] = 0.2  # where it follows the land
    layer: Name = "path"


@dataclass(frozen=True, eq=False)
class River(Drawn):
    """A course that runs downhill, whichever way it is drawn. With no `height` it follows the land."""

    _: KW_ONLY
    width: Sizes = 8.0
    depth: Sizes = 1.0
    height: Heights | None = None  # of the water
    falloff: Annotated[Size, Le(2000)] | None = None  # its valley's sides; by default, from how deep that is
    path: bool = False  # a footpath beside it, which makes it a main river
    downstream: bool = False  # whether it flows the way that it is drawn, even if the land there rises


@dataclass(frozen=True, eq=False)
class Lake(Area):
    """Still water. With no `height` it lies just under the lowest point of its shore."""

    _: KW_ONLY
    height: Height | None = None
    depth: Annotated[Size, Le(500)] = 3.0
    falloff: Annotated[Size, Le(2000)] = 30.0


@dataclass(frozen=True, eq=False)
class BiomeArea(Area):
    """An area of one biome, whatever the climate."""

    biome: Name
    _: KW_ONLY
    falloff: Length = 20.0


@dataclass(frozen=True, eq=False)
class Paint(Area):
    """A layer of ground over an area; or, given a `width`, along a stroke."""

    layer: Name
    _: KW_ONLY
    width: Size | None = None
    falloff: Length = 0.0  # the width of its blurred edge
    color: Color | None = None  # for grass, a field, a flowerbed or a plugin's layer

    def _tidied(self) -> dict[str, Any]:
        return Drawn._tidied(self) if self.width else super()._tidied()

    def curves(self) -> list[Curve]:
        return Drawn.curves(self) if self.width else super().curves()


@dataclass(frozen=True, eq=False)
class Playable(Area):
    """The area in which the game is played. Outside it, another layer takes the place of grass."""

    _: KW_ONLY
    outside: Name = "moor"
    falloff: Length = 0.0  # the width of its blurred edge
    confine: bool = False  # whether it holds walkers in


@dataclass(frozen=True, eq=False)
class Plot(Area):
    """A parcel of land. Its layer takes the place of grass and earth, and so decides what grows there."""

    layer: Name = "lawn"
    _: KW_ONLY
    height: Height | None = None  # if it is to be level
    falloff: Length = 10.0  # from that height to the land's
    color: Color | None = None


@dataclass(frozen=True, eq=False)
class Settlement(Shape):
    """A named place, on the map and as an entity. It changes no ground."""

    position: tuple[Coordinate, Coordinate]
    radius: Size = 60.0


@dataclass(frozen=True, eq=False)
class Place(Shape):
    """Something worth finding, on the map and as an entity. It changes no ground."""

    position: tuple[Coordinate, Coordinate]
    category: Name = "place"  # its entity's `kind`
    _: KW_ONLY
    radius: Size = 30.0  # within which a walker has reached it
    height: Height | None = None  # by default, the land's


@dataclass(frozen=True, eq=False)
class Crowd(Shape):
    """People who walk between the points."""

    points: Points
    count: Annotated[Count, Le(100_000)] = 20
    _: KW_ONLY
    mesh: Name = "person"


@dataclass(frozen=True, eq=False)
class Landmark(Shape):
    """A mesh on ground that is claimed and free of noise. With no `height` it takes that of the land."""

    mesh: Annotated[Name, BeforeValidator(as_text)]  # one of the kit, a plugin's, or a glTF file
    position: tuple[Coordinate, Coordinate]
    _: KW_ONLY
    yaw: Number = 0.0
    height: Height | None = None
    scale: Factor = 1.0
    stretch: tuple[Factor, Factor, Factor] = (1.0, 1.0, 1.0)  # multiplies the scale along the mesh's own axes
    variant: Count = 0
    stance: Annotated[Literal["level", "lean", "free"], BeforeValidator(_lower_case)] = "level"
    footprint: Points | None = None  # before scale, yaw and position; by default, round the mesh's foot
    falloff: Length = 12.0

    def _tidied(self) -> dict[str, Any]:
        if self.footprint is None:
            return {}
        return {"footprint": rings.tidy_rings([self.footprint], self.error_name)[0]}

    def outline(self) -> Float64Array:
        """Return the footprint in world space."""
        return outlines_of([self])[0]


def outlines_of(landmarks: Sequence[Landmark]) -> tuple[Float64Array, Int64Array]:
    """Return some landmarks' footprints in world space, end to end, and how many points each has."""
    rings: list[Any] = [each.footprint for each in landmarks]
    poses = [(each.scale, *each.stretch[::2], *sin_cos(each.yaw), *each.position) for each in landmarks]
    counts = np.array([*map(len, rings)])
    scale, wide, deep, sin, cos, east, south = np.repeat(poses, counts, axis=0).T
    x, z = np.concatenate(rings).T * scale * (wide, deep)
    return np.column_stack([x * cos + z * sin + east, z * cos - x * sin + south]), counts
