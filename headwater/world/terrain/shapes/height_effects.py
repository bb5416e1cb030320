"""What shapes do to the ground's height, and to its walls."""

import math
from typing import Any, NamedTuple

import numpy as np

import headwater.world.terrain.shapes.distances as op
from headwater.arrays import Float64Array, Int64Array
from headwater.world.fields.gradients import STRIDE_I, STRIDE_J
from headwater.world.fields.grids import spline_weights
from headwater.world.fields.simplex import SKEW, simplex2
from headwater.world.geometry.aabb import bounding_box, touches
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import f32, inline, kernel, routine, u32
from headwater.world.terrain.meshing.lattice_patch import STOREY
from headwater.world.terrain.relief.terraces import SMALLEST_WALL
from headwater.world.terrain.shapes.distances import BLENDED, BLOCK, DISTANCE, ShapeTable, measure, next_near

HEIGHT, TIER, WALL, FIRM, REPLACED, PLANES = range(6)
"""The planes of the ground. The first three are the mesher's. FIRM is how far the exact height is authored,
and SAID is how much of the natural height has been blended away; both are from 0 to 1."""

# In cells to each side of a wall: those that belong to it, and those where other walls give way to it.
_BAND, CLEARING = 1.5, 3.5
_TIER_GRID = 2.0**18  # so that adding a shape's storey to a tier is exact
_STEEP, _SHEER, _SCREE = 1.0, 1.6, 0.45  # gradients: where an edge begins to be a wall, is one, and its foot
_GORGE = 0.97  # how firm a cliff is: not so firm that planned rivers keep off it
_SPURS = 0.75  # the distance between a ridge's spurs, as a share of its falloff


class Scale(NamedTuple):
    """The points' spacing and the world's constants, as `sculpt` takes them."""

    spacing: float  # of the points
    cell_size: float
    sea_level: float
    seed: int


@inline
def _falloff(distance: float, row: Any) -> float:
    """Return a row's weight at a distance: 1 as far as it is flat, and 0 from its reach on."""
    if distance <= row.flat:
        return 1.0
    return smoothstep(distance, row.reach, row.flat) if distance < row.reach else 0.0


@inline
def _blend(ground: Float64Array, n: int, target: float, weight: float, firm: float) -> None:
    if weight > 0:
        ground[HEIGHT, n] = target + (ground[HEIGHT, n] - target) * (1 - weight)
        ground[WALL, n] *= 1 - weight
        ground[REPLACED, n] = 1 - (1 - ground[REPLACED, n]) * (1 - weight)
        ground[FIRM, n] = max(ground[FIRM, n] * (1 - weight), firm)


@inline
def _firmness(ground: Float64Array, n: int, weight: float) -> float:
    """Return the firmness to keep, so that a road's verge on a plateau shows no valley beneath."""
    return max(ground[FIRM, n], weight * weight)


@inline
def _clear_walls(ground: Float64Array, n: int, away: float, scale: Scale) -> None:
    """Turn other walls into slopes as they near this one, since a cell can belong to only one wall."""
    removed = ground[WALL, n] * smoothstep(abs(away), CLEARING * scale.spacing, _BAND * scale.spacing)
    if removed > 0:
        ground[HEIGHT, n] -= removed * (np.floor(ground[TIER, n]) + 0.5 - ground[TIER, n])
        ground[WALL, n] -= removed


@inline
def _raise_wall(ground: Float64Array, n: int, away: float, rise: float, storey: float, scale: Scale) -> None:
    """Put a cell on a wall if it is near one. `away` is at most 0 on the side that is `rise` higher."""
    if abs(away) < _BAND * scale.spacing:
        tier = np.floor(-away / (2 * _BAND * scale.spacing) * _TIER_GRID)
        ground[TIER, n] = STOREY * storey + (tier if rise > 0 else -1 - tier) / _TIER_GRID
        visible = scale.spacing <= max(scale.cell_size, abs(rise) / SMALLEST_WALL)
        ground[WALL, n] = abs(rise) if visible else 0.0


@routine
def _level(row: Any, at: Float64Array, found: Float64Array, scale: Scale, ground: Float64Array) -> None:
    run = row.reach - row.flat
    for n in range(at.shape[1]):
        away, weight = found[DISTANCE, n] - row.flat, _falloff(found[DISTANCE, n], row)
        _clear_walls(ground, n, away, scale)
        top = row.height + (at[0, n] - row.tilt[0]) * row.tilt[2] + (at[1, n] - row.tilt[1]) * row.tilt[3]
        rise = top - ground[HEIGHT, n]
        gradient = abs(rise) / max(run, 1e-9)
        sloping = (
            1 + (_SCREE / gradient - 1) * smoothstep(gradient, _STEEP, _SHEER) if gradient > _STEEP else 1.0
        )
        _blend(ground, n, top, 1.0 if away <= 0 else sloping * weight, _firmness(ground, n, weight))
        _raise_wall(ground, n, away, rise * (1 - sloping * weight), row.storey, scale)


@routine
def _step(row: Any, count: int, found: Float64Array, scale: Scale, ground: Float64Array) -> None:
    for n in range(count):
        distance, side = found[DISTANCE, n], found[op.SIDE, n]
        away = distance if row.closed or side > 0 else -distance
        if row.closed:
            rise = row.height
        else:
            rise = found[BLENDED, n] * _falloff(distance, row) * smoothstep(abs(side), 0, 0.5)
        _clear_walls(ground, n, away, scale)
        if away <= 0:
            ground[HEIGHT, n] += rise
        if not row.closed:  # so that a river cuts a gorge in it, and not a broad valley
            ground[FIRM, n] = max(ground[FIRM, n], _GORGE * abs(rise) / (abs(rise) + 1))
        _raise_wall(ground, n, away, rise, row.storey, scale)


@inline
def _crags(seed: int, x: float, z: float) -> float:
    """Return ridged noise: about −1 along spurs, and up to 1 in the hollows between them."""
    total, strength, sharp = 0.0, 1.0, 1.0
    for octave in range(5):
        u, v = x + (x + z) * SKEW + 0.37 * octave, z + (x + z) * SKEW + 0.61 * octave
        i, j = math.floor(u), math.floor(v)
        noise = simplex2(u32(seed + octave), u32(i * STRIDE_I), u32(j * STRIDE_J), f32(u - i), f32(v - j))
        hollow = math.sqrt(noise * noise + 0.004)
        total += (2.4 * hollow - 0.9) * strength * sharp
        x, z, strength, sharp = 1.7 * x - 1.2 * z, 1.2 * x + 1.7 * z, 0.44 * strength, 1.15 - hollow
    return total


@routine
def _crest(row: Any, at: Float64Array, found: Float64Array, scale: Scale, ground: Float64Array) -> None:
    run = row.reach - row.flat
    for n in range(at.shape[1]):
        if found[DISTANCE, n] < row.reach:
            t = max(found[DISTANCE, n] - row.flat, 0.0) / run
            if row.roughness > 0:
                crags = _crags(scale.seed, at[0, n] / (_SPURS * run), at[1, n] / (_SPURS * run))
                t = min(max(t + row.roughness * crags * t * (1 - t) / (0.65 + t), 0.0), 1.0)
            low = 1 - 1.06 * t * t / (t + 0.06)  # rounded at the top, and hollow lower down
            weight = low * low if t < 1 else 0.0
            _blend(ground, n, found[BLENDED, n], weight, smoothstep(weight, 0.7, 1.0))


@routine
def _shore(row: Any, count: int, found: Float64Array, scale: Scale, ground: Float64Array) -> None:
    """Shape a beach that crosses sea level on the line, and eases into the land and the deep."""
    for n in range(count):
        distance, sea, beach = found[DISTANCE, n], scale.sea_level, row.height
        t = min(abs(distance) / found[BLENDED, n], 1.0) if abs(distance) < row.reach else 1.0
        shelf, eased = t * (2 - t), smoothstep(t, 0.0, 1.0)
        if distance >= 0:
            beach = min(beach, row.depth)
            _blend(ground, n, sea - beach * shelf - (row.depth - beach) * eased, 1.0, 0.0)
        elif ground[HEIGHT, n] < sea + beach:
            _blend(ground, n, sea + beach * shelf, 1.0, 0.0)
        else:
            _blend(ground, n, sea + beach * shelf, 1 - eased, 0.0)


@routine
def _spots(table: ShapeTable, row: Any, at: Float64Array, found: Float64Array, ground: Float64Array) -> None:
    """Interpolate spot heights by Shepard's weights, which fade out at a reach that leaves no gaps."""
    x, z, sums, weights, nearest = at[0], at[1], found[BLENDED], found[op.WEIGHT], found[op.NEAREST]
    for n in range(x.size):
        sums[n], weights[n], nearest[n] = 0.0, 0.0, row.spot_reach
    region = bounding_box(x, z, row.spot_reach)
    index = next_near(table, row.stop, row.last_spot, region)
    while index < row.last_spot:
        spot = table.segments[index]
        for n in range(x.size):
            distance = math.sqrt((x[n] - spot[0]) ** 2 + (z[n] - spot[1]) ** 2)
            near = max(row.spot_reach - distance, 0.0) / max(distance - row.flat, 1e-3)
            sums[n], weights[n] = sums[n] + near * near * spot[op.VALUE], weights[n] + near * near
            nearest[n] = min(nearest[n], distance)
        index = next_near(table, index + 1, row.last_spot, region)
    for n in range(x.size):
        if weights[n] > 0:
            firm = smoothstep(nearest[n], row.flat + row.spot_reach / 4, row.flat)
            weight = _falloff(found[DISTANCE, n], row)
            _blend(ground, n, sums[n] / weights[n], weight, weight * firm)


@inline
def _blurred(table: ShapeTable, row: Any, x: float, z: float) -> float:
    """Return the height of a quadratic B-spline through the row's square of spots."""
    across, down, total = (x - row.tilt[0]) / row.tilt[2], (z - row.tilt[1]) / row.tilt[2], 0.0
    column, line = math.floor(across + 0.5), math.floor(down + 0.5)
    for j, weight in enumerate(spline_weights(down - line)):
        first = row.stop + (line + j - 1) * int(row.tilt[3]) + column - 1
        for i, other in enumerate(spline_weights(across - column)):
            total += weight * other * table.segments[first + i, op.VALUE]
    return total


@routine
def _pointwise(
    table: ShapeTable, row: Any, at: Float64Array, found: Float64Array, ground: Float64Array
) -> None:
    """Apply one of the ops that need only a point's distance: RAISE, BLUR, TERRACE or GRADE."""
    for n in range(at.shape[1]):
        if found[DISTANCE, n] >= row.reach:
            continue
        weight = row.strength * _falloff(found[DISTANCE, n], row)
        if row.op == op.RAISE:
            ground[HEIGHT, n] += weight * row.height
        elif row.op == op.BLUR:
            _blend(ground, n, _blurred(table, row, at[0, n], at[1, n]), weight, 0.0)
        elif row.op == op.TERRACE:
            ground[HEIGHT, n], ground[TIER, n], ground[WALL, n] = row.height, row.depth + 0.5, 1.0
        else:
            _blend(ground, n, found[BLENDED, n], weight, _firmness(ground, n, weight))


@routine
def _patch(table: ShapeTable, row: Any, at: Float64Array, ground: Float64Array) -> None:
    columns, rows = int(row.tilt[2]), int(row.tilt[3])
    for n in range(at.shape[1]):
        u, v = (at[0, n] - row.box[0]) / row.tilt[0], (at[1, n] - row.box[1]) / row.tilt[1]
        if not (0 <= u < columns - 1 and 0 <= v < rows - 1):
            continue
        height = weight = 0.0
        for corner in range(4):
            i, j = int(u) + corner % 2, int(v) + corner // 2
            share, first = (1 - abs(u - i)) * (1 - abs(v - j)), 2 * (j * columns + i)
            sample = table.segments[row.stop + first // op.COLUMNS][first % op.COLUMNS :]
            height, weight = height + share * sample[0], weight + share * sample[1]
        _blend(ground, n, height, min(weight, 1.0), weight * weight)


@kernel
def sculpt(
    table: ShapeTable, chosen: Int64Array, points: Float64Array, scale: Scale, ground: Float64Array
) -> None:
    """Apply the rows `chosen`, in order, to `ground`, which is [plane, point]."""
    found, clearing = np.empty((op.PLANES, BLOCK)), CLEARING * scale.spacing
    for start in range(0, points.shape[1], BLOCK):
        at, part = points[:, start : start + BLOCK], ground[:, start : start + BLOCK]
        x, z = points[0][start : start + BLOCK], points[1][start : start + BLOCK]
        region = bounding_box(x, z, clearing)
        for index in chosen:
            row = table.rows[index]
            if row.op == op.NOTHING or not touches(row.box, region):
                continue
            if row.op == op.PATCH:
                _patch(table, row, at, part)
                continue
            walled = row.op == op.LEVEL or row.op == op.STEP
            measure(table, row, max(row.reach, row.flat + clearing) if walled else row.reach, x, z, found)
            if row.op == op.LEVEL:
                _level(row, at, found, scale, part)
            elif row.op == op.STEP:
                _step(row, x.size, found, scale, part)
            elif row.op == op.CREST:
                _crest(row, at, found, scale, part)
            elif row.op == op.SHORE:
                _shore(row, x.size, found, scale, part)
            elif row.op == op.SPOTS:
                _spots(table, row, at, found, part)
            else:
                _pointwise(table, row, at, found, part)
