"""Draw the visible chunks."""

import math
from typing import NamedTuple

import numpy as np

from headwater.components.chunk import Chunk, ChunkTable
from headwater.components.surface import LAYERS, Surface
from headwater.render.buffers import MeshBuffers
from headwater.render.context import gl
from headwater.render.packing import LAYOUT, pack
from headwater.render.program import Program
from headwater.world.land.palette import LAYER_COLORS
from headwater.world.view import View
from headwater.world.world import World

_SPARE_UPLOADS = 6  # a frame, of chunks that are shown but out of view, so that turning round costs nothing


class _Loaded(NamedTuple):
    surface: Surface
    buffers: MeshBuffers


class GroundPass:
    def __init__(self, fine: bool) -> None:
        self._program, self._wires = Program("ground", FINE=int(fine)), Program("ground", FINE=0, WIRES=1)
        self._program.use()
        linear = np.ascontiguousarray(LAYER_COLORS**2.2)
        gl.glUniform3fv(
            self._program.location("layer_colors"), len(LAYERS), np.ctypeslib.as_ctypes(linear.ravel())
        )
        self._loaded: dict[Chunk, _Loaded] = {}
        self._rows = np.zeros(0, np.bool_)  # which rows of the chunk table are loaded
        self._version = -1
        self.draw_calls = self.triangles = 0

    @property
    def nbytes(self) -> int:
        return sum(loaded.buffers.nbytes for loaded in self._loaded.values())

    def draw(self, world: World, view: View, wireframe: bool) -> None:
        table = world.resource(ChunkTable)
        self._update(world, table)
        rows = np.flatnonzero(table.columns.visible)
        rows = rows[np.argsort(table.columns.distance[rows])]  # near first, so that far pixels fail early
        self.draw_calls = self.triangles = 0
        self._draw_rows(self._program, table, rows, view)
        if wireframe:
            gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_LINE)
            self._draw_rows(self._wires, table, rows, view)
            gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_FILL)

    def close(self) -> None:
        for loaded in self._loaded.values():
            loaded.buffers.close()
        self._loaded.clear()
        self._program.close()
        self._wires.close()

    def _draw_rows(self, program: Program, table: ChunkTable, rows: np.ndarray, view: View) -> None:
        program.use()
        place, level = program.location("place"), program.location("level")
        eye_x, eye_y, eye_z = view.eye.tolist()
        for row, floor in zip(rows.tolist(), table.columns.skirt_floor[rows].tolist(), strict=True):
            chunk = table.chunks[row]
            surface, buffers = self._loaded[chunk]
            # The subtraction is in float64, so the GPU only ever sees small numbers near the eye.
            x, y, z = surface.origin
            gl.glUniform4f(place, x - eye_x, y - eye_y, z - eye_z, floor - y)
            if level >= 0:
                gl.glUniform1f(level, chunk.level)
            indices = (
                surface.triangles.size if floor == math.inf or program is self._wires else buffers.indices
            )
            buffers.draw(indices)
            self.draw_calls += 1
            self.triangles += indices // 3

    def _update(self, world: World, table: ChunkTable) -> None:
        if self._version != table.version:
            self._version = table.version
            for chunk in [chunk for chunk in self._loaded if chunk.row == 0]:
                self._loaded.pop(chunk).buffers.close()
            self._rows = np.zeros(len(table.columns.shown), np.bool_)
            self._rows[[chunk.row for chunk in self._loaded]] = True
        missing, visible = table.columns.shown & ~self._rows, table.columns.visible
        rows = [*np.flatnonzero(missing & visible), *np.flatnonzero(missing & ~visible)[:_SPARE_UPLOADS]]
        for row in rows:
            surface = world.get(table.entities[row], Surface)
            vertices, triangles = pack(surface)
            self._loaded[table.chunks[row]] = _Loaded(surface, MeshBuffers(vertices, LAYOUT, triangles))
            self._rows[row] = True
