"""Where an entity is."""

import math

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, coordinates, vector
from headwater.errors import HeadwaterError, number


class Transform:
    """A position in metres, an xyzw rotation and a scale. Forward is −z, and angles are degrees."""

    __slots__ = ("_position", "_rotation", "_scale")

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
        for position, rotation, scale in zip(*columns, strict=True):
            transforms.append(transform := cls.__new__(cls))
            transform._position, transform._rotation, transform._scale = position, rotation, scale
        return transforms

    def __repr__(self) -> str:
        return f"Transform(position={tuple(self._position.tolist())}, yaw={self.yaw:g})"

    @property
    def position(self) -> Float64Array:
        """The position in metres. Setting it teleports the entity."""
        return self._position

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self._position = vector("position", value, 3)

    @property
    def rotation(self) -> Float64Array:
        return self._rotation

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        rotation = vector("rotation", value, 4)
        length = math.hypot(*rotation)
        if length == 0:
            raise HeadwaterError("rotation is all zeros; the quaternion for no turn is (0, 0, 0, 1)")
        self._rotation = rotation if abs(length - 1) < 1e-12 else rotation / length

    @property
    def scale(self) -> Float64Array:
        """The scale along x, y and z. One number sets all three."""
        return self._scale

    @scale.setter
    def scale(self, value: ArrayLike) -> None:
        scale = coordinates("scale", value)
        self._scale = np.full(3, scale) if scale.ndim == 0 else vector("scale", value, 3)

    @property
    def yaw(self) -> float:
        """The turn about the vertical: 0 faces north (−z) and 90 west. Setting it removes any tilt."""
        x, y, z, w = self._rotation.tolist()
        return math.degrees(math.atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y)))

    @yaw.setter
    def yaw(self, degrees: float) -> None:
        half = math.radians(number("yaw", degrees)) / 2
        self._rotation = np.array([0.0, math.sin(half), 0.0, math.cos(half)])
