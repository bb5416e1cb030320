"""Plan a world's rivers and lakes: main rivers first, then lakes with their outlets, then tributaries."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.errors import HeadwaterWarning
from headwater.world.land.grid import ENDLESS, Grid
from headwater.world.land.relief import Relief
from headwater.world.planning.basins import Basin, closed_basins, lake_in, pool_at
from headwater.world.planning.corridors import Contact, Corridors, last_loop
from headwater.world.planning.courses import joined, out_to_sea, wind
from headwater.world.planning.drainage import Drainage, connected, drain
from headwater.world.planning.polylines import encloses, lengths, smoothed, stations, widened
from headwater.world.planning.profiles import cliff_fractions, falling_floor, read_banks
from headwater.world.planning.survey import Survey
from headwater.world.planning.trails import lay_trail
from headwater.world.recipes.settings import Settings
from headwater.world.water.shapes import Pond, Stream, WaterPlan

# Catchments are counted in nodes.
_SOURCE_CATCHMENT, _TRIBUTARY_CATCHMENT, _SMALLEST_SEA = 2, 40, 60
_HEIGHT_WORTH = (
    7.0  # metres of length that a metre of a source's height is worth, so rivers rise in the hills
)
_BLURS, _ROUGHNESS = (0, 3, 7, 14), 0.15  # radii in nodes; how much of the true height is kept
# Lengths are counted in steps of `Gauge.pitch`.
_ROOM = 2.0  # kept clear outside a valley's level floor
_SHORTEST, _LONGEST_ESTUARY, _JOINING, _POOL_REACH = 14, 90, 4, 6
_LONGEST_SKIRTING = 150  # of an outlet along its lake's shore
_MOST_FILL = 1.5  # metres by which a valley floor may be raised
_MOST_JUNCTION_DROP = 1.5  # metres that a river may fall round a junction
_FORDABLE = 1.0  # metres: the deepest that a lesser stream gets, so that the path can cross it


class _Mouth(NamedTuple):
    """A course as far as its end, the floor of its last points, and what it runs into; None is the sea."""

    course: Float64Array
    tail: Float64Array
    cliff: float
    into: int | None


def plan_water(settings: Settings, grid: Grid, relief: Relief) -> WaterPlan:
    """It warns if the world has room for fewer main rivers than the recipe asks for."""
    wanted = settings.rivers.count
    plan = (
        _Planner(Survey(settings, grid, relief)).plan() if wanted and grid.bounds != ENDLESS else WaterPlan()
    )
    if len(plan.trails) < wanted:
        reason = "is endless, so it has" if grid.bounds == ENDLESS else "has room for"
        message = (
            f"this world {reason} {len(plan.trails)} of the {wanted} main rivers that rivers.count asks for"
        )
        warnings.warn(message, HeadwaterWarning, stacklevel=4)
    return plan


class _Planner:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._rules, self._gauge = survey, survey.rules, survey.gauge
        self._waters: list[Stream | Pond] = []
        self._corridors = Corridors(2 * float(self._room(self._gauge.half_widths(np.array([np.inf])))[0]))
        self._taken = np.zeros(survey.nodes.height.size, np.bool_)
        sea = connected(survey.nodes.height <= survey.sea_level, survey.nodes.columns)
        edge = np.ones((survey.lattice.rows, survey.lattice.columns), np.bool_)
        edge[1:-1, 1:-1] = False
        self._outlets: BoolArray = (sea > 0) | edge.ravel()
        # A small pocket below sea level is a sink, as is land at the world's edge: no main river ends there.
        self._good_end: BoolArray = (sea > 0) & (np.bincount(sea)[sea] >= _SMALLEST_SEA)
        self._drainage = self._drain()

    def plan(self) -> WaterPlan:
        basins = closed_basins(self._survey, self._drainage)
        if not self._good_end.any():
            self._add_last_lake(basins)
        for basin in basins:  # no river could cut its way out of these
            if basin.depth > self._rules.max_cut:
                self._add_lake(basin)
        drainage = self._drainage
        self._add_main_rivers()
        for basin in basins:
            if basin.depth <= self._rules.max_cut:
                self._add_lake(basin)
        branch = (drainage.upstream[drainage.receiver] != np.arange(drainage.receiver.size)) & ~self._outlets
        most = self._count(main=False) + self._rules.tributaries
        for node in self._largest(branch & (drainage.catchment >= _TRIBUTARY_CATCHMENT)):
            if self._count(main=False) < most and not self._good_end[drainage.receiver[node]]:
                self._add_river(self._route_through(node), main=False)
        mains = [water for water in self._waters if isinstance(water, Stream) and water.main]
        return WaterPlan(tuple(self._waters), tuple(lay_trail(self._survey, stream) for stream in mains))

    def _drain(self, blur: int = 0) -> Drainage:
        nodes = self._survey.nodes
        if blur:
            broad = smoothed(smoothed(nodes.height.reshape(-1, nodes.columns), blur).T, blur).T.ravel()
            nodes = nodes._replace(height=broad + _ROUGHNESS * nodes.height)
        return drain(nodes, self._outlets, _SOURCE_CATCHMENT, _HEIGHT_WORTH)

    def _add_main_rivers(self) -> None:
        """A river to each mouth, largest first. If that is too few, blurred land drains by more mouths."""
        natural = self._drainage
        for blur in _BLURS:
            if blur and self._count(main=True) < self._rules.count:
                self._drainage = self._drain(blur)
            for mouth in self._largest(
                self._good_end[self._drainage.receiver] & ~self._outlets & ~self._taken
            ):
                if self._count(main=True) == self._rules.count:
                    break
                self._add_river(self._route_through(mouth), main=True)
        self._drainage = natural

    def _count(self, main: bool) -> int:
        return sum(isinstance(water, Stream) and water.main == main for water in self._waters)

    def _largest(self, chosen: BoolArray) -> list[int]:
        nodes = np.flatnonzero(chosen)
        return nodes[np.argsort(-self._drainage.catchment[nodes], kind="stable")].tolist()  # type: ignore[no-any-return]

    def _room(self, half_width: Float64Array) -> Float64Array:
        return half_width + self._gauge.floor + _ROOM * self._gauge.pitch

    def _route_through(self, node: int) -> list[int]:
        while self._drainage.upstream[node] >= 0:
            node = self._drainage.upstream[node]
        return self._route_from(node)

    def _route_from(self, node: int) -> list[int]:
        """The nodes downstream, to an outlet or a little way along another river."""
        route, shared = [], 0
        while node >= 0 and shared < 4:
            route.append(node)
            shared += self._taken[node]
            node = self._drainage.receiver[node]
        return route

    def _course(self, route: list[int]) -> Float64Array:
        survey = self._survey
        line = np.column_stack(
            [survey.nodes.xz[route], self._drainage.catchment[route] * survey.lattice.spacing**2]
        )
        own = np.flatnonzero(~self._taken[route])
        line[:, 2] = np.minimum(line[:, 2], line[own[-1] if own.size else 0, 2])
        if self._outlets[route[-1]]:  # carry on past the shore
            line = np.vstack([line, line[-1] + (line[-1] - line[max(len(line) - 3, 0)]) * (0.6, 0.6, 0)])
        return wind(survey, line)

    def _add_last_lake(self, basins: list[Basin]) -> None:
        """With no sea, the largest basin holds a lake with no outlet, and rivers run to that."""
        for basin in basins:
            if lake := lake_in(self._survey, basin):
                self._accept(lake)
                self._outlets[basin.pit] = self._good_end[basin.pit] = True
                self._drainage = self._drain()
                return

    def _add_lake(self, basin: Basin) -> None:
        lakes = sum(isinstance(water, Pond) and not water.pool for water in self._waters)
        if lakes >= self._rules.lakes or self._taken[basin.pit] or self._outlets[basin.pit]:
            return
        lake = lake_in(self._survey, basin)
        if lake is None or self._corridors.first_contact(
            lake.outline, self._room(lake.outline[:, 0] * 0 + 5)
        ):
            return
        route = self._route_from(basin.pit)
        course = self._course(route)
        inside = np.flatnonzero(encloses(lake.outline, course))
        if inside.size and self._add_course(course[max(inside[-1] - 1, 0) :], route[-1], False, lake):
            self._taken[route] = True

    def _add_river(self, route: list[int], main: bool) -> None:
        shortest = self._rules.min_length if main else 0.0
        if len(route) < 3 or 1.15 * stations(self._survey.nodes.xz[route])[-1] < shortest:
            return
        course = self._course(route)
        for water in self._waters:
            if isinstance(water, Pond) and not water.pool and encloses(water.outline, course[:1])[0]:
                return
        if self._add_course(course, route[-1], main, None):
            start = self._waters[-1].xz[0]  # type: ignore[union-attr]
            self._taken[route[int(lengths(self._survey.nodes.xz[route] - start).argmin()) :]] = True

    def _add_course(self, course: Float64Array, last_node: int, main: bool, lake: Pond | None) -> bool:
        """Accept as much of the course's lower part as is sound. One that drains `lake` must be whole."""
        mouth = self._mouth(course, last_node, main)
        if mouth is None:
            return False
        if (
            lake
            and mouth.cliff
            and np.ptp(np.searchsorted(self._survey.relief.terrace_edges, [lake.floor, mouth.tail[0]])) == 0
        ):
            return False  # one terrace cannot be both smooth, for the lake, and stepped, for the river below
        course, gauge = mouth.course, self._gauge
        half_width = gauge.half_widths(course[:, 2])
        banks = read_banks(self._survey, course, half_width)
        first = last_loop(course, half_width + gauge.floor, gauge.pitch) + 1
        while len(course) - first >= _SHORTEST + len(mouth.tail) and not (lake and first):
            part = course[first:]
            if main and stations(part)[-1] < self._rules.min_length:
                return False
            head = lake or (pool_at(self._survey, part[0, :2]) if main else None)
            floor, head = self._floor(part, banks.low[first:], mouth.tail, head)
            cut, tidal = banks.middle[first:] - floor, floor <= self._survey.sea_level + gauge.freeboard
            sunk = tidal & (np.arange(len(floor)) < len(floor) - _LONGEST_ESTUARY)
            too_deep = cut + gauge.freeboard + gauge.depths(half_width[first:]) > self._rules.max_cut
            perched = (cut < -_MOST_FILL) & ~tidal & (np.arange(len(floor)) >= (_JOINING if lake else 0))
            faults = np.flatnonzero(too_deep | sunk | perched)
            faults = faults[faults < len(floor) - len(mouth.tail)]
            if lake and faults.size:
                return False
            if not faults.size and not tidal[0]:
                self._accept_stream(part, floor, cut, mouth, head, main)
                return True
            first += int(faults[0]) + 4 if faults.size else len(course)
        return False

    def _floor(
        self, course: Float64Array, banks: Float64Array, tail: Float64Array, head: Pond | None
    ) -> tuple[Float64Array, Pond | None]:
        """The floor, which stays level until it is clear of the water at its head; and that water."""
        if head is None:
            return falling_floor(self._survey, course, banks, tail), None
        floor = falling_floor(self._survey, course, np.minimum(banks, head.floor), tail)
        if head.pool:
            floor[:_POOL_REACH] = floor[_POOL_REACH]
            return floor, replace(head, floor=float(floor[0]))
        near = course[:_LONGEST_SKIRTING]
        gaps = lengths(near[:, None, :2] - head.outline).min(axis=1)
        beside = np.flatnonzero(gaps < self._room(self._gauge.half_widths(near[:, 2]))).max(initial=0) + 1
        banks = np.concatenate([np.full(beside, head.floor), np.minimum(banks[beside:], head.floor)])
        floor = falling_floor(self._survey, course, banks, tail)
        if (
            beside >= len(course) - len(tail)
            or np.abs(floor[:beside] - head.floor).max() > 0.3
            or floor[-1] >= head.floor
        ):
            return floor - np.inf, head
        floor[:beside] = head.floor
        return np.minimum(floor, head.floor), head

    def _mouth(self, course: Float64Array, last_node: int, main: bool) -> _Mouth | None:
        may_end = self._good_end[last_node] or (self._outlets[last_node] and not main)
        at_sea = out_to_sea(self._survey, course) if may_end else None
        course = course if at_sea is None else at_sea
        room = self._room(self._gauge.half_widths(course[:, 2]))
        while contact := self._corridors.first_contact(course, room):
            water = self._waters[contact.owner]
            may_join = not main or (isinstance(water, Pond) and water.outlet is None)
            if may_join and contact.at >= _SHORTEST:
                return self._junction(course, contact)
            course, room = course[contact.at + _JOINING :], room[contact.at + _JOINING :]
            if len(course) < _SHORTEST or not main:
                return None
        return None if at_sea is None else _Mouth(course, np.zeros(0), 0.0, None)

    def _junction(self, course: Float64Array, contact: Contact) -> _Mouth | None:
        water, pitch = self._waters[contact.owner], self._gauge.pitch
        if isinstance(water, Pond):
            shore = water.outline[contact.point]
            target = (
                shore + (shore - course[contact.at, :2]) / lengths(shore - course[contact.at, :2]) * 2 * pitch
            )
            if water.pool or not encloses(water.outline, target[None])[0]:
                return None
            course = joined(course[: contact.at + 1], target, pitch)
            return _Mouth(course, np.full(len(course) - contact.at, water.floor), water.cliff, contact.owner)
        round_it = slice(contact.point - _JOINING - 1, contact.point + 2 * _JOINING + 1)
        if round_it.start < _POOL_REACH or round_it.stop > len(water.xz):
            return None
        level, cliff = water.level[round_it], water.cliff[round_it]
        terraces = np.searchsorted(self._survey.relief.terrace_edges, water.floor[round_it])
        falls = (level[:-1] - level[1:]).max() > _MOST_JUNCTION_DROP / 4
        if falls or np.ptp(level) > _MOST_JUNCTION_DROP or (np.ptp(terraces) and cliff.any()):
            return None
        course = joined(course[: contact.at + 1], water.xz[contact.point + _JOINING], pitch)
        nearest = lengths(course[contact.at :, None, :2] - water.xz[round_it]).argmin(axis=1)
        return _Mouth(
            course, np.minimum.accumulate(water.floor[round_it][nearest]), float(cliff[0]), contact.owner
        )

    def _accept_stream(
        self,
        course: Float64Array,
        floor: Float64Array,
        cut: Float64Array,
        mouth: _Mouth,
        head: Pond | None,
        main: bool,
    ) -> None:
        gauge = self._gauge
        fixed = [(float(height), mouth.cliff) for height in floor[-max(len(mouth.tail), 1) :]]
        cliff = cliff_fractions(
            self._survey, course, floor, fixed + ([(head.floor, 0.0)] if head and not head.pool else [])
        )
        level = self._survey.relief.terraced(floor, cliff) - gauge.freeboard
        level = np.where(floor <= self._survey.sea_level + gauge.freeboard, self._survey.sea_level, level)
        half_width = gauge.half_widths(course[:, 2])
        depth = np.minimum(gauge.depths(half_width), np.inf if main else _FORDABLE)
        side = gauge.valley_side(widened(np.abs(cut), 6))
        source = None
        if head:
            source = self._accept(replace(head, cliff=float(cliff[0]), outlet=len(self._waters) + 1))
        self._accept(
            Stream(course[:, :2], floor, cliff, level, half_width, depth, side, main, source, mouth.into)
        )

    def _accept(self, water: Stream | Pond) -> int:
        line = water.xz if isinstance(water, Stream) else water.outline
        half_width = water.half_width if isinstance(water, Stream) else np.zeros(len(line))
        self._corridors.claim(len(self._waters), line, self._room(half_width))
        self._waters.append(water)
        return len(self._waters) - 1
