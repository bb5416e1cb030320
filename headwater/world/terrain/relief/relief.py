"""The shape of the land: a recipe's height, terraced."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.grid_reader import GridReader
from headwater.world.fields.grids import Samples, require_finite, sample_points
from headwater.world.fields.tape import Tape
from headwater.world.fields.windows import Sampled
from headwater.world.recipes.settings import MAX_HEIGHT, Settings
from headwater.world.terrain.relief import terraces
from headwater.world.terrain.relief.terraces import MARGIN, SMALLEST_WALL, CliffRule, Terraced, node_walls
from headwater.world.terrain.water.carving import CLIFF, NO_VALLEY, PLANES, PULL

SMOOTH_HEIGHT = "(height)"
"""The `height` field once `water_fraction` has lifted it. No formula can spell this name."""


def band_extents(settings: Settings) -> dict[str, tuple[float, float, int]]:
    """Return each band's base, step and number of levels."""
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


class _Band(NamedTuple):
    rule: CliffRule
    span: float
    tape: Tape  # height and cliffs


class Relief:
    """Reads the height and terraces it, at any spacing. `lift` raises the terraces with the height."""

    def __init__(self, settings: Settings, fields: FieldSet, lift: float, terraced: bool) -> None:
        self._cell_size = settings.cell_size
        self._reader, self._tape = GridReader(fields, [SMOOTH_HEIGHT, "detail"]), fields.tape([SMOOTH_HEIGHT])
        self._bands = []
        self._detail = fields.tape(["detail"])
        for name, (base, step, levels) in band_extents(settings).items() if terraced else ():
            band, (x, z) = settings.terraces[name], settings.uphill
            scale = 1 / math.sqrt(x * x + z * z) if band.directional and x * x + z * z > 0 else 0.0
            rule = CliffRule(step * band.cliff_fraction, base + lift, step, levels, x * scale, z * scale)
            if levels:
                tape = fields.tape([SMOOTH_HEIGHT, f"terraces.{name}.cliffs"])
                self._bands.append(_Band(rule, band.span, tape))
        rules = [band.rule for band in self._bands]
        extents = [(rule.base, rule.step, rule.levels, rule.step) for rule in rules]
        self._extents = np.array(extents, np.float64).reshape(-1, 4)
        edges = np.array([rule.base + rule.step * n for rule in rules for n in range(rule.levels + 1)])
        self.terrace_edges = edges[np.diff(edges, prepend=-np.inf) > 1e-6]
        """The heights between terraces, which terracing leaves as they are."""

    def read(self, samples: Sampled) -> Float64Array:
        """Return the smooth height and the recipe's detail, as [field, row, column]."""
        values = self._reader(samples)
        if not (values.min() >= -MAX_HEIGHT and values.max() <= MAX_HEIGHT):
            require_finite(("height", "detail"), values.reshape(2, -1), samples.points(), MAX_HEIGHT)
        return values

    def smooth_height(self, points: Float64Array) -> Float64Array:
        """Return the height before terraces and detail, at the columns (x, z) of `points`."""
        values = self._tape(points)
        require_finite(("height",), values, points, MAX_HEIGHT)
        return values[0]  # type: ignore[no-any-return]

    def detail(self, points: Float64Array) -> Float64Array:
        require_finite(("detail",), values := self._detail(points), points, MAX_HEIGHT)
        return values[0]  # type: ignore[no-any-return]

    def terrace(
        self,
        samples: Sampled,
        values: Float64Array,
        valley: Float64Array = NO_VALLEY,
        every_wall: bool = False,
    ) -> Terraced:
        """Terrace what `read` gave. Walls too small for the spacing are left out, unless asked for."""
        size, extents = values[0].size // samples.copies, self._extents.copy()
        walls = np.zeros((len(self._bands), samples.copies, size))
        reached = terraces.bands_reached(values[0].reshape(-1, size), extents)
        for index, band in enumerate(self._bands):
            if not every_wall and samples.spacing > max(self._cell_size, band.rule.wall / SMALLEST_WALL):
                extents[index, 3] = 0
            elif count := int(np.count_nonzero(chosen := reached[index])):
                some, found = samples.only(chosen), np.empty((1, count * size))
                nodes = some.nodes(max(band.span, samples.spacing), MARGIN, bounded=True)
                height, cliffs = nodes.read(band.tape)
                at_nodes = node_walls(height, cliffs, nodes.rows // count, nodes.columns, band.rule)
                some.upsample(at_nodes, nodes, True, found)
                walls[index, chosen] = found.reshape(count, size)
        walls = walls.reshape(-1, *values.shape[1:])
        return terraces.terrace(values[0], values[1], extents, walls, valley)

    def terraced(self, floor: Float64Array, cliff: Float64Array) -> Float64Array:
        """Return the smooth heights `floor` as they are once terraced with the cliff fractions `cliff`."""
        valley, zeros = np.zeros((1, floor.size, PLANES)), np.zeros((len(self._bands) + 1, 1, floor.size))
        valley[0, :, PULL], valley[0, :, CLIFF] = 1, cliff
        cells = terraces.terrace(floor[None].copy(), zeros[0], self._extents, zeros[1:], valley)
        return cells.height[0]  # type: ignore[no-any-return]

    def walls_at(self, places: Float64Array, heights: Float64Array) -> Float64Array:
        """Estimate the wall's height at each (x, z) of `places`, given the smooth height there."""
        walls, side = np.zeros(len(places)), 2 * MARGIN + 1
        steps = sample_points(Samples(1.0, 0.0, 0.0, 0.0, -MARGIN, -MARGIN, side, side), 0)
        for rule, span, tape in self._bands:
            chosen = (heights > rule.base) & (heights < rule.base + rule.step * rule.levels)
            if chosen.any():  # a window round each place, stacked as one tall lattice
                windows = places[chosen].T[..., None] + steps[:, None] * span
                height, cliffs = tape(windows.reshape(2, -1).copy())
                walls[chosen] = node_walls(height, cliffs, side, side, rule)[
                    0, side * side // 2 :: side * side
                ]
        return walls
