"""`erode`: erosion of any array of heights."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, number
from headwater.world.fields.compiler import FieldSet
from headwater.world.recipes.settings import MAX_HEIGHT, Erosion, validating
from headwater.world.runtime.seeds import Seed, as_seed
from headwater.world.terrain.erosion.sampling import (
    FORMULAS,
    erode_grid,
    erosion_fields,
    grid_points,
    read_formulas,
    refuse_oversize,
)
from headwater.world.terrain.erosion.solver import Eroded
from headwater.world.terrain.erosion.survey import surveyed


def erode(
    heights: ArrayLike, spacing: float = 30.0, seed: Seed = 0, *, sea_level: float = 0.0, **keys: Any
) -> Eroded:
    """Erode a grid of heights that are `spacing` metres apart. It also takes the keys of `[erosion]`.

    Those that are formulas may be grids here. Water leaves by the grid's edge, and wherever the ground is no
    higher than `sea_level`.
    """
    spacing, seed = number("spacing", spacing, 0.01, 100_000), as_seed(seed)
    sea_level = number("sea_level", sea_level, -MAX_HEIGHT, MAX_HEIGHT)
    grids = {name: keys.pop(name) for name in FORMULAS if isinstance(keys.get(name), np.ndarray | list)}
    with validating(Erosion, "erode"):
        erosion = Erosion(**keys)
    height = _as_grid("heights", heights, -MAX_HEIGHT, MAX_HEIGHT)
    grids = {name: _as_grid(name, grid, 0, 1) for name, grid in grids.items()}
    for name, grid in grids.items():
        if grid.shape != height.shape:
            raise HeadwaterError(f"{name} has the shape {grid.shape}, but heights has {height.shape}")
    if min(height.shape) < 3:  # every cell is on the edge, so nothing drains through another
        same = height.astype(np.float32)
        return Eroded(same, np.full_like(same, spacing * spacing), np.zeros_like(same))
    if erosion.surveyed:
        return surveyed(height, spacing, sea_level)
    points = grid_points(height.shape[0], height.shape[1], spacing)
    formulas = read_formulas(FieldSet(erosion_fields(erosion, spacing), seed), points)
    return erode_grid(height, formulas | grids, spacing, erosion, sea_level, seed)


def _as_grid(name: str, values: ArrayLike, low: float, high: float) -> Float64Array:
    try:
        given = np.asanyarray(values)
    except ValueError:
        raise HeadwaterError(f"{name} must have rows of one length") from None
    if given.ndim != 2 or not given.size or given.dtype.kind not in "fiub":
        raise HeadwaterError(
            f"{name} must be rows and columns of numbers, not {given.dtype} of the shape {given.shape}"
        )
    refuse_oversize(*given.shape)
    grid = np.array(np.ma.filled(given.astype(np.float64), np.nan), order="C")
    if (wrong := ~((grid >= low) & (grid <= high))).any():
        row, column = np.unravel_index(wrong.argmax(), grid.shape)
        value = "NaN or masked" if np.isnan(grid[row, column]) else f"{grid[row, column]:g}"
        raise HeadwaterError(f"{name}[{row}, {column}] is {value}, but must be from {low:g} to {high:g}")
    return grid
