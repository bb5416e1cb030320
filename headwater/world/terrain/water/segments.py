"""A water plan as one table of short segments, with a hierarchy of bounding boxes for proximity queries."""

import math
from typing import NamedTuple, cast

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region
from headwater.world.geometry.aabb import merged_boxes, touches
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import encloses, right_normals, smoothed
from headwater.world.runtime.kernels import brief_kernel, inline, kernel, routine
from headwater.world.runtime.tick_priority import give_way
from headwater.world.terrain.water.plan import Gauge, Pond, Stream, Trail, WaterPlan

# The columns. Those in pairs are for a segment's start and its end; TURN is where CLIFF changes between them.
X, Z, END_X, END_Z, FLOOR, END_FLOOR, CLIFF, END_CLIFF, HALF_WIDTH, END_HALF_WIDTH = range(10)
TURN, DEPTH, SIDE, FOAM, TIDAL, NATURAL, BEND, END_BEND, IN_LAKE, KIND, COLUMNS = range(10, 21)
RIVER, SHORE, TRAIL = range(3)

RUN = 32  # segments in a box, and boxes in a larger box
_TRAIL_HALF_WIDTH = 0.27  # of `Gauge.pitch`
_LAKE_SIDE = 3.0  # metres of cut that a lake's shore is blended as
_CALM, _WHITE, _FALLING = 0.03, 0.3, 0.5  # gradients
_BEND_GAIN = 22.0  # over the radians that a course turns in one step
PLUNGE = 2.0  # the foam under a fall, where that of rapids is 1
_MAX_BRUTE_FORCE = 200  # segments; up to this many are quicker to try one by one than to search


class Segments(NamedTuple):
    """The segment table and its bounding boxes."""

    table: Float64Array  # rivers first, then shores, then trails
    rivers: int
    boxes: Float64Array  # round each RUN of segments and all that they shape
    river_boxes: Float64Array  # round each RUN of the rivers' segments and their water
    river_regions: Float64Array  # round each RUN of those
    lakes: Int64Array  # the first segment of each, and the one after its last
    lake_boxes: Float64Array


def tabulate(plan: WaterPlan, gauge: Gauge, terrace_edges: Float64Array, sea_level: float) -> Segments:
    streams = [each for each in plan.waters if isinstance(each, Stream)]
    rivers = [_river_rows(each, terrace_edges, sea_level) for each in streams]
    rivers = list(map(_with_bends, rivers, streams)) if gauge.varied else rivers
    for lake in (each for each in plan.waters if isinstance(each, Pond) and gauge.varied):
        if lake.outlet is not None:
            rows = rivers[streams.index(cast(Stream, plan.waters[lake.outlet]))]
            rows[:, IN_LAKE] += encloses(lake.outline, rows[:, X : Z + 1])
    shores = [_shore_rows(each, gauge) for each in plan.waters if isinstance(each, Pond)]
    trails = [_trail_rows(each, gauge) for each in plan.trails]
    table = np.vstack([np.zeros((0, COLUMNS)), *rivers, *shores, *trails])
    count = sum(map(len, rivers))
    ends = count + np.cumsum([0, *map(len, shores)])
    widest = table[:, HALF_WIDTH : END_HALF_WIDTH + 1].max(axis=1)
    wet = _boxes(table, widest)
    lake_boxes = np.array([merged_boxes(_boxes(rows, rows[:, HALF_WIDTH]), len(rows))[0] for rows in shores])
    boxes = merged_boxes(_boxes(table, widest + table[:, SIDE] + gauge.floor), RUN)
    river_boxes, river_regions = merged_boxes(wet[:count], RUN), merged_boxes(wet[:count], RUN * RUN)
    lakes = np.column_stack([ends[:-1], ends[1:]])
    return Segments(table, count, boxes, river_boxes, river_regions, lakes, lake_boxes.reshape(-1, 4))


def _rows(kind: int, xz: Float64Array, floor: Float64Array) -> Float64Array:
    give_way()
    rows = np.zeros((len(xz) - 1, COLUMNS))
    rows[:, X : END_Z + 1], rows[:, KIND] = np.hstack([xz[:-1], xz[1:]]), kind
    rows[:, FLOOR], rows[:, END_FLOOR] = floor[:-1], floor[1:]
    return rows


def _river_rows(stream: Stream, terrace_edges: Float64Array, sea_level: float) -> Float64Array:
    rows = _rows(RIVER, stream.xz, stream.floor)
    rows[:, CLIFF], rows[:, END_CLIFF] = stream.cliff[:-1], stream.cliff[1:]
    rows[:, HALF_WIDTH], rows[:, END_HALF_WIDTH] = stream.half_width[:-1], stream.half_width[1:]
    rows[:, DEPTH], rows[:, SIDE] = stream.depth[1:], stream.side[1:]
    rows[:, TIDAL] = stream.level[:-1] <= sea_level
    turning = np.flatnonzero(rows[:, CLIFF] != rows[:, END_CLIFF])
    start, end = rows[turning, FLOOR], rows[turning, END_FLOOR]
    rows[turning, TURN] = (start - terrace_edges[np.searchsorted(terrace_edges, end)]) / (start - end)
    gradient = -np.diff(stream.level) / np.sqrt((np.diff(stream.xz, axis=0) ** 2).sum(axis=1))
    falling = (gradient > _FALLING) & (stream.cliff[:-1] + stream.cliff[1:] > 0)
    rows[:, FOAM] = np.where(falling, PLUNGE, np.clip((gradient - _CALM) / (_WHITE - _CALM), 0, 1))
    for _ in range(3):  # foam drifts downstream, and dies away
        rows[1:, FOAM] = np.maximum(rows[1:, FOAM], 0.55 * rows[:-1, FOAM])
    return rows


def _with_bends(rows: Float64Array, stream: Stream) -> Float64Array:
    """Fill in how sharply a river turns to its right, from −1 to 1."""
    across = right_normals(smoothed(stream.xz, 3))
    turning = -(np.gradient(across, axis=0) * across[:, ::-1] * (1, -1)).sum(axis=1)
    bend = np.clip(_BEND_GAIN * smoothed(turning, 3), -1, 1) * smoothstep_array(stream.half_width, 2.0, 5.0)
    rows[:, BEND], rows[:, END_BEND] = bend[:-1], bend[1:]
    return rows


def _shore_rows(pond: Pond, gauge: Gauge) -> Float64Array:
    rings = pond.outline, *pond.islands
    rows = np.vstack([_rows(SHORE, ring, np.full(len(ring), pond.floor)) for ring in rings])
    rows[:, [CLIFF, END_CLIFF]], rows[:, DEPTH], rows[:, NATURAL] = pond.cliff, pond.depth, pond.natural
    rows[:, SIDE] = pond.side or gauge.valley_side(np.array(_LAKE_SIDE))
    return rows


def _trail_rows(trail: Trail, gauge: Gauge) -> Float64Array:
    rows = _rows(TRAIL, trail.xz, trail.floor)
    rows[:, [HALF_WIDTH, END_HALF_WIDTH]], rows[:, SIDE] = _TRAIL_HALF_WIDTH * gauge.pitch, trail.side[1:]
    return rows


def _boxes(rows: Float64Array, reach: Float64Array) -> Float64Array:
    start, end = rows[:, X : Z + 1], rows[:, END_X : END_Z + 1]
    return np.hstack([np.minimum(start, end) - reach[:, None], np.maximum(start, end) + reach[:, None]])


@brief_kernel
def overlapping(boxes: Float64Array, region: Region) -> Int64Array:
    found, count = np.empty(len(boxes), np.int64), 0
    for n in range(len(boxes)):
        if touches(boxes[n], region):
            found[count] = n
            count += 1
    return found[:count]


@inline
def _reaches(table: Float64Array, n: int, floor: float, region: Region) -> bool:
    row = table[n]
    reach = max(row[HALF_WIDTH], row[END_HALF_WIDTH]) + row[SIDE] + floor
    across = max(min(row[X], row[END_X]) - region[2], region[0] - max(row[X], row[END_X]), 0.0)
    down = max(min(row[Z], row[END_Z]) - region[3], region[1] - max(row[Z], row[END_Z]), 0.0)
    return bool(across * across + down * down <= reach * reach)


@brief_kernel
def reaching(table: Float64Array, runs: Int64Array, floor: float, region: Region) -> Int64Array:
    """Return the segments of `runs` that may shape the ground in `region`."""
    found, count = np.empty(runs.size * RUN, np.int64), 0
    for run in runs:
        for n in range(run * RUN, min((run + 1) * RUN, len(table))):
            found[count] = n
            count += _reaches(table, n, floor, region)
    return found[:count]


class Span(NamedTuple):
    """A segment's start, the vector to its end, and the inverse of its squared length."""

    x: float
    z: float
    dx: float
    dz: float
    inverse_square: float


@inline
def span_of(row: Float64Array) -> Span:
    dx, dz = row[END_X] - row[X], row[END_Z] - row[Z]
    return Span(row[X], row[Z], dx, dz, 1 / max(dx * dx + dz * dz, 1e-12))


@inline
def nearest_on(span: Span, x: float, z: float) -> tuple[float, float]:
    """Return the parameter, from 0 to 1, of a segment's nearest point, and the distance to it."""
    t = ((x - span.x) * span.dx + (z - span.z) * span.dz) * span.inverse_square
    t = 0.0 if t < 0 else 1.0 if t > 1 else t
    away_x, away_z = x - span.x - span.dx * t, z - span.z - span.dz * t
    return t, math.sqrt(away_x * away_x + away_z * away_z)


@inline
def crossing_at(row: Float64Array, z: float) -> float:
    """Return the x at which a segment crosses a line of constant z, or inf."""
    if (row[Z] > z) == (row[END_Z] > z):
        return math.inf
    return row[X] + (row[END_X] - row[X]) * (z - row[Z]) / (row[END_Z] - row[Z])  # type: ignore[no-any-return]


@inline
def _beyond(box: Float64Array, x: float, z: float, distance: float) -> bool:
    dx, dz = max(box[0] - x, x - box[2], 0.0), max(box[1] - z, z - box[3], 0.0)
    return bool(dx * dx + dz * dz > distance * distance)


@inline
def _to_bank(row: Float64Array, x: float, z: float) -> float:
    t, distance = nearest_on(span_of(row), x, z)
    return max(distance - (row[HALF_WIDTH] + (row[END_HALF_WIDTH] - row[HALF_WIDTH]) * t), 0.0)


@routine
def _gather_near(segments: Segments, points: Float64Array, reach: float, rows: Int64Array) -> int:
    """Fill `rows` with the river segments that may be in reach. Return the count, or more on overflow."""
    x0, z0, x1, z1 = math.inf, math.inf, -math.inf, -math.inf
    for n in range(points.shape[1]):
        x0, x1 = min(x0, points[0, n]), max(x1, points[0, n])
        z0, z1 = min(z0, points[1, n]), max(z1, points[1, n])
    x, z, count = (x0 + x1) / 2, (z0 + z1) / 2, 0
    radius = reach + math.sqrt((x1 - x) ** 2 + (z1 - z) ** 2) + 1  # a metre more, since widths taper
    for box in range(len(segments.river_boxes)):
        if not _beyond(segments.river_boxes[box], x, z, radius):
            for row in range(box * RUN, min((box + 1) * RUN, segments.rivers)):
                if _to_bank(segments.table[row], x, z) <= radius:
                    if count == rows.size:
                        return count + 1
                    rows[count], count = row, count + 1
    return count


@kernel
def bank_distances(segments: Segments, points: Float64Array, most: float) -> Float64Array:
    """Return the distance from each column (x, z) of `points` to the nearest river, up to `most`."""
    out, nearest = np.full(points.shape[1], most), 0
    candidates = np.empty(_MAX_BRUTE_FORCE, np.int64)
    count = _gather_near(segments, points, most, candidates)
    if count <= _MAX_BRUTE_FORCE:
        for near in candidates[:count]:
            for n in range(out.size):
                out[n] = min(out[n], _to_bank(segments.table[near], points[0, n], points[1, n]))
        return out
    for n in range(out.size):
        x, z = points[0, n], points[1, n]
        best = min(_to_bank(segments.table[nearest], x, z), most)  # the last point's answer is often near
        for region in range(len(segments.river_regions)):
            if _beyond(segments.river_regions[region], x, z, best):
                continue
            for box in range(region * RUN, min((region + 1) * RUN, len(segments.river_boxes))):
                if _beyond(segments.river_boxes[box], x, z, best):
                    continue
                for row in range(box * RUN, min((box + 1) * RUN, segments.rivers)):
                    distance = _to_bank(segments.table[row], x, z)
                    if distance < best:
                        best, nearest = distance, row
        out[n] = best
    return out


@kernel
def shore_distances(segments: Segments, points: Float64Array, most: float) -> Float64Array:
    """Return the distance from each column (x, z) to the nearest lake, up to `most`; 0 inside one."""
    out = np.full(points.shape[1], most)
    for lake in range(len(segments.lakes)):
        for n in range(out.size):
            x, z, inside = points[0, n], points[1, n], False
            if _beyond(segments.lake_boxes[lake], x, z, out[n]):
                continue
            for row in range(segments.lakes[lake, 0], segments.lakes[lake, 1]):
                inside ^= crossing_at(segments.table[row], z) < x
                out[n] = min(out[n], _to_bank(segments.table[row], x, z))
            out[n] = 0.0 if inside else out[n]
    return out
