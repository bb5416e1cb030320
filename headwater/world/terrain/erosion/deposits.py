"""Lay down what the mountains shed: fans where torrents reach level ground, and scree under steep faces."""

import math

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.runtime.kernels import kernel
from headwater.world.terrain.erosion.filters import blurred, gradients
from headwater.world.terrain.erosion.flow import FlowTree

_TORRENT_AREA, _RIVER_AREA = 4e4, 2e6  # square metres, between which a stream builds a fan
_TORRENT, _FAN = 0.14, 0.07  # gradients: above which a stream carries its load, and of a fan
_FAN_DEPTH, _FAN_RADIUS = 0.024, 0.6  # metres for each metre of the root of the area drained
_CLIFF = 0.62, 0.95  # the mean gradients between which a face begins to shed scree


def lay_fans(height: Float64Array, tree: FlowTree, width: float, spacing: float) -> Float64Array:
    """Return the heights with a cone of gravel round each place where a torrent's bed levels out."""
    flat, area = height.ravel(), tree.area * np.float64(spacing * spacing)
    streams = np.flatnonzero((area > _TORRENT_AREA) & (area < _RIVER_AREA))
    below, runs = [streams], [np.zeros(len(streams))]
    for _ in range(6):
        runs.append(runs[-1] + tree.distance[below[-1]] * np.float64(spacing))
        below.append(tree.receiver[below[-1]].astype(np.int64))
    is_steep = flat[streams] - flat[below[2]] > _TORRENT * runs[2]
    is_level = flat[below[2]] - flat[below[6]] < _FAN * (runs[6] - runs[2])
    apexes = streams[is_steep & is_level]
    return _spread_fans(height, apexes, np.sqrt(area[apexes]), width, spacing)


@kernel
def _spread_fans(
    height: Float64Array, apexes: Int64Array, sizes: Float64Array, width: float, spacing: float
) -> Float64Array:
    """Flood out from each apex over the ground that is under its cone, so that no fan crosses a ridge."""
    (rows, columns), flat, out = height.shape, height.ravel(), height.ravel().copy()
    queue, seen = np.empty(flat.size, np.int32), np.full(flat.size, -1, np.int32)
    for fan, apex in enumerate(apexes):
        depth, radius = _FAN_DEPTH * sizes[fan] * width, _FAN_RADIUS * sizes[fan] * width
        queue[0], seen[apex], read, written = apex, fan, 0, 1
        while read < written:
            cell, read = queue[read], read + 1
            row, column = divmod(cell, columns)
            down, across = row - apex // columns, column - apex % columns
            away = spacing * math.sqrt(down * down + across * across)
            thickest = depth * (1 - (away / radius) * (away / radius))
            cone = min(flat[apex] + depth / 2 - _FAN * away, flat[cell] + thickest)
            if cone > flat[cell] and 0 < row < rows - 1 and 0 < column < columns - 1:
                out[cell] = max(out[cell], cone)
                for other in (cell - 1, cell + 1, cell - columns, cell + columns):
                    if seen[other] != fan:
                        queue[written], seen[other], written = other, fan, written + 1
    return out.reshape(height.shape)


def lay_scree(height: Float64Array, spacing: float) -> Float64Array:
    """Return the heights with the hollows of steep faces, and the angles at their feet, partly filled."""
    fill = smoothstep_array(blurred(gradients(height), 2) / spacing, *_CLIFF)
    fill *= np.maximum(blurred(height, 1) - height, 0)
    return height + fill
