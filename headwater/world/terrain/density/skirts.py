"""The skirts of a chunk that has overhangs. They close its sides where those are rock, and nowhere else.

Chunks of any levels are then solids side by side, so no gap shows, and no skirt hangs across a cave.
"""

import math

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int32Array
from headwater.world.runtime.kernels import allocating, inline, kernel

_START, _END, _START_Y, _END_Y = range(4)  # the columns of an edge, as it is seen from outside


@inline
def _height_at(edge: Float64Array, along: float) -> float:
    t = (along - edge[_START]) / (edge[_END] - edge[_START])
    return edge[_START_Y] + (edge[_END_Y] - edge[_START_Y]) * t  # type: ignore[no-any-return]


@allocating
def _edges_on(
    positions: Float32Array, triangles: Int32Array, axis: int, line: float, sign: int
) -> tuple[Int32Array, Float64Array]:
    """Return the vertices and columns of the edges on a side. Floors run forwards, and roofs backwards."""
    on_side = positions[:, axis] == line
    ends, count = np.empty((2 * on_side.sum(), 2), np.int32), 0
    for face in triangles:
        for corner in range(3):
            if on_side[face[corner - 1]] and on_side[face[corner]]:
                ends[count, 0], ends[count, 1], count = face[corner - 1], face[corner], count + 1
    edges = np.empty((count, 4))
    for n in range(count):
        for end in range(2):
            edges[n, _START + end] = sign * positions[ends[n, end], 2 - axis]
            edges[n, _START_Y + end] = positions[ends[n, end], 1]
    return ends[:count], edges


@inline
def _roof_under(edges: Float64Array, floor: Float64Array, start: float) -> tuple[int, float]:
    """Return the highest roof under a floor from `start`, or −1, and where any roof next begins or ends."""
    stop, found, highest = floor[_END], -1, -math.inf
    for roof in edges:
        if roof[_END] < roof[_START] and roof[_START] > start:
            stop = min(stop, roof[_END] if roof[_END] > start else roof[_START])
    for n in range(len(edges)):
        if edges[n, _END] <= start < edges[n, _START]:
            height = _height_at(edges[n], (start + stop) / 2)
            if highest < height < _height_at(floor, (start + stop) / 2):
                found, highest = n, height
    return found, stop


@kernel
def skirts(
    positions: Float32Array, triangles: Int32Array, sides: Float64Array
) -> tuple[Int32Array, Float32Array]:
    """Return a surface's `outline` and `hems`. `sides` are from its origin, and NaN at the world's edge."""
    outline, hems = [(np.int32(0), np.int32(0))], [(0.0, 0.0, 0.0, 0.0)]
    for axis, line, sign in ((0, sides[0], 1), (2, sides[3], 1), (0, sides[2], -1), (2, sides[1], -1)):
        ends, edges = _edges_on(positions, triangles, axis, line, sign)
        for n in range(len(edges)):
            floor, start = edges[n], edges[n, _START]
            while start < floor[_END]:
                roof, stop = _roof_under(edges, floor, start)
                t0 = (start - floor[_START]) / (floor[_END] - floor[_START])
                t1 = (stop - floor[_START]) / (floor[_END] - floor[_START])
                low0 = _height_at(edges[roof], start) if roof >= 0 else -math.inf
                low1 = _height_at(edges[roof], stop) if roof >= 0 else -math.inf
                outline.append((ends[n, 0], ends[n, 1]))
                hems.append((t0, low0, t1, low1))
                start = stop
    return np.array(outline)[1:], np.array(hems, np.float32)[1:]
