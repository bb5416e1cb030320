"""Keep the shown chunks on the GPU."""

from typing import NamedTuple

import numpy as np

from headwater.components.chunk import Chunk, ChunkTable
from headwater.components.surface import Surface
from headwater.render.buffers import MeshBuffers
from headwater.render.packing import LAYOUT, pack
from headwater.world.world import World

_SPARE_UPLOADS = 6  # a frame, of chunks that are shown but out of view, so that turning round costs nothing
_WATER_LAYOUT = (("f4", 4), ("f4", 4))


class Loaded(NamedTuple):
    origin: tuple[float, float, float]
    level: int
    ground: MeshBuffers
    plain: int  # indices: those of triangles with no rock come first, and the skirts' come after `solid`
    solid: int
    water: MeshBuffers | None


class ChunkBuffers:
    def __init__(self) -> None:
        self._loaded: dict[Chunk, Loaded] = {}
        self._rows = np.zeros(0, np.bool_)  # which rows of the chunk table are loaded
        self._version = -1

    @property
    def nbytes(self) -> int:
        return sum(
            each.ground.nbytes + (each.water.nbytes if each.water else 0) for each in self._loaded.values()
        )

    def visible(self, world: World) -> list[tuple[Loaded, float]]:
        """Each visible chunk with its skirt floor, nearest first so that hidden pixels fail early."""
        table = world.resource(ChunkTable)
        self._update(world, table)
        rows = np.flatnonzero(table.columns.visible)
        rows = rows[np.argsort(table.columns.distance[rows])]
        chunks = (self._loaded[table.chunks[row]] for row in rows.tolist())
        return list(zip(chunks, table.columns.skirt_floor[rows].tolist(), strict=True))

    def close(self) -> None:
        for chunk in list(self._loaded):
            self._free(chunk)

    def _free(self, chunk: Chunk) -> None:
        loaded = self._loaded.pop(chunk)
        loaded.ground.close()
        if loaded.water:
            loaded.water.close()

    def _update(self, world: World, table: ChunkTable) -> None:
        if self._version != table.version:
            self._version = table.version
            for chunk in [chunk for chunk in self._loaded if chunk.row == 0]:
                self._free(chunk)
            self._rows = np.zeros(len(table.columns.shown), np.bool_)
            self._rows[[chunk.row for chunk in self._loaded]] = True
        missing, visible = table.columns.shown & ~self._rows, table.columns.visible
        for row in (*np.flatnonzero(missing & visible), *np.flatnonzero(missing & ~visible)[:_SPARE_UPLOADS]):
            chunk = table.chunks[row]
            self._loaded[chunk], self._rows[row] = (
                _upload(world.get(table.entities[row], Surface), chunk.level),
                True,
            )


def _upload(surface: Surface, level: int) -> Loaded:
    (vertices, triangles, plain), wet, water = pack(surface), surface.water, None
    if wet and wet.own:
        water = MeshBuffers(wet.vertices.view(np.uint8), _WATER_LAYOUT, wet.triangles[: wet.own])
    ground = MeshBuffers(vertices, LAYOUT, triangles)
    return Loaded(surface.origin, level, ground, 3 * plain, surface.triangles.size, water)
