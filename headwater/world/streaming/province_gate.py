"""Decide which chunks of a world of provinces may be generated, and from what."""

import functools
from collections.abc import Callable

import numpy as np

from headwater.components.chunk import Chunk, ChunkState, ChunkTable
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.territory import Key

_NEAR, _FAR = 500.0, 1500.0  # metres from a viewer to a chunk's parent
_FINEST_PROVISIONAL = 2  # level


class ProvinceGate:
    """Holds a chunk back until its provinces are solved, and asks for those.

    Siblings are shown together, so near a viewer one that would wait is made from the horizon instead, and
    marked as stale once they are solved. Far parts of the horizon go a job at a time, so that the ground
    underfoot does not queue behind them all. While play waits for a province, only the nearest ground goes.
    """

    def __init__(self) -> None:
        self.provisional: dict[Chunk, tuple[Key, ...]] = {}
        self._needs: dict[Chunk, tuple[Key, ...]] = {}  # of the chunks that are waiting
        self._held: tuple[object, object] = None, None  # in the last tick, and in this

    def begin(self, provider: ChunkProvider, table: ChunkTable, jobs: ProvinceJobs) -> Callable[[int], bool]:
        """Return this tick's test of whether a row may be generated."""
        columns, known, self._needs = table.columns, self._needs, {}
        # Those of a chunk that waits are held, or solving its last might evict its first, for ever.
        held = list[object]()
        self._held = self._held[1], held

        @functools.cache
        def are_solved(keys: tuple[Key, ...]) -> bool:
            held.append(found := jobs.request(keys))
            return all(found.values())

        for chunk, keys in sorted(self.provisional.items(), key=lambda pair: columns.distance[pair[0].row]):
            if not chunk.row or are_solved(keys):
                columns.stale[chunk.row] |= bool(chunk.row)
                del self.provisional[chunk]
        families = np.where(columns.parent > 0, columns.parent, np.arange(columns.parent.size))
        distances, spacings = columns.distance[families], provider.grid.cell_size * 2.0**columns.level
        is_far = (distances > _FAR) & (spacings >= provider.pipeline.horizon_spacing)
        begun = set(families[is_far & (columns.state == ChunkState.GENERATING.value)].tolist())

        reach = np.inf
        if jobs.waiting:
            nearest = columns.distance[columns.state != ChunkState.UNUSED.value].min(initial=np.inf)
            reach = _FAR if columns.shown.any() else nearest

        def can_begin(row: int) -> bool:
            if distances[row] > reach:
                return False
            if is_far[row]:
                begun.update(() if begun else [families[row]])
                return families[row] in begun
            if (keys := known.get(chunk := table.chunks[row])) is None:
                keys = provider.provinces_for(chunk.block)
            self._needs[chunk] = keys
            if not are_solved(keys) and distances[row] < _NEAR and chunk.block.level >= _FINEST_PROVISIONAL:
                self.provisional[chunk] = keys
            return are_solved(keys) or chunk in self.provisional

        return can_begin
