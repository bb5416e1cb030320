"""Widen the valleys of large rivers: into glacial troughs, and into flood plains of sediment."""

import math

import numpy as np

from headwater.arrays import Float64Array, Int32Array
from headwater.world.runtime.kernels import kernel
from headwater.world.terrain.erosion.filters import blurred, transposed
from headwater.world.terrain.erosion.flow import FlowTree, outlet_heights

_NO_CHANNEL = 1e30
_TROUGH_AREA, _TROUGH_DEPTH, _TROUGH_WIDTH = 2.5e5, 500.0, 420.0  # m²; metres at most; metres to that height
_PLAIN_AREA, _PLAIN_DEPTH, _PLAIN_WIDTH = 1e5, 45.0, 200.0
_STEEPEST_PLAIN, _PLAIN_TILT = 0.16, 0.02  # gradients: of a river that lays a plain, and across that
_BURIAL = 0.2  # of the trough's depth, by which the fill raises the river
_PLAIN_EDGE = 22.0  # metres of height over which a plain fades
_CHANNEL = 2.5  # metres by which a plain dips to its river, which keeps the flow there
_BLUFF = 18.0  # the most metres that it cuts away
_OVERDEEPENING = 110.0  # metres by which ice may cut below the place where its valley ends
_TROUGH_RISE = 0.015  # the steepest gradient at which ice climbs out of its own trough


def glaciate(
    height: Float64Array,
    tree: FlowTree,
    area: Float64Array,
    ice: Float64Array,
    hardness: Float64Array,
    spacing: float,
) -> Float64Array:
    """Return the heights with U-shaped troughs. The largest are deepest, so the lesser hang."""
    trough, wall = _troughs(_trough_floors(height, tree, area, ice, spacing), spacing)
    wall *= 1.8
    wall *= blurred(hardness, 2) - blurred(hardness, 12)  # hard rock juts out
    return np.minimum(height, trough + wall)


def _trough_floors(
    height: Float64Array, tree: FlowTree, area: Float64Array, ice: Float64Array, spacing: float
) -> Float64Array:
    depth = np.minimum(height - outlet_heights(tree, height) + _OVERDEEPENING, _TROUGH_DEPTH) * ice
    depth *= np.minimum(3 * _size_of(area, _TROUGH_AREA), 1)
    floor = np.where(depth > 0, height - depth, _NO_CHANNEL)
    _carry_down(tree, floor.ravel(), _TROUGH_RISE * spacing)
    return floor


def _troughs(floor: Float64Array, spacing: float) -> tuple[Float64Array, Float64Array]:
    """Return the troughs' surface, and how far up its wall each cell is."""
    curvature = _TROUGH_DEPTH * spacing * spacing / (_TROUGH_WIDTH * _TROUGH_WIDTH)
    trough, middle = _lower_envelope(floor, curvature)
    return trough, np.minimum(trough - floor.ravel()[middle], _TROUGH_DEPTH / 3)


@kernel
def _carry_down(tree: FlowTree, floor: Float64Array, rise: float) -> None:
    """Carry each trough on downstream, rising slowly, so that a fjord is open to the sea."""
    for cell in tree.order:
        if floor[cell] < _NO_CHANNEL:
            below = tree.receiver[cell]
            floor[below] = min(floor[below], floor[cell] + rise * tree.distance[cell])


def lay_flood_plains(
    height: Float64Array, area: Float64Array, gradient: Float64Array, width: float, spacing: float
) -> tuple[Float64Array, Float64Array]:
    """Return the heights with level valley floors, and the depth of the sediment in those.

    Each large, gentle river scours a trough under itself, and fills that again to about its own level.
    """
    depth = min(_PLAIN_DEPTH, np.ptp(height) / 4) * _size_of(area, _PLAIN_AREA)
    depth *= np.clip(1 - gradient / _STEEPEST_PLAIN, 0, 1)
    curvature = _PLAIN_DEPTH / (_PLAIN_WIDTH * _PLAIN_WIDTH * width * width)
    bedrock, river = _lower_envelope(
        np.where(depth > 0, height - depth, _NO_CHANNEL), curvature * spacing * spacing
    )
    if bedrock.min() == _NO_CHANNEL:
        return height, np.zeros_like(height)
    plain = _plains(height, depth, bedrock, river, height[area > 0].min(), curvature, spacing)
    plain = blurred(plain, 1)
    _lay_plains(height.ravel(), area.ravel(), plain.ravel(), bedrock.ravel())
    return plain, bedrock


@kernel
def _plains(
    height: Float64Array,
    depth: Float64Array,
    bedrock: Float64Array,
    river: Int32Array,
    lowest: float,
    curvature: float,
    spacing: float,
) -> Float64Array:
    """Return the level of each cell's plain. `river` is the cell whose trough is the `bedrock` there."""
    plain, heights, depths = np.empty(height.shape), height.ravel(), depth.ravel()
    for row in range(len(height)):
        for column in range(height.shape[1]):
            bank, scoured = heights[river[row, column]], depths[river[row, column]]
            floor = bank - scoured if scoured > 0 else _NO_CHANNEL
            away = math.sqrt(max(bedrock[row, column] - floor, 0.0) / curvature)
            spare = max(bank - lowest, 0.0) / 2  # so that a river's mouth is neither raised nor drowned
            level = bank + min(_BURIAL * scoured, spare)
            dip = min(scoured / 4, spare, _CHANNEL) * max(1 - away / (4 * spacing), 0.0)
            plain[row, column] = min(max(height[row, column], level), level + _PLAIN_TILT * away) - dip
    return plain


@kernel
def _lay_plains(height: Float64Array, area: Float64Array, plain: Float64Array, bedrock: Float64Array) -> None:
    """Overwrite `plain` with the new heights, and `bedrock` with the depth of the sediment."""
    for n in range(height.size):
        within = min(max((plain[n] - bedrock[n]) / _PLAIN_EDGE + 0.5, 0.0), 1.0) * (area[n] > 0)  # not at sea
        low = min(max(2 - (height[n] - plain[n]) / _BLUFF, 0.0), 1.0)  # a river trims spurs, not mountains
        out = height[n] + (plain[n] - height[n]) * within * within * (3 - 2 * within) * low
        fill = max(out - height[n], min(out, plain[n]) - bedrock[n])
        plain[n], bedrock[n] = out, max(fill * within * low, 0.0)


def _size_of(area: Float64Array, least: float) -> Float64Array:
    """Return 0 for a river that drains under `least` square metres, rising towards 1 for far larger ones."""
    excess = np.maximum(np.sqrt(area / least) - 1, 0)
    return excess / (excess + 4)  # type: ignore[no-any-return]


def _lower_envelope(floor: Float64Array, curvature: float) -> tuple[Float64Array, Int32Array]:
    """Return the lowest of the paraboloids that stand on the cells' floors, and whose that one is."""
    floor, cells = _along_rows(floor, np.arange(floor.size, dtype=np.int32).reshape(floor.shape), curvature)
    floor, cells = _along_rows(transposed(floor), transposed(cells), curvature)
    return transposed(floor), transposed(cells)


@kernel
def _along_rows(floor: Float64Array, cells: Int32Array, curvature: float) -> tuple[Float64Array, Int32Array]:
    """The lower envelope of parabolas along each row, in linear time (Felzenszwalb and Huttenlocher 2012)."""
    out, owners, columns = floor.copy(), cells.copy(), floor.shape[1]
    apex, begins = np.empty(columns, np.int64), np.empty(columns)
    for row in range(len(floor)):
        line, count = floor[row], 0
        for n in range(columns):
            crossing = -np.inf
            while line[n] < _NO_CHANNEL and count:
                last = apex[count - 1]
                crossing = ((line[n] - line[last]) / (curvature * (n - last)) + n + last) / 2
                if crossing > begins[count - 1]:
                    break
                count -= 1
            if line[n] < _NO_CHANNEL:
                apex[count], begins[count] = n, crossing if count else -np.inf
                count += 1
        at = 0
        for n in range(columns if count else 0):
            while at + 1 < count and begins[at + 1] < n:
                at += 1
            out[row, n] = line[apex[at]] + curvature * (n - apex[at]) * (n - apex[at])
            owners[row, n] = cells[row, apex[at]]
    return out, owners
