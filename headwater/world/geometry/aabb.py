"""Axis-aligned bounding boxes in the ground plane, as rows of (x0, z0, x1, z1), and an R-tree of them."""

import math
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array, Region
from headwater.world.runtime.kernels import brief_kernel, inline

_FANOUT = 16
_FIRST = np.ones(1, np.bool_)


class BoxTree:
    """A packed R-tree. Each box has an id, by default its row. Several boxes may share one."""

    def __init__(self, boxes: Float64Array, ids: Int64Array | None = None) -> None:
        self._ids = np.arange(len(boxes)) if ids is None else ids
        self._boxes, self._starts = boxes.reshape(-1, 4), np.array([0, len(boxes)])
        if len(boxes) <= _FANOUT:
            return
        centres = np.clip(boxes, -1e12, 1e12).reshape(-1, 2, 2).sum(axis=1)
        per_strip = _FANOUT * max(math.isqrt(len(boxes) // _FANOUT), 1)
        strips = np.argsort(np.argsort(centres[:, 0], kind="stable"), kind="stable") // per_strip
        order = np.lexsort((centres[:, 1], strips))
        levels = [boxes[order].reshape(-1, 4)]
        while len(levels[-1]) > _FANOUT:
            levels.append(merged_boxes(levels[-1], _FANOUT))
        self._ids = self._ids[order]
        self._boxes, self._starts = np.vstack(levels), np.cumsum([0, *map(len, levels)])

    def __len__(self) -> int:
        return len(self._ids)

    def within(self, region: Region) -> Int64Array:
        """Return the ids of the boxes that touch `region`, in ascending order and without repeats."""
        if not len(self._ids):
            return self._ids
        return _sorted_unique(self._ids[_search(self._boxes, self._starts, region)])

    def touched(self, regions: Float64Array, margin: float) -> BoolArray:
        """Return which of many regions, grown by `margin`, touch any box."""
        return _touched(self._boxes, self._starts, np.ascontiguousarray(regions), margin)

    def boxes_within(self, region: Region) -> Float64Array:
        return self._boxes[_search(self._boxes, self._starts, region)]


def merged_boxes(boxes: Float64Array, run: int) -> Float64Array:
    """Return the bounding box of each `run` consecutive boxes."""
    firsts = np.arange(0, len(boxes), run)
    return np.hstack([np.minimum.reduceat(boxes[:, :2], firsts), np.maximum.reduceat(boxes[:, 2:], firsts)])


def grown(region: Any, margin: float) -> Region:
    return region[0] - margin, region[1] - margin, region[2] + margin, region[3] + margin


def intersection(region: Region, bounds: Region) -> Region:
    x0, z0, x1, z1 = region
    return max(x0, bounds[0]), max(z0, bounds[1]), min(x1, bounds[2]), min(z1, bounds[3])


def overlap(box: Any, region: Region) -> bool:
    return bool(box[0] <= region[2] and box[2] >= region[0] and box[1] <= region[3] and box[3] >= region[1])


touches = inline(overlap)  # for kernels


@inline
def bounding_box(x: Float64Array, z: Float64Array, margin: float) -> Region:
    x0, z0, x1, z1 = math.inf, math.inf, -math.inf, -math.inf
    for n in range(x.size):
        x0, z0, x1, z1 = min(x0, x[n]), min(z0, z[n]), max(x1, x[n]), max(z1, z[n])
    return x0 - margin, z0 - margin, x1 + margin, z1 + margin


@brief_kernel
def extent_of(points: Float64Array, margin: float) -> Region:
    """Return the bounding box of `points`, a (2, n) array of x and z, grown by `margin`."""
    return bounding_box(points[0], points[1], margin)


def _sorted_unique(ids: Int64Array) -> Int64Array:
    if ids.size < 2:
        return ids
    ids.sort()
    return ids[np.concatenate([_FIRST, ids[1:] != ids[:-1]])]


@brief_kernel
def _search(boxes: Float64Array, starts: Int64Array, region: Region) -> Int64Array:
    """Return the leaves that touch the region, descending the tree one level at a time."""
    found, count = np.zeros(1, np.int64), 1
    for level in range(starts.size - 2, -1, -1):
        parents, found, count = found[:count], np.empty(count * _FANOUT, np.int64), 0
        size = starts[level + 1] - starts[level]
        for parent in parents:
            for child in range(parent * _FANOUT, min((parent + 1) * _FANOUT, size)):
                found[count] = child
                count += touches(boxes[starts[level] + child], region)
    return found[:count]


@brief_kernel
def _touched(boxes: Float64Array, starts: Int64Array, regions: Float64Array, margin: float) -> BoolArray:
    touched, pending = np.zeros(len(regions), np.bool_), np.empty((_FANOUT * starts.size, 2), np.int64)
    for n, (x0, z0, x1, z1) in enumerate(regions):
        region = x0 - margin, z0 - margin, x1 + margin, z1 + margin
        pending[0, 0], pending[0, 1], count = starts.size - 2, 0, 1
        while count and not touched[n]:
            count -= 1
            level, first = pending[count, 0], pending[count, 1] * _FANOUT
            for child in range(first, min(first + _FANOUT, starts[level + 1] - starts[level])):
                if touches(boxes[starts[level] + child], region):
                    pending[count, 0], pending[count, 1], count = level - 1, child, count + 1
                    touched[n] |= level == 0
    return touched
