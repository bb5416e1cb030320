"""Choose routes to the sea over land that has no valleys of its own, so that rivers must cut theirs."""

from headwater.world.geometry.polylines import smoothed
from headwater.world.terrain.rivers.basins import closed_basins
from headwater.world.terrain.rivers.drainage import Nodes
from headwater.world.terrain.rivers.mouths import End
from headwater.world.terrain.rivers.routes import RoutePlanner, open_sea
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.water.plan import Pond, Stream

_SOURCE_CATCHMENT, _TRIBUTARY_CATCHMENT = 2, 40  # nodes
_BLURS, _ROUGHNESS = (0, 3, 7, 14), 0.15  # radii in nodes; how much of the true height is kept


class CoastalPlanner(RoutePlanner):
    """Plans main rivers, then lakes with their outlets, then tributaries."""

    height_weight = 7.0

    def __init__(self, survey: Survey, authored: list[Stream | Pond]) -> None:
        super().__init__(survey, authored, _SOURCE_CATCHMENT)
        self._valid_end = open_sea(survey)

    def plan(self) -> list[Stream | Pond]:
        basins = closed_basins(self._survey, self._drainage)
        for basin in basins:  # no river could cut its way out of these
            if basin.depth > self._rules.max_cut:
                self._add_lake(basin)
        self._add_main_rivers()
        for basin in basins:
            if basin.depth <= self._rules.max_cut:
                self._add_lake(basin)
        most = self._count(main=False) + self._rules.tributaries
        for node in self._branches(_TRIBUTARY_CATCHMENT):
            if self._count(main=False) < most and not self._valid_end[self._drainage.receiver[node]]:
                self._add_river(self._route_through(node), main=False)
        self._waters.add_oxbows()
        return self._waters.accepted

    def _end_of(self, route: list[int], main: bool) -> End:
        return End.SEA if (self._valid_end if main else self._outlets)[route[-1]] else End.WATER

    def _blurred(self, radius: int) -> Nodes:
        nodes = self._survey.nodes
        broad = smoothed(smoothed(nodes.height.reshape(-1, nodes.columns), radius).T, radius).T.ravel()
        return nodes._replace(height=broad + _ROUGHNESS * nodes.height)

    def _add_main_rivers(self) -> None:
        """Add a river to each mouth, largest first. If too few fit, blur the land to find more mouths."""
        natural = self._drainage
        for blur in _BLURS:
            if blur and self._count(main=True) < self._rules.most:
                self._drainage = self._drain(self._blurred(blur))
            mouths = self._valid_end[self._drainage.receiver] & ~self._outlets & ~self._taken
            for mouth in self._largest(mouths):
                if self._count(main=True) == self._rules.most:
                    break
                self._add_river(self._route_through(mouth), main=True)
        self._drainage = natural

    def _add_river(self, route: list[int], main: bool) -> None:
        if self._is_long_enough(route, main):
            self._offer(route, self._course(route), main)
