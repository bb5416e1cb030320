"""Pose a skeleton: sample its clips, cross-fade them, and compose its nodes' matrices.

A *state* is a row of a clip and a time in it; the clip that is fading out and a time in that; and that one's
share. A clip of −1 is the rest pose.
"""

import math

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int64Array
from headwater.components.asset import CUBIC, POSE, ROTATION, SCALE, STEP, Skeleton
from headwater.world.runtime.kernels import brief_kernel, inline, routine

Four = tuple[float, float, float, float]
_SERIES = np.array([1 / max(n * (2 * n + 1), 1) for n in range(32)])


def rest_states(count: int) -> Float64Array:
    return np.tile([-1.0, 0.0, -1.0, 0.0, 0.0], (count, 1))


@inline
def _key(values: Float64Array, key: int, which: int) -> Four:
    return values[key, which, 0], values[key, which, 1], values[key, which, 2], values[key, which, 3]


@inline
def _mix(a: Four, of_a: float, b: Four, of_b: float) -> Four:
    return (
        a[0] * of_a + b[0] * of_b,
        a[1] * of_a + b[1] * of_b,
        a[2] * of_a + b[2] * of_b,
        a[3] * of_a + b[3] * of_b,
    )


@inline
def _slerp(a: Four, b: Four, t: float) -> Four:
    """Blend along the arc, by Eberly's series for sin(tθ) / sin θ. It has the same bits on any CPU."""
    cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
    of_a, of_b, gap = 1 - t, t, min(abs(cosine), 1.0) - 1
    next_a, next_b = of_a, of_b
    for n in range(1, _SERIES.size):
        next_a *= ((1 - t) * (1 - t) - n * n) * _SERIES[n] * gap
        next_b *= (t * t - n * n) * _SERIES[n] * gap
        of_a, of_b = of_a + next_a, of_b + next_b
        if -gap * (next_a + next_b) < 1e-7:
            break
    return _mix(a, of_a, b, of_b if cosine >= 0 else -of_b)


@inline
def _channel_at(skeleton: Skeleton, channel: int, time: float) -> Four:
    times, values, row = skeleton.times, skeleton.values, skeleton.channels[channel]
    low, high = row[3], row[4] - 1
    if not times[low] < time < times[high]:
        return _key(values, high if time >= times[high] else low, 1)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if times[middle] <= time else (low, middle)
    a, b, span = _key(values, low, 1), _key(values, high, 1), times[high] - times[low]
    t = 0.0 if row[2] == STEP else (time - times[low]) / span
    if row[2] == CUBIC:
        eased, arc = t * t * (3 - 2 * t), span * t * (1 - t)
        bend = _mix(_key(values, low, 2), 1 - t, _key(values, high, 0), -t)
        return _mix(_mix(a, 1 - eased, b, eased), 1.0, bend, arc)
    return _slerp(a, b, t) if row[1] == ROTATION else _mix(a, 1 - t, b, t)


@routine
def _sample(skeleton: Skeleton, clip: int, time: float, pose: Float64Array) -> None:
    for node in range(len(pose)):
        for n in range(POSE):
            pose[node, n] = skeleton.rest[node, n]
    for channel in range(skeleton.clips[clip], skeleton.clips[clip + 1]) if clip >= 0 else range(0):
        node, part = skeleton.channels[channel, 0], skeleton.channels[channel, 1]
        pose[node, part], pose[node, part + 1], pose[node, part + 2], last = _channel_at(
            skeleton, channel, time
        )
        if part == ROTATION:
            pose[node, part + 3] = last


@inline
def _rotation_of(pose: Float64Array, node: int) -> Four:
    return pose[node, ROTATION], pose[node, ROTATION + 1], pose[node, ROTATION + 2], pose[node, ROTATION + 3]


@inline
def _row_times(a: Four, b: tuple[Four, Four, Four]) -> Four:
    """Return one row of the product of two affine matrices."""
    x, y, z, w = _mix(_mix(b[0], a[0], b[1], a[1]), 1.0, b[2], a[2])
    return x, y, z, w + a[3]


@inline
def _matrix_at(matrices: Float64Array, n: int) -> tuple[Four, Four, Four]:
    return _key(matrices, n, 0), _key(matrices, n, 1), _key(matrices, n, 2)


@inline
def _local_matrix(pose: Float64Array, node: int) -> tuple[Four, Four, Four]:
    (x, y, z, w), (a, b, c) = (
        _rotation_of(pose, node),
        (pose[node, SCALE], pose[node, SCALE + 1], pose[node, SCALE + 2]),
    )
    s = 2 / max(x * x + y * y + z * z + w * w, 1e-30)
    return (
        (a - a * s * (y * y + z * z), b * s * (x * y - z * w), c * s * (x * z + y * w), pose[node, 0]),
        (a * s * (x * y + z * w), b - b * s * (x * x + z * z), c * s * (y * z - x * w), pose[node, 1]),
        (a * s * (x * z - y * w), b * s * (y * z + x * w), c - c * s * (x * x + y * y), pose[node, 2]),
    )


@routine
def _pose_nodes(skeleton: Skeleton, state: Float64Array, poses: Float64Array, out: Float64Array) -> None:
    pose, other, share = poses[0], poses[1], state[4]
    _sample(skeleton, int(state[0]), state[1], pose)
    if share > 0:
        _sample(skeleton, int(state[2]), state[3], other)
        for node in range(len(pose)):
            turn = _slerp(_rotation_of(pose, node), _rotation_of(other, node), share)
            for n in range(POSE):
                pose[node, n] += (other[node, n] - pose[node, n]) * share
            (
                pose[node, ROTATION],
                pose[node, ROTATION + 1],
                pose[node, ROTATION + 2],
                pose[node, ROTATION + 3],
            ) = turn
    for node in range(len(pose)):
        own = _matrix_at(skeleton.fixed, node) if skeleton.has_matrix[node] else _local_matrix(pose, node)
        parent = skeleton.parents[node]
        for row in range(3):
            values = own[row] if parent < 0 else _row_times(_key(out, parent, row), own)
            out[node, row, 0], out[node, row, 1], out[node, row, 2], out[node, row, 3] = values


@brief_kernel
def bone_matrices(skeleton: Skeleton, states: Float64Array) -> Float32Array:
    """Return what moves each bone's vertices into the model's space, as (states, bones, 3, 4)."""
    poses, nodes = np.empty((2, len(skeleton.rest), POSE)), np.empty((len(skeleton.rest), 3, 4))
    out = np.empty((len(states), skeleton.bones.size, 3, 4), np.float32)
    for n in range(len(states)):
        _pose_nodes(skeleton, states[n], poses, nodes)
        for bone in range(skeleton.bones.size):
            bind = _matrix_at(skeleton.inverse_binds, bone)
            for row in range(3):
                values = _row_times(_key(nodes, skeleton.bones[bone], row), bind)
                out[n, bone, row, 0], out[n, bone, row, 1], out[n, bone, row, 2], out[n, bone, row, 3] = (
                    values
                )
    return out


@inline
def _quaternion_of(m: Float64Array) -> Four:
    """Return the turn of an affine matrix, without its scale (Shepperd's method)."""
    a = 1 / max(math.sqrt(m[0, 0] ** 2 + m[1, 0] ** 2 + m[2, 0] ** 2), 1e-30)
    b = 1 / max(math.sqrt(m[0, 1] ** 2 + m[1, 1] ** 2 + m[2, 1] ** 2), 1e-30)
    c = 1 / max(math.sqrt(m[0, 2] ** 2 + m[1, 2] ** 2 + m[2, 2] ** 2), 1e-30)
    xx, yy, zz = m[0, 0] * a, m[1, 1] * b, m[2, 2] * c
    xy, xz, yz = m[0, 1] * b + m[1, 0] * a, m[0, 2] * c + m[2, 0] * a, m[1, 2] * c + m[2, 1] * b
    wx, wy, wz = m[2, 1] * b - m[1, 2] * c, m[0, 2] * c - m[2, 0] * a, m[1, 0] * a - m[0, 1] * b
    if xx + yy + zz >= max(xx, yy, zz):
        q = wx, wy, wz, 1 + xx + yy + zz
    elif xx >= max(yy, zz):
        q = 1 + xx - yy - zz, xy, xz, wx
    else:
        q = (xy, 1 + yy - xx - zz, yz, wy) if yy >= zz else (xz, yz, 1 + zz - xx - yy, wz)
    return _mix(q, 1 / math.sqrt(q[0] ** 2 + q[1] ** 2 + q[2] ** 2 + q[3] ** 2), q, 0.0)


@brief_kernel
def joint_poses(skeleton: Skeleton, states: Float64Array, joints: Int64Array) -> Float64Array:
    """Return the position and the quaternion of one joint for each state, in the model's space."""
    poses, nodes = np.empty((2, len(skeleton.rest), POSE)), np.empty((len(skeleton.rest), 3, 4))
    out = np.empty((len(states), 7))
    for n in range(len(states)):
        _pose_nodes(skeleton, states[n], poses, nodes)
        matrix = nodes[joints[n]]
        out[n, 0], out[n, 1], out[n, 2] = matrix[0, 3], matrix[1, 3], matrix[2, 3]
        out[n, 3], out[n, 4], out[n, 5], out[n, 6] = _quaternion_of(matrix)
    return out
