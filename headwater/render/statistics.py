"""The position and the frame statistics that the window shows."""

import time
from collections import Counter

from headwater.components.chunk import ChunkTable
from headwater.components.plants import GrassTable
from headwater.components.transform import Transform
from headwater.render.renderer import Renderer
from headwater.world.runtime.workers import Workers
from headwater.world.world import World

_PERIOD = 0.5  # seconds between updates
_COLUMNS = 3
_COMPASS = ("N", "NW", "W", "SW", "S", "SE", "E", "NE")


class Statistics:
    def __init__(self) -> None:
        self._since = time.perf_counter()
        self._frames, self._tick_seconds = 0, 0.0
        self._systems: Counter[str] = Counter()

    def count_frame(self, world: World, tick_seconds: float) -> bool:
        """Record a frame, and return whether the next report is due."""
        self._frames, self._tick_seconds = self._frames + 1, self._tick_seconds + tick_seconds
        self._systems.update({system.name: system.seconds for system in world.state.schedule.systems})
        return time.perf_counter() - self._since >= _PERIOD

    def report(self, world: World, entity: int, renderer: Renderer) -> str:
        transform, table, now = world.get(entity, Transform), world.resource(ChunkTable), time.perf_counter()
        x, y, z = transform.position
        rate, tick = self._frames / (now - self._since), 1000 * self._tick_seconds / self._frames
        cells = [f"{name:<13.13}{1000 * total / self._frames:5.2f}" for name, total in self._systems.items()]
        rows = -(-len(cells) // _COLUMNS)
        systems = "".join("\n" + "  ".join(cells[row::rows]) for row in range(rows))
        self._since, self._frames, self._tick_seconds, self._systems = now, 0, 0.0, Counter()
        return (
            f"x {x:.0f}  y {y:.1f}  z {z:.0f}  facing {_COMPASS[round(transform.yaw / 45) % 8]}\n"
            f"{rate:.0f} frames/s at {renderer.quality.name}, tick {tick:.1f} ms\n"
            f"{table.columns.visible.sum()} of {len(table.chunks)} chunks, "
            f"{renderer.tally.triangles // 1000}k triangles in {renderer.tally.draw_calls} draws, "
            f"{world.resource(Workers).pending} jobs\n"
            f"{renderer.tally.blades:,} of {world.resource(GrassTable).columns.blades.sum():,} blades, "
            f"{renderer.tally.props:,} props\nms a tick in each system:{systems}"
        )
