"""The plan of a world's rivers, lakes and trails, as plain polylines.

A *floor* is the height of a valley's level bottom before terracing. With a cliff fraction it gives the
height of the banks, and the water lies one freeboard below them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.recipes.settings import Settings

_HALF_WIDTH_AT_SOURCE, _WIDENING, _WIDEST = 2.2, 1.6, 16.0  # metres; per root of a km² drained; metres
_VARIED_WIDENING, _VARIED_WIDEST = 6.0, 26.0  # the same, where rivers are varied
_BROOK, _BROOK_AREA = 0.6, 0.06  # a brook's least half-width, in cells; the km² up to which it stays so
_DEPTH_PER_HALF_WIDTH, _DEEPEST = 0.21, 3.0
_VALLEY_SIDE, _SIDE_PER_CUT = 15.0, 4.5  # metres, and more for each metre cut


class Gauge(NamedTuple):
    """The sizes that all of a world's water shares, in metres."""

    pitch: float  # between the points of a course
    freeboard: float  # from the water up to the top of the bank
    bank: float  # from the water's edge out to the top of the bank
    floor: float  # from the water's edge out to where the valley's side begins
    narrowest: float  # the least half-width that the cells can hold water in
    width: float  # the recipe's multiplier
    varied: bool

    @classmethod
    def of(cls, settings: Settings) -> "Gauge":
        cell, rules = max(settings.cell_size, 2.0), settings.rivers
        narrowest = (_BROOK if rules.varied else 1.25) * settings.cell_size
        return cls(2.5 * cell, rules.freeboard, 1.5 * cell, 2.75 * cell, narrowest, rules.width, rules.varied)

    def half_widths(self, catchment: Float64Array) -> Float64Array:
        """Return the channel's half-width for each catchment, which is in square metres."""
        natural = np.minimum(_HALF_WIDTH_AT_SOURCE + _WIDENING * np.sqrt(catchment) / 1000, _WIDEST)
        if self.varied:
            excess = np.clip(catchment / 1e6 - _BROOK_AREA, 0, 1e3)
            natural = np.minimum(_VARIED_WIDENING * excess / np.sqrt(excess + 1) + 1.15, _VARIED_WIDEST)
        return np.maximum(natural * self.width, self.narrowest)

    def depths(self, half_widths: Float64Array) -> Float64Array:
        return np.minimum(half_widths * _DEPTH_PER_HALF_WIDTH, _DEEPEST)

    def valley_side(self, cut: Float64Array) -> Float64Array:
        """Return the distance over which the ground rises from a floor that is `cut` below it."""
        return _VALLEY_SIDE * self.pitch / 5 + _SIDE_PER_CUT * cut


@dataclass(frozen=True, eq=False)
class Stream:
    """A planned river. Each array has an entry for each point, from source to mouth."""

    xz: Float64Array
    floor: Float64Array
    cliff: Float64Array
    level: Float64Array
    half_width: Float64Array
    depth: Float64Array
    side: Float64Array
    main: bool
    source: int | None  # indices into `WaterPlan.waters`; None is a spring
    into: int | None  # None is the sea


@dataclass(frozen=True, eq=False)
class Pond:
    """A planned lake, or a pool at a river's source."""

    outline: Float64Array  # closed: the last point repeats the first
    floor: float
    cliff: float
    depth: float
    pool: bool = False  # dug at a river's source
    outlet: int | None = None
    side: float | None = None  # how far the land takes to rise from its shore, if that is authored
    islands: tuple[Float64Array, ...] = ()  # outlines
    natural: bool = False  # whether land that lies deeper than `depth` is left as its bed


def main_streams(waters: Iterable[Stream | Pond]) -> list[Stream]:
    return [water for water in waters if isinstance(water, Stream) and water.main]


@dataclass(frozen=True, eq=False)
class Trail:
    """The planned footpath beside a main river."""

    xz: Float64Array
    floor: Float64Array
    side: Float64Array


@dataclass(frozen=True, eq=False)
class WaterPlan:
    waters: tuple[Stream | Pond, ...] = ()
    trails: tuple[Trail, ...] = ()  # one for each main stream, in order

    def rounded(self) -> "WaterPlan":
        """Return a copy with positions and sizes rounded to 1/1024 m, to pack small. Heights stay exact."""

        def snap(shape: Any) -> Any:
            names = vars(shape).keys() & {"xz", "outline", "half_width", "depth", "side"}
            arrays = {name: value for name in names if isinstance(value := getattr(shape, name), np.ndarray)}
            return replace(shape, **{name: np.round(value * 1024) / 1024 for name, value in arrays.items()})

        return WaterPlan(tuple(map(snap, self.waters)), tuple(map(snap, self.trails)))
