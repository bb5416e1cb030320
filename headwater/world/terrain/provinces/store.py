"""The provinces that are in memory. Any that is missing is solved on the spot, once, whoever asks."""

import math
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.deflation import Deflated
from headwater.errors import HeadwaterError
from headwater.world.fields.distance_maps import chamfer, spline_at
from headwater.world.geometry.aabb import overlap
from headwater.world.runtime.lru_cache import HasBytes, LruCache
from headwater.world.terrain.climate.water_distance import FARTHEST
from headwater.world.terrain.erosion.land import ErodedLand
from headwater.world.terrain.provinces.atlas import Atlas, Sheet, by_tile
from headwater.world.terrain.provinces.compressed_land import CompressedLand
from headwater.world.terrain.provinces.eroding import COARSE, Eroder, lattice_of
from headwater.world.terrain.provinces.layout import Layout
from headwater.world.terrain.provinces.province import Province
from headwater.world.terrain.territory import Key, Territory

T = TypeVar("T", bound=HasBytes)
Where = Region | Float64Array
"""A region, or the columns (x, z) of some points."""

MOST_IN_QUERY, MOST_ON_HORIZON = 25, 400
"""The most provinces that one query may take in: solved, and as their coarse stage."""

_PROVINCE_BYTES, _HORIZON_BYTES = 56 * 2**20, 4 * 2**20  # for provinces of up to 512 points across
_RIVER_AREA = 4e5  # square metres that drain through what the horizon takes for a river
_FEW = 4  # provinces, which one chunk may need, and the cache always has room for


@dataclass(frozen=True, eq=False)
class Horizon:
    """A province's coarse stage."""

    sheet: Sheet
    nbytes: int


class _Cache(Generic[T]):
    """The values that were used last, and any that are still in use. Two threads never make the same one."""

    def __init__(self, make: Callable[[Key], T], limit: int) -> None:
        self._make, self.recent = make, LruCache(limit, _FEW + 1)
        self._alive = weakref.WeakValueDictionary[Key, T]()
        self._locks, self._lock = weakref.WeakValueDictionary[Key, threading.RLock](), threading.Lock()

    def peek(self, key: Key) -> T | None:
        if (value := cast(T | None, self.recent.get(key))) is None and (value := self._alive.get(key)):
            self.recent.put(key, value)
        return value

    def values(self) -> list[T]:
        return [value for ref in self._alive.valuerefs() if (value := ref())]

    def get(self, key: Key) -> T:
        if value := self.peek(key):
            return value
        with self._lock:
            lock = self._locks.setdefault(key, threading.RLock())
        with lock:
            if (value := self.peek(key)) is None:
                value = self._alive[key] = self._make(key)
                self.recent.put(key, value)
        return value


class Provinces:
    """A world's provinces, their horizons, and the atlas of each. Any thread may use it."""

    def __init__(
        self,
        layout: Layout,
        eroder: Eroder,
        sea_level: float,
        solve: Callable[[Territory, Callable[[], ErodedLand]], Province],
    ) -> None:
        """`solve` makes a province. It is given a function that erodes it, for if it is not stored."""
        self.layout, self._eroder, self._sea, self._solve = layout, eroder, sea_level, solve
        scale = max(layout.size / layout.spacing / 512, 1) ** 2
        self._provinces, self._horizons = (
            _Cache(self._province, int(_PROVINCE_BYTES * scale)),
            _Cache(self._horizon, int(_HORIZON_BYTES * scale)),
        )
        self.atlas = Atlas(layout, 0, lambda keys: [self.get(key).sheet for key in keys])
        self.horizon = Atlas(layout, COARSE, self.horizons)
        self.seen: set[Key] = set()
        """Those that have been solved or read, whether or not they are still in memory."""
        self._held: dict[Key, Province | None] = {}  # those of the last large query
        self.peek = self._provinces.peek

    def get(self, key: Key) -> Province:
        province, held = self._provinces.get(key), self._held
        if key in held:
            held[key] = province
        return province

    def near(self, where: Where) -> list[Province]:
        """Return the provinces whose land, water or shapes reach a region or some points."""
        return [self.get(key) for key in self.keys(where)]

    def loaded(self, region: Region) -> list[Province]:
        """Return those in memory whose land may reach a region. It never waits."""
        found = (each for each in self._provinces.values() if overlap(each.sheet.territory.bounds, region))
        return sorted(found, key=lambda each: each.key)

    def horizons(self, keys: Iterable[Key]) -> list[Sheet]:
        return [self._horizons.get(key).sheet for key in keys]

    def keys(self, where: Where) -> Sequence[Key]:
        layout = self.layout
        if isinstance(where, np.ndarray):
            tiles = [tile for tile, _ in by_tile(where, layout.tile_size)]
            if len(tiles) > MOST_IN_QUERY:
                self.check(where)
        else:
            self.check(where)
            tiles = list(layout.tiles(where))
        if len(tiles) == 1:
            return layout.keys_of_tile(tiles[0])
        return sorted({key for tile in tiles for key in layout.keys_of_tile(tile)})

    def count(self, where: Where) -> float:
        """Return about how many provinces a query takes in: one for each square of the layout."""
        size = self.layout.size
        if isinstance(where, np.ndarray):
            return sum(1 for _ in by_tile(where, size))
        return math.prod(where[n + 2] // size - where[n] // size + 1 for n in (0, 1))

    def check(self, where: Where, most: float = MOST_IN_QUERY) -> None:
        if not (count := self.count(where)) <= most:
            side = (math.isqrt(int(most)) - 1) * self.layout.size
            amount = f"{count:,.0f}" if math.isfinite(count) else "endless"
            raise HeadwaterError(
                f"that would take {amount} provinces, and the limit is {most:,}: keep within about "
                f"{side / 1000:,.0f} km, or use bake, which writes any area in tiles"
            )

    def expect(self, where: Where) -> None:
        """Check a query, and keep its provinces in memory until the next large one or `release`."""
        if len(keys := self.keys(where)) > _FEW:
            self._held = {key: self.peek(key) for key in keys}

    def release(self) -> None:
        self._held = {}

    def sweep(self, keep: Iterable[Key]) -> None:
        """Drop the provinces, river segments and atlas tiles that nothing has read since the last sweep."""
        for key in keep:
            self.peek(key)
        for cache in (self._provinces.recent, self.atlas, self.horizon):
            cache.sweep()
        self._sweep_waters()

    def clear(self) -> None:
        self.release()
        for cache in (self._provinces.recent, self._horizons.recent, self.atlas, self.horizon):
            cache.clear()

    def _sweep_waters(self) -> None:
        for province in self._provinces.values():
            province.water.sweep()

    def _province(self, key: Key) -> Province:
        self._sweep_waters()  # to make room
        territory = self.layout.territory(key)
        province = self._solve(territory, lambda: self._eroder.erode(territory))
        self.seen.add(key)
        return province

    def _horizon(self, key: Key) -> Horizon:
        territory = self.layout.territory(key)
        land, lattice = self._eroder.sketch(territory), lattice_of(territory, COARSE)
        core = territory.in_core(lattice.points()).reshape(land.height.shape)
        distances = np.where((land.height < self._sea) | (core & (land.flow > _RIVER_AREA)), 0.0, FARTHEST)
        chamfer(distances, lattice.spacing)
        kept, compressed = Deflated.of(distances), CompressedLand(land)
        sheet = Sheet(territory, compressed, lambda points: spline_at(kept.inflated(), lattice, points))
        return Horizon(sheet, len(kept.data) + compressed.nbytes)
