"""What both ways of choosing routes share: following the drainage, and offering the result as a river."""

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.geometry.polylines import arc_lengths, encloses, lengths
from headwater.world.geometry.regions import label_regions
from headwater.world.terrain.rivers.acceptance import AcceptedWaters
from headwater.world.terrain.rivers.basins import Basin, lake_in
from headwater.world.terrain.rivers.character import with_varied_catchment
from headwater.world.terrain.rivers.courses import meander
from headwater.world.terrain.rivers.drainage import Drainage, Nodes, drain
from headwater.world.terrain.rivers.mouths import End
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond, Stream

_SMALLEST_SEA = 60  # nodes
_SINUOSITY = 1.15  # a course is seldom longer than its route by more than this


def open_sea(survey: Survey) -> BoolArray:
    """Return which nodes are in the sea. A small pocket under sea level is only a sink."""
    sea = label_regions(survey.nodes.height <= survey.sea_level, survey.nodes.columns)
    return (sea > 0) & (np.bincount(sea)[sea] >= _SMALLEST_SEA)


class RoutePlanner:
    """The drainage of a survey's nodes, and the water that has been accepted on it."""

    height_weight: float  # metres of length that a metre of a source's height is worth, in choosing a stem

    def __init__(self, survey: Survey, authored: list[Stream | Pond], source_catchment: int) -> None:
        """A river begins where `source_catchment` nodes drain."""
        self._survey, self._rules, self._waters = survey, survey.rules, AcceptedWaters(survey, authored)
        self._source_catchment, self._taken = source_catchment, np.zeros(survey.nodes.height.size, np.bool_)
        edge = np.ones((survey.lattice.rows, survey.lattice.columns), np.bool_)
        edge[1:-1, 1:-1] = False
        self._outlets: BoolArray = (survey.nodes.height <= survey.sea_level) | edge.ravel() | survey.walls
        self._drainage = self._drain(survey.nodes)

    def _end_of(self, route: list[int], main: bool) -> End:
        raise NotImplementedError

    def _drain(self, nodes: Nodes) -> Drainage:
        return drain(nodes, self._outlets, self._source_catchment, self.height_weight)

    def _branches(self, least_catchment: float) -> list[int]:
        """Return the nodes at which a side valley joins a larger one, largest first."""
        drainage = self._drainage
        branch = (drainage.upstream[drainage.receiver] != np.arange(drainage.receiver.size)) & ~self._outlets
        return self._largest(branch & (drainage.catchment >= least_catchment))

    def _count(self, main: bool) -> int:
        return len(self._waters.streams(main))

    def _largest(self, chosen: BoolArray) -> list[int]:
        nodes = np.flatnonzero(chosen)
        return nodes[np.argsort(-self._drainage.catchment[nodes], kind="stable")].tolist()  # type: ignore[no-any-return]

    def _route_through(self, node: int) -> list[int]:
        while self._drainage.upstream[node] >= 0:
            node = self._drainage.upstream[node]
        return self._route_from(node)

    def _route_from(self, node: int) -> list[int]:
        """Return the nodes downstream, as far as an outlet or a little way along another river."""
        route, shared = [], 0
        while node >= 0 and shared < 4:
            route.append(node)
            shared += self._taken[node]
            node = self._drainage.receiver[node]
        return route

    def _course(self, route: list[int]) -> Float64Array:
        survey = self._survey
        catchment = self._drainage.catchment[route] * survey.lattice.spacing**2
        line = np.column_stack([survey.nodes.xz[route], catchment])
        own = np.flatnonzero(~self._taken[route])
        line[:, 2] = np.minimum(line[:, 2], line[own[-1] if own.size else 0, 2])
        if self._outlets[route[-1]]:  # carry on past the shore
            line = np.vstack([line, line[-1] + (line[-1] - line[max(len(line) - 3, 0)]) * (0.6, 0.6, 0)])
        course = meander(survey, line)
        return with_varied_catchment(survey, course) if self._rules.varied else course

    def _add_lake(self, basin: Basin) -> None:
        enough = len(self._waters.lakes(planned=True)) >= self._rules.lakes
        if enough or self._taken[basin.pit] or self._outlets[basin.pit]:
            return
        lake = lake_in(self._survey, basin)
        if lake is None or not self._waters.has_room_for(lake):
            return
        route = self._route_from(basin.pit)
        course = self._course(route)
        inside = np.flatnonzero(encloses(lake.outline, course))
        end = self._end_of(route, main=False)
        if inside.size and self._waters.offer(course[max(inside[-1] - 1, 0) :], end, False, lake):
            self._taken[route] = True

    def _is_long_enough(self, route: list[int], main: bool) -> bool:
        length = _SINUOSITY * arc_lengths(self._survey.nodes.xz[route])[-1]
        return len(route) >= 3 and not (main and length < self._rules.min_length)

    def _offer(self, route: list[int], course: Float64Array, main: bool) -> None:
        if stream := self._waters.offer(course, self._end_of(route, main), main):
            first = lengths(self._survey.nodes.xz[route] - stream.xz[0]).argmin()
            self._taken[route[int(first) :]] = True
