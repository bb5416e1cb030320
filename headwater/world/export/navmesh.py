"""A navigation mesh: a quad for each cell that the default walker can stand on."""

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.world.export.scene_graph import Primitive
from headwater.world.gameplay.navigation.grid import WalkGrid
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.terrain.terrain import Terrain

_INSET = 0.6  # the share of the way from a corner to the middles of the cells that meet there
_EAST, _SOUTH = 1, 2  # bits of a node's links


def navmesh_of(terrain: Terrain, region: Region, origin: Float64Array) -> Primitive:
    """Return a region's navigation mesh. Cells share a corner if linked round it; else each is inset."""
    grid, size = terrain.provider.grid, terrain.cell_size
    walkable = WalkGrid(Obstructed.of(terrain), grid.blocks(region), Limits.of(None, terrain.sea_level))
    across, down = grid.ranges(region, 0, 1)
    rows, columns = np.mgrid[down[0] - 1 : down[-1] + 2, across[0] - 1 : across[-1] + 2]
    x, z = (columns + 0.5) * size + grid.offset_x, (rows + 0.5) * size + grid.offset_z
    nodes = walkable.nodes_under(x.ravel(), z.ravel()).reshape(x.shape)
    inside = np.pad(np.ones_like(x[2:, 2:], bool), 1)
    links = np.where(inside & (nodes >= 0), walkable.graph.links[nodes], 0)
    middles = np.dstack([x, np.nan_to_num(walkable.heights[nodes]), z])
    east = (links & _EAST != 0) & np.roll(links != 0, -1, 1)
    south = (links & _SOUTH != 0) & np.roll(links != 0, -1, 0)
    # Round each corner: the north-west, north-east, south-west and south-east cell.
    cells = np.array([middles[:-1, :-1], middles[:-1, 1:], middles[1:, :-1], middles[1:, 1:]])
    groups = np.broadcast_to(np.arange(4)[:, None, None], cells.shape[:-1]).copy()
    edges = (0, 1, east[:-1, :-1]), (0, 2, south[:-1, :-1]), (2, 3, east[1:, :-1]), (1, 3, south[:-1, 1:])
    for a, b, joined in 3 * edges:
        groups[[a, b]] = np.where(joined, np.minimum(groups[a], groups[b]), groups[[a, b]])
    corners, vertices = cells.mean(axis=0), np.empty_like(cells)
    for group in range(4):
        members = (groups == group)[..., None]
        vertices[group] = (cells * members).sum(axis=0) / np.maximum(members.sum(axis=0), 1)
    vertices[..., ::2] += (corners - vertices)[..., ::2] * (1 - _INSET)
    ids = groups * groups[0].size + np.arange(groups[0].size).reshape(groups[0].shape)
    quads = np.stack([ids[3, :-1, :-1], ids[1, 1:, :-1], ids[0, 1:, 1:], ids[2, :-1, 1:]], axis=-1)
    triangles = quads[links[1:-1, 1:-1] != 0][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.int32)
    positions = (vertices.reshape(-1, 3) - origin).astype(np.float32)
    return Primitive("navigation", positions, triangles).only(slice(None))  # drops unused vertices
