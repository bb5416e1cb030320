"""Read an erosion's formulas on a grid, and solve it."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.graph import Field
from headwater.world.fields.grids import Samples, require_finite, sample_points
from headwater.world.fields.nodes import fbm
from headwater.world.recipes.settings import Erosion
from headwater.world.runtime.seeds import Seed, derive
from headwater.world.terrain.erosion.incision import Rock
from headwater.world.terrain.erosion.solver import Conditions, Eroded, solve

MAX_CELLS = 4097 * 4097
FORMULAS = "age", "hardness", "amount", "glaciers"
_HARDNESS_SCALE = 80  # cells


def erosion_fields(erosion: Erosion, spacing: float) -> dict[str, Field]:
    """Return an erosion's formulas, by their names as fields."""
    natural = 0.45 + 0.9 * fbm(_HARDNESS_SCALE * spacing, octaves=5, gain=0.72)
    formulas = {name: getattr(erosion, name) for name in FORMULAS}
    return {f"erosion.{name}": natural if field is None else field for name, field in formulas.items()}


def refuse_oversize(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise HeadwaterError(
            f"erosion would take a grid of {columns:,} × {rows:,} points, and the limit is {MAX_CELLS:,}: "
            "use a wider spacing"
        )


def grid_points(rows: int, columns: int, spacing: float) -> Float64Array:
    """Return the columns (x, z) of a grid that is centred on the origin, or refuse one that is too large."""
    refuse_oversize(rows, columns)
    return sample_points(
        Samples(spacing, 0.0, (1 - columns) * spacing / 2, (1 - rows) * spacing / 2, 0, 0, columns, rows), 0
    )


def read_formulas(fields: FieldSet, points: Float64Array) -> dict[str, Float64Array]:
    """Return the values at `points` of the formulas that `erosion_fields` put in `fields`."""
    names = [f"erosion.{name}" for name in FORMULAS]
    require_finite(names, values := fields.tape(names)(points), points)
    return dict(zip(FORMULAS, np.clip(values, 0, 1, out=values), strict=True))


def erode_grid(
    height: Float64Array,
    formulas: dict[str, Float64Array],
    spacing: float,
    erosion: Erosion,
    sea_level: float,
    seed: Seed,
) -> Eroded:
    """Erode a grid of heights, given the values of the erosion's formulas on it."""
    age, hardness, amount, glaciers = (formulas[name].reshape(height.shape) for name in FORMULAS)
    conditions = Conditions(amount, glaciers, erosion.deposition, erosion.drowning, sea_level)
    return solve(Rock(height, age, hardness), conditions, spacing, derive(seed, "erosion") % 2**31)
