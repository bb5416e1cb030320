"""Where water runs over a grid of heights. Cells are numbered row by row, and lengths are in cells."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float32Array, Float64Array, Int32Array
from headwater.world.fields.gradients import STRIDE_I, STRIDE_J, scramble
from headwater.world.runtime.kernels import allocating, inline, kernel, routine, u32

_NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
_STAY = len(_NEIGHBOURS)
_DISTANCES = np.sqrt(np.array([2, 1, 2, 1, 1, 2, 1, 2, 0], np.float32))
_BUCKETS = 2**16


class FlowTree(NamedTuple):
    """Where each cell of a grid drains to."""

    receiver: Int32Array  # the cell that it drains into; itself at an outlet
    distance: Float32Array  # to that cell
    order: Int32Array  # every cell, each before its receiver
    area: Float32Array  # how many cells drain through it, itself included


@kernel
def fill_pits(height: Float64Array, outlets: BoolArray, rise: float) -> Float64Array:
    """Return the heights with every pit filled, so that each cell is at least `rise` above a neighbour.

    It is a priority flood from the outlets, which must include the border (Barnes et al. 2014). Its queue has
    a bucket for each sliver of height, first in and first out, so it takes linear time.
    """
    columns, filled, done = height.shape[1], height.ravel().copy(), outlets.ravel().copy()
    low = filled.min()
    scale = (_BUCKETS - 1) / max(filled.max() - low, 1e-30)
    first, last = np.full(_BUCKETS, -1, np.int32), np.empty(_BUCKETS, np.int32)
    after = np.empty(filled.size, np.int32)
    for cell in range(filled.size):
        if done[cell] and _has_neighbour_left(done, cell, columns):
            _append(first, last, after, int((filled[cell] - low) * scale), cell)
    for bucket in range(_BUCKETS):
        while first[bucket] >= 0:
            cell = first[bucket]
            first[bucket] = after[cell]
            for down, across in _NEIGHBOURS:
                other = cell + down * columns + across  # past a row's end is the border, which is done
                if 0 <= other < filled.size and not done[other]:
                    done[other], filled[other] = True, max(filled[other], filled[cell] + rise)
                    _append(first, last, after, int(min((filled[other] - low) * scale, _BUCKETS - 1)), other)
    return filled.reshape(height.shape)


@inline
def _has_neighbour_left(done: BoolArray, cell: int, columns: int) -> bool:
    found = False
    for down, across in _NEIGHBOURS:
        found |= not done[min(max(cell + down * columns + across, 0), done.size - 1)]
    return found


@inline
def _append(first: Int32Array, last: Int32Array, after: Int32Array, bucket: int, cell: int) -> None:
    if first[bucket] < 0:
        first[bucket] = cell
    else:
        after[last[bucket]] = cell
    last[bucket], after[cell] = cell, -1


@kernel
def flow_tree(height: Float64Array, outlets: BoolArray, seed: int) -> FlowTree:
    """Return the drainage of heights that have no pits. The outlets must include the border.

    The steepest way down would run along the grid. So each cell draws one of its lower neighbours by a hash,
    with a weight of the slope's fourth power.
    """
    columns, way = height.shape[1], np.empty(height.shape[1], np.int32)
    receiver, distance = np.arange(height.size).astype(np.int32), np.zeros(height.size, np.float32)
    steps = np.array([down * columns + across for down, across in _NEIGHBOURS] + [0], np.int32)
    for row in range(1, len(height) - 1):
        _draw_ways(height[row - 1], height[row], height[row + 1], u32(u32(row) * STRIDE_J + u32(seed)), way)
        for n in range(1, columns - 1):
            chosen = _STAY if outlets[row, n] else way[n]
            receiver[row * columns + n] += steps[chosen]
            distance[row * columns + n] = _DISTANCES[chosen]
    order, area = _accumulate(receiver)
    return FlowTree(receiver, distance, order, area)


@inline
def _weight(drop: float) -> float:
    square = drop * drop if drop > 0 else 0.0
    return square * square


@routine
def _draw_ways(
    north: Float64Array, here: Float64Array, south: Float64Array, salt: int, way: Int32Array
) -> None:
    """Draw one of _NEIGHBOURS for each inner cell of a row. It is written out so that it vectorises."""
    for n in range(here.size - 2):
        height = here[n + 1]
        a = _weight(height - north[n]) / 4
        b = a + _weight(height - north[n + 1])
        c = b + _weight(height - north[n + 2]) / 4
        d = c + _weight(height - here[n])
        e = d + _weight(height - here[n + 2])
        f = e + _weight(height - south[n]) / 4
        g = f + _weight(height - south[n + 1])
        total = g + _weight(height - south[n + 2]) / 4
        drawn = total * (np.int32(scramble(u32(u32(n) * STRIDE_I + u32(salt))) >> u32(8)) * 2.0**-24)
        way[n + 1] = (
            (a <= drawn) + (b <= drawn) + (c <= drawn) + (d <= drawn)
            + (e <= drawn) + (f <= drawn) + (g <= drawn) + (total <= drawn)
        )  # fmt: skip


@allocating
def _accumulate(receiver: Int32Array) -> tuple[Int32Array, Float32Array]:
    """Order the cells from the sources down, and count those that drain through each."""
    donors = np.zeros(receiver.size, np.int8)
    for cell in range(receiver.size):
        donors[u32(receiver[cell])] += receiver[cell] != cell
    order, area, count = np.empty(receiver.size + 1, np.int32), np.ones(receiver.size, np.float32), 0
    for source in range(receiver.size):  # with no branch, since which cells are sources cannot be predicted
        order[count] = source
        count += donors[source] == 0
    for index in range(receiver.size):
        cell = u32(order[index])
        below = u32(receiver[cell])
        if below != cell:
            area[below] += area[cell]
            donors[below] -= 1
            order[count] = below
            count += donors[below] == 0
    return order[:-1], area


@kernel
def outlet_heights(tree: FlowTree, height: Float64Array) -> Float64Array:
    """Return, for each cell, the height of the outlet that it drains to."""
    out = height.ravel().copy()
    for cell in tree.order[::-1]:
        out[cell] = out[tree.receiver[cell]]
    return out.reshape(height.shape)
