"""Where an entity is."""

import math
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, coordinates
from headwater.components.packing import SLOTS, FieldType, Packed, lend, numbers, read, write
from headwater.errors import HeadwaterError, number


class Transform(Packed):
    """A position in metres, an xyzw rotation and a scale. Forward is −z, and angles are degrees."""

    __slots__ = SLOTS
    _field_types: ClassVar[dict[str, FieldType]] = {
        name: FieldType(np.dtype(np.float64), (size,))
        for name, size in (("position", 3), ("rotation", 4), ("scale", 3))
    }

    def __init__(
        self,
        position: ArrayLike = (0.0, 0.0, 0.0),
        rotation: ArrayLike = (0.0, 0.0, 0.0, 1.0),
        scale: ArrayLike = 1.0,
        yaw: float | None = None,
    ) -> None:
        self.position, self.rotation, self.scale = position, rotation, scale
        if yaw is not None:
            self.yaw = yaw

    @classmethod
    def many(cls, positions: ArrayLike, rotations: ArrayLike, scales: ArrayLike) -> list["Transform"]:
        """Return a transform for each row, far more quickly than one by one. Nothing is normalised."""
        columns, transforms = [np.array(each, np.float64) for each in (positions, rotations, scales)], []
        if [each.shape for each in columns] != [(len(columns[0]), width) for width in (3, 4, 3)]:
            raise HeadwaterError("positions, rotations and scales are as many rows of 3, 4 and 3 numbers")
        for position, rotation, scale in zip(*(each.tolist() for each in columns), strict=True):
            transforms.append(transform := cls.__new__(cls))
            transform._table = None
            transform._values = {"position": position, "rotation": rotation, "scale": scale}
        return transforms

    def __repr__(self) -> str:
        return f"Transform(position={read(self, 'position')}, yaw={self.yaw:g})"

    @property
    def position(self) -> Float64Array:
        """The position in metres. Setting it teleports the entity."""
        return lend(self, "position")

    @position.setter
    def position(self, value: ArrayLike) -> None:
        write(self, "position", numbers("position", value, 3))

    @property
    def rotation(self) -> Float64Array:
        return lend(self, "rotation")

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        rotation = numbers("rotation", value, 4)
        length = math.hypot(*rotation)
        if length == 0:
            raise HeadwaterError("rotation is all zeros; the quaternion for no turn is (0, 0, 0, 1)")
        write(self, "rotation", rotation if abs(length - 1) < 1e-12 else tuple(n / length for n in rotation))

    @property
    def scale(self) -> Float64Array:
        """The scale along x, y and z. One number sets all three."""
        return lend(self, "scale")

    @scale.setter
    def scale(self, value: ArrayLike) -> None:
        is_one = type(value) is float or coordinates("scale", value).ndim == 0
        write(self, "scale", numbers("scale", (value,) * 3 if is_one else value, 3))

    @property
    def yaw(self) -> float:
        """The turn about the vertical: 0 faces north (−z) and 90 west. Setting it removes any tilt."""
        x, y, z, w = read(self, "rotation")
        return math.degrees(math.atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y)))

    @yaw.setter
    def yaw(self, degrees: float) -> None:
        half = math.radians(number("yaw", degrees)) / 2
        write(self, "rotation", (0.0, math.sin(half), 0.0, math.cos(half)))
