"""The `province_entities` and `province_solving` systems, which act only in a world of provinces."""

import numpy as np

from headwater.components.chunk import ChunkTable
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.terrain.provinces.store import Provinces
from headwater.world.world import World

_SWEEP_SECONDS, _SWEEP_DISTANCE = 15.0, 100.0  # the least time, and metres travelled, between two sweeps


def residents(world: World, dt: float) -> None:
    """Read the positions of walkers and viewers, and spawn and despawn the provinces' entities."""
    if world.terrain.provider.provinces:
        world.state.editor.residents.follow(world.terrain)


class SolvingSystem:
    """Has workers solve the provinces that may soon wake, and drops those that have been left behind."""

    def __init__(self) -> None:
        self._swept_at, self._since_sweep = np.zeros((0, 3)), 0.0

    def __call__(self, world: World, dt: float) -> None:
        if dt and (provinces := world.terrain.provider.provinces):
            provinces.release()
            if world.resource(Workers).count and not world.waiting:
                world.resource(ProvinceJobs).hold("nearby", world.state.editor.residents.nearby)
            self._since_sweep += dt
            if self._since_sweep > _SWEEP_SECONDS:
                self._sweep(world, provinces)

    def _sweep(self, world: World, provinces: Provinces) -> None:
        """Sweep the caches, if the viewers have moved on. The provinces under streamed chunks stay."""
        table, provider = world.resource(ChunkTable), world.terrain.provider
        eyes, before = table.eyes, self._swept_at
        if eyes.shape != before.shape or np.abs(eyes - before).max(initial=0) > _SWEEP_DISTANCE:
            self._swept_at, self._since_sweep, columns = eyes, 0.0, table.columns
            is_fine = provider.grid.cell_size * 2.0**columns.level < provider.pipeline.horizon_spacing
            is_widest = is_fine & ((columns.parent == 0) | ~is_fine[columns.parent])
            blocks = (chunk.block for row, chunk in table.chunks.items() if is_widest[row])
            provinces.sweep({key for block in blocks for key in provider.provinces_for(block)})
            provider.cache.sweep()
            provider.derived.sweep()
