"""The table that the kernels read, and the distance from a run of points to one of its shapes."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array, Region
from headwater.world.geometry.aabb import bounding_box, touches
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import inline, routine
from headwater.world.terrain.water.segments import END_X, END_Z, X, Z, crossing_at, nearest_on, span_of

NOTHING, LEVEL, CREST, GRADE, STEP, SHORE, SPOTS, RAISE, BLUR, TERRACE, PATCH = range(11)
"""What a row does to the height."""
VALUE, END_VALUE, RISE, END_RISE, COLUMNS = range(4, 9)
"""A segment's columns after its ends: a cubic's values, and its slopes for the whole segment's length."""
DISTANCE, SIDE, BLENDED, NEAREST, WEIGHT, KEY, PLANES = range(7)
"""The planes that `measure` writes. DISTANCE is negative within a closed shape. SIDE runs from −1 on an open
one's left to 1 on its right, passing 0 beyond its ends. BLENDED is the value along the line."""

BLOCK = 64  # points that are measured together
RUN = 16  # segments in a box

ROW = np.dtype(
    [
        ("box", "f8", 4),  # the bounding box of all that it reaches
        ("first", "i8"),  # the range of its segments
        ("stop", "i8"),
        ("last_spot", "i8"),  # what follows `stop`: for SPOTS and BLUR, a segment each; a PATCH's samples
        ("closed", "?"),
        ("claims", "?"),
        ("op", "i8"),
        ("flat", "f8"),  # how far from its line its weight is 1
        ("reach", "f8"),  # how far from its line its weight falls to 0
        ("strength", "f8"),
        ("storey", "f8"),  # of its wall's tiers
        ("height", "f8"),
        ("depth", "f8"),  # for a TERRACE, its level
        ("roughness", "f8"),
        ("spot_reach", "f8"),
        # The x and z where a LEVEL is at `height`, and its gradient along each; or for a BLUR's square of
        # spots, the west, north, pitch and count along a side; or a PATCH's two pitches, columns and rows.
        ("tilt", "f8", 4),
        ("half_width", "f8"),  # of the paint and the claim
        ("blur", "f8"),
        ("layer", "i8"),  # −1 for none, as for `biome`
        ("inverted", "?"),  # whether it paints what is outside it
        ("covers", "i8"),  # how many layers the paint replaces, from the first: grass, then earth; 0 for all
        ("color", "f8", 3),  # negative for none
        ("biome", "i8"),
    ],
    align=True,
)


class ShapeTable(NamedTuple):
    """Shapes as the kernels read them: a ROW each, and the segments of their lines."""

    rows: NDArray[Any]
    segments: Float64Array
    runs: Float64Array  # the bounding box of each RUN of segments


@inline
def _box_of(segment: Float64Array) -> Region:
    x0, z0, x1, z1 = segment[X], segment[Z], segment[END_X], segment[END_Z]
    return min(x0, x1), min(z0, z1), max(x0, x1), max(z0, z1)


@inline
def next_near(table: ShapeTable, segment: int, stop: int, region: Region) -> int:
    """Return the first segment from this one on whose box touches the region; if none, `stop` or more."""
    while segment < stop:
        if not touches(table.runs[segment // RUN], region):
            segment = (segment // RUN + 1) * RUN
        elif touches(_box_of(table.segments[segment]), region):
            break
        else:
            segment += 1
    return segment


@inline
def _accumulate(
    segment: Float64Array, reach: float, x: Float64Array, z: Float64Array, out: Float64Array
) -> None:
    """Accumulate one segment's distance, side and value into each point's column of `out`."""
    span, start, slope = span_of(segment), segment[VALUE], segment[RISE]
    rise, end_slope, scale = segment[END_VALUE] - start, segment[END_RISE], math.sqrt(span.inverse_square)
    square, cube = 3 * rise - 2 * slope - end_slope, slope + end_slope - 2 * rise
    keys, distances, sides, nearest = out[KEY], out[DISTANCE], out[SIDE], out[NEAREST]
    sums, weights, per_reach = out[BLENDED], out[WEIGHT], 1 / reach
    for n in range(x.size):
        t, distance = nearest_on(span, x[n], z[n])
        across = ((z[n] - span.z) * span.dx - (x[n] - span.x) * span.dz) * scale
        value = start + t * (slope + t * (square + t * cube))
        near = max(1 - distance * per_reach, 0.0) / (distance * distance + 1)
        sums[n], weights[n] = sums[n] + near * near * value, weights[n] + near * near
        # At a corner two segments are equally near. The one that is seen more squarely knows the side.
        key = distance * distance - 1e-6 * across * across
        if key < keys[n]:
            keys[n], distances[n], sides[n], nearest[n] = key, distance, across, value


@routine
def _set_sign(table: ShapeTable, row: Any, x: Float64Array, z: Float64Array, distances: Float64Array) -> None:
    """Negate the distance of each point that has an odd number of crossings to its west."""
    _, z0, x1, z1 = bounding_box(x, z, 0.0)
    westward = -math.inf, z0, x1 + 1, z1
    segment = next_near(table, row.first, row.stop, westward)
    while segment < row.stop:
        for n in range(x.size):
            if crossing_at(table.segments[segment], z[n]) < x[n]:
                distances[n] = -distances[n]
        segment = next_near(table, segment + 1, row.stop, westward)


@routine
def measure(
    table: ShapeTable, row: Any, reach: float, x: Float64Array, z: Float64Array, out: Float64Array
) -> None:
    """Write each point's distance to a shape (at most `reach`), its side and the shape's value into `out`.

    Each point gets the same bits whichever others it is measured with. Beside the line the value is that of
    its nearest point. Further out it is weighted by inverse distance, to leave no crease between two bends.
    """
    for n in range(x.size):
        out[KEY, n], out[DISTANCE, n], out[SIDE, n] = reach * reach, reach, reach
        out[BLENDED, n] = out[WEIGHT, n] = out[NEAREST, n] = 0.0
    region = bounding_box(x, z, 1.001 * reach)
    segment = next_near(table, row.first, row.stop, region)
    while segment < row.stop:
        _accumulate(table.segments[segment], reach, x, z, out)
        segment = next_near(table, segment + 1, row.stop, region)
    for n in range(x.size):
        distance, nearest = min(out[DISTANCE, n], reach), out[NEAREST, n]
        blended = out[BLENDED, n] / out[WEIGHT, n] if out[WEIGHT, n] > 0 else nearest
        out[BLENDED, n] = nearest + (blended - nearest) * smoothstep(distance, row.flat, 2 * row.flat + 4)
        out[DISTANCE, n], out[SIDE, n] = distance, out[SIDE, n] / distance if distance > 1e-9 else -1.0
    if row.closed:
        _set_sign(table, row, x, z, out[DISTANCE])
