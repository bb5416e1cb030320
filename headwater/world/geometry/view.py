"""A camera's frustum and projection, shared by level of detail, culling and drawing."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import number
from headwater.world.runtime.kernels import brief_kernel, inline


class View(NamedTuple):
    """A camera's position, orientation and field of view in world space."""

    eye: Float64Array
    axes: Float64Array  # the rows are right, up and back
    half_width: float  # of the image plane, one metre ahead
    half_height: float

    @classmethod
    def of(cls, transform: Transform, camera: Camera) -> "View":
        yaw = math.radians(transform.yaw + number("Camera.yaw", camera.yaw))
        pitch = math.radians(number("Camera.pitch", camera.pitch))
        sin_yaw, cos_yaw = math.sin(yaw), math.cos(yaw)
        sin_pitch, cos_pitch = math.sin(pitch), math.cos(pitch)
        right = cos_yaw, 0.0, -sin_yaw
        up = sin_yaw * sin_pitch, cos_pitch, cos_yaw * sin_pitch
        back = sin_yaw * cos_pitch, -sin_pitch, cos_yaw * cos_pitch
        half_height = half_height_of(camera)
        half_width = half_height * camera.viewport[0] / max(camera.viewport[1], 1)
        return cls(np.array(eye_of(transform, camera)), np.array([right, up, back]), half_width, half_height)

    def planes(self) -> Float64Array:
        """Return the frustum's four side planes, as rows of an inward unit normal and an offset."""
        w, h = self.half_width, self.half_height
        a, b = 1 / math.hypot(1, w), 1 / math.hypot(1, h)
        # Plain Python, since a matrix product would give up the GIL and might wait 5 ms to get it back.
        (right, up, back), eye, rows = self.axes.tolist(), self.eye.tolist(), []
        for axis, inward, half in ((right, a, w), (right, -a, w), (up, b, h), (up, -b, h)):
            normal = [inward * side - abs(inward) * half * aft for side, aft in zip(axis, back, strict=True)]
            rows.append([*normal, -sum(part * at for part, at in zip(normal, eye, strict=True))])
        return np.array(rows)


def half_height_of(camera: Camera) -> float:
    return math.tan(math.radians(number("Camera.fov", camera.fov, 1, 170)) / 2)


def focal_pixels_of(camera: Camera) -> float:
    """Return the focal length that detail follows: how many points tall a metre looks, one metre ahead."""
    points = camera.viewport[1] / number("Camera.pixel_ratio", camera.pixel_ratio, 0.1)
    return points / 2 / half_height_of(camera)


@inline
def box_distance(box: Float64Array, eye: Float64Array) -> float:
    """Return the distance from the eye to a box, which is its lowest x, y and z and then its highest."""
    total = 0.0
    for axis in range(3):
        total += max(box[axis] - eye[axis], eye[axis] - box[3 + axis], 0.0) ** 2
    return math.sqrt(total)


@inline
def box_in_frustum(box: Float64Array, planes: Float64Array, margin: float) -> bool:
    """Return whether a box comes within `margin` of the inner side of every plane (normal, offset)."""
    for n in range(len(planes)):
        deepest = planes[n, 3]  # how far the box's innermost corner is inside
        for axis in range(3):
            deepest += planes[n, axis] * box[axis + 3 if planes[n, axis] > 0 else axis]
        if deepest < -margin:
            return False
    return True


@brief_kernel
def boxes_in_frustum(boxes: Float64Array, planes: Float64Array) -> BoolArray:
    inside = np.empty(len(boxes), np.bool_)
    for row in range(len(boxes)):
        inside[row] = box_in_frustum(boxes[row], planes, 0.0)
    return inside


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
