"""The `handover` system. It reads `Chunk.split`, and writes `Chunk.shown` and `Chunk.skirt_floor`.

A parent stays shown until all of its children are ready.
"""

import math

import numpy as np

from headwater.arrays import Int64Array
from headwater.components.chunk import ChunkColumns, ChunkState, ChunkTable
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.world import World


def handover(world: World, dt: float) -> None:
    table = world.resource(ChunkTable)
    columns = table.columns
    if _update_shown(columns) or table.skirted != table.revised:
        table.showing, table.skirted = table.showing + 1, table.revised
        rows = np.flatnonzero(columns.shown)
        _hang_skirts(columns, rows[np.argsort(columns.box[rows, 0])])


@inline
def _is_ready(chunks: ChunkColumns, row: int) -> bool:
    return bool(chunks.state[row] == ChunkState.READY and not chunks.awaited[row])


@brief_kernel
def _update_shown(chunks: ChunkColumns) -> bool:
    """Write `shown` for every chunk, and return whether any was newly shown."""
    ready = np.zeros(chunks.state.size, np.int32)
    for row in range(ready.size):
        ready[chunks.parent[row]] += _is_ready(chunks, row)
    handed_over = np.empty(ready.size, np.bool_)
    for row in range(ready.size):
        handed_over[row] = chunks.split[row] and 0 < chunks.quarters[row] == ready[row]
    changed = False
    for row in range(ready.size):
        shown, ancestor = _is_ready(chunks, row) and not handed_over[row], chunks.parent[row]
        while shown and ancestor:
            shown, ancestor = handed_over[ancestor], chunks.parent[ancestor]
        changed |= shown and not chunks.shown[row]
        chunks.visible[row] = shown and (chunks.visible[row] or not chunks.shown[row])  # until it is culled
        chunks.shown[row] = shown
    return changed


@inline
def _are_adjacent(chunks: ChunkColumns, a: int, b: int) -> bool:
    box = chunks.box
    gap_x = max(box[a, 0] - box[b, 3], box[b, 0] - box[a, 3])
    gap_z = max(box[a, 2] - box[b, 5], box[b, 2] - box[a, 5])
    return bool(max(gap_x, gap_z) < 0.01)


@brief_kernel
def _hang_skirts(chunks: ChunkColumns, rows: Int64Array) -> None:
    """Write `skirt_floor` for `rows`, which are the shown chunks from west to east.

    A skirt that reaches below all of a neighbour can leave no gap to it, however tall the cliff.
    """
    chunks.skirt_floor[:] = math.inf
    for index, a in enumerate(rows):
        for b in rows[index + 1 :]:
            if chunks.box[b, 0] > chunks.box[a, 3] + 0.01:
                break
            if chunks.level[a] != chunks.level[b] and _are_adjacent(chunks, a, b):
                floor = min(chunks.box[a, 1], chunks.box[b, 1]) - 1
                chunks.skirt_floor[a] = min(chunks.skirt_floor[a], floor)
                chunks.skirt_floor[b] = min(chunks.skirt_floor[b], floor)
