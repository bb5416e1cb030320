"""A solved province, and the ids of its entities."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.footprint import Footprint
from headwater.components.water import River
from headwater.world.ecs.entities import FIRST_PROVINCE_ID, FIRST_STREAMED_ID
from headwater.world.terrain.erosion.land import ErodedLand
from headwater.world.terrain.provinces.atlas import Sheet
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.territory import Key
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import WaterPlan

MOST_WATERS, MOST_SHAPES = 2048, 14_336
"""The most rivers and lakes that a province may have, and the most shapes."""

_IDS, _KEYS = MOST_WATERS + MOST_SHAPES, 2**19  # for each province; along each axis
_BYTES_PER_POINT, _BYTES_PER_SHAPE = 330, 3000  # of a river, in all its forms


class Solution(NamedTuple):
    """All that was decided in solving a province. A snapshot stores it."""

    land: ErodedLand
    plan: WaterPlan
    shapes: tuple[Any, ...]  # the planners'
    start: tuple[float, float, float] | None  # x, z and yaw, if they chose where to begin


@dataclass(frozen=True, eq=False)
class Province:
    """A solution, ready for the stages and the queries."""

    sheet: Sheet
    shapes: tuple[Any, ...]  # as in `Solution`
    start: tuple[float, float, float] | None
    water: WaterNetwork
    shaper: Shaper
    components: dict[int, Any]  # by the id of their entity

    @property
    def key(self) -> Key:
        return self.sheet.territory.key

    @property
    def solution(self) -> Solution:
        return Solution(self.sheet.land.whole(), self.water.plan, self.shapes, self.start)

    @cached_property
    def footprints(self) -> dict[int, Footprint]:
        return {entity: each for entity, each in self.components.items() if isinstance(each, Footprint)}

    def within(self, region: Region) -> Iterator[tuple[int, Any]]:
        """Yield the entities whose components' bounding boxes touch a region, with those."""
        touching = (self._boxes[:, :2] <= region[2:]) & (self._boxes[:, 2:] >= region[:2])
        return itertools.compress(self.components.items(), np.all(touching, axis=1))

    def of_kind(self, kind: type) -> tuple[Any, ...]:
        return self._by_kind.get(kind, ())

    @cached_property
    def _by_kind(self) -> dict[type, tuple[Any, ...]]:
        found = self.components.values()
        return {kind: tuple(each for each in found if type(each) is kind) for kind in set(map(type, found))}

    @cached_property
    def _boxes(self) -> Float64Array:
        return np.reshape([box_of(each) for each in self.components.values()], (-1, 4))

    @cached_property
    def nbytes(self) -> int:
        points = sum(len(each.course) for each in self.components.values() if isinstance(each, River))
        return self.sheet.land.nbytes + _BYTES_PER_POINT * points + _BYTES_PER_SHAPE * len(self.shapes)


class Archive(Protocol):
    """Where the provinces that a snapshot will store are kept."""

    def get(self, key: Key) -> Solution | None: ...

    def prepare(self, province: Province) -> None: ...

    def keep(self, province: Province) -> None: ...


def first_id(key: Key) -> int:
    """Return the id of a province's first river. Its shapes' follow from MOST_WATERS on."""
    return FIRST_PROVINCE_ID + (key[1] % _KEYS * _KEYS + key[0] % _KEYS) * _IDS


def key_of(entity: int) -> Key | None:
    """Return the province that an entity comes from, if any."""
    if not FIRST_PROVINCE_ID <= entity < FIRST_STREAMED_ID:
        return None
    j, i = divmod((entity - FIRST_PROVINCE_ID) // _IDS, _KEYS)
    return i - _KEYS * (2 * i >= _KEYS), j - _KEYS * (2 * j >= _KEYS)


def box_of(mark: Any) -> tuple[float, ...]:
    """Return the bounding box of a river, a lake, a footprint or a shape's mark."""
    if hasattr(mark, "radius"):
        (x, _, z), radius = mark.position, mark.radius
        return x - radius, z - radius, x + radius, z + radius
    points = np.asarray(next(getattr(mark, n) for n in ("course", "outline", "places") if hasattr(mark, n)))
    points = points[:, :: points.shape[1] - 1]
    return *points.min(axis=0).tolist(), *points.max(axis=0).tolist()
