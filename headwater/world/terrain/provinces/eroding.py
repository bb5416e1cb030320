"""Erode one province, in two stages. The coarse one is its horizon, and the fine one goes on from that.

Its land runs a little past its border, to a wall that no water crosses. So all of it drains to its own sea,
and it rises towards every neighbour.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.fields.compiler import FieldSet, noise_tape
from headwater.world.fields.grids import Samples
from headwater.world.fields.octaves import Fractal
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.regions import label_regions
from headwater.world.recipes.settings import Erosion, Settings
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.erosion import solver
from headwater.world.terrain.erosion.filters import resized
from headwater.world.terrain.erosion.flow import FlowTree, fill_pits, flow_tree
from headwater.world.terrain.erosion.incision import LEAST_DROP, Rock, cut_down
from headwater.world.terrain.erosion.land import ErodedLand
from headwater.world.terrain.erosion.sampling import read_formulas
from headwater.world.terrain.provinces.layout import NODES, Layout
from headwater.world.terrain.territory import OVERLAP, Territory

COARSE = 2
"""The level of the horizon's grid. Each level has half the points of the one before, along a side."""

_ROCK = "height", "age", "hardness"
_COARSEST = 4  # the level of the layout's own nodes
_GREATEST_RELIEF = 900.0  # metres; it is the same for all, or lowland would change at each border
_WALL = 3000.0  # metres above the highest land
_STEERED, _INWARD = 2.8, 30.0  # cells from the border, within which rivers are turned back; metres for each
_HEIGHT_STEP = 1 / 64  # metres
_SEA_SHARE = 0.016  # of its territory: the least sea that a province may drain to
_SHORE = Fractal("opensimplex2s", 5, 1.0, 2.1, 0.55)
_SHORE_SCALE, _RAGGEDNESS, _HEIGHT_WEIGHT = 3400.0, 1500.0, 9.0  # metres; metres; metres for each of height
_BASIN_SIDE, _BASIN_DEPTH = 900.0, 26.0  # metres from the shore to the uncut land; and down to the bed


class _Stage(NamedTuple):
    """What erosion is given, on one level's grid."""

    grids: dict[str, Float64Array]  # the height and the formulas, of which only _ROCK need be on that grid
    depth: Float64Array

    @property
    def rock(self) -> Rock:
        return Rock(*(self.grids[name] for name in _ROCK))

    @property
    def walls(self) -> BoolArray:
        return self.depth <= -OVERLAP


class Eroder:
    def __init__(
        self,
        settings: Settings,
        layout: Layout,
        fields: FieldSet,
        height: Callable[[Float64Array], Float64Array],
    ) -> None:
        self._layout, self._fields, self._height = layout, fields, height
        self._erosion, self._sea = cast(Erosion, settings.erosion), settings.sea_level
        self._base = self._sea - self._erosion.drowning
        self._shore = noise_tape(_SHORE, derive(settings.seed, "inland seas"), 2)

    def sketch(self, territory: Territory) -> ErodedLand:
        """Return the horizon's land."""
        stage, _, height, tree = self._coarse(territory)
        return self._finish(territory, stage, COARSE, height, tree)

    def erode(self, territory: Territory) -> ErodedLand:
        basin, height = self._coarse(territory)[1:3]  # again: it is a fortieth of a solve, and large to keep
        # The formulas have no finer detail to give than that of level 1.
        stage = self._stage(territory, self._read(territory, 1), basin, 0)
        for level in range(COARSE - 1, -1, -1):
            height, tree = self._incise(territory, _thinned(stage, level, self._base), level, height)
        return self._finish(territory, stage, 0, height, tree)

    def _coarse(self, territory: Territory) -> tuple[_Stage, Float64Array | None, Float64Array, FlowTree]:
        """Return the coarse stage, any inland sea's basin, and the incised heights with their drainage."""
        grids = self._read(territory, COARSE)
        basin = self._basin(territory, grids["height"])
        stage = self._stage(territory, grids, basin, COARSE)
        height = None
        for level in range(_COARSEST, COARSE - 1, -1):
            height, tree = self._incise(territory, _thinned(stage, level - COARSE, self._base), level, height)
        assert height is not None
        return stage, basin, height, tree

    def _read(self, territory: Territory, level: int) -> dict[str, Float64Array]:
        lattice = lattice_of(territory, level)
        points = lattice.points()
        grids = {"height": self._height(points), **read_formulas(self._fields, points)}
        return {name: grid.reshape(lattice.rows, lattice.columns) for name, grid in grids.items()}

    def _basin(self, territory: Territory, height: Float64Array) -> Float64Array | None:
        """Return the metres inland from an inland sea's shore, unless the core has enough open sea."""
        lattice = lattice_of(territory, COARSE)
        depth = territory.depth(points := lattice.points())
        least = _SEA_SHARE * (depth > 0).sum()
        if _largest((height.ravel() <= self._base) & territory.in_core(points), lattice).sum() >= least:
            return None
        away = points - np.multiply(self._layout.site(territory.key), self._layout.cell)[:, None]
        rank = 0.5 * np.sqrt((away * away).sum(axis=0)) + _RAGGEDNESS * self._shore(points / _SHORE_SCALE)[0]
        rank += _HEIGHT_WEIGHT * np.maximum(height.ravel() - self._sea, 0)
        rank += 1e4 * np.maximum(1 - depth / min(7, depth.max()), 0) ** 2  # it keeps clear of the border
        ordered, count = np.sort(rank), int(least * (1.3 + derive(territory.seed, "sea") % 100 / 40)) + 1
        while count < len(rank) / 4 and _largest(rank < ordered[count], lattice).sum() < 1.3 * least:
            count += count // 4 + 1
        return np.where(depth > 0, rank - ordered[count], 1e4).reshape(height.shape)

    def _stage(
        self, territory: Territory, grids: dict[str, Float64Array], basin: Float64Array | None, level: int
    ) -> _Stage:
        lattice = lattice_of(territory, level)
        size = lattice.rows, lattice.columns
        depth = territory.depth(lattice.points()).reshape(size)
        grids = grids | {name: resized(grids[name], size, 0.0, 0) for name in _ROCK}
        height = grids.pop("height")
        if basin is not None:
            inland = resized(basin, size, 0.0, 0)
            bed = self._base + _BASIN_DEPTH * inland / (np.abs(inland) + _BASIN_SIDE / 2)
            height = np.minimum(height, bed + (height - bed) * smoothstep_array(inland, 0.0, _BASIN_SIDE))
        sea = _largest(((height <= self._base) & (depth > 0)).ravel(), lattice).reshape(size)
        height = np.where(sea, height, solver.without_pockets(height, self._sea, lattice.spacing))
        return _Stage(grids | {"height": height}, depth)

    def _incise(
        self, territory: Territory, stage: _Stage, level: int, coarser: Float64Array | None
    ) -> tuple[Float64Array, FlowTree]:
        given, spacing = stage.grids["height"], self._layout.spacing
        seed, walls = derive(territory.seed, "erosion") % 2**31 + level, self._walls(stage)
        start = given if coarser is None else resized(coarser, given.shape, 0.35, seed)
        start = np.where(walls, given.max() + _WALL, np.where(given <= self._base, self._base, start))
        rock, base = stage.rock, np.full(given.shape, self._base)
        outlets, cell = walls | (given <= self._base), spacing * 2**level
        bias = _INWARD * np.maximum(_STEERED - stage.depth, 0) if level >= COARSE else None
        height, tree = cut_down(
            start, rock, base, outlets, level, cell, spacing, seed, _GREATEST_RELIEF, gaps=True, bias=bias
        )
        return np.where(walls, given, height), tree

    def _walls(self, stage: _Stage) -> BoolArray:
        """Return a stage's walls, with any land that they cut off from the sea."""
        parts = label_regions(~stage.walls.ravel(), stage.walls.shape[1]).reshape(stage.walls.shape)
        drains = np.zeros(parts.max() + 1, np.bool_)
        drains[parts[(stage.grids["height"] <= self._base) & ~stage.walls]] = True
        return ~drains[parts]

    def _finish(
        self, territory: Territory, stage: _Stage, level: int, height: Float64Array, tree: FlowTree
    ) -> ErodedLand:
        given = stage.grids["height"]
        amount, glaciers = (
            resized(stage.grids[name], given.shape, 0.0, 0) for name in ("amount", "glaciers")
        )
        lattice, walls, erosion = lattice_of(territory, level), self._walls(stage), self._erosion
        spacing, is_land = lattice.spacing, ~walls & (given > self._base)
        glaciers *= is_land
        conditions = solver.Conditions(amount, glaciers, erosion.deposition, 0.0, self._sea)
        rounds = solver.CREEP_ROUNDS >> level
        height, sediment = solver.weather(
            np.where(is_land, height, given), tree, stage.rock, is_land, conditions, spacing, rounds
        )
        silted = np.where(is_land, solver.without_pockets(height, self._sea, spacing), height)
        outlets = walls | (silted <= self._sea)
        filled = fill_pits(np.where(walls, silted.max() + _WALL, silted), outlets, LEAST_DROP)
        flow = flow_tree(filled, outlets, 0).area.reshape(height.shape) * np.float32(spacing * spacing)
        sediment = np.where(walls, 0, (sediment + filled - height) * amount)
        height = np.where(walls, given, given + (filled - given) * amount)
        eroded = solver.Eroded(
            solver.quantised(height, _HEIGHT_STEP), flow, solver.quantised(sediment, 8 * _HEIGHT_STEP)
        )
        return ErodedLand.of(eroded, spacing, centre_of(lattice))


def lattice_of(territory: Territory, level: int) -> Samples:
    """Return the points of a province's grid at a level."""
    nodes, step = territory.lattice, NODES >> level
    columns, rows = (nodes.columns - 1) * step + 1, (nodes.rows - 1) * step + 1
    return Samples(nodes.spacing / step, 0.0, 0.0, 0.0, nodes.i * step, nodes.j * step, columns, rows)


def centre_of(lattice: Samples) -> tuple[float, float]:
    x0, z0, x1, z1 = lattice.region(0.0)
    return (x0 + x1) / 2, (z0 + z1) / 2


def _thinned(stage: _Stage, levels: int, base: float) -> _Stage:
    """Return a stage on a coarser grid. Its lowest point is kept under the sea, however narrow that is."""
    step = 1 << levels
    grids = {name: np.ascontiguousarray(stage.grids[name][::step, ::step]) for name in _ROCK}
    grids["height"], depth = grids["height"].copy(), stage.depth[::step, ::step]
    lowest = np.where(depth <= 0, np.inf, grids["height"]).argmin()
    grids["height"].flat[lowest] = min(grids["height"].flat[lowest], base)
    return _Stage(grids, depth)


def _largest(chosen: BoolArray, lattice: Samples) -> BoolArray:
    """Return the largest connected part of the chosen points."""
    parts = label_regions(chosen, lattice.columns)
    return (parts == np.bincount(parts, chosen).argmax()) & chosen  # type: ignore[no-any-return]
