"""Join the pieces of an outline that was drawn as several open lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array

_GAP = 0.05  # of the longer piece's length: how far apart two ends may be, and still meet


class Chain(NamedTuple):
    """Pieces of line that are joined end to end."""

    pieces: list[int]  # their indices
    points: Float64Array
    closed: bool  # whether its last piece meets its first


def chains_of(pieces: Sequence[Float64Array]) -> list[Chain]:
    """Join the pieces where their ends meet, in whatever order and direction they come."""
    partner = _partners(pieces)  # the ends of piece n are 2n and 2n + 1
    ends, chains, taken = range(2 * len(pieces)), [], set[int]()
    for end in sorted(ends, key=lambda end: end in partner):  # an open chain must start from a loose end
        indices, lines, at = [], [], end
        while at >= 0 and at // 2 not in taken:
            taken.add(at // 2)
            indices.append(at // 2)
            lines.append(pieces[at // 2][:: -1 if at % 2 else 1, :2])
            at = partner.get(at ^ 1, -1)
        if indices:
            chains.append(Chain(indices, np.concatenate(lines), at == end))
    return chains


def _partners(pieces: Sequence[Float64Array]) -> dict[int, int]:
    """Map each end to the one that it meets: one at the same place, or else its mutual nearest."""
    import shapely

    places = [tuple(piece[at, :2].tolist()) for piece in pieces for at in (0, -1)]
    partner, waiting = dict[int, int](), dict[tuple[float, ...], int]()
    for end, place in enumerate(places):
        if (other := waiting.pop(place, None)) is None:
            waiting[place] = end
        else:
            partner[end], partner[other] = other, end
    if waiting:
        loose, points = list(waiting.values()), shapely.points(list(waiting))
        pairs = shapely.STRtree(points).query_nearest(points, exclusive=True, all_matches=False)
        nearest = {loose[a]: loose[b] for a, b in pairs.T.tolist()}
        for end, other in nearest.items():
            steps = (np.diff(pieces[each // 2][:, :2], axis=0) for each in (end, other))
            longer = max(np.hypot(*each.T).sum() for each in steps)
            if nearest[other] == end and np.hypot(*np.subtract(places[end], places[other])) <= _GAP * longer:
                partner[end] = other
    return partner
