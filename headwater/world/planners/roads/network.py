"""Join places with roads. Each is routed over what is there already, so they merge."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import BoolArray, Float64Array, Int64Array, as_xz_rows
from headwater.components.places import Road
from headwater.errors import HeadwaterError, number
from headwater.world.fields.compiler import noise_tape
from headwater.world.fields.octaves import Fractal
from headwater.world.geometry.aabb import grown, intersection
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import lengths, resampled
from headwater.world.geometry.view import yaw_towards
from headwater.world.planners.roads.alignment import align_road
from headwater.world.planners.roads.crossings import Crossings, crossings_of
from headwater.world.planners.roads.routing import CostGrid, route
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.chunks.overview import FRESH, HEIGHT, fresh_distance, level_for, overview_of
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.terrain import HasTerrain, Terrain, terrain_of
from headwater.world.terrain.water.carving import FAR

_MAX_PLACES = 500
_MARGIN = 250.0  # metres round the places that roads may use, at least
_ASHORE = 0.7  # metres above the sea
_VERGE = 5.0  # metres from a road's edge to water or a wall
_BRIDGE_COST = 220.0  # for a new bridge, in metres of road
_CLEAR_OF_PLACES = 25.0  # metres from a bridge to a place
_BRIDGE_FOOTPRINT = [(-3.5, -15.5), (3.5, -15.5), (3.5, 15.5), (-3.5, 15.5)]
_ROAD_COST, _LOOP_ROAD_COST = 0.5, 1.8  # for a metre of existing road: normally, and when `loops` is 1
_PARALLEL_COST = 1.5  # extra for a metre that runs alongside a road
_WINDING = Fractal("opensimplex2s", 2, 1.0, 2.0, 0.5)
_WINDING_SCALE = 40.0  # road widths between the costlier patches that make a road wind over level land
_MAX_LOOP_COST = 4.0  # for each metre between two places that are joined already
_NEIGHBOURHOOD = np.mgrid[-4:5, -4:5].reshape(2, -1)


def plan_roads(
    world: HasTerrain,
    places: ArrayLike,
    *,
    width: float = 4.0,
    max_gradient: float = 0.12,
    loops: float = 0.5,
    name: str = "",
) -> list[Any]:
    """Return the shapes, for `edit`, of roads and then bridges that join all `places` that can be joined.

    `loops` runs from 0, for the fewest roads, to 1, for one between each pair of neighbours.
    """
    terrain, points, loops = terrain_of(world), as_xz_rows("places", places), number("loops", loops, 0, 1)
    if len(points) > _MAX_PLACES:
        raise HeadwaterError(f"roads can join {_MAX_PLACES} places at a time, not {len(points):,}")
    heights = terrain.sample(*points.T).height
    for x, z in points[np.isnan(heights)].tolist():
        bounds = terrain.bounds
        raise HeadwaterError(f"the place ({x:g}, {z:g}) is outside the world, whose bounds are {bounds}")
    rules = number("width", width, 0.5, 50), number("max_gradient", max_gradient, 0.01, 1)
    network = _Network(terrain, np.column_stack([points, heights]), *rules)
    network.join_all(loops)
    falloff = min(2.5 * network.width, 12.0)
    roads = [
        kinds.Road(line[:, :2], width=width, height=line[:, 2], falloff=falloff, name=name)
        for line in network.lines[network.first_new :]
    ]
    return [*roads, *network.bridges()]


class _Network:
    """A road network as it is planned. `places` and `lines` have rows of x, z and height."""

    def __init__(self, terrain: Terrain, places: Float64Array, width: float, gradient: float) -> None:
        provider, low, high = terrain.provider, places[:, :2].min(axis=0), places[:, :2].max(axis=0)
        self._provider, self._places, self.width, self._sea = provider, places, width, terrain.sea_level
        region = intersection(
            grown((*low, *high), max(_MARGIN, 0.3 * (high - low).max())), provider.grid.bounds
        )
        self._overview = overview = overview_of(provider, region, level_for(provider, region, 1.5 * width))
        self._points, self._pitch, count = overview.points().T, overview.pitch, overview.planes[0].size
        discs = [
            (*each.position[::2], lengths((each.outline - each.position)[:, ::2]).max())
            for landmarks in terrain.landmarks_near(region)
            for each in landmarks.footprints.values()
        ]
        cost = self._costs(discs)
        avoided = np.array([*discs, *((x, z, _CLEAR_OF_PLACES) for x, z, _ in places.tolist())])
        self._crossings: Crossings = crossings_of(provider, overview, np.isfinite(cost), avoided)
        columns, height = overview.nodes.columns, overview.planes[HEIGHT].ravel()
        road, leap, toll = np.full(count, -1), np.full(count, -1), np.zeros(count)
        self._grid = CostGrid(columns, self._pitch, gradient, _ROAD_COST, height, cost, road, leap, toll)
        self._crossing_at, self._built = self._allow_bridges(), set[int]()
        self._beside = np.zeros(count, np.int64)
        self.lines: list[Float64Array] = []
        for existing in terrain.marks(Road, region if provider.provinces else None):
            self._add_road(existing.course[:, [0, 2, 1]])
        self.first_new = len(self.lines)

    def join_all(self, loops: float) -> None:
        """Join the places, nearest pairs first. A joined pair gets a loop if no place lies between."""
        distances = lengths(self._places[:, None] - self._places)
        nodes = np.array([self._node_for(place) for place in self._places])
        groups, unreachable = np.arange(len(distances)), (nodes[:, None] < 0) | (nodes < 0)
        pairs = np.column_stack(np.triu_indices(len(distances), 1))
        for a, b in pairs[np.argsort(distances[pairs[:, 0], pairs[:, 1]], kind="stable")].tolist():
            joined = groups[a] == groups[b]
            if unreachable[a, b] or (joined and not (loops and _are_neighbours(distances, a, b, loops))):
                continue
            on_road = _ROAD_COST + (_LOOP_ROAD_COST - _ROAD_COST) * max(2 * loops - 1, 0) * joined
            max_cost = _MAX_LOOP_COST * distances[a, b] if joined else math.inf
            path, reached = route(self._grid._replace(on_road=float(on_road)), nodes[a], nodes[b], max_cost)
            if path.size:
                self._add_route(path, self._places[a], self._places[b])
                groups[groups == groups[a]] = groups[b]
            elif not joined:
                unreachable |= reached[nodes][:, None] != reached[nodes]

    def bridges(self) -> list[kinds.Landmark]:
        crossings = self._crossings
        return [
            kinds.Landmark(
                "kit.bridge",
                tuple(crossings.middles[n].tolist()),
                yaw=round(yaw_towards(*crossings.across[n]), 2),
                height=float(crossings.heights[n]),
                scale=float(crossings.scales[n]),
                footprint=_BRIDGE_FOOTPRINT,
                falloff=12,
            )
            for n in sorted(self._built)
        ]

    def _costs(self, discs: list[Any]) -> Float64Array:
        planes, clearance = self._overview.planes.reshape(4, -1), 0.71 * self._pitch + self.width / 2 + _VERGE
        free = (planes[HEIGHT] > self._sea + _ASHORE) & (planes[FRESH] >= min(clearance, FAR))
        free &= self._provider.grid.owns(self._points.T, self._pitch)
        shaper, points = self._provider.parts[Shaper], self._points[free].T.copy()
        noise = noise_tape(_WINDING, derive(self._provider.parts[Settings].seed, "roads"), 2)
        cost = np.full(free.size, np.inf)
        winding = noise(points / max(_WINDING_SCALE * self.width, 9 * self._pitch))[0]
        cost[free] = 1 + 1.6 * smoothstep_array(winding, -0.5, 0.7)
        near_sea = smoothstep_array(planes[HEIGHT] - self._sea, 2.0, _ASHORE)
        cost += near_sea + smoothstep_array(planes[FRESH], 2 * clearance, clearance) / 2
        if not shaper.is_out_of_play(self._places[:, :2].T.copy()).any():
            cost[np.flatnonzero(free)[shaper.is_out_of_play(points)]] = np.inf
        plane, columns = cost.reshape(-1, self._overview.nodes.columns), self._overview.nodes.columns
        for x, z, radius in discs:
            reach = radius + clearance + self.width
            first, last = self._overview.node_at(np.reshape(grown((x, z, x, z), reach), (2, 2)).T)
            part = np.s_[first // columns : last // columns + 1, first % columns : last % columns + 1]
            near = lengths(self._points.reshape(*plane.shape, 2)[part] - (x, z)) < reach
            plane[part][near] = np.inf
        return cost

    def _allow_bridges(self) -> dict[int, int]:
        """Add the crossings to the cost grid, and return the crossing that starts at each node."""
        at, grid = dict[int, int](), self._grid
        for index, (one, other) in enumerate(self._crossings.nodes.tolist()):
            if one != other and one not in at and other not in at:
                at[one], at[other], grid.leap[[one, other]] = index, index, (other, one)
                metres = float(lengths(self._points[one] - self._points[other]))
                grid.toll[[one, other]] = _BRIDGE_COST * self._crossings.scales[index] + 2 * metres
        return at

    def _add_road(self, line: Float64Array) -> None:
        dense = resampled(line, self._pitch / 4)[:, :2]
        low, high = np.reshape(self._overview.nodes.region(0), (2, 2))
        nodes = self._overview.node_at(dense[((dense >= low) & (dense <= high)).all(axis=1)].T)
        self._grid.road[nodes[self._grid.road[nodes] < 0]] = len(self.lines)
        reach = round(4 * self.width / self._pitch)
        steps = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1, 1) * self._pitch
        self._beside[beside := self._overview.node_at((dense[::4].T[:, None] + steps).reshape(2, -1))] += 1
        self._grid.cost[beside[(self._beside[beside] == 1) & (reach > 0)]] += _PARALLEL_COST
        self.lines.append(line)

    def _node_for(self, place: Float64Array) -> int:
        """Return the nearest node that a road may use and can reach without crossing water, or −1."""
        nodes = self._overview.node_at(place[:2, None] + _NEIGHBOURHOOD * self._pitch)
        nodes = nodes[np.isfinite(self._grid.cost[nodes])]
        for node in nodes[np.argsort(lengths(self._points[nodes] - place[:2]), kind="stable")].tolist():
            between = (place[:2] + (self._points[node] - place[:2]) * (np.arange(33) / 32)[:, None]).T
            clear_of_rivers = fresh_distance(self._provider, between, 1.0).min() >= 1
            if clear_of_rivers and self._ground(between).min() > self._sea:
                return int(node)
        return -1

    def _ground(self, points: Float64Array) -> Float64Array:
        return self._overview.between(self._overview.planes[HEIGHT], points)

    def _bed(self, points: Float64Array) -> Float64Array:
        return np.maximum(self._ground(points), self._sea + _ASHORE)

    def _is_wet(self, points: Float64Array) -> BoolArray:
        room = self.width / 2 + _VERGE
        near_fresh = fresh_distance(self._provider, points, room) < room
        return near_fresh | (self._ground(points) < self._sea + _ASHORE / 2)

    def _add_route(self, path: Int64Array, start: Float64Array, goal: Float64Array) -> None:
        """Add the stretches of a route that are not road yet."""
        owners, stretches, corners = self._grid.road[path].tolist(), [], [start]
        for n, (node, owner) in enumerate(zip(path.tolist(), owners, strict=True)):
            if n and self._grid.leap[node] == path[n - 1] and self._crossing_at[node] not in self._built:
                corners += self._build_bridge(self._crossing_at[node], node)
            elif n and min(owner, owners[n - 1]) >= 0 and self._meet(owner, owners[n - 1], node, path[n - 1]):
                corners = []
            if owner >= 0:
                stretches.append([*corners, junction := self._nearest_on(owner, self._points[node])])
                corners = [junction]
            else:
                corners.append(np.append(self._points[node], np.nan))
        stretches.append([*corners, goal])
        if owners[0] >= 0:
            stretches[0][-1] = self._nearest_on(owners[0], start)
        if owners[-1] >= 0:
            stretches[-1][0] = self._nearest_on(owners[-1], goal)
        for stretch in map(np.array, stretches):
            to_ends = np.minimum(lengths(stretch - stretch[0]), lengths(stretch - stretch[-1]))
            stretch = stretch[~((to_ends < 0.6 * self._pitch) & np.isnan(stretch[:, 2]))]
            if lengths(np.diff(stretch, axis=0)).sum() > self.width / 2:
                self._add_road(
                    align_road(stretch, self._pitch / 4, self._grid.gradient, self._bed, self._is_wet)
                )

    def _build_bridge(self, index: int, towards: int) -> list[Float64Array]:
        """Build the bridge at a crossing, rule out others near it, and return the corners of its road."""
        crossings, grid = self._crossings, self._grid
        straight = crossings.straight(index) * (1 if crossings.nodes[index, 1] == towards else -1)
        self._built.add(index)
        grid.toll[crossings.nodes[index]] = lengths(straight)
        too_close = lengths(crossings.middles - crossings.middles[index]) < 3 * lengths(straight)
        for other in np.flatnonzero(too_close).tolist():
            for node in crossings.nodes[other].tolist():
                if other not in self._built and self._crossing_at.get(node) == other:
                    grid.toll[node] = np.inf
        onward = 1 + 0.4 * self._pitch / lengths(straight)
        deck = crossings.heights[index]
        corners = (-onward, np.nan), (-1, deck), (1, deck), (onward, np.nan)
        return [np.append(crossings.middles[index] + straight * share, height) for share, height in corners]

    def _nearest_on(self, road: int, place: Float64Array) -> Float64Array:
        line = self.lines[road]
        spans, away = np.diff(line, axis=0), place[:2] - line[:-1, :2]
        shares = ((away * spans[:, :2]).sum(axis=1) / np.maximum(lengths(spans) ** 2, 1e-12)).clip(0, 1)
        points = line[:-1] + spans * shares[:, None]
        return points[lengths(points[:, :2] - place[:2]).argmin()]  # type: ignore[no-any-return]

    def _meet(self, one: int, other: int, node: int, before: int) -> bool:
        """Return whether two roads are the same, or join near the step between two nodes."""
        if one == other or self._grid.leap[node] == before:
            return True
        for road, end in itertools.product((one, other), (0, -1)):
            tip = self.lines[road][end]
            near = lengths(tip[:2] - self._points[node]) < 4 * self._pitch
            if near and lengths(self._nearest_on(one + other - road, tip) - tip) < self.width:
                return True
        return False


def _are_neighbours(distances: Float64Array, a: int, b: int, loops: float) -> bool:
    """Return whether two places are adjacent: relative neighbours if `loops` is 0.5, Gabriel's if it is 1."""
    others = np.delete(distances[[a, b]], [a, b], axis=1)
    farther, both = others.max(axis=0), lengths(others.T)
    reach = farther * (0.5 + loops) if loops <= 0.5 else farther + (both - farther) * (2 * loops - 1)
    return bool((reach > distances[a, b]).all())
