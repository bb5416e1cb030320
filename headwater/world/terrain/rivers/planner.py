"""Choose routes over the drainage graph: main rivers, then lakes with their outlets, then tributaries."""

import warnings

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.errors import HeadwaterWarning
from headwater.world.geometry.polylines import arc_lengths, encloses, lengths, smoothed
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.grid import ENDLESS, Grid
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.rivers.acceptance import AcceptedWaters
from headwater.world.terrain.rivers.authored import authored_waters
from headwater.world.terrain.rivers.basins import Basin, closed_basins, lake_in, lowest_ground
from headwater.world.terrain.rivers.courses import meander
from headwater.world.terrain.rivers.drainage import Drainage, drain, label_regions
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.rivers.trails import with_trails
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.water.plan import Pond, Stream, WaterPlan, main_streams

# Catchments are counted in nodes.
_SOURCE_CATCHMENT, _TRIBUTARY_CATCHMENT, _SMALLEST_SEA = 2, 40, 60
_HEIGHT_WEIGHT = 7.0  # metres of length that a metre of a source's height is worth
_BLURS, _ROUGHNESS = (0, 3, 7, 14), 0.15  # radii in nodes; how much of the true height is kept
_SINUOSITY = 1.15  # a course is seldom longer than its route by more than this


def plan_water(settings: Settings, grid: Grid, relief: Relief, shaper: Shaper) -> WaterPlan:
    """Plan a world's rivers, lakes and trails. Warn if fewer main rivers fit than the recipe asks for."""
    wanted, survey = settings.rivers.count, Survey(settings, grid, relief, shaper)
    waters = authored = authored_waters(survey, shaper.shapes)
    if wanted and grid.bounds != ENDLESS:
        waters = _Planner(survey, authored).plan()
    if (found := len(main_streams(waters[len(authored) :]))) < wanted:
        reason = "is endless, so it has" if grid.bounds == ENDLESS else "has room for"
        message = f"this world {reason} {found} of the {wanted} main rivers that rivers.count asks for"
        remedy = ". They need bounds, and land that falls to a sea or a basin over rivers.min_length"
        warnings.warn(message + remedy, HeadwaterWarning, stacklevel=4)
    return with_trails(survey, waters)


class _Planner:
    def __init__(self, survey: Survey, authored: list[Stream | Pond]) -> None:
        self._survey, self._rules, self._waters = survey, survey.rules, AcceptedWaters(survey, authored)
        self._taken = np.zeros(survey.nodes.height.size, np.bool_)
        sea = label_regions(survey.nodes.height <= survey.sea_level, survey.nodes.columns)
        edge = np.ones((survey.lattice.rows, survey.lattice.columns), np.bool_)
        edge[1:-1, 1:-1] = False
        self._outlets: BoolArray = (sea > 0) | edge.ravel()
        # A small pocket below sea level is a sink, as is land at the world's edge: no main river ends there.
        self._valid_end: BoolArray = (sea > 0) & (np.bincount(sea)[sea] >= _SMALLEST_SEA)
        self._drainage = self._drain()

    def plan(self) -> list[Stream | Pond]:
        if not self._valid_end.any():
            self._flood_lowest_ground()
        basins = closed_basins(self._survey, self._drainage)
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
            if self._count(main=False) < most and not self._valid_end[drainage.receiver[node]]:
                self._add_river(self._route_through(node), main=False)
        return self._waters.accepted

    def _drain(self, blur: int = 0) -> Drainage:
        nodes = self._survey.nodes
        if blur:
            broad = smoothed(smoothed(nodes.height.reshape(-1, nodes.columns), blur).T, blur).T.ravel()
            nodes = nodes._replace(height=broad + _ROUGHNESS * nodes.height)
        return drain(nodes, self._outlets, _SOURCE_CATCHMENT, _HEIGHT_WEIGHT)

    def _add_main_rivers(self) -> None:
        """Add a river to each mouth, largest first. If too few fit, blur the land to find more mouths."""
        natural = self._drainage
        for blur in _BLURS:
            if blur and self._count(main=True) < self._rules.count:
                self._drainage = self._drain(blur)
            mouths = self._valid_end[self._drainage.receiver] & ~self._outlets & ~self._taken
            for mouth in self._largest(mouths):
                if self._count(main=True) == self._rules.count:
                    break
                self._add_river(self._route_through(mouth), main=True)
        self._drainage = natural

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
        return meander(survey, line)

    def _flood_lowest_ground(self) -> None:
        """In a world with no sea, put lakes with no outlet on the lowest ground, and drain to those."""
        flooded = np.zeros_like(self._outlets)
        for basin in lowest_ground(self._survey)[: max(self._rules.lakes, 1)]:
            lake = None if flooded[basin.pit] else lake_in(self._survey, basin, dammed=True)
            if lake and self._waters.has_room_for(lake):
                self._waters.keep(lake)
                flooded |= encloses(lake.outline, self._survey.nodes.xz)
        if flooded.any():
            self._outlets = self._valid_end = flooded
            self._drainage = self._drain()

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
        to_sea = self._outlets[route[-1]]
        if inside.size and self._waters.offer(course[max(inside[-1] - 1, 0) :], to_sea, False, lake):
            self._taken[route] = True

    def _add_river(self, route: list[int], main: bool) -> None:
        places = self._survey.nodes.xz[route]
        if len(route) < 3 or (main and _SINUOSITY * arc_lengths(places)[-1] < self._rules.min_length):
            return
        to_sea = self._valid_end[route[-1]] or (self._outlets[route[-1]] and not main)
        if stream := self._waters.offer(self._course(route), to_sea, main):
            self._taken[route[int(lengths(places - stream.xz[0]).argmin()) :]] = True
