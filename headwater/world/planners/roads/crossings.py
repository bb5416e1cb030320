"""The places where a bridge could cross a river."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array, Region
from headwater.world.geometry.polylines import lengths
from headwater.world.terrain.chunks.overview import HEIGHT, Overview, fresh_distance
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.water.plan import Stream

HALF_LENGTH = 14.0
"""Half the length of the kit's bridge, in metres."""
_MIN_SCALE = 0.55  # for each metre of a cell, counting at least two: a deck must hold a chain of nodes
_LANDING = 6.0  # metres from the water to the bridge's end
_STRAIGHT = 5.0  # metres of road beyond that
_SPACING, _CALM = 12, 4  # course points between candidates; those to each side with no waterfall
_MAX_GRADIENT = 0.2  # the gradient from the bank to the node where the road goes on
_WATER_CLEARANCE = 4.5  # metres from the approach to fresh water


class Crossings(NamedTuple):
    middles: Float64Array
    across: Float64Array  # unit vectors
    heights: Float64Array  # of the banks
    scales: Float64Array
    nodes: Int64Array  # (n, 2): behind it, and ahead

    def straight(self, index: int | slice) -> Float64Array:
        """Return the vector from a bridge's middle to where its road may begin to bend."""
        return self.across[index] * (HALF_LENGTH * self.scales[index, None] + _STRAIGHT)


def crossings_of(
    provider: ChunkProvider, overview: Overview, free: BoolArray, avoided: Float64Array
) -> Crossings:
    """Return the crossings between `free` nodes that are clear of `avoided`: rows of x, z and radius."""
    rows = _candidates(provider, overview.nodes.region(0.0))
    low, high = np.reshape(overview.nodes.region(-2 * overview.pitch), (2, 2))
    rows = rows[((rows[:, :2] > low) & (rows[:, :2] < high)).all(axis=1)]
    scales = np.maximum((rows[:, 5] + _LANDING) / HALF_LENGTH, _MIN_SCALE * max(provider.grid.cell_size, 2))
    no_nodes = np.zeros((len(rows), 2), np.int64)
    found = Crossings(rows[:, :2], rows[:, 2:4], rows[:, 4], np.round(scales, 2), no_nodes)
    places, heights = overview.points().T, overview.planes[HEIGHT].ravel()
    valid = np.ones(len(rows), np.bool_)
    for x, z, radius in avoided.tolist():
        valid &= lengths(found.middles - (x, z)) > radius + HALF_LENGTH * scales
    for end, sign in enumerate((-1, 1)):
        landing, nodes = found.middles + sign * found.straight(slice(None)), found.nodes[:, end]
        for pitches in (2.0, 1.5, 1.0):
            nearer = overview.node_at((landing + sign * found.across * pitches * overview.pitch).T)
            nodes[:] = np.where(free[nearer] | (pitches == 2), nearer, nodes)
        run = lengths(places[nodes] - landing)
        valid &= free[nodes] & (np.abs(heights[nodes] - found.heights) < _MAX_GRADIENT * run)
        for share in (-0.2, 0.1, 0.4, 0.7):
            at = np.flatnonzero(valid)
            stretch = _STRAIGHT / run[at, None] * 5 if share < 0 else 1
            points = landing[at] + (places[nodes[at]] - landing[at]) * share * stretch
            valid[at] = fresh_distance(provider, points.T, _WATER_CLEARANCE) >= _WATER_CLEARANCE
    return Crossings._make(each[valid] for each in found)


def _candidates(provider: ChunkProvider, region: Region) -> Float64Array:
    """Return rows of x, z, a unit vector across the river, the banks' height and the half-width."""
    rows = [np.zeros((0, 6))]
    for network in provider.networks(region):
        for stream in network.plan.waters:
            if isinstance(stream, Stream):
                at = np.arange(_CALM, len(stream.xz) - _CALM, _SPACING)
                at = at[stream.level[at - _CALM] - stream.level[at + _CALM] < 0.5]
                ahead = stream.xz[at + 2] - stream.xz[at - 2]
                across = ahead[:, ::-1] * (-1, 1) / lengths(ahead)[:, None]
                bank = stream.level[at] + network.gauge.freeboard
                rows.append(np.column_stack([stream.xz[at], across, bank, stream.half_width[at]]))
    return np.concatenate(rows)
