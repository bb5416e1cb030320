"""`find_path`: the grid's search across open land, and the fine search wherever the grid cannot see a way."""

import math

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, Region, as_xz, coordinates
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, number
from headwater.world.gameplay.navigation.dijkstra import SIDE
from headwater.world.gameplay.navigation.fine_search import EVERYWHERE, FineSearch
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.search import GridPath, grid_path, top_at
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.geometry.aabb import extent_of, grown, merged_boxes
from headwater.world.geometry.polylines import arc_lengths, lengths
from headwater.world.terrain.terrain import HasTerrain

_MAX_SPAN = 4000  # chunks between the ends
_BUDGET, _SHORTCUT_BUDGET = 60_000, 6000  # nodes of the fine search
_SHORT = 4  # chunks between the ends, within which a detour is checked for a shorter way
_DETOUR, _SLACK = 1.15, 3.0  # times the straight line, and metres more
_CRANNY = 16  # nodes; an end that is shut into fewer, as in a well, cannot be stood on
_ENCLOSURES = 6  # that one path may have to find its way out of
_NOWHERE: Region = (1.0, 1.0, -1.0, -1.0)


def find_path(
    world: HasTerrain, start: ArrayLike, goal: ArrayLike, *, walker: Walker | None = None, effort: float = 1.0
) -> Float64Array | None:
    """Return waypoints (n, 3) that `walker` can follow between two places, or None if no path is found.

    `effort` multiplies how far it searches before it gives up.
    """
    land, ends = Obstructed.of(world), [_as_place("start", start), _as_place("goal", goal)]
    limits, effort = Limits.of(walker, land.terrain.sea_level), number("effort", effort, 0.01, 1000)
    side, gap = SIDE * land.terrain.cell_size, math.dist(ends[0][::2], ends[1][::2])
    if not all(land.terrain.provider.grid.clip(grown((x, z, x, z), side / 8)) for x, _, z in ends):
        return None
    if provinces := land.terrain.provider.provinces:
        provinces.check(extent_of(np.array([end[::2] for end in ends]).T.copy(), 0.0))
    if gap > _MAX_SPAN * side:
        raise HeadwaterError(f"a path may span {_MAX_SPAN * side:,.0f} m, not {gap:,.0f}: find it in stages")
    fine = FineSearch(land.terrain, land.colliders, walker or Walker(), limits)
    way = _Journey(land, limits, fine, effort, ends).find()
    if (
        way is None
        or gap > _SHORT * side
        or (length := arc_lengths(way[:, ::2])[-1]) < _DETOUR * gap + _SLACK
    ):
        return way
    if not land.is_intricate(grown((*way[:, ::2].min(axis=0), *way[:, ::2].max(axis=0)), 1.0)):
        return way
    shorter = fine.run(way[0], way[-1], _SHORTCUT_BUDGET, most=(length - _SLACK) / _DETOUR).waypoints
    return way if shorter is None else shorter


def _as_place(name: str, place: ArrayLike) -> Float64Array:
    """Return (x, y, z), with NaN for a y that is not given."""
    (x, z), given = as_xz(name, place), coordinates(name, place)
    return np.array([x, given[1] if given.size == 3 else math.nan, z])


class _Journey:
    """A path that grows from each end by fine search, until the grid can join the two."""

    def __init__(
        self, land: Obstructed, limits: Limits, fine: FineSearch, effort: float, ends: list[Float64Array]
    ) -> None:
        self._land, self._limits, self._fine, self._effort = land, limits, fine, effort
        self._tips, self._legs = ends, [np.zeros((0, 3)), np.zeros((0, 3))]
        self._way: Float64Array | None = None  # once the legs have met
        self._budget = min(int(_BUDGET * effort), 2**22) + 100

    def find(self) -> Float64Array | None:
        reach = 2 * self._land.terrain.cell_size + self._limits.radius
        near = [self._land.is_intricate(grown((x, z, x, z), reach)) for x, _, z in self._tips]
        footings = [self._footing(end) if any(near) else None for end in range(2)]
        for end, place in enumerate(footings):
            self._tips[end] = self._tips[end] if place is None else place
        for end, place in enumerate(footings):
            is_inside = near[end] and place is not None and self._fine.is_intricate(*place[::2])
            if is_inside and not self._grow(end, _NOWHERE):
                return self._way
        for _ in range(_ENCLOSURES):
            found = grid_path(self._land, self._limits, np.array(self._tips)[:, ::2], self._effort)
            if found.waypoints is not None:
                return self._joined(found.waypoints)
            if not self._break_out(found):
                break
        return self._way

    def _footing(self, end: int) -> Float64Array | None:
        """Return where the walker stands at an end. With no floor at its y, a bridge there comes first."""
        x, y, z = self._tips[end].tolist()
        place = self._fine.footing(x, y, z)
        if place is None or not abs(place[1] - y) <= self._limits.height:
            deck = self._fine.footing(x, top_at(self._land, self._limits, x, z), z)
            place = place if deck is None else deck
        if place is None or math.dist(place[::2], (x, z)) > 2 * self._limits.radius:
            return None
        cranny = self._fine.run(place, np.add(place, (1e4, 0, 0)), _CRANNY, backward=True)
        return None if cranny.is_whole and cranny.waypoints is None else place

    def _break_out(self, failed: GridPath) -> bool:
        """Search finely from the end that the grid found shut in. Return whether to try the grid again."""
        if not any(map(self._land.is_intricate, failed.squares)):
            return False
        for end in range(2):
            if not len(self._legs[end]) and (place := self._footing(end)) is not None:
                self._tips[end] = place
            elif not len(self._legs[end]) and end == (failed.shut_in or 0):
                return False
        if failed.shut_in is None:
            return self._grow(0, EVERYWHERE)
        return self._grow(failed.shut_in, tuple(merged_boxes(np.array(failed.squares), 2**31)[0].tolist()))

    def _grow(self, end: int, box: Region) -> bool:
        """Lengthen one end's leg to open ground outside a box. Return whether there is more to find."""
        start, goal = self._tips[end], self._tips[1 - end]
        found = self._fine.run(
            start, np.where(np.isnan(goal), start, goal), self._budget, box, backward=end == 1
        )
        if found.waypoints is None:
            return False
        self._legs[end], self._tips[end] = np.vstack([self._legs[end], found.waypoints]), found.waypoints[-1]
        self._way = self._joined(np.zeros((0, 3))) if found.is_whole else None
        return not found.is_whole

    def _joined(self, middle: Float64Array) -> Float64Array:
        way = np.vstack([self._legs[0], middle, self._legs[1][::-1]])
        return way[np.append(True, lengths(np.diff(way[:, ::2], axis=0)) > 1e-9)]  # type: ignore[no-any-return]
