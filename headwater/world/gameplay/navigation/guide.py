"""The path search's heuristic: a coarse estimate of walking costs, which tells it which chunks to bake."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Region
from headwater.world.gameplay.navigation.dijkstra import (
    SIDE,
    TILE,
    Flow,
    NavGraph,
    flow_field,
    graph_of,
    trace_route,
)
from headwater.world.gameplay.navigation.walkability import CLEAR, ON_PATH, SIDES, Limits
from headwater.world.geometry.aabb import grown, overlap
from headwater.world.terrain.chunks.overview import CLAIM, DEPTH, HEIGHT, Overview, level_for, overview_of
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM

_FINEST = 8  # cells between nodes
_SHOAL = 3.0  # metres of sea, beyond a walker's depth, in which there may yet be a way between the nodes
_STEEP_COST, _DEEP_COST = 60.0, 250.0  # costs: there may be a ledge or a ford, but it is not likely


class Guide(NamedTuple):
    """A coarse navigation graph over an overview of the terrain."""

    overview: Overview
    graph: NavGraph

    @property
    def nbytes(self) -> int:
        return self.overview.planes.nbytes + self.graph.links.nbytes + self.graph.cost.nbytes

    def nodes_at(self, points: Float64Array) -> np.ndarray:
        row, column = np.divmod(self.overview.node_at(points), self.overview.nodes.columns)
        slots = self.graph.slots[row // SIDE + 1, column // SIDE + 1]
        return slots * np.int64(TILE) + row % SIDE * SIDE + column % SIDE  # type: ignore[no-any-return]

    def flow_to(self, place: Float64Array) -> Flow:
        return flow_field(self.graph, self.nodes_at(place[:, None]), -1)

    def distance_left(self, flow: Flow, place: Float64Array) -> float:
        """Return the rough length of the route from a place, or inf if it has none."""
        (node,) = self.nodes_at(place[:, None]).tolist()
        if flow.spent[node] == np.inf:
            return np.inf
        return len(trace_route(self.graph, flow, node)) * self.overview.pitch


def guide_over(provider: ChunkProvider, region: Region, limits: Limits) -> Guide:
    guide = provider.derived.get(key := (region, provider.edits.stamp, limits, "guide"))
    if not isinstance(guide, Guide):
        level = level_for(provider, region, _FINEST * provider.grid.cell_size)
        overview = overview_of(provider, region, level)
        provider.derived.put(key, guide := Guide(overview, _graph(provider, overview, limits)))
    return guide


def _graph(provider: ChunkProvider, overview: Overview, limits: Limits) -> NavGraph:
    height, claim = overview.planes[HEIGHT], overview.planes[CLAIM]
    around, depth = _neighbours(height), np.maximum(overview.planes[DEPTH], limits.sea_level - height)
    gradient = np.abs(around - height).max(axis=0) / overview.pitch
    cost = np.where(gradient > limits.gradient, _STEEP_COST, 1 + 3 * (gradient / limits.gradient) ** 2)
    cost[depth > limits.water_depth] = _DEEP_COST
    cost[_joined_by_sides(claim < min(0.5 * overview.pitch, FARTHEST_CLAIM))] = ON_PATH
    ashore = np.maximum(around.max(axis=0), height) > limits.sea_level - limits.water_depth - _SHOAL
    opens = (ashore | _authored(provider, overview)) * np.uint8(SIDES)
    barrier = np.pad(cost >= _STEEP_COST, ((0, 1), (0, 1)))
    opens[~(barrier[:-1, :-1] | barrier[1:, :-1] | barrier[:-1, 1:] | barrier[1:, 1:])] |= CLEAR
    rows, columns = (-(-side // SIDE) for side in height.shape)

    def tiled(plane: np.ndarray, fill: int) -> np.ndarray:
        padding = (0, rows * SIDE - plane.shape[0]), (0, columns * SIDE - plane.shape[1])
        padded = np.pad(plane, padding, constant_values=fill)
        return padded.reshape(rows, SIDE, -1, SIDE).swapaxes(1, 2).ravel()

    places = np.mgrid[1 : rows + 1, 1 : columns + 1].reshape(2, -1).T.astype(np.int32, order="C")
    return graph_of(places, tiled(opens, 0), tiled(cost.astype(np.float32), 1))


def _joined_by_sides(paved: BoolArray) -> BoolArray:
    """Fill in where nodes touch only at a corner, as on a slanting bridge: no corner is cut beside water."""
    north_west, north_east = paved[:-1, :-1], paved[:-1, 1:]
    south_west, south_east = paved[1:, :-1], paved[1:, 1:]
    joined = paved.copy()
    joined[:-1, 1:] |= north_west & south_east & ~south_west
    joined[:-1, :-1] |= north_east & south_west & ~south_east
    return joined


def _neighbours(plane: Float64Array) -> Float64Array:
    padded = np.pad(plane, 1, "edge")
    return np.array([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])


def _authored(provider: ChunkProvider, overview: Overview) -> BoolArray:
    """Return a mask of where a shape or an edit could have made a causeway too narrow for the nodes."""
    region, marked = overview.nodes.region(overview.pitch), np.zeros(overview.planes.shape[1:], np.bool_)
    shaper, columns = provider.parts[Shaper], overview.nodes.columns
    edits = [edit.box for edit in provider.edits.over(region).edits if overlap(edit.box, region)]
    for box in [*shaper.boxes(region).tolist(), *edits]:
        if np.isfinite(box).all():
            first, last = overview.node_at(np.reshape(grown(box, overview.pitch), (2, 2)).T).tolist()
            marked[first // columns : last // columns + 1, first % columns : last % columns + 1] = True
    return marked
