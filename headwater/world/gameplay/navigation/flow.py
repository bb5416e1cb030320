"""Flow fields: for every cell of a region, the way to a goal."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, Region, as_region, as_xz, as_xz_rows, stack_args
from headwater.components.chunk import Block
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError
from headwater.world.gameplay.navigation.dijkstra import MOVES, NOWHERE
from headwater.world.gameplay.navigation.grid import WalkGrid
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.geometry.aabb import grown
from headwater.world.terrain.terrain import HasTerrain, Terrain

_GOAL_MARGIN = 200.0  # metres round the goals that the default region covers
_MAX_CHUNKS = 4096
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
        land, self.goals = Obstructed.of(world), as_xz_rows("goals", goals)
        default = grown((*self.goals.min(axis=0), *self.goals.max(axis=0)), _GOAL_MARGIN)
        self.region = as_region(default if region is None else region)
        blocks = chunks_of(land.terrain, self.region, "a flow field")
        self._grid = WalkGrid(land, blocks, Limits.of(walker, land.terrain.sea_level))
        self._flow = self._grid.flow_to(self.goals)

    def direction(self, x: ArrayLike, z: ArrayLike) -> Float64Array:
        """Return unit vectors (x, z) to the next cell's middle; 0 at a goal, or where there is no route."""
        points, shape = stack_args(x=x, z=z)
        nodes = self._grid.nodes_under(*points)
        moves, size = np.where(nodes < 0, NOWHERE, self._flow.moves[nodes]), self._grid.cell_size
        ahead = self._grid.positions(nodes)[:, ::2] + _STEPS[moves] * size - points.T
        ahead *= (moves != NOWHERE)[:, None] / np.maximum(np.linalg.norm(ahead, axis=1, keepdims=True), 1e-9)
        return ahead.reshape(*shape, 2)  # type: ignore[no-any-return]

    def cost(self, x: ArrayLike, z: ArrayLike) -> Any:
        """Return the cost of the route to a goal, in metres of plain ground; inf where there is none."""
        points, shape = stack_args(x=x, z=z)
        nodes = self._grid.nodes_under(*points)
        return np.where(nodes < 0, np.inf, self._flow.spent[nodes] * self._grid.cell_size).reshape(shape)[()]

    def path(self, start: ArrayLike) -> Float64Array | None:
        """Return waypoints (n, 3) from a place to its goal, or None if there is no route."""
        return self._grid.route(self._flow, as_xz("start", start), self.goals)


def chunks_of(terrain: Terrain, region: Region, what: str) -> list[Block]:
    """Return a region's chunks. Raise an error about `what` if there are none, or too many."""
    across, down = terrain.provider.grid.ranges(region)
    if not across or not down:
        raise HeadwaterError(f"{what} lies outside the world, whose bounds are {terrain.bounds}")
    if len(across) * len(down) > _MAX_CHUNKS:
        side = _MAX_CHUNKS**0.5 * 32 * terrain.cell_size
        raise HeadwaterError(
            f"{what} may cover about {side:,.0f} m square: make it smaller, or use find_path"
        )
    return terrain.provider.grid.blocks(region)
