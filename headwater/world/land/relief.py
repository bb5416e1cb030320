"""The shape of the land: a recipe's fields, terraced."""

import bisect
import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import MAX_COORDINATE, Float64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.graph import as_field
from headwater.world.fields.grids import GridReader, Samples, sample_points, spread
from headwater.world.fields.tape import Tape
from headwater.world.land.grid import Grid
from headwater.world.land.terracing import MARGIN, CliffRule, node_walls, terrace
from headwater.world.meshing.lattice import Cells
from headwater.world.recipes.settings import MAX_HEIGHT, Settings

CELL_FIELDS = ("height", "detail", "cover")
_SMALLEST_WALL = 0.2  # as a share of a coarse cell; lower walls are too small on screen to be worth meshing


class _Band(NamedTuple):
    rule: CliffRule
    span: float
    tape: Tape  # height and cliffs


class Relief:
    """Reads the fields and terraces them, at any spacing. It is safe to share between threads."""

    def __init__(self, settings: Settings, grid: Grid) -> None:
        self._cell_size = grid.cell_size
        extents = _band_extents(settings)
        self.fields = _field_set(settings, grid, extents)
        self.fields.tape(list(self.fields.fields))  # a fault in any field is reported now, used or not
        self._reader = GridReader(self.fields, CELL_FIELDS)
        used = [name for name, band in settings.terraces.items() if band.levels]
        self._extents = np.array([extents[name] for name in used], np.float64).reshape(-1, 3)
        self._bases = self._extents[1:, 0].tolist()
        self._bands = [self._band(settings, name, extents[name]) for name in used]

    def cells(self, samples: Samples) -> tuple[Cells, Float64Array]:
        """The terraced cells at `samples`, and each of CELL_FIELDS there, as [field, row, column]."""
        values = self._reader(samples)
        if not (values.min() >= -MAX_HEIGHT and values.max() <= MAX_HEIGHT):
            raise _out_of_range(values, samples)
        walls = np.zeros((len(self._bands), samples.rows * samples.columns))
        lowest, highest = (bisect.bisect_left(self._bases, h) for h in (values[0].min(), values[0].max()))
        for index, band in enumerate(self._bands):
            shows = samples.spacing <= self._cell_size or band.rule.wall >= samples.spacing * _SMALLEST_WALL
            if shows and lowest <= index <= highest:
                nodes = samples.nodes(max(band.span, samples.spacing), MARGIN)
                height, cliffs = band.tape(sample_points(nodes, 0))
                spread(
                    node_walls(height, cliffs, nodes.columns, band.rule), nodes, True, samples, walls[index:]
                )
        return terrace(values[0], values[1], self._extents, walls.reshape(-1, *values.shape[1:])), values

    def _band(self, settings: Settings, name: str, extent: tuple[float, float, int]) -> _Band:
        band, (x, z) = settings.terraces[name], settings.uphill
        scale = 1 / math.sqrt(x * x + z * z) if band.directional and x * x + z * z > 0 else 0.0
        rule = CliffRule(band.step * band.cliff_fraction, *extent, x * scale, z * scale)
        return _Band(rule, band.span, self.fields.tape(["height", f"terraces.{name}.cliffs"]))


def _out_of_range(values: Float64Array, samples: Samples) -> HeadwaterError:
    values = values.reshape(len(values), -1)
    field, index = np.argwhere(~(np.abs(values) <= MAX_HEIGHT))[0]
    x, z = sample_points(samples, 0)[:, index]
    return HeadwaterError(
        f"the field {CELL_FIELDS[field]!r} is {values[field, index]:g} at x = {x:g}, z = {z:g}. "
        f"It must stay within ±{MAX_HEIGHT:g}: look for a division by zero."
    )


def _band_extents(settings: Settings) -> dict[str, tuple[float, float, int]]:
    """Each band's base, step and levels."""
    extents: dict[str, tuple[float, float, int]] = {}
    top = None
    for name, band in settings.terraces.items():
        base = (top or 0.0) if band.base is None else band.base
        if top is not None and base < top:
            raise HeadwaterError(
                f"terraces.{name}.base is {base:g}, but the band before it reaches {top:g}: "
                "list bands from the lowest up, without overlap"
            )
        extents[name], top = (base, band.step, band.levels), base + band.step * band.levels
    return extents


def _field_set(settings: Settings, grid: Grid, extents: dict[str, tuple[float, float, int]]) -> FieldSet:
    """The recipe's fields, and the settings that formulas may name."""
    numbers = {
        "sea_level": settings.sea_level,
        "half_width": min(grid.bounds[2], MAX_COORDINATE),
        "half_length": min(grid.bounds[3], MAX_COORDINATE),
    }
    for name, (base, step, levels) in extents.items():
        numbers |= {f"terraces.{name}.base": base, f"terraces.{name}.top": base + step * levels}
    given = {name: as_field(value) for name, value in numbers.items()}
    given |= {f"terraces.{name}.cliffs": band.cliffs for name, band in settings.terraces.items()}
    for name in settings.fields:
        if name in given or name in ("x", "y", "z"):
            raise HeadwaterError(f"fields.{name}: that name is built in, so choose another")
    return FieldSet({**settings.fields, **given}, settings.seed)
