"""The land on a coarse lattice, read from the fields with nothing meshed. Screening and routing use it."""

from dataclasses import dataclass

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.chunk import CHUNK_CELLS, COARSEST_LEVEL, Block
from headwater.errors import HeadwaterError
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM
from headwater.world.terrain.water.carving import FAR

HEIGHT, FRESH, DEPTH, CLAIM = range(4)
"""The planes: the height; the distance to a river or a lake, up to FAR; the depth of one that passes through
the node's square; and the distance to a road or a footprint, up to FARTHEST_CLAIM."""

_MOST_NODES = 512  # along a side


@dataclass(frozen=True, eq=False)
class Overview:
    nodes: Samples
    planes: Float64Array  # [plane, row, column]

    @property
    def pitch(self) -> float:
        return self.nodes.spacing

    def points(self) -> Float64Array:
        return sample_points(self.nodes, 0)

    def node_at(self, points: Float64Array) -> np.ndarray:
        """Return the row-major index of the node nearest to each column (x, z) of `points`."""
        west, north, _, _ = self.nodes.region(0.0)
        column = np.floor((points[0] - west) / self.pitch + 0.5).clip(0, self.nodes.columns - 1)
        row = np.floor((points[1] - north) / self.pitch + 0.5).clip(0, self.nodes.rows - 1)
        return (row * self.nodes.columns + column).astype(np.int64)  # type: ignore[no-any-return]

    def between(self, plane: Float64Array, points: Float64Array) -> Float64Array:
        """Interpolate a plane, which has a value for each node, at the columns (x, z) of `points`."""
        west, north, _, _ = self.nodes.region(0.0)
        across, down = (points[0] - west) / self.pitch, (points[1] - north) / self.pitch
        return _bilinear(np.ascontiguousarray(plane), across, down)


def level_for(provider: ChunkProvider, region: Region, finest: float = 0.0) -> int:
    """Return the finest level whose lattice over a region is small enough, and no finer than `finest`."""
    if provider.provinces:
        provider.provinces.check(region)
    pitch, level = max(finest, max(region[2] - region[0], region[3] - region[1]) / _MOST_NODES), 0
    while provider.grid.spacing(level) < pitch:
        level += 1
    if level > COARSEST_LEVEL:
        side = _MOST_NODES * provider.grid.spacing(COARSEST_LEVEL)
        raise HeadwaterError(f"the region is too large to survey: keep each side under {side:,.0f} m")
    return level


def overview_of(provider: ChunkProvider, region: Region, level: int) -> Overview:
    """Sample the middles of a level's cells that touch `region`, which must be in the world."""
    grid = provider.grid
    provider.expect(region)
    columns, rows = grid.ranges(region, level, 1)
    across, down = grid.ranges(region, level)
    planes = np.block([[_tile(provider, Block(level, i, j)) for i in across] for j in down])
    i, j = columns[0] - across[0] * CHUNK_CELLS, rows[0] - down[0] * CHUNK_CELLS
    spacing = grid.spacing(level)
    nodes = Samples(spacing, 0.5, grid.offset_x, grid.offset_z, columns[0], rows[0], len(columns), len(rows))
    return Overview(nodes, planes[:, j : j + len(rows), i : i + len(columns)].astype(np.float64))


def fresh_distance(provider: ChunkProvider, points: Float64Array, most: float = FAR) -> Float64Array:
    points = np.ascontiguousarray(points)
    return np.minimum(provider.river_distance(points, most), provider.lake_distance(points, most))


def _tile(provider: ChunkProvider, block: Block) -> np.ndarray:
    planes = provider.derived.get(key := provider.key(block, "overview"))
    if isinstance(planes, np.ndarray):
        return planes
    grid, revision, side = provider.grid, provider.edits.at(block), CHUNK_CELLS
    spacing, square = grid.spacing(block.level), grid.square(block)
    nodes = Samples(spacing, 0.5, grid.offset_x, grid.offset_z, block.i * side, block.j * side, side, side)
    points, planes = sample_points(nodes, 0), np.zeros((4, side * side), np.float32)
    with provider.error_context(block):
        planes[HEIGHT] = provider.parts[Mesher].heights(nodes, revision).ravel()
    claims = revision.claim_distance(provider.parts[Shaper], lambda: points, square)
    planes[CLAIM], planes[FRESH] = FARTHEST_CLAIM if claims is None else claims, FAR
    planes = planes.reshape(4, side, side)
    for network in provider.waters:
        network.rasterise(nodes, FAR, planes[FRESH : DEPTH + 1])
    provider.derived.put(key, planes)
    return planes


@brief_kernel
def _bilinear(plane: Float64Array, across: Float64Array, down: Float64Array) -> Float64Array:
    out, (rows, columns) = np.empty(across.size), plane.shape
    for n in range(out.size):
        u, v = min(max(across[n], 0.0), columns - 1.0), min(max(down[n], 0.0), rows - 1.0)
        i, j = int(u), int(v)
        east, south, u, v = min(i + 1, columns - 1), min(j + 1, rows - 1), u - i, v - j
        north = plane[j, i] + (plane[j, east] - plane[j, i]) * u
        out[n] = north + (plane[south, i] + (plane[south, east] - plane[south, i]) * u - north) * v
    return out
