"""One hamlet: its square, its lanes, and the plots and houses along them, on one shelf of level ground."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.settlements import meshes

REACH = 66.0
"""Metres from the middle within which all of its plots lie."""
RING = np.round([(math.cos(n * math.tau / 16), math.sin(n * math.tau / 16)) for n in range(16)], 6)

_LANE, _VERGE = 3.6, 1.2  # a lane's width, and from a lane to a fence
_ARMS = 4
_FALLOFF = 26.0
_NEAR = 220.0  # metres within which roads matter to it
_BED = np.array([(-2.0, -1.0), (2.0, -1.0), (2.0, 1.0), (-2.0, 1.0)])
_MOST_STOPS = 7
_PARISH = 5  # houses that have a chapel


class StreetPattern(NamedTuple):
    radius: float  # of the square
    layer: str  # of the square
    crowding: float  # the cosine of the least angle between a new lane and another
    chapel: float  # the chance of one


_CROSSROADS, _STREET = StreetPattern(10.0, "path", 0.3, 0.9), StreetPattern(8.0, "path", -0.45, 0.4)
_GREEN = StreetPattern(19.0, "lawn", -0.1, 0.65)


class Frontage(NamedTuple):
    """The middle of a plot's front, and the way from there to its lane."""

    gate: np.ndarray
    facing: np.ndarray

    def at(self, local: Any) -> np.ndarray:
        """From x and z as a mesh has them, with its front to the north."""
        x, z = np.transpose(local)
        places: np.ndarray = (
            self.gate + np.multiply.outer(x, self.facing[::-1] * (-1, 1)) - np.multiply.outer(z, self.facing)
        )
        return np.round(places * 64) / 64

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
        self._lanes = self._more_lanes()
        self.streets += [(lane, _LANE) for lane in self._lanes]
        self._square = self.middle + np.round(
            RING * self._pattern.radius * (0.94 + 0.12 * random.random((16, 1))), 2
        )
        box = (*(self.middle - _NEAR), *(self.middle + _NEAR))
        lines = [shapely.clip_by_rect(shapely.linestrings(line), *box) for line, _ in self.streets]
        self.ways = shapely.buffer(lines, [width / 2 + _VERGE / 2 for _, width in self.streets], quad_segs=2)
        self._taken = [*self.ways, shapely.polygons(self._square)]
        for bridge in bridges:  # it shapes the ground round it after the hamlet has
            if math.dist(bridge.position, self.middle) < _NEAR:
                self._taken.append(shapely.buffer(shapely.polygons(bridge.outline()), bridge.falloff + 8))
        self._homes: list[Frontage] = []
        self._chapel: Frontage | None = None
        self.outline = self._square

    def build(self, houses: int) -> None:
        import shapely

        frontages = self._frontages()
        is_parish = houses >= _PARISH and self._random.random() < self._pattern.chapel
        self._chapel = next(iter(self._claim(*frontages, meshes.CHURCHYARD, is_parish)), None)
        self._homes = self._claim(*frontages, meshes.PLOT, houses)
        corners = [self._square, *(home.plot(*meshes.PLOT) for home in self._homes)]
        corners += [self._chapel.plot(*meshes.CHURCHYARD)] if self._chapel else []
        self.outline = shapely.get_coordinates(shapely.convex_hull(shapely.multipoints(np.vstack(corners))))

    def shapes(self, name: str, villagers: float) -> list[Any]:
        """The shelf comes first, so that it levels the roads that pass through."""
        level, (x, z) = self._level, self.middle.tolist()
        made: list[Any] = [hw.shapes.Plateau(self.outline, level, falloff=_FALLOFF, name=name)]
        made += [
            hw.shapes.Road(lane, width=_LANE, height=level, falloff=4, name="lane")
            for lane in self._used_lanes()
        ]
        made.append(hw.shapes.Plot(self._square, self._pattern.layer, name="square"))
        made.append(self._stand("well", Frontage(self._well(), RING[1]), 0.0, 1.2 * RING[::2]))
        if self._chapel:
            made.append(hw.shapes.Plot(self._chapel.plot(*meshes.CHURCHYARD), "lawn", name="churchyard"))
            made.append(self._stand("chapel", self._chapel, meshes.CHAPEL_BACK, meshes.CHAPEL_FOOT))
        for home in self._homes:
            house, garden = (
                int(self._random.random() * len(meshes.HOUSE_FEET)),
                int(self._random.random() * meshes.GARDENS),
            )
            made.append(hw.shapes.Plot(home.plot(*meshes.PLOT), "lawn", name="garden"))
            made.append(self._stand("house", home, meshes.HOUSE_BACK, meshes.HOUSE_FEET[house], house))
            made.append(self._stand("garden", home, meshes.BED_BACK, _BED, garden))
        made.append(
            hw.shapes.Settlement(
                (x, z), float(hw.geometry.lengths(self.outline - self.middle).max().round(1)), name=name
            )
        )
        if people := round(villagers * len(self._homes)):
            visited = [*self._homes[:: len(self._homes) // _MOST_STOPS + 1], *filter(None, [self._chapel])]
            stops = [*(self.middle + 5 * RING[[0, 5, 10]]), *(home.at((0, -1.5)) for home in visited)]
            made.append(hw.shapes.Crowd(stops, people, name=name))
        return made

    def _stand(self, mesh: str, on: Frontage, back: float, foot: Any, variant: int = 0) -> Any:
        position, yaw = on.at((0, back)).tolist(), round(hw.geometry.yaw_towards(*on.facing), 2)
        return hw.shapes.Landmark(
            f"kit.{mesh}",
            position,
            yaw=yaw,
            height=self._level,
            variant=variant,
            stance="free",
            footprint=foot,
            falloff=0,
        )

    def _well(self) -> np.ndarray:
        """In the square, as far as can be from where the lanes cross it."""
        import shapely

        spots = self.middle + 0.55 * self._pattern.radius * RING
        room = shapely.distance(shapely.points(spots)[:, None], self.ways).min(axis=1)
        return spots[room.round(3).argmax()]  # type: ignore[no-any-return]

    def _more_lanes(self) -> list[np.ndarray]:
        """Into the widest gaps between the roads that leave it."""
        points = (
            np.vstack([np.zeros((0, 2)), *(hw.geometry.resample(line, 4.0) for line, _ in self.streets)])
            - self.middle
        )
        points = points[np.abs(hw.geometry.lengths(points) - 0.6 * REACH) < 3]
        ways, lanes, turn = (
            list(points / hw.geometry.lengths(points)[:, None]),
            [],
            int(16 * self._random.random()),
        )
        for _ in range(_ARMS):
            nearest = np.max([-np.ones(16), *((RING * way).sum(axis=1) for way in ways)], axis=0)
            best = (int(np.roll(nearest.round(3), -turn).argmin()) + turn) % 16
            if nearest[best] > self._pattern.crowding:
                break
            ways.append(way := RING[best])
            out, bend = np.arange(13)[:, None] / 12, 0.5 * (self._random.random() - 0.5)
            lanes.append(
                np.round(self.middle + (REACH - 4) * (way * out + way[::-1] * (-1, 1) * bend * out * out), 2)
            )
        return lanes

    def _used_lanes(self) -> Iterator[np.ndarray]:
        """Each ends just past its last gate."""
        gates = np.reshape([home.gate for home in (*self._homes, self._chapel) if home], (-1, 2))
        for lane in self._lanes:
            served = np.flatnonzero((hw.geometry.lengths(lane[:, None] - gates) < _LANE + 2).any(axis=1))
            if served.size and served[-1] > 2:
                yield lane[: served[-1] + 2]

    def _frontages(self) -> tuple[np.ndarray, np.ndarray]:
        """Every gate that there could be, the nearest to the middle first; and the way that each faces."""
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

    def _claim(
        self, gates: np.ndarray, facings: np.ndarray, size: tuple[float, float], most: int
    ) -> list[Frontage]:
        """The first plots of a size that are within reach and clear of all else."""
        import shapely

        x, z = np.array([(-0.5, 0.5, 0.5, -0.5), (0, 0, 1, 1)])[..., None] * np.reshape(size, (2, 1, 1))
        corners = gates[:, None] + x * facings[:, None, ::-1] * (-1, 1) - z * facings[:, None]
        plots, free, found = (
            shapely.polygons(corners),
            hw.geometry.lengths(corners - self.middle).max(axis=1) < REACH,
            list[Frontage](),
        )
        for taken in self._taken:
            shapely.prepare(taken)
            free[free] = ~shapely.intersects(taken, plots[free])
        while free.any() and len(found) < most:
            found.append(Frontage(gates[first := free.argmax()], facings[first]))
            self._taken.append(taken := shapely.buffer(plots[first], 0.8, join_style="mitre"))
            shapely.prepare(taken)
            free[free] = ~shapely.intersects(taken, plots[free])
        return found
