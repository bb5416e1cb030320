"""The shapes that dig and fill in three dimensions, and the pieces that they are made of."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Le
from pydantic import PlainValidator

from headwater.arrays import Float64Array
from headwater.world.recipes.settings import MAX_HEIGHT, Height, Number
from headwater.world.terrain.shapes.curves import curve_through
from headwater.world.terrain.shapes.kinds import Coordinate, Shape, Size, profile_validator, sin_cos
from headwater.world.terrain.shapes.rings import TooFewPoints, as_numbers, not_repeated

_LARGEST = 1000  # metres along a side
_LONGEST_PIECE = 16.0  # metres of a tunnel, so that little lies in a piece's box but the piece

PIECE = np.dtype(
    [
        ("box", "f8", (2, 3)),  # its lowest x, y and z, and its highest
        ("start", "f8", 3),  # of a capsule's axis; a block's middle
        ("span", "f8", 3),  # from there to the other end; half of a block's size
        ("radii", "f8", 2),  # at the two ends; 0 for a block
        ("turn", "f8", 2),  # the sine and cosine of a block's yaw
        ("fills", "?"),
    ],
    align=True,
)


def _as_course(value: object) -> Float64Array:
    points = as_numbers(value)
    if points.ndim != 2 or points.shape[1] != 3:
        raise ValueError(f"must be a list of [x, y, z], not {value!r:.80}")
    if np.abs(points[:, 1]).max(initial=0) > MAX_HEIGHT:
        raise ValueError(f"each y must be within ±{MAX_HEIGHT:g}")
    return points


Side = Annotated[Size, Le(_LARGEST)]
Position = tuple[Coordinate, Height, Coordinate]
Course = Annotated[Any, PlainValidator(_as_course, json_schema_input_type=list[tuple[float, float, float]])]
Radii = Annotated[Any, profile_validator(0.1, _LARGEST / 2)]


@dataclass(frozen=True, eq=False)
class Volume(Shape):
    """The base of the shapes that dig or fill in three dimensions."""

    _: KW_ONLY
    fill: bool = False  # with rock, in the place of digging

    def pieces(self) -> Any:
        raise NotImplementedError

    def plan(self) -> Float64Array:
        return self.pieces()["box"].reshape(-1, 3)[:, ::2]  # type: ignore[no-any-return]

    def _capsules(self, points: Float64Array, radii: Float64Array) -> Any:
        pieces, radii = np.zeros(len(points) - 1, PIECE), radii[:, None]
        pieces["start"], pieces["span"], pieces["fills"] = points[:-1], np.diff(points, axis=0), self.fill
        pieces["radii"], low, high = np.hstack([radii[:-1], radii[1:]]), points - radii, points + radii
        pieces["box"] = np.stack([np.minimum(low[:-1], low[1:]), np.maximum(high[:-1], high[1:])], axis=1)
        return pieces


@dataclass(frozen=True, eq=False)
class Sphere(Volume):
    """A ball of air, or of rock."""

    position: Position
    radius: Annotated[Size, Le(_LARGEST / 2)] = 4.0

    def pieces(self) -> Any:
        return self._capsules(np.array([self.position] * 2), np.full(2, self.radius))


@dataclass(frozen=True, eq=False)
class Box(Volume):
    """A block of air, or of rock, with its middle at `position`."""

    position: Position
    size: tuple[Side, Side, Side]
    _: KW_ONLY
    yaw: Number = 0.0

    def pieces(self) -> Any:
        (x, y, z), (sin, cos) = np.divide(self.size, 2), sin_cos(self.yaw)
        extent = np.array([abs(x * cos) + abs(z * sin), y, abs(x * sin) + abs(z * cos)])
        box = self.position - extent, self.position + extent
        return np.array([(box, self.position, (x, y, z), 0, (sin, cos), self.fill)], PIECE)


@dataclass(frozen=True, eq=False)
class Tunnel(Volume):
    """A round passage, or a rope of rock, whose middle runs through the points."""

    points: Course
    radius: Radii = 3.0
    _: KW_ONLY
    smooth: bool = True  # a curve through the points, in the place of straight lines

    def _tidied(self) -> dict[str, Any]:
        if len(self.points) < 2 or (kept := not_repeated(self.points)).sum() < 2:
            raise TooFewPoints(f"{self.error_name} needs two or more different points")
        return {key: each[kept] for key in ("points", "radius") if len(each := vars(self)[key]) == len(kept)}

    def pieces(self) -> Any:
        curve = curve_through(self.points, self.smooth, 0.0).subdivided(_LONGEST_PIECE)
        profile = curve.profile(self.radius)
        curve = curve.with_points(profile.knots)
        return self._capsules(curve.xz, profile.at(curve.along)[0])


NO_PIECES = np.zeros(0, PIECE)


def pieces_of(shapes: Iterable[Any]) -> Any:
    """Return the pieces of those shapes that are volumes, in order."""
    found = [shape.pieces() for shape in shapes if isinstance(shape, Volume)]
    return np.concatenate(found, dtype=PIECE) if found else NO_PIECES
