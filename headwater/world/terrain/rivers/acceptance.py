"""Check offered courses and lakes against the land and each other, and keep the valid ones."""

from dataclasses import replace

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.geometry.polylines import arc_lengths, encloses, lengths, upper_envelope
from headwater.world.terrain.rivers.basins import pool_at
from headwater.world.terrain.rivers.character import lakes_along, oxbows_beside, with_plunge_pools
from headwater.world.terrain.rivers.corridors import Corridors, last_loop
from headwater.world.terrain.rivers.courses import out_of_the_world, out_to_sea, within_bounds
from headwater.world.terrain.rivers.mouths import POOL_REACH, End, Mouth, confluence, lake_mouth, sea_mouth
from headwater.world.terrain.rivers.profiles import Banks, cliff_fractions, falling_floor, read_banks
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond, Stream

# Lengths are counted in steps of `Gauge.pitch`.
_CLEARANCE = 2.0  # kept clear outside a valley's level floor
_SHORTEST, _LONGEST_ESTUARY = 14, 90
_STRIDE = 3  # between the places where authored ground is looked for
_PAST_FAULT = 4  # how far below a fault the source is tried again
_LONGEST_SKIRTING = 150  # of an outlet along its lake's shore
_GATHERING = 2.0  # a catchment is no larger than a square of this many times the length so far
# These are in metres.
_MOST_FILL = 1.5  # by which a valley floor may be raised
_MOST_OUTLET_FILL = 0.3  # the same, to keep an outlet level with its lake
_FORDABLE = 1.0  # the deepest that a lesser stream gets, so that the path can cross it


class AcceptedWaters:
    """The rivers and lakes accepted so far."""

    def __init__(self, survey: Survey, authored: list[Stream | Pond]) -> None:
        self.accepted: list[Stream | Pond] = []
        self._survey, self._rules, self._gauge = survey, survey.rules, survey.gauge
        widest = max((each.half_width.max() for each in authored if isinstance(each, Stream)), default=0.0)
        self._corridors = Corridors(2 * float(self._radius(np.array([np.inf]))[0] + widest))
        self._authored = len(authored)
        for water in authored:
            self.keep(water)

    def streams(self, main: bool) -> list[Stream]:
        """Return the main streams or the lesser ones, without those that were authored."""
        planned = self.accepted[self._authored :]
        return [water for water in planned if isinstance(water, Stream) and water.main == main]

    def lakes(self, planned: bool = False) -> list[Pond]:
        chosen = self.accepted[self._authored if planned else 0 :]
        return [water for water in chosen if isinstance(water, Pond) and not water.pool]

    def has_room_for(self, lake: Pond) -> bool:
        """Return whether there is room for a lake and for its outlet, which begins inside it."""
        room = self._radius(np.zeros(len(lake.outline))) + self._gauge.pitch / 2
        if not self._survey.owns(lake.outline).all():
            return False
        return not (self._corridors.first_contact(lake.outline, room) or self._drowns_authored(lake))

    def _drowns_authored(self, lake: Pond) -> bool:
        if not self._survey.has_shapes:
            return False
        low, high, step = lake.outline.min(axis=0), lake.outline.max(axis=0), 4 * self._gauge.floor
        places = np.mgrid[low[0] : high[0] : step, low[1] : high[1] : step].reshape(2, -1).T
        places = np.vstack([lake.outline[::2], places[encloses(lake.outline, places)]])
        return bool(self._survey.near_authored(places, 3 * self._gauge.floor).any())

    def meets_river(self, course: Float64Array) -> bool:
        """Return whether the first accepted water that a course comes near is a river."""
        contact = self._corridors.first_contact(course, self._radius(course[:, 2]))
        return contact is not None and isinstance(self.accepted[contact.owner], Stream)

    def keep(self, water: Stream | Pond) -> int:
        """Accept water without checking it, and return its index in the plan."""
        line = water.xz if isinstance(water, Stream) else water.outline
        half_width = water.half_width if isinstance(water, Stream) else np.zeros(len(line))
        radii = half_width + self._gauge.floor + _CLEARANCE * self._gauge.pitch
        self._corridors.claim(len(self.accepted), line, radii)
        self.accepted.append(water)
        return len(self.accepted) - 1

    def offer(self, course: Float64Array, end: End, main: bool, lake: Pond | None = None) -> Stream | None:
        """Accept as much of a course's lower part as is valid. One that drains `lake` must be whole."""
        mouth = self._mouth(course, end, main)
        if mouth is None or (lake and not encloses(lake.outline, mouth.course[:1])[0]):
            return None
        if lake and mouth.cliff and self._same_terrace(lake.floor, mouth.tail[0]):
            return None  # a terrace cannot be both smooth, for the lake, and stepped, for the river below
        course, gauge = mouth.course, self._gauge
        half_width = gauge.half_widths(course[:, 2])
        banks = read_banks(self._survey, course, half_width)
        first = last_loop(course, half_width + gauge.floor, gauge.pitch) + 1
        reach = half_width.max() + 2 * gauge.floor + POOL_REACH * gauge.pitch / 2
        authored = _STRIDE * np.flatnonzero(self._survey.near_authored(course[::_STRIDE], reach))
        first = max(first, authored.max(initial=-_STRIDE) + _STRIDE)
        joined = None if mouth.into is None else self.accepted[mouth.into]
        if self._survey.torrents > 1 and isinstance(joined, Stream):  # a river is longer than its torrents
            first = max(first, len(course) - int(0.95 * len(joined.xz)))
        gradient, tries = self._rules.max_gradient * (1 if main else self._survey.torrents), 0
        first = max(first, self._survey.first_possible(course, *_banks_to(mouth, banks), gradient))
        while len(course) - first >= _SHORTEST + len(mouth.tail) and not (lake and first):
            part = mouth if lake else mouth._replace(course=_cap_catchment(course[first:]))
            if main and arc_lengths(part.course)[-1] < self._rules.min_length:
                return None
            head = lake or (pool_at(self._survey, part.course[0, :2]) if main else None)
            floor = self._floor(part, banks.low[first:], head, gradient)
            if floor is None:
                return None
            cut = banks.middle[first:] - floor
            fault = self._first_fault(part, floor, cut, from_lake=lake is not None)
            if fault is None:
                shared = _shared_terraces(part, floor, lake)
                cliff, fault = cliff_fractions(self._survey, part.course, floor, shared)
                if fault is None:
                    return self._keep_stream(part, floor, cliff, cut, head, main)
            first += fault + _PAST_FAULT + self._survey.haste * tries
            tries += 1
        return None

    def add_oxbows(self) -> None:
        """Put oxbow lakes beside the main rivers, wherever there is room."""
        for stream in self.streams(main=True) if self._rules.varied else ():
            for lake in oxbows_beside(self._survey, stream):
                if self.has_room_for(lake):
                    self.keep(lake)

    def _radius(self, catchment: Float64Array) -> Float64Array:
        return self._gauge.half_widths(catchment) + self._gauge.floor + _CLEARANCE * self._gauge.pitch

    def _same_terrace(self, a: float, b: float) -> bool:
        return not np.ptp(np.searchsorted(self._survey.relief.terrace_edges, [a, b]))

    def _mouth(self, course: Float64Array, end: End, main: bool) -> Mouth | None:
        """Find where a course ends.

        A main river joins nothing but a lake with no outlet. It keeps the part below whatever else it meets.
        """
        course = within_bounds(self._survey, course)
        if len(course) < _SHORTEST or any(encloses(lake.outline, course[:1])[0] for lake in self.lakes()):
            return None
        whole = out_to_sea(self._survey, course) if end is End.SEA else None
        whole = out_of_the_world(self._survey, course) if end is End.EDGE else whole
        course = course if whole is None else whole
        while contact := self._corridors.first_contact(course, self._radius(course[:, 2])):
            water = self.accepted[contact.owner]
            if contact.at >= _SHORTEST and isinstance(water, Pond) and (not main or water.outlet is None):
                return lake_mouth(self._survey, course, water, contact)
            if contact.at >= _SHORTEST and isinstance(water, Stream) and not main:
                return confluence(self._survey, course, water, contact)
            course = course[contact.at + _PAST_FAULT :]
            if len(course) < _SHORTEST or not main:
                return None
        return None if whole is None else sea_mouth(course)

    def _floor(
        self, mouth: Mouth, banks: Float64Array, head: Pond | None, gradient: float
    ) -> Float64Array | None:
        """Return a course's floor, which stays level until it is clear of the water at its head."""
        course, tail = mouth.course, mouth.tail
        if head is None:
            return falling_floor(self._survey, mouth, banks, gradient)
        banks = np.minimum(banks, head.floor)
        if head.pool:
            floor = falling_floor(self._survey, mouth, banks, gradient)
            floor[:POOL_REACH] = floor[POOL_REACH]
            return floor
        near = course[:_LONGEST_SKIRTING]
        gaps = lengths(near[:, None, :2] - head.outline).min(axis=1)
        beside = np.flatnonzero(gaps < self._radius(near[:, 2])).max(initial=0) + 1
        banks[:beside] = head.floor
        floor = falling_floor(self._survey, mouth, banks, gradient)
        fill = np.abs(floor[:beside] - head.floor).max()
        if beside >= len(course) - len(tail) or fill > _MOST_OUTLET_FILL or floor[-1] >= head.floor:
            return None
        floor[:beside] = head.floor
        return np.minimum(floor, head.floor)

    def _first_fault(
        self, mouth: Mouth, floor: Float64Array, cut: Float64Array, from_lake: bool
    ) -> int | None:
        """Return the first point that is cut too deep, stands on fill, or is at sea level far inland."""
        gauge, point = self._gauge, np.arange(len(floor))
        tidal = floor <= self._survey.sea_level + gauge.freeboard
        depth = gauge.depths(gauge.half_widths(mouth.course[:, 2]))
        too_deep = cut + gauge.freeboard + depth > self._survey.deepest_cut(mouth.course[:, 2])
        perched = (cut < -_MOST_FILL) & ~tidal & (point >= (_PAST_FAULT if from_lake else 0))
        sunk = tidal & (point < max(len(floor) - _LONGEST_ESTUARY, 1))
        faults = np.flatnonzero((too_deep | perched | sunk) & (point < len(floor) - len(mouth.tail)))
        return int(faults[0]) if faults.size else None

    def _keep_stream(
        self,
        mouth: Mouth,
        floor: Float64Array,
        cliff: Float64Array,
        cut: Float64Array,
        head: Pond | None,
        main: bool,
    ) -> Stream:
        gauge, sea, source = self._gauge, self._survey.sea_level, None
        lake = None
        if main and self._rules.varied and len(self.lakes(planned=True)) < self._rules.lakes:
            choices = lakes_along(self._survey, mouth.course, floor)
            lake, floor = next((each for each in choices if self.has_room_for(each[0])), (None, floor))
        level = self._survey.relief.terraced(floor, cliff) - gauge.freeboard
        level[floor <= sea + gauge.freeboard] = sea
        half_width = gauge.half_widths(mouth.course[:, 2])
        depth = np.minimum(gauge.depths(half_width), np.inf if main else _FORDABLE)
        if self._rules.varied:
            half_width, depth = with_plunge_pools(level, cliff, half_width, depth)
        side = gauge.valley_side(upper_envelope(np.abs(cut), 6))
        if head:
            outlet = len(self.accepted) + 1
            source = self.keep(replace(head, floor=float(floor[0]), cliff=float(cliff[0]), outlet=outlet))
        xz = mouth.course[:, :2]
        stream = Stream(xz, floor, cliff, level, half_width, depth, side, main, source, mouth.into)
        index = self.keep(stream)
        if lake:
            self.keep(replace(lake, outlet=index))
        return stream


def _banks_to(mouth: Mouth, banks: Banks) -> Banks:
    """Return a course's banks with their last part as low as the water that it joins."""
    own = len(mouth.course) - len(mouth.tail)
    return Banks(*(np.concatenate([heights[:own], mouth.tail]) for heights in banks))


def _cap_catchment(course: Float64Array) -> Float64Array:
    """Limit the catchment by length, so that a course that has lost its upper part still starts narrow."""
    return np.column_stack([course[:, :2], np.minimum(course[:, 2], (_GATHERING * arc_lengths(course)) ** 2)])


def _shared_terraces(mouth: Mouth, floor: Float64Array, lake: Pond | None) -> list[tuple[float, float]]:
    """Return the heights at which other water has fixed the cliff fraction, each with that fraction."""
    at_mouth = [(float(height), mouth.cliff) for height in floor[-max(len(mouth.tail), 1) :]]
    return [*at_mouth, (lake.floor, 0.0)] if lake else at_mouth
