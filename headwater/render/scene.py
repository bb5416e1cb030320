"""Keep the shown chunks on the GPU. A replaced chunk stays a moment, and dissolves into its replacement."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import ByteArray, Float64Array, Region
from headwater.components.chunk import Chunk, ChunkTable
from headwater.components.plants import Plants
from headwater.components.surface import Surface
from headwater.render.buffers import BufferTexture, DrawStats, MeshPool, MeshRange
from headwater.render.prop_store import PropStore
from headwater.render.slots import LOAD_LATER, LOAD_NOW, SLOT, UNLOAD, advance_slots, cull_slots
from headwater.render.surround import Sector
from headwater.render.vertex_packing import LAYOUT, WATER_LAYOUT, pack, pack_water
from headwater.world.streaming.chunk_tree import drawn_boxes
from headwater.world.world import World

_SPARE_UPLOADS = 6  # per frame, of shown chunks that are out of view, so that turning round costs nothing
_PROP_MARGIN = 35.0  # metres by which a chunk's props may reach out of its box


@dataclass(slots=True)
class _SlotContent:
    surface: Surface
    plants: Plants | None
    ground: MeshRange | None = None
    water: MeshRange | None = None
    props: range = range(0)
    wash: ByteArray | None = None  # of scenery, which has no plants


class Scene:
    """The chunks on the GPU. Shaders look up a chunk's origin in a table, by the slot in its vertices."""

    def __init__(self, store: PropStore, tally: DrawStats) -> None:
        self.ground, self.water = MeshPool(LAYOUT, tally), MeshPool(WATER_LAYOUT, tally)
        self.slots: NDArray[Any] = np.zeros(64, SLOT)
        self.version = 0  # rises whenever what could cast a shadow changes
        self._store, self._table = store, BufferTexture("slots")
        self._shown: dict[Chunk, int] = {}
        self._contents: dict[int, _SlotContent] = {}
        self._synced_version: object = None
        self._edges: dict[int, Region] = {}  # of the scenery's slots

    @property
    def nbytes(self) -> int:
        return self.ground.nbytes + self.water.nbytes

    def add_scenery(self, sectors: Iterable[Sector]) -> None:
        """Add ground that belongs to no chunk. It must come before any that does."""
        for slot, (surface, wash, edge) in enumerate(sectors):
            record, self._edges[slot] = self.slots[slot], edge
            record["used"], record["floor"], record["times"] = True, np.inf, (np.inf, -np.inf)
            record["box"] = *surface.positions.min(axis=0), *surface.positions.max(axis=0)
            self._contents[slot] = _SlotContent(surface, None, wash=wash)
            self._load(slot)

    def limit_scenery(self, eye: Float64Array, sight: float) -> None:
        """Hide the scenery whose edge is out of sight, since the land up to it is missing."""
        x, _, z = eye.tolist()
        for slot, (x0, z0, x1, z1) in self._edges.items():
            gap = max(x0 - x, x - x1, z0 - z, z - z1)
            self.slots["distance"][slot] = 1e6 + gap if gap < sight else np.inf

    def update(self, world: World, eye: Float64Array, now: float, still: bool) -> None:
        """Upload and free chunks to match the world. For a `still`, nothing is deferred or dissolves."""
        table = world.resource(ChunkTable)
        if self._synced_version != (table.version, table.showing):
            self._synced_version = table.version, table.showing
            self._sync_chunks(world, table, now)
        transforms, actions = advance_slots(self.slots, table.columns, eye, now, still)
        self._table.write(transforms)
        if actions.any():
            for slot in np.flatnonzero(actions == UNLOAD).tolist():
                self._unload(slot)
                del self._contents[slot]
                self.slots["used"][slot] = False
            spare = np.flatnonzero(actions == LOAD_LATER)[:_SPARE_UPLOADS]
            for slot in (*np.flatnonzero(actions == LOAD_NOW), *spare):
                self._load(int(slot))

    def visible(self, world: World, planes: Float64Array) -> NDArray[Any]:
        """Return the slots in view, nearest first so that hidden pixels fail the depth test early."""
        visible = world.resource(ChunkTable).columns.visible
        return self._nearest_first(cull_slots(self.slots, planes, 0.0, visible))

    def near(self, planes: Float64Array) -> NDArray[Any]:
        """Return the slots whose ground or props may be inside the planes, nearest first."""
        return self._nearest_first(cull_slots(self.slots, planes, _PROP_MARGIN, np.zeros(0, np.bool_)))

    def close(self) -> None:
        for part in (self.ground, self.water, self._table):
            part.close()

    def _nearest_first(self, distances: Float64Array) -> NDArray[Any]:
        chosen = np.flatnonzero(distances < np.inf)
        return self.slots.take(chosen[np.argsort(distances[chosen])])

    def _sync_chunks(self, world: World, table: ChunkTable, now: float) -> None:
        columns = table.columns
        shown = {table.chunks[row] for row in np.flatnonzero(columns.shown).tolist()}
        for chunk in self._shown.keys() - shown:
            slot = self._shown.pop(chunk)
            self.slots["row"][slot], self.slots["times"][slot, 0] = 0, now
        if new := sorted(shown - self._shown.keys(), key=lambda chunk: chunk.row):
            while len(free := np.flatnonzero(~self.slots["used"]).tolist()) < len(new):
                self.slots = np.concatenate([self.slots, np.zeros_like(self.slots)])
            boxes = drawn_boxes(columns, world.terrain.cell_size)
            has_chunks = len(self._contents) > len(self._edges)
            since = now if has_chunks else -np.inf  # the first ground does not fade in
            for chunk, slot in zip(new, free, strict=False):
                entity, row, record = table.entities[chunk.row], chunk.row, self.slots[slot]
                content = _SlotContent(world.get(entity, Surface), world.try_get(entity, Plants))
                self._shown[chunk], self._contents[slot] = slot, content
                record["used"], record["row"], record["plantings"] = True, row, columns.plantings[row]
                record["origin"], record["level"] = content.surface.origin, chunk.level
                record["box"] = boxes[row]
                record["floor"], record["times"] = np.inf, (np.inf, since)
        rows = self.slots["row"]
        replanted = (rows > 0) & (self.slots["plantings"] != columns.plantings[rows])
        for slot in np.flatnonzero(replanted).tolist():
            self.slots["plantings"][slot] = columns.plantings[rows[slot]]
            entity, content = table.entities[rows[slot]], self._contents[slot]
            surface, content.plants = world.get(entity, Surface), world.try_get(entity, Plants)
            if surface is not content.surface:  # it has been edited
                content.surface = surface
                self.slots["box"][slot] = drawn_boxes(columns, world.terrain.cell_size)[rows[slot]]
            if self.slots["loaded"][slot]:
                self._unload(slot)
                self._load(slot)

    def _load(self, slot: int) -> None:
        content, record = self._contents[slot], self.slots[slot]
        surface, plants = content.surface, content.plants
        wash = plants.wash if plants else content.wash
        wash = np.zeros((len(surface.positions), 4), np.uint8) if wash is None else wash
        vertices, triangles, rockless = pack(surface, wash, slot)
        mesh = content.ground = self.ground.add(vertices, triangles)
        first, end, base = mesh.indices.start, mesh.indices.stop, mesh.vertices.start
        record["ground"] = first, first + 3 * rockless, first + surface.triangles.size, end, base
        record["water"] = 0
        if surface.water and surface.water.own:
            mesh = content.water = self.water.add(*pack_water(surface.water, slot))
            record["water"] = mesh.indices.start, mesh.indices.stop, mesh.vertices.start
        content.props = self._store.add(plants.props) if plants else range(0)
        record["props"], record["loaded"] = (content.props.start, content.props.stop), True
        self.version += 1

    def _unload(self, slot: int) -> None:
        content = self._contents[slot]
        for pool, mesh in ((self.ground, content.ground), (self.water, content.water)):
            if mesh:
                pool.remove(mesh)
        self._store.remove(content.props)
        content.ground, content.water, content.props = None, None, range(0)
        self.slots["loaded"][slot] = False
        self.version += 1
