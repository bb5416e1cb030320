"""Draw the ground and the fresh water of the visible chunks."""

import math
from collections.abc import Callable

import numpy as np

from headwater.components.surface import LAYERS
from headwater.render.buffers import MeshBuffers
from headwater.render.chunk_buffers import Loaded
from headwater.render.context import gl
from headwater.render.program import Program
from headwater.world.land.palette import LAYER_COLORS
from headwater.world.view import View

Visible = list[tuple[Loaded, float]]
Part = Callable[[Loaded, float], tuple[MeshBuffers | None, int, int]]
"""For a chunk and its skirt floor: the buffers to draw, and the first and after-last index."""


def _ground_program(**defines: int) -> Program:
    program = Program("ground", **defines)
    linear = np.ctypeslib.as_ctypes((LAYER_COLORS**2.2).ravel())
    gl.glUniform3fv(program.location("layer_colors"), len(LAYERS), linear)
    return program


def _end(chunk: Loaded, floor: float) -> int:
    return chunk.solid if floor == math.inf else chunk.ground.indices


class ChunkPasses:
    """Without `fine`, rock has a pass of its own: a software renderer runs both sides of every branch."""

    def __init__(self, fine: bool) -> None:
        self._rocky, self._water = _ground_program(FINE=fine, ROCK=1), Program("water", FINE=fine)
        self._plain = None if fine else _ground_program(FINE=0, ROCK=0)
        self._wires = Program("ground", WIRES=1)
        self.draw_calls = self.triangles = 0

    def draw_ground(self, chunks: Visible, view: View, wireframe: bool) -> None:
        self.draw_calls = self.triangles = 0
        if self._plain:
            self._draw(self._plain, chunks, view, lambda chunk, _: (chunk.ground, 0, chunk.plain))
        self._draw(
            self._rocky,
            chunks,
            view,
            lambda c, floor: (c.ground, c.plain if self._plain else 0, _end(c, floor)),
        )
        if wireframe:
            gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_LINE)
            self._draw(self._wires, chunks, view, lambda chunk, _: (chunk.ground, 0, chunk.solid))
            gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_FILL)

    def draw_water(self, chunks: Visible, view: View) -> None:
        self._draw(self._water, chunks, view, lambda c, _: (c.water, 0, c.water.indices if c.water else 0))

    def close(self) -> None:
        for program in filter(None, (self._plain, self._rocky, self._water, self._wires)):
            program.close()

    def _draw(self, program: Program, chunks: Visible, view: View, part: Part) -> None:
        program.use()
        place, level = program.location("place"), program.location("level")
        eye_x, eye_y, eye_z = view.eye.tolist()
        for chunk, floor in chunks:
            buffers, first, end = part(chunk, floor)
            if buffers is None or end == first:
                continue
            # The subtraction is in float64, so the GPU only ever sees small numbers near the eye.
            x, y, z = chunk.origin
            gl.glUniform4f(place, x - eye_x, y - eye_y, z - eye_z, floor - y)
            if level >= 0:
                gl.glUniform1f(level, chunk.level)
            buffers.draw(first, end)
            self.draw_calls += 1
            self.triangles += (end - first) // 3
