"""Boxes in plan, as rows of (x0, z0, x1, z1), and a tree that finds those in a region."""

import math
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region
from headwater.world.runtime.kernels import brief_kernel, inline

_BRANCHES = 16
_FIRST = np.ones(1, np.bool_)


class BoxTree:
    """A packed R-tree. Each box stands for a number: by default, its row. Several may share one."""

    def __init__(self, boxes: Float64Array, numbers: Int64Array | None = None) -> None:
        self._numbers = np.arange(len(boxes)) if numbers is None else numbers
        self._boxes, self._starts = boxes.reshape(-1, 4), np.array([0, len(boxes)])
        if len(boxes) <= _BRANCHES:
            return
        middles = np.clip(boxes, -1e12, 1e12).reshape(-1, 2, 2).sum(axis=1)
        per_strip = _BRANCHES * max(math.isqrt(len(boxes) // _BRANCHES), 1)
        strips = np.argsort(np.argsort(middles[:, 0], kind="stable"), kind="stable") // per_strip
        order = np.lexsort((middles[:, 1], strips))
        levels = [boxes[order].reshape(-1, 4)]
        while len(levels[-1]) > _BRANCHES:
            levels.append(merged(levels[-1], _BRANCHES))
        self._numbers = self._numbers[order]
        self._boxes, self._starts = np.vstack(levels), np.cumsum([0, *map(len, levels)])

    def __len__(self) -> int:
        return len(self._numbers)

    def within(self, region: Region) -> Int64Array:
        """The numbers of the boxes that touch `region`, in rising order."""
        if not len(self._numbers):
            return self._numbers
        return _each_once(self._numbers[_search(self._boxes, self._starts, region)])

    def boxes_within(self, region: Region) -> Float64Array:
        return self._boxes[_search(self._boxes, self._starts, region)]


def merged(boxes: Float64Array, run: int) -> Float64Array:
    """A box round each `run` of boxes."""
    firsts = np.arange(0, len(boxes), run)
    return np.hstack([np.minimum.reduceat(boxes[:, :2], firsts), np.maximum.reduceat(boxes[:, 2:], firsts)])


def grown(region: Any, margin: float) -> Region:
    return region[0] - margin, region[1] - margin, region[2] + margin, region[3] + margin


def within(region: Region, bounds: Region) -> Region:
    return (
        max(region[0], bounds[0]),
        max(region[1], bounds[1]),
        min(region[2], bounds[2]),
        min(region[3], bounds[3]),
    )


def overlap(box: Any, region: Region) -> bool:
    return bool(box[0] <= region[2] and box[2] >= region[0] and box[1] <= region[3] and box[3] >= region[1])


touches = inline(overlap)


@inline
def box_round(x: Float64Array, z: Float64Array, margin: float) -> Region:
    x0, z0, x1, z1 = math.inf, math.inf, -math.inf, -math.inf
    for n in range(x.size):
        x0, z0, x1, z1 = min(x0, x[n]), min(z0, z[n]), max(x1, x[n]), max(z1, z[n])
    return x0 - margin, z0 - margin, x1 + margin, z1 + margin


@brief_kernel
def extent_of(points: Float64Array, margin: float) -> Region:
    """The box round the columns (x, z) of `points`."""
    return box_round(points[0], points[1], margin)


def _each_once(numbers: Int64Array) -> Int64Array:
    if numbers.size < 2:
        return numbers
    numbers.sort()
    return numbers[np.concatenate([_FIRST, numbers[1:] != numbers[:-1]])]


@brief_kernel
def _search(boxes: Float64Array, starts: Int64Array, region: Region) -> Int64Array:
    """Level by level from the top, keep the children that touch the region."""
    found, count = np.zeros(1, np.int64), 1
    for level in range(starts.size - 2, -1, -1):
        parents, found, count = found[:count], np.empty(count * _BRANCHES, np.int64), 0
        size = starts[level + 1] - starts[level]
        for parent in parents:
            for child in range(parent * _BRANCHES, min((parent + 1) * _BRANCHES, size)):
                found[count] = child
                count += touches(boxes[starts[level] + child], region)
    return found[:count]
