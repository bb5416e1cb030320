"""Carve valleys and channels into a block of cells.

Beside the water the smooth height and the cliff fraction are replaced by the plan's, which vary only along
the river. Terracing then runs its walls square across the channel, as falls, and both banks stand one
freeboard above the water by construction. Further out the plan fades into the land.
"""

import math
from typing import NamedTuple

import numpy as np

import headwater.world.terrain.water.segments as column
from headwater.arrays import Float64Array, Int64Array
from headwater.world.fields.grids import Samples, x_of, z_of
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import brief_kernel, inline, kernel, routine
from headwater.world.terrain.water.plan import Gauge
from headwater.world.terrain.water.segments import RIVER, TRAIL, crossing_at, nearest_on, span_of

# The planes of a valley. PULL is how far the plan replaces the land, from 0 to 1; FLOOR, CLIFF and TIDAL are
# what replaces it. SHORE is the distance to the water's edge, negative within it, and CUT the channel's depth
# below the banks. FLOW is a unit vector in rivers. PATH is the distance to a trail's edge.
PULL, FLOOR, CLIFF, TIDAL, SHORE, CUT, FLOW_X, FLOW_Z, FOAM, PATH, WEIGHT, PLANES = range(12)

NO_VALLEY = np.zeros((0, 0, PLANES))
FAR = 100.0  # metres; the distance given where nothing is near
_SOFTENING = 0.05  # metres; keeps the weight of a segment finite at the edge of its floor
_CREASED = 1.25  # cells of half-width, from which a channel's shores are edges of the mesh
_BROOK_DEPTH = 0.34  # metres, before the mesh's averaging
_BAR = 0.55  # of a river's half-width, that a bar takes in the sharpest bends
_LAKE_SHELF = 5.0  # metres out for each metre of a lake's depth


class Carver(NamedTuple):
    """The settings for carving at one cell spacing."""

    gauge: Gauge
    narrowest: float  # channels are widened to this half-width, so that the cells can hold them
    channels: bool  # False where cells are too coarse for any


@inline
def cell_range(samples: Samples, row: Float64Array, reach: float) -> tuple[int, int, int, int]:
    """Return the half-open ranges of columns, then rows, within `reach` of a segment's bounding box."""
    west, east = min(row[column.X], row[column.END_X]) - reach, max(row[column.X], row[column.END_X]) + reach
    north = min(row[column.Z], row[column.END_Z]) - reach
    south = max(row[column.Z], row[column.END_Z]) + reach
    x, z, scale = x_of(samples, 0), z_of(samples, 0), 1 / samples.spacing
    left, right = math.floor((west - x) * scale), math.floor((east - x) * scale) + 2
    top, bottom = math.floor((north - z) * scale), math.floor((south - z) * scale) + 2
    return max(left, 0), min(right, samples.columns), max(top, 0), min(bottom, samples.rows)


@routine
def _blend_segment(
    row: Float64Array, level_floor: float, samples: Samples, xs: Float64Array, valley: Float64Array
) -> None:
    """Accumulate a segment, weighted by inverse square distance so that no crease forms between bends."""
    span, flat = span_of(row), row[column.HALF_WIDTH] + level_floor
    west, east, north, south = cell_range(samples, row, flat + row[column.SIDE])
    floor, rise, per_side = row[column.FLOOR], row[column.END_FLOOR] - row[column.FLOOR], 1 / row[column.SIDE]
    cliff, tidal = row[column.CLIFF], row[column.TIDAL]
    strengths, weights, floors = xs[samples.columns :], xs[2 * samples.columns :], xs[3 * samples.columns :]
    for line in range(north, south if east > west else north):
        z, x = z_of(samples, line), xs[west:east]
        for n in range(x.size):
            t, distance = nearest_on(span, x[n], z)
            beyond = distance - flat if distance > flat else 0.0
            near = 1 - beyond * per_side if beyond * per_side < 1 else 0.0
            strengths[n] = near * near * (3 - 2 * near)
            weights[n] = strengths[n] / ((beyond + _SOFTENING) * (beyond + _SOFTENING))
            floors[n] = floor + rise * t
        cells = valley[line][west:east]
        for n in range(x.size):
            cells[n, PULL] = strengths[n] if strengths[n] > cells[n, PULL] else cells[n, PULL]
            cells[n, FLOOR] += weights[n] * floors[n]
            cells[n, CLIFF] += weights[n] * cliff
            cells[n, TIDAL] += weights[n] * tidal
            cells[n, WEIGHT] += weights[n]


@inline
def _channel_cut(shore: float, depth: float, shelf: float, gauge: Gauge) -> float:
    """Return how far the ground is below the banks. It crosses the water's level exactly at the shore."""
    if shore >= 0:
        return gauge.freeboard * max(1 - shore / gauge.bank, 0.0) ** 2
    return gauge.freeboard + depth * (1 - max(1 + shore / shelf, 0.0) ** 2)


@inline
def _brook_cut(distance: float, row: Float64Array, half_width: float, cell: float, gauge: Gauge) -> float:
    """Return the cut of a channel that is too narrow to have edges of the mesh for its shores.

    It is a parabola, which the mesh's averaging lowers evenly, so the water stays unbroken along its middle.
    """
    share = distance * distance / (half_width * half_width + 0.27 * cell * cell)
    return max(gauge.freeboard + max(row[column.DEPTH], _BROOK_DEPTH) * (1 - share), 0.0)


@inline
def _take_floor(cell: Float64Array, row: Float64Array, t: float) -> None:
    cell[PULL], cell[TIDAL] = 1.0, row[column.TIDAL]
    cell[FLOOR] = row[column.FLOOR] + (row[column.END_FLOOR] - row[column.FLOOR]) * t
    cell[CLIFF] = row[column.CLIFF] if t < row[column.TURN] else row[column.END_CLIFF]


@inline
def _bent_shore(shore: float, inside: float, half_width: float, gauge: Gauge) -> float:
    """Return the distance to the water's edge as a bend makes it seem. `inside` is from −1 to 1.

    Inside a bend a bar of gravel reaches into the channel, and shelves gently. Outside, the bank is steep.
    """
    if inside < 0:
        return shore * (1 - inside * max(1 - abs(shore) / gauge.floor, 0.0))
    bar = _BAR * inside * half_width
    beach = (shore + bar) / (gauge.floor + bar)
    if beach <= 0:
        return shore + bar
    return (
        gauge.floor * beach * (1 - min(1.6 * inside, 0.95) * (1 - beach * beach * beach))
        if beach < 1
        else shore
    )


@routine
def _dig_channel(
    row: Float64Array, carver: Carver, samples: Samples, nearest: Float64Array, valley: Float64Array
) -> None:
    """Give a segment's floor and channel to the cells for which it is the nearest water so far.

    `nearest` has each cell's least distance to a channel, and to the water's edge once bends have moved that.
    """
    span, gauge = span_of(row), carver.gauge
    start = max(row[column.HALF_WIDTH], carver.narrowest)
    end = max(row[column.END_HALF_WIDTH], carver.narrowest)
    margin = gauge.floor if row[column.KIND] == TRAIL else 2 * gauge.floor
    west, east, north, south = cell_range(samples, row, max(start, end) + margin)
    scale = math.sqrt(span.inverse_square)
    brook = _CREASED * samples.spacing if gauge.varied and carver.narrowest == gauge.narrowest else 0.0
    for line in range(north, south):
        for n in range(west, east):
            t, distance = nearest_on(span, x_of(samples, n), z_of(samples, line))
            half_width, cell = start + (end - start) * t, valley[line, n]
            shore = distance - half_width
            if row[column.KIND] == TRAIL:
                shore = distance - row[column.HALF_WIDTH]
                cell[PATH] = min(cell[PATH], shore) if shore < gauge.floor else cell[PATH]
            elif shore < 2 * gauge.floor:
                x, z = x_of(samples, n) - span.x, z_of(samples, line) - span.z
                inside = row[column.BEND] + (row[column.END_BEND] - row[column.BEND]) * t
                inside *= min(max((z * span.dx - x * span.dz) * scale / half_width, -1.0), 1.0)
                edge = _bent_shore(shore, inside, half_width, gauge) if inside else shore
                if edge < nearest[1, line, n]:
                    nearest[1, line, n] = cell[SHORE] = edge
                    cell[CUT] = _channel_cut(edge, row[column.DEPTH], half_width, gauge)
                    if half_width < brook:
                        cell[SHORE] = max(edge, 0.01)
                        cell[CUT] = _brook_cut(distance, row, half_width, samples.spacing, gauge)
                if shore < nearest[0, line, n]:
                    nearest[0, line, n], cell[FOAM] = shore, row[column.FOAM]
                    cell[FLOW_X], cell[FLOW_Z] = span.dx * scale, span.dz * scale
                    if shore < gauge.floor:
                        _take_floor(cell, row, t)


@routine
def _dig_lake(
    shore: Float64Array, gauge: Gauge, samples: Samples, work: Float64Array, valley: Float64Array
) -> None:
    """Dig the lake inside the segments `shore`. `work` has a plane for distances and one for crossings."""
    depth = shore[0, column.DEPTH]
    reach = max(_LAKE_SHELF * depth, 2 * gauge.floor)
    work[0][:], work[1][:] = reach, 1.0
    for row in shore:
        west, east, north, south = cell_range(samples, row, reach)
        for line in range(north, south):
            z = z_of(samples, line)
            for n in range(west, east):
                work[0, line, n] = min(work[0, line, n], nearest_on(span_of(row), x_of(samples, n), z)[1])
            crossing = crossing_at(row, z)
            for n in range(samples.columns if crossing < math.inf else 0):
                work[1, line, n] *= -1.0 if crossing < x_of(samples, n) else 1.0
    for line in range(samples.rows):
        for n in range(samples.columns):
            distance, cell = work[0, line, n] * work[1, line, n], valley[line, n]
            if distance < max(cell[SHORE], 0.0) and distance < gauge.floor:
                _take_floor(cell, shore[0], 0.0)
                cell[TIDAL] = shore[0, column.NATURAL] * smoothstep(-distance, gauge.floor, reach)
            if distance < 2 * gauge.floor:
                still = min(max(0.5 - distance / (2 * gauge.floor), 0.0), 1.0)
                cell[FLOW_X], cell[FLOW_Z] = cell[FLOW_X] * (1 - still), cell[FLOW_Z] * (1 - still)
                cell[SHORE] = min(cell[SHORE], distance)
                cell[CUT] = max(cell[CUT], _channel_cut(distance, depth, _LAKE_SHELF * depth, gauge))


@routine
def _normalise(cells: Float64Array) -> None:
    for cell in cells:
        scale = 1 / cell[WEIGHT] if cell[WEIGHT] > 0 else 0.0
        cell[FLOOR], cell[CLIFF], cell[TIDAL] = cell[FLOOR] * scale, cell[CLIFF] * scale, cell[TIDAL] * scale
        cell[SHORE] = cell[PATH] = FAR


@kernel
def shape_valley(
    table: Float64Array, near: Int64Array, lakes: Int64Array, carver: Carver, samples: Samples
) -> Float64Array:
    """Return a valley as [row, column, plane]. `near` indexes `table`, and `lakes` are ranges of it."""
    valley, xs = np.zeros((samples.rows, samples.columns, PLANES)), np.empty(4 * samples.columns)
    gauge = carver.gauge
    for n in range(samples.columns):
        xs[n] = x_of(samples, n)
    for n in near:
        level_floor = gauge.bank / 3 if table[n, column.KIND] == TRAIL else gauge.floor
        _blend_segment(table[n], level_floor, samples, xs, valley)
    _normalise(valley.reshape(-1, PLANES))
    work = np.full((2, samples.rows, samples.columns), FAR)
    for n in near[: near.size if carver.channels else 0]:
        if table[n, column.KIND] == RIVER or table[n, column.KIND] == TRAIL:
            _dig_channel(table[n], carver, samples, work, valley)
    for lake in lakes:
        _dig_lake(table[lake[0] : lake[1]], gauge, samples, work, valley)
    return valley


@brief_kernel
def lower_land(valley: Float64Array, smooth: Float64Array, detail: Float64Array) -> None:
    """Bring the smooth height to the valley's floor. A river at sea level raises no banks out in the sea."""
    for line in range(smooth.shape[0]):
        for n in range(smooth.shape[1]):
            pull = valley[line, n, PULL]
            if pull > 0:
                planned, land = valley[line, n, FLOOR], smooth[line, n]
                floor = planned - max(planned - land, 0.0) * valley[line, n, TIDAL]
                smooth[line, n] = floor + (land - floor) * (1 - pull)
                detail[line, n] *= 1 - pull


@brief_kernel
def cut_channels(
    valley: Float64Array, smooth: Float64Array, gauge: Gauge, height: Float64Array, water: Float64Array
) -> None:
    """Cut the channels into the terraced `height`, and write the depth of the water over each cell."""
    for line in range(smooth.shape[0]):
        for n in range(smooth.shape[1]):
            if valley[line, n, SHORE] < gauge.floor:
                cut, drowned = valley[line, n, CUT], valley[line, n, FLOOR] - smooth[line, n]
                height[line, n] -= max(cut - drowned, 0.0)
                water[line, n] = max(cut, drowned) - gauge.freeboard
