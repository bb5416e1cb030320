"""Choose routes down the land's own valleys, to the sea, a lake or the world's edge."""

from dataclasses import replace

import numpy as np

from headwater.world.geometry.polylines import encloses
from headwater.world.runtime.tick_priority import give_way
from headwater.world.terrain.rivers.basins import Basin, bottom_of, closed_basins, lake_in
from headwater.world.terrain.rivers.mouths import End
from headwater.world.terrain.rivers.routes import RoutePlanner
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond, Stream

_SOURCE_AREA, _TRIBUTARY_AREA = 2e4, 1.5e5  # square metres
_SOURCE_NODES, _TRIBUTARY_NODES = 2, 12  # at least, where nodes are far apart
_SINK_DEPTHS = 5.0, 15.0, 45.0  # metres: a lake with no outlet has the first that gives it room
_LEAST_FALL = 1.0  # metres from source to mouth
_ATTEMPTS = 3  # routes that are tried for each river that is wanted


class ValleyPlanner(RoutePlanner):
    """Plans a river for each of the largest catchments, and then their tributaries, largest first."""

    height_weight = 2.0

    def __init__(self, survey: Survey, authored: list[Stream | Pond]) -> None:
        self._node_area = survey.lattice.spacing * survey.lattice.spacing
        super().__init__(survey, authored, max(round(_SOURCE_AREA / self._node_area), _SOURCE_NODES))
        self._flooded = np.zeros_like(self._outlets)

    def plan(self) -> list[Stream | Pond]:
        basins, rules = closed_basins(self._survey, self._drainage), self._rules
        sinks = self._flood_closed_basins(basins)
        mouths = self._largest(self._outlets[self._drainage.receiver] & ~self._outlets)
        for mouth in mouths[: _ATTEMPTS * rules.most + 20]:
            if self._count(main=True) < rules.most:
                self._add_river(mouth, main=True)
        for basin in basins[: _ATTEMPTS * rules.lakes]:
            self._add_lake(basin)
        most, catchment = self._count(main=False) + rules.tributaries, self._drainage.catchment
        least = max(_TRIBUTARY_AREA / self._node_area, _TRIBUTARY_NODES)
        # A catchment that is too short or too steep for a main river may still have a torrent.
        lesser = self._branches(least) + [mouth for mouth in mouths if catchment[mouth] >= least]
        lesser = sorted((node for node in lesser if not self._taken[node]), key=lambda node: -catchment[node])
        for node in lesser[: _ATTEMPTS * rules.tributaries]:
            if self._count(main=False) < most and not self._taken[node]:
                self._add_river(node, main=False)
        self._waters.add_oxbows()
        return _without_idle_lakes(self._waters.accepted, sinks[rules.lakes :])

    def _end_of(self, route: list[int], main: bool) -> End:
        if self._flooded[route[-1]] or not self._outlets[route[-1]]:
            return End.WATER
        return End.SEA if self._survey.nodes.height[route[-1]] <= self._survey.sea_level else End.EDGE

    def _flood_closed_basins(self, basins: list[Basin]) -> list[int]:
        """Put a lake with no outlet at the bottom of each basin that its own river could not cut out of.

        Return the lakes' places in the plan.
        """
        nodes, lakes = self._survey.nodes, []
        for basin in basins:
            if basin.depth > self._survey.deepest_cut(self._drainage.catchment[basin.pit] * self._node_area):
                bottoms = (bottom_of(self._survey, basin, min(depth, basin.depth)) for depth in _SINK_DEPTHS)
                lake = next(filter(None, (lake_in(self._survey, bottom) for bottom in bottoms)), None)
                if lake and self._waters.has_room_for(lake):
                    lakes.append(self._waters.keep(lake))
                    self._flooded[basin.nodes] |= encloses(lake.outline, basin.places)
        if self._flooded.any():
            self._outlets |= self._flooded
            self._drainage = self._drain(nodes)
        return lakes

    def _add_river(self, node: int, main: bool) -> None:
        """Add the river that runs through a node. One that runs into another is its tributary."""
        give_way()
        route = self._route_through(node)
        if self._is_long_enough(route, main) and np.ptp(self._survey.nodes.height[route]) > _LEAST_FALL:
            course = self._course(route)
            self._offer(route, course, main and not self._waters.meets_river(course))


def _without_idle_lakes(waters: list[Stream | Pond], optional: list[int]) -> list[Stream | Pond]:
    """Return the waters, renumbered, without those of the `optional` lakes that no river runs into."""
    idle = set(optional) - {water.into for water in waters if isinstance(water, Stream)}
    numbers: dict[int | None, int] = {
        old: new for new, old in enumerate(sorted(set(range(len(waters))) - idle))
    }
    return [
        replace(water, source=numbers.get(water.source), into=numbers.get(water.into))
        if isinstance(water, Stream)
        else replace(water, outlet=numbers.get(water.outlet))
        for old, water in enumerate(waters)
        if old in numbers
    ]
