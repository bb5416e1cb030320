"""The places where a bridge could cross a river."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.world.geometry.polylines import lengths
from headwater.world.terrain.chunks.overview import HEIGHT, Overview, fresh_distance
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.water.plan import Stream

HALF_LENGTH = 14.0
"""Of the kit's bridge."""
_LEAST_SCALE = 0.55  # for each metre of a cell, and at least two: its deck must hold a chain of nodes
_LANDING = 6.0  # metres from the water to the bridge's end
_STRAIGHT = 5.0  # metres of road beyond that
_APART, _STILL = 12, 4  # points of a course between candidates; and to each side that have no fall
_MOST_RISE = 0.2  # from the bank to the node where the road goes on
_DRY = 4.5  # metres


class Crossings(NamedTuple):
    middles: Float64Array
    across: Float64Array  # unit vectors
    heights: Float64Array  # of the banks
    scales: Float64Array
    nodes: Int64Array  # (n, 2): behind it, and ahead

    def straight(self, index: int | slice) -> Float64Array:
        """From its middle to where the road may begin to bend."""
        return self.across[index] * (HALF_LENGTH * self.scales[index, None] + _STRAIGHT)


def crossings_of(
    provider: ChunkProvider, overview: Overview, free: BoolArray, avoided: Float64Array
) -> Crossings:
    """Between `free` nodes, and clear of some rows of x, z and radius."""
    rows = _candidates(provider)
    low, high = np.reshape(overview.nodes.region(-2 * overview.pitch), (2, 2))
    rows = rows[((rows[:, :2] > low) & (rows[:, :2] < high)).all(axis=1)]
    scales = np.maximum((rows[:, 5] + _LANDING) / HALF_LENGTH, _LEAST_SCALE * max(provider.grid.cell_size, 2))
    found = Crossings(
        rows[:, :2], rows[:, 2:4], rows[:, 4], np.round(scales, 2), np.zeros((len(rows), 2), np.int64)
    )
    sound, places, heights = (
        np.ones(len(rows), np.bool_),
        overview.points().T,
        overview.planes[HEIGHT].ravel(),
    )
    for x, z, radius in avoided.tolist():
        sound &= lengths(found.middles - (x, z)) > radius + HALF_LENGTH * scales
    for end, way in enumerate((-1, 1)):
        landing, nodes = found.middles + way * found.straight(slice(None)), found.nodes[:, end]
        for pitches in (2.0, 1.5, 1.0):
            nearer = overview.node_at((landing + way * found.across * pitches * overview.pitch).T)
            nodes[:] = np.where(free[nearer] | (pitches == 2), nearer, nodes)
        run = lengths(places[nodes] - landing)
        sound &= free[nodes] & (np.abs(heights[nodes] - found.heights) < _MOST_RISE * run)
        for share in (-0.2, 0.1, 0.4, 0.7):
            at = np.flatnonzero(sound)
            points = landing[at] + (places[nodes[at]] - landing[at]) * share * (
                _STRAIGHT / run[at, None] * 5 if share < 0 else 1
            )
            sound[at] = fresh_distance(provider, points.T, _DRY) >= _DRY
    return Crossings._make(each[sound] for each in found)


def _candidates(provider: ChunkProvider) -> Float64Array:
    """Rows of x and z, a unit vector across, the height of the banks, and the half-width."""
    rows = [np.zeros((0, 6))]
    for network in provider.waters:
        for stream in network.plan.waters:
            if isinstance(stream, Stream):
                at = np.arange(_STILL, len(stream.xz) - _STILL, _APART)
                at = at[stream.level[at - _STILL] - stream.level[at + _STILL] < 0.5]
                ahead = stream.xz[at + 2] - stream.xz[at - 2]
                across, bank = ahead[:, ::-1] * (-1, 1) / lengths(ahead)[:, None], stream.level[at]
                rows.append(
                    np.column_stack(
                        [stream.xz[at], across, bank + network.gauge.freeboard, stream.half_width[at]]
                    )
                )
    return np.concatenate(rows)
