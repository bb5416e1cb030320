"""A graph with a level for each cell: the user's, or one that is made from the recipe's height."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.errors import HeadwaterError
from headwater.world.recipes.settings import MAX_HEIGHT, Graph, Settings
from headwater.world.runtime.input_files import error_context
from headwater.world.runtime.kernels import kernel
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.quad_graph.generator import generate_quads, straighten
from headwater.world.terrain.quad_graph.quads import MAX_CELLS, Quads, parse_numbers

_WIDEST_CELL = 200.0  # metres from its middle to a corner


class Levels(NamedTuple):
    """A graph of quads, with each cell's level and where both came from."""

    quads: Quads
    levels: Int64Array | None  # in the order of `quads.cells`; None until the height has been read
    woven: bool  # whether the graph was made here, to fill the world's bounds
    given: bool  # whether the levels are the user's, and so take the place of the height


def given_levels(graph: Graph, woven: bool = False, given: bool = True) -> Levels | None:
    """Validate and return the graph that a recipe gives, if it gives one."""
    with error_context("graph"):
        if graph.corners is None and graph.cells is None and graph.elevations is None:
            return None
        if graph.corners is None or graph.cells is None:
            raise HeadwaterError("your own graph needs both corners and cells")
        quads = Quads(graph.corners, graph.cells)
        if quads.radius > _WIDEST_CELL:
            raise HeadwaterError(
                f"a cell reaches {quads.radius:g} m from its middle, and the limit is {_WIDEST_CELL:g}"
            )
        if graph.elevations is None:
            return Levels(quads, None, False, False)
        levels = parse_numbers(graph.elevations, "the elevation of cell")
        if len(levels) != len(quads.cells):
            raise HeadwaterError(f"it has {len(quads.cells):,} cells, but {len(levels):,} elevations")
        valid = (levels == np.round(levels)) & (np.abs(levels) * graph.step <= MAX_HEIGHT)
        for cell in np.flatnonzero(~valid)[:1]:
            raise HeadwaterError(
                f"cell {cell} has the elevation {levels[cell]:g}: "
                f"it must be a whole number of steps, within {MAX_HEIGHT:g} m of 0"
            )
    return Levels(quads, levels.astype(np.int64)[quads.given], woven, given)


def grid_of(settings: Settings, levels: Levels | None) -> Grid:
    """Return the world's grid. A user's own graph sets its bounds."""
    if levels and not levels.woven:
        return Grid(settings.cell_size, 0.0, 0.0, levels.quads.bounds)
    return Grid.of(settings)


def read_levels(
    settings: Settings, step: float, found: Levels | None, height: Callable[[Float64Array], Float64Array]
) -> Levels:
    """Fill in what the user has not given, with the level nearest to the height at each cell's middle."""

    def at(middles: Float64Array) -> Int64Array:
        return np.floor(height(np.ascontiguousarray(middles.T)) / step + 0.5).astype(np.int64)

    if found:
        return found if found.levels is not None else found._replace(levels=at(found.quads.middles))
    if settings.cells == "endless" or math.prod(settings.cells) > MAX_CELLS / 2:
        raise HeadwaterError(
            f"a graph is made of at most {MAX_CELLS // 2:,} cells: set cells to 1000 or fewer"
        )
    bounds = Grid.of(settings).bounds
    corners, cells = generate_quads(bounds, settings.cell_size, derive(settings.seed, "graph"))
    levels = at(corners[cells].sum(axis=1) / 4)
    quads = Quads(straighten(corners, cells, levels, bounds), cells)
    return Levels(quads, levels[quads.given], True, False)


def blend_cells(quads: Quads, values: Float64Array, max_gap: float, points: Float64Array) -> Float64Array:
    """Interpolate the rows of `values`, which are by cell, at `points`, by blending the nearby cells.

    Cells whose first value is over `max_gap` from the nearest's are left out. Off the graph it is NaN.
    """
    return _blend(*quads.buckets, quads.middles, values, max_gap, points)


@kernel
def _blend(
    buckets: Int64Array,
    grid: tuple[float, float, float, int],
    middles: Float64Array,
    values: Float64Array,
    max_gap: float,
    points: Float64Array,
) -> Float64Array:
    (west, north, side, columns), out = grid, np.zeros((len(values), points.shape[1]))
    near, weights = np.empty(256, np.int64), np.empty(256)
    for n in range(points.shape[1]):
        x, z, count, best = points[0, n], points[1, n], 0, 0
        column, row = math.floor((x - west) / side), math.floor((z - north) / side)
        for line in range(row - 1, row + 2):
            first = np.searchsorted(buckets, line * columns + max(column - 1, 0))
            for cell in range(first, buckets.size):
                if buckets[cell] > line * columns + min(column + 1, columns - 1):
                    break
                weight = 1 - ((middles[cell, 0] - x) ** 2 + (middles[cell, 1] - z) ** 2) / (0.3 * side * side)
                if weight > 0 and count < near.size:
                    near[count], weights[count] = cell, weight * weight * weight
                    best, count = count if weights[count] > weights[best] else best, count + 1
        total = 0.0
        for other in range(count):
            if abs(values[0, near[other]] - values[0, near[best]]) <= max_gap:
                total += weights[other]
                for plane in range(len(values)):
                    out[plane, n] += weights[other] * values[plane, near[other]]
        for plane in range(len(values)):
            out[plane, n] = out[plane, n] / total if total else np.nan
    return out
