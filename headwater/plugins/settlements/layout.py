"""One hamlet: its square, its lanes, and the plots and houses along them, on one shelf of level ground."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.settlements import meshes

REACH = 66.0
"""The radius, in metres, within which all of a hamlet's plots lie."""
RING = np.round([(math.cos(n * math.tau / 16), math.sin(n * math.tau / 16)) for n in range(16)], 6)
"""Sixteen unit vectors, evenly spaced round a circle."""

_LANE, _VERGE = 3.6, 1.2  # a lane's width, and from a lane to a fence
_MAX_LANES = 4
_FALLOFF = 26.0
_NEAR = 220.0  # metres within which roads affect the layout
_BED = np.array([(-2.0, -1.0), (2.0, -1.0), (2.0, 1.0), (-2.0, 1.0)])
_MAX_STOPS = 7
_PARISH_HOUSES = 5  # the fewest houses that may have a chapel


class StreetPattern(NamedTuple):
    """The plan of a hamlet: round a crossroads, along a street or round a green."""

    radius: float  # of the square
    layer: str  # of the square
    crowding: float  # the cosine of the least angle between a new lane and another
    chapel: float  # the chance of one


_CROSSROADS, _STREET = StreetPattern(10.0, "path", 0.3, 0.9), StreetPattern(8.0, "path", -0.45, 0.4)
_GREEN = StreetPattern(19.0, "lawn", -0.1, 0.65)


class Frontage(NamedTuple):
    """The middle of a plot's front, and the direction from there to its lane."""

    gate: np.ndarray
    facing: np.ndarray

    def at(self, local: Any) -> np.ndarray:
        """Transform a mesh's local (x, z), with its front to the north, to the world."""
        x, z = np.transpose(local)
        across = np.multiply.outer(x, self.facing[::-1] * (-1, 1))
        places = self.gate + across - np.multiply.outer(z, self.facing)
        return np.round(places * 64) / 64  # type: ignore[no-any-return]

    def plot(self, width: float, depth: float) -> np.ndarray:
        return self.at([(-width / 2, 0), (width / 2, 0), (width / 2, depth), (-width / 2, depth)])


class Layout:
    def __init__(
        self,
        position: tuple[float, float, float],
        roads: Sequence[Any],
        bridges: Sequence[Any],
        random: np.random.Generator,
    ) -> None:
        import shapely

        self.middle, self._level, self._random = np.array(position[::2]), round(position[1] * 64) / 64, random
        near = [(road, hw.geometry.lengths(road.points - self.middle) < _NEAR) for road in roads]
        self.streets = [(road.points, road.width) for road, close in near if close.any()]
        self._pattern = (_CROSSROADS, _STREET, _GREEN)[int(random.random() * 3)]
        self._lanes = self._new_lanes()
        self.streets += [(lane, _LANE) for lane in self._lanes]
        outline = RING * self._pattern.radius * (0.94 + 0.12 * random.random((16, 1)))
        self._square = self.middle + np.round(outline, 2)
        box = (*(self.middle - _NEAR), *(self.middle + _NEAR))
        lines = [shapely.clip_by_rect(shapely.linestrings(line), *box) for line, _ in self.streets]
        self.ways = shapely.buffer(lines, [width / 2 + _VERGE / 2 for _, width in self.streets], quad_segs=2)
        self._taken = [*self.ways, shapely.polygons(self._square)]
        for bridge in bridges:  # a bridge shapes the ground round it after the hamlet has
            if math.dist(bridge.position, self.middle) < _NEAR:
                self._taken.append(shapely.buffer(shapely.polygons(bridge.outline()), bridge.falloff + 8))
        self._homes: list[Frontage] = []
        self._chapel: Frontage | None = None
        self.outline = self._square

    def build(self, houses: int) -> None:
        import shapely

        frontages = self._frontages()
        is_parish = houses >= _PARISH_HOUSES and self._random.random() < self._pattern.chapel
        self._chapel = next(iter(self._claim_plots(*frontages, meshes.CHURCHYARD, is_parish)), None)
        self._homes = self._claim_plots(*frontages, meshes.PLOT, houses)
        corners = [self._square, *(home.plot(*meshes.PLOT) for home in self._homes)]
        corners += [self._chapel.plot(*meshes.CHURCHYARD)] if self._chapel else []
        self.outline = shapely.get_coordinates(shapely.convex_hull(shapely.multipoints(np.vstack(corners))))

    def shapes(self, name: str, villagers: float) -> list[Any]:
        """Return the hamlet's shapes. The plateau comes first, so that it levels the roads through it."""
        level, (x, z) = self._level, self.middle.tolist()
        shapes: list[Any] = [hw.shapes.Plateau(self.outline, level, falloff=_FALLOFF, name=name)]
        for lane in self._used_lanes():
            shapes.append(hw.shapes.Road(lane, width=_LANE, height=level, falloff=4, name="lane"))
        shapes.append(hw.shapes.Plot(self._square, self._pattern.layer, name="square"))
        shapes.append(self._landmark("well", Frontage(self._well_position(), RING[1]), 0.0, 1.2 * RING[::2]))
        if self._chapel:
            shapes.append(hw.shapes.Plot(self._chapel.plot(*meshes.CHURCHYARD), "lawn", name="churchyard"))
            shapes.append(self._landmark("chapel", self._chapel, meshes.CHAPEL_BACK, meshes.CHAPEL_FOOTPRINT))
        for home in self._homes:
            house = int(self._random.random() * len(meshes.HOUSE_FOOTPRINTS))
            garden = int(self._random.random() * meshes.GARDENS)
            shapes.append(hw.shapes.Plot(home.plot(*meshes.PLOT), "lawn", name="garden"))
            shapes.append(
                self._landmark("house", home, meshes.HOUSE_BACK, meshes.HOUSE_FOOTPRINTS[house], house)
            )
            shapes.append(self._landmark("garden", home, meshes.BED_BACK, _BED, garden))
        radius = float(hw.geometry.lengths(self.outline - self.middle).max().round(1))
        shapes.append(hw.shapes.Settlement((x, z), radius, name=name))
        if people := round(villagers * len(self._homes)):
            visited = [*self._homes[:: len(self._homes) // _MAX_STOPS + 1], *filter(None, [self._chapel])]
            stops = [*(self.middle + 5 * RING[[0, 5, 10]]), *(home.at((0, -1.5)) for home in visited)]
            shapes.append(hw.shapes.Crowd(stops, people, name=name))
        return shapes

    def _landmark(self, mesh: str, site: Frontage, setback: float, foot: Any, variant: int = 0) -> Any:
        position, yaw = site.at((0, setback)).tolist(), round(hw.geometry.yaw_towards(*site.facing), 2)
        placement: dict[str, Any] = {"yaw": yaw, "height": self._level, "stance": "free", "falloff": 0}
        return hw.shapes.Landmark(f"kit.{mesh}", position, variant=variant, footprint=foot, **placement)

    def _well_position(self) -> np.ndarray:
        """Return the spot in the square that is farthest from the lanes that cross it."""
        import shapely

        spots = self.middle + 0.55 * self._pattern.radius * RING
        room = shapely.distance(shapely.points(spots)[:, None], self.ways).min(axis=1)
        return spots[room.round(3).argmax()]  # type: ignore[no-any-return]

    def _new_lanes(self) -> list[np.ndarray]:
        """Return lanes into the widest gaps between the roads that leave the hamlet."""
        lines = [hw.geometry.resample(line, 4.0) for line, _ in self.streets]
        points = np.vstack([np.zeros((0, 2)), *lines]) - self.middle
        points = points[np.abs(hw.geometry.lengths(points) - 0.6 * REACH) < 3]
        headings = list(points / hw.geometry.lengths(points)[:, None])
        lanes, turn = [], int(16 * self._random.random())
        for _ in range(_MAX_LANES):
            nearest = np.max([-np.ones(16), *((RING * heading).sum(axis=1) for heading in headings)], axis=0)
            best = (int(np.roll(nearest.round(3), -turn).argmin()) + turn) % 16
            if nearest[best] > self._pattern.crowding:
                break
            headings.append(heading := RING[best])
            along, bend = np.arange(13)[:, None] / 12, 0.5 * (self._random.random() - 0.5)
            curve = heading * along + heading[::-1] * (-1, 1) * bend * along * along
            lanes.append(np.round(self.middle + (REACH - 4) * curve, 2))
        return lanes

    def _used_lanes(self) -> Iterator[np.ndarray]:
        """Yield the lanes that serve a plot, each cut off just past its last gate."""
        gates = np.reshape([home.gate for home in (*self._homes, self._chapel) if home], (-1, 2))
        for lane in self._lanes:
            served = np.flatnonzero((hw.geometry.lengths(lane[:, None] - gates) < _LANE + 2).any(axis=1))
            if served.size and served[-1] > 2:
                yield lane[: served[-1] + 2]

    def _frontages(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every possible gate, the nearest to the middle first, and the direction that each faces."""
        gates, facings = [self.middle + RING * (1.06 * self._pattern.radius + 0.6)], [-RING]
        for line, width in self.streets:
            line = hw.geometry.resample(line, 2.0)
            near = hw.geometry.lengths(line - self.middle) < REACH - 8
            for side in (-1, 1):
                facings.append(side * hw.geometry.right_normals(line)[near])
                back = width / 2 + _VERGE + 0.8 * self._random.random((near.sum(), 1))
                gates.append(line[near] - facings[-1] * back)
        order = np.argsort(hw.geometry.lengths(np.vstack(gates) - self.middle), kind="stable")
        return np.vstack(gates)[order], np.vstack(facings)[order]

    def _claim_plots(
        self, gates: np.ndarray, facings: np.ndarray, size: tuple[float, float], most: int
    ) -> list[Frontage]:
        """Claim and return the first plots of a size that are within reach and clear of all else."""
        import shapely

        x, z = np.array([(-0.5, 0.5, 0.5, -0.5), (0, 0, 1, 1)])[..., None] * np.reshape(size, (2, 1, 1))
        corners = gates[:, None] + x * facings[:, None, ::-1] * (-1, 1) - z * facings[:, None]
        plots, found = shapely.polygons(corners), list[Frontage]()
        free = hw.geometry.lengths(corners - self.middle).max(axis=1) < REACH
        for taken in self._taken:
            shapely.prepare(taken)
            free[free] = ~shapely.intersects(taken, plots[free])
        while free.any() and len(found) < most:
            found.append(Frontage(gates[first := free.argmax()], facings[first]))
            self._taken.append(taken := shapely.buffer(plots[first], 0.8, join_style="mitre"))
            shapely.prepare(taken)
            free[free] = ~shapely.intersects(taken, plots[free])
        return found
