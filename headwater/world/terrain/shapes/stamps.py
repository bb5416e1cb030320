"""Copy each of a recipe's stamps, a group of shapes, to the peaks of a field. The copies are plain shapes."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.errors import HeadwaterError, number
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.grids import require_finite, sample_points
from headwater.world.geometry.polylines import lengths
from headwater.world.recipes.ranges import by_seed, pick_ranges
from headwater.world.recipes.settings import Settings, Stamp
from headwater.world.runtime.quoted_numbers import unquoted
from headwater.world.terrain.grid import ENDLESS, Grid
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.water.network import WaterNetwork

_SAMPLES = 32  # of the field, in one stamp's spacing
_ASHORE, _FROM_WATER = 1.0, 12.0  # metres above the sea, and from a river or a lake
_UNSTAMPED = kinds.River, kinds.Lake, kinds.Coastline, kinds.Playable

ShapeMaker = Callable[[Any, str], Any]
"""A function that returns a checked shape, given the shape or its table, and its name in errors."""


class Stamper:
    """Places the stamps' copies. `fields` and `shaper` are those of the land without any stamp."""

    def __init__(
        self, settings: Settings, grid: Grid, fields: FieldSet, shaper: Shaper, water: WaterNetwork
    ) -> None:
        if grid.bounds == ENDLESS:
            raise HeadwaterError('stamps need a world with bounds, but cells is "endless"')
        self._stamps, self._choose = settings.stamps, by_seed(settings.seed)
        self._grid, self._fields, self._shaper, self._water = grid, fields, shaper, water
        self._elevation = fields.tape(["elevation"])

    def shapes(self, make_shape: ShapeMaker) -> Iterator[Any]:
        taken = np.zeros((0, 3))  # each copy's x, z and spacing
        for name, stamp in self._stamps.items():
            count = 0
            self._copy(name, stamp, (0, 0), make_shape)  # its faults show even if it goes nowhere
            for x, z in self._peaks(name, stamp).tolist():
                if count == stamp.most:
                    break
                if (lengths(taken[:, :2] - (x, z)) < (taken[:, 2] + stamp.spacing) / 2).any():
                    continue
                if self._fits(copies := self._copy(name, stamp, (x, z), make_shape)):
                    taken, count = np.vstack([taken, (x, z, stamp.spacing)]), count + 1
                    yield from copies

    def _peaks(self, name: str, stamp: Stamp) -> Float64Array:
        """Return the local maxima of a stamp's field as rows of (x, z), the highest first."""
        lattice = self._grid.coarse_lattice(max(round(stamp.spacing / _SAMPLES / self._grid.cell_size), 1))
        points, names = sample_points(lattice, 0), [f"stamps.{name}.at"]
        require_finite(names, values := self._fields.tape(names)(points), points)
        padded = np.pad(values.reshape(lattice.rows, lattice.columns), 1, "edge")
        highest = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).max(axis=(2, 3)).ravel()
        peaks = np.flatnonzero((values[0] == highest) & (highest > 0))
        return points.T[peaks[np.argsort(-highest[peaks], kind="stable")]]

    def _copy(self, name: str, stamp: Stamp, place: tuple[float, float], make_shape: ShapeMaker) -> list[Any]:
        ranges = {"yaw": stamp.yaw, "shapes": stamp.shapes}
        values = pick_ranges(ranges, lambda path: self._choose((*path, *map(round, place))), ("stamps", name))
        yaw, copies = number(f"stamps.{name}.yaw", unquoted(values["yaw"])), []
        for index, table in enumerate(values["shapes"]):
            shape = make_shape(table, where := f"stamps.{name}.shapes[{index}]")
            if not isinstance(shape, kinds.Drawn | kinds.Landmark) or isinstance(shape, _UNSTAMPED):
                raise HeadwaterError(f"{where}: a {type(shape).__name__} cannot be part of a stamp")
            copies.append(_moved(shape, place, yaw))
        return copies

    def _fits(self, shapes: list[Any]) -> bool:
        """Return whether all of the shapes' points are in the world, on dry land that no shape claims."""
        plans = [each.outline() if isinstance(each, kinds.Landmark) else each.plan() for each in shapes]
        points, (low, high) = np.concatenate(plans).T.copy(), np.reshape(self._grid.bounds, (2, 2, 1))
        if (points < low).any() or (points > high).any():
            return False
        free: BoolArray = self._elevation(points)[0] > _ASHORE
        for distance in (self._water.river_distance, self._water.lake_distance):
            free &= distance(points, _FROM_WATER) >= _FROM_WATER
        return bool((free & (self._shaper.claim_distance(points) > 0)).all())


def _moved(shape: kinds.Drawn | kinds.Landmark, place: tuple[float, float], yaw: float) -> Any:
    if isinstance(shape, kinds.Landmark):
        (position,) = kinds.transform_xz(shape.plan(), yaw, place).tolist()
        return dataclasses.replace(shape, position=position, yaw=shape.yaw + yaw)
    changes: dict[str, Any] = {"points": kinds.transform_xz(shape.points, yaw, place)}
    if isinstance(shape, kinds.Area):
        changes["holes"] = [kinds.transform_xz(hole, yaw, place) for hole in shape.holes]
    return dataclasses.replace(shape, **changes)
