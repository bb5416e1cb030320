"""Vertices and triangles on the GPU."""

import numpy as np

from headwater.arrays import ByteArray, Int32Array
from headwater.render.context import delete, generate, gl

Attribute = tuple[str, int]
"""A NumPy type ("f4", "u1" or "i1") and a count. Bytes reach the shader as fractions."""

_TYPES = {"f4": gl.GL_FLOAT, "u1": gl.GL_UNSIGNED_BYTE, "i1": gl.GL_BYTE}


class MeshBuffers:
    """A vertex array. `vertices` has a row of bytes for each vertex, holding `layout` in order."""

    def __init__(self, vertices: ByteArray, layout: tuple[Attribute, ...], triangles: Int32Array) -> None:
        self.array = generate(gl.glGenVertexArrays)
        self._buffers = generate(gl.glGenBuffers), generate(gl.glGenBuffers)
        self.nbytes = vertices.nbytes + triangles.nbytes
        self.indices = triangles.size
        gl.glBindVertexArray(self.array)
        kinds = gl.GL_ARRAY_BUFFER, gl.GL_ELEMENT_ARRAY_BUFFER
        contents: tuple[np.ndarray, ...] = vertices, triangles
        for kind, buffer, data in zip(kinds, self._buffers, contents, strict=True):
            gl.glBindBuffer(kind, buffer)
            gl.glBufferData(kind, data.nbytes, data.ctypes.data, gl.GL_STATIC_DRAW)
        offset = 0
        for location, (dtype, count) in enumerate(layout):
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, count, _TYPES[dtype], dtype != "f4", vertices.shape[1], offset)
            offset += np.dtype(dtype).itemsize * count

    def draw(self, first: int = 0, end: int | None = None) -> None:
        """Draw a range of the indices; by default, all."""
        gl.glBindVertexArray(self.array)
        gl.glDrawElements(gl.GL_TRIANGLES, (end or self.indices) - first, gl.GL_UNSIGNED_INT, 4 * first)

    def close(self) -> None:
        delete(gl.glDeleteVertexArrays, self.array)
        delete(gl.glDeleteBuffers, *self._buffers)
