"""Flow fields: for every cell of a region, the way to a goal."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, Region, as_region, place_of, places_of, stacked
from headwater.components.chunk import Block
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError
from headwater.world.gameplay.navigation.dijkstra import MOVES, NOWHERE
from headwater.world.gameplay.navigation.grid import WalkGrid
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.geometry.aabb import grown
from headwater.world.terrain.terrain import HasTerrain, Terrain, terrain_of

_ROUND_GOALS = 200.0  # metres
_MOST_CHUNKS = 4096
_STEPS = np.vstack([MOVES, (0, 0)])


class FlowField:
    """The cheapest route to the nearest of some goals, from every cell of a region as the land is now."""

    def __init__(
        self,
        world: HasTerrain,
        goals: ArrayLike,
        region: ArrayLike | None = None,
        *,
        walker: Walker | None = None,
    ) -> None:
        terrain, self.goals = terrain_of(world), places_of("goals", goals)
        round_them = grown((*self.goals.min(axis=0), *self.goals.max(axis=0)), _ROUND_GOALS)
        self.region = as_region(round_them if region is None else region)
        self._grid = WalkGrid(
            terrain, chunks_of(terrain, self.region, "a flow field"), Limits.of(walker, terrain.sea_level)
        )
        self._flow = self._grid.flow_to(self.goals)

    def direction(self, x: ArrayLike, z: ArrayLike) -> Float64Array:
        """Unit vectors (x, z) to the middle of the next cell; 0 in a goal's, and where there is no route."""
        points, shape = stacked(x=x, z=z)
        nodes = self._grid.nodes_under(*points)
        moves, size = np.where(nodes < 0, NOWHERE, self._flow.moves[nodes]), self._grid.cell_size
        ahead = self._grid.positions(nodes)[:, ::2] + _STEPS[moves] * size - points.T
        ahead *= (moves != NOWHERE)[:, None] / np.maximum(np.linalg.norm(ahead, axis=1, keepdims=True), 1e-9)
        return ahead.reshape(*shape, 2)  # type: ignore[no-any-return]

    def cost(self, x: ArrayLike, z: ArrayLike) -> Any:
        """Of the route, in metres of plain ground; inf where there is none."""
        points, shape = stacked(x=x, z=z)
        nodes = self._grid.nodes_under(*points)
        return np.where(nodes < 0, np.inf, self._flow.spent[nodes] * self._grid.cell_size).reshape(shape)[()]

    def path(self, start: ArrayLike) -> Float64Array | None:
        """Waypoints (n, 3) from a place to its goal, or None."""
        return self._grid.route(self._flow, place_of("start", start), self.goals)


def chunks_of(terrain: Terrain, region: Region, what: str) -> list[Block]:
    across, down = terrain.provider.grid.ranges(region)
    if not across or not down:
        raise HeadwaterError(f"{what} lies outside the world, whose bounds are {terrain.bounds}")
    if len(across) * len(down) > _MOST_CHUNKS:
        side = _MOST_CHUNKS**0.5 * 32 * terrain.cell_size
        raise HeadwaterError(
            f"{what} may cover about {side:,.0f} m square: make it smaller, or use find_path"
        )
    return terrain.provider.grid.blocks(region)
