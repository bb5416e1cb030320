"""The geometry of a view, shared by detail, culling and drawing."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import number


class View(NamedTuple):
    eye: Float64Array
    axes: Float64Array  # the rows are right, up and back
    half_width: float  # of the picture, one metre ahead
    half_height: float

    @classmethod
    def of(cls, transform: Transform, camera: Camera) -> "View":
        yaw, pitch = math.radians(transform.yaw), math.radians(number("Camera.pitch", camera.pitch))
        sin_yaw, cos_yaw, sin_pitch, cos_pitch = (
            math.sin(yaw),
            math.cos(yaw),
            math.sin(pitch),
            math.cos(pitch),
        )
        right = cos_yaw, 0.0, -sin_yaw
        up = sin_yaw * sin_pitch, cos_pitch, cos_yaw * sin_pitch
        back = sin_yaw * cos_pitch, -sin_pitch, cos_yaw * cos_pitch
        half_height = half_height_of(camera)
        half_width = half_height * camera.viewport[0] / max(camera.viewport[1], 1)
        return cls(np.array(eye_of(transform, camera)), np.array([right, up, back]), half_width, half_height)

    def sides(self) -> Float64Array:
        """The inward normals of the frustum's four sides, which all pass through the eye."""
        w, h = self.half_width, self.half_height
        return np.array([[1, 0, -w], [-1, 0, -w], [0, 1, -h], [0, -1, -h]]).dot(self.axes)  # type: ignore[no-any-return]


def half_height_of(camera: Camera) -> float:
    return math.tan(math.radians(number("Camera.fov", camera.fov, 1, 170)) / 2)


def eye_of(transform: Transform, camera: Camera) -> tuple[float, float, float]:
    x, y, z = transform.position.tolist()
    return camera.eye or (x, y + camera.height, z)


def yaw_towards(dx: float, dz: float) -> float:
    return math.degrees(math.atan2(-dx, -dz))


def aim(transform: Transform, camera: Camera, target: tuple[float, float, float]) -> None:
    """Turn a camera to look at a point."""
    dx, dy, dz = (np.array(target) - transform.position - (0, camera.height, 0)).tolist()
    transform.yaw = yaw_towards(dx, dz)
    camera.pitch = math.degrees(math.atan2(dy, math.hypot(dx, dz)))
