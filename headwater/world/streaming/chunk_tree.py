"""Keep the chunk table in step with the chunk entities, whichever system changes those."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.chunk import Block, Chunk, ChunkColumns, ChunkState, ChunkTable
from headwater.components.plants import Plants
from headwater.components.surface import Surface
from headwater.errors import HeadwaterError
from headwater.world.ecs.entities import FIRST_STREAMED_ID, Entities, Observer
from headwater.world.geometry.view import box_distance
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Draft

_OVERHANG = 2.0  # cells by which a chunk's triangles may reach past its square


def chunk_observer(table: ChunkTable, grid: Grid) -> Observer:
    """Return the observer through which a world's entities keep `table` up to date."""
    return Observer(frozenset([Chunk, Draft, Surface]), Chunk, partial(_on_change, table, grid))


def spawn_chunk(entities: Entities, grid: Grid, block: Block) -> None:
    """Spawn a block's chunk, unless it lies outside the world."""
    if region := grid.clip(grid.square(block)):
        entities.spawn((Chunk(block, region),))


def despawn_children(entities: Entities, table: ChunkTable, block: Block) -> None:
    for child in block.children():
        if child in table.rows:
            entities.despawn(table.entities[table.rows[child]])


def set_state(table: ChunkTable, row: int, state: ChunkState) -> None:
    table.columns.state[row] = state.value
    table.version += 1


@brief_kernel
def measure_distances(boxes: Float64Array, eyes: Float64Array, out: Float64Array) -> None:
    """Write each box's distance from the nearest eye."""
    for row in range(len(boxes)):
        out[row] = math.inf
        for eye in eyes:
            out[row] = min(out[row], box_distance(boxes[row], eye))


@brief_kernel
def drawn_boxes(chunks: ChunkColumns, cell_size: float) -> Float64Array:
    """Return the bounding box of all that is drawn of each chunk's ground, skirts included."""
    boxes = chunks.box.copy()
    for row in range(len(boxes)):
        margin = _OVERHANG * cell_size * (1 << chunks.level[row])
        for axis in (0, 2):
            boxes[row, axis], boxes[row, axis + 3] = boxes[row, axis] - margin, boxes[row, axis + 3] + margin
        boxes[row, 1] = min(boxes[row, 1], chunks.skirt_floor[row])
    return boxes


def _on_change(table: ChunkTable, grid: Grid, entities: Entities, changed: int | None) -> None:
    affected = [changed] if changed else {*table.entity_rows, *(row[0] for row in entities.query((Chunk,)))}
    for entity in affected:
        chunk, row = entities.component(entity, Chunk), table.entity_rows.get(entity, 0)
        if row and table.chunks[row] is not chunk:
            _remove(table, entities, row)
            row = 0
        if chunk and entity >= FIRST_STREAMED_ID:  # a game's own entity only refers to a chunk
            _sync_row(table, entities, entity, row or _insert(table, grid, entities, entity, chunk))


def _sync_row(table: ChunkTable, entities: Entities, entity: int, row: int) -> None:
    """Set a row's state from its entity's `Surface` or `Draft`."""
    columns, record, state = table.columns, entities.record(entity), table.columns.state.item(row)
    surface, was_ready = record.get(Surface), state == ChunkState.READY
    if surface and was_ready and surface is table.surfaces.get(row):
        return
    if surface:
        try:
            surface.conform(table.layer_count)
        except HeadwaterError:
            entities.remove(entity, Surface)
            raise
        table.surfaces[row], columns.relief[row] = surface, surface.relief
        x0, z0, x1, z1 = table.chunks[row].region
        _set_box(table, row, (x0, surface.low, z0, x1, surface.high, z1))
        set_state(table, row, ChunkState.READY)
        entities.remove(entity, Draft)
    elif was_ready or state == ChunkState.GENERATED:
        columns.shown[row] = columns.visible[row] = False
        set_state(table, row, ChunkState.GENERATED if Draft in record else ChunkState.WANTED)
    elif Draft in record and state != ChunkState.REFINING:
        set_state(table, row, ChunkState.GENERATED)
    if was_ready:  # its props stood on the ground that has gone
        columns.planted[row], table.revised = -1, table.revised + 1
        columns.plantings[row] += 1
        entities.remove(entity, Plants)


def _insert(table: ChunkTable, grid: Grid, entities: Entities, entity: int, chunk: Chunk) -> int:
    """Give a new chunk a row, under its parent if that is there."""
    (x0, z0, x1, z1), block = chunk.region, chunk.block
    parent = table.rows.get(Block(block.level + 1, block.i // 2, block.j // 2), 0)
    if chunk.row or block in table.rows or (not parent and _overlaps_any(table.columns, chunk.region)):
        entities.despawn(entity)
        raise HeadwaterError(f"{chunk} is spawned already, or overlaps a chunk that is not its parent")
    if not table.free:
        rows = len(table.columns.state)
        pairs: Iterator[Any] = zip(table.columns, ChunkColumns.zeros(rows), strict=True)
        table.columns = ChunkColumns(*(np.concatenate(pair) for pair in pairs))
        table.free = list(range(2 * rows - 1, rows - 1, -1))
    row, columns = table.free.pop(), table.columns
    columns.level[row], columns.parent[row], columns.children[row] = block.level, parent, 0
    columns.quarters[row] = block.level and sum(bool(grid.clip(grid.square(b))) for b in block.children())
    columns.planted[row], columns.awaited[row], columns.stale[row] = -1, False, False
    columns.children[parent] += 1
    _set_box(table, row, (x0, columns.box[parent, 1], z0, x1, columns.box[parent, 4], z1))
    table.chunks[row], table.entities[row], chunk.table = chunk, entity, table
    table.rows[block] = table.entity_rows[entity] = chunk.row = row
    set_state(table, row, ChunkState.WANTED)
    return row


def _remove(table: ChunkTable, entities: Entities, row: int) -> None:
    """Free a row, and despawn the chunks beneath it. Their systems cancel their jobs when they next run."""
    chunk, columns = table.chunks.pop(row), table.columns
    del table.rows[chunk.block], table.entity_rows[table.entities.pop(row)]
    despawn_children(entities, table, chunk.block)
    columns.children[columns.parent[row]] -= 1
    columns.split[row] = columns.shown[row] = columns.visible[row] = False
    set_state(table, row, ChunkState.UNUSED)
    table.free.append(row)
    chunk.row = 0


def _set_box(table: ChunkTable, row: int, box: tuple[float, ...]) -> None:
    table.columns.box[row] = box
    measure_distances(table.columns.box[row : row + 1], table.eyes, table.columns.distance[row : row + 1])


def _overlaps_any(columns: ChunkColumns, region: Region) -> bool:
    shared = np.minimum(columns.box[:, 3::2], region[2:]) - np.maximum(columns.box[:, :3:2], region[:2])
    return bool(((shared.min(axis=1) > 0.01) & (columns.state != ChunkState.UNUSED.value)).any())
