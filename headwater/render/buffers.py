"""GPU buffers, and the draw calls that read them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import ByteArray, Int32Array, Int64Array
from headwater.render.context import delete, generate, gl
from headwater.render.program import bind_texture
from headwater.render.ranges import RangeAllocator

Attribute = tuple[str, int]
"""A vertex attribute: a NumPy type and a count. Bytes reach the shader normalised."""

_TYPES = {"f4": gl.GL_FLOAT, "u1": gl.GL_UNSIGNED_BYTE, "i1": gl.GL_BYTE, "u2": gl.GL_UNSIGNED_SHORT}
_GROWTH = 1.125


@dataclass(slots=True)
class DrawStats:
    """Counts of what a frame submitted. Calls and triangles include those for shadows."""

    draw_calls: int = 0
    triangles: int = 0
    blades: int = 0
    props: int = 0

    def clear(self) -> None:
        self.draw_calls = self.triangles = self.blades = self.props = 0


class _RowBuffer:
    """A growing GL buffer, allocated in rows of a fixed size."""

    def __init__(self, row_bytes: int) -> None:
        self.name, self._staging, self.nbytes = generate(gl.glGenBuffers), generate(gl.glGenBuffers), 0
        self.ranges, self._row_bytes = RangeAllocator(), row_bytes

    def add(self, data: NDArray[Any]) -> range:
        rows = self.ranges.take(data.nbytes // self._row_bytes)
        if self.ranges.end * self._row_bytes > self.nbytes:
            self._grow(int(self.ranges.end * self._row_bytes * _GROWTH))
        # Writing straight into a buffer may wait for the frames that still read it. A copy joins their queue.
        gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, self._staging)
        gl.glBufferData(gl.GL_COPY_READ_BUFFER, data.nbytes, data.ctypes.data, gl.GL_STREAM_DRAW)
        gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self.name)
        offset = rows.start * self._row_bytes
        gl.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, offset, data.nbytes)
        return rows

    def close(self) -> None:
        delete(gl.glDeleteBuffers, self.name, self._staging)

    def _grow(self, nbytes: int) -> None:
        old, self.name = self.name, generate(gl.glGenBuffers)
        gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self.name)
        gl.glBufferData(gl.GL_COPY_WRITE_BUFFER, nbytes, None, gl.GL_DYNAMIC_DRAW)
        if self.nbytes:
            gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, old)
            gl.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, 0, self.nbytes)
        delete(gl.glDeleteBuffers, old)
        self.nbytes = nbytes


class MeshRange(NamedTuple):
    """The rows that a mesh occupies in a pool's vertex and index buffers."""

    vertices: range
    indices: range


class MeshPool:
    """Meshes in one vertex array, so that one call draws any number of them."""

    def __init__(self, layout: tuple[Attribute, ...], tally: DrawStats) -> None:
        self._layout, self._tally = layout, tally
        self._stride = sum(np.dtype(dtype).itemsize * count for dtype, count in layout)
        self._vertices, self._indices = _RowBuffer(self._stride or 1), _RowBuffer(4)
        self._vao, self._bound_bytes = generate(gl.glGenVertexArrays), 0

    @property
    def nbytes(self) -> int:
        return self._vertices.nbytes + self._indices.nbytes

    def add(self, vertices: ByteArray | None, triangles: Int32Array) -> MeshRange:
        """Upload a mesh. `vertices` has a row of bytes for each vertex, with its attributes in order."""
        rows = range(0) if vertices is None else self._vertices.add(vertices)
        mesh = MeshRange(rows, self._indices.add(triangles))
        if self._bound_bytes != self.nbytes:
            self._bind_attributes()
        return mesh

    def remove(self, mesh: MeshRange) -> None:
        self._vertices.ranges.free_rows(mesh.vertices)
        self._indices.ranges.free_rows(mesh.indices)

    def draw(self, mesh: MeshRange, instances: int = 1) -> None:
        gl.glBindVertexArray(self._vao)
        count, offset = len(mesh.indices), 4 * mesh.indices.start
        gl.glDrawElementsInstancedBaseVertex(
            gl.GL_TRIANGLES, count, gl.GL_UNSIGNED_INT, offset, instances, mesh.vertices.start
        )
        self._tally.draw_calls += 1
        self._tally.triangles += count // 3 * instances

    def draw_many(self, first: NDArray[Any], end: NDArray[Any], base: NDArray[Any]) -> None:
        """Draw ranges of the index buffer in one call. `base` has each range's base vertex."""
        filled = end > first
        if filled.any():
            counts = (end - first)[filled].astype(np.int32)
            self.submit(counts, 4 * first[filled], base[filled].astype(np.int32))

    def submit(self, counts: Int32Array, offsets: Int64Array, bases: Int32Array) -> None:
        """Issue one multi-draw call. `offsets` are in bytes, and no range may be empty."""
        gl.glBindVertexArray(self._vao)
        sizes, vertices = gl.GLint.from_buffer(counts), gl.GLint.from_buffer(bases)
        gl.glMultiDrawElementsBaseVertex(
            gl.GL_TRIANGLES, sizes, gl.GL_UNSIGNED_INT, offsets.ctypes.data, counts.size, vertices
        )
        self._tally.draw_calls += 1
        self._tally.triangles += sum(counts.tolist()) // 3

    def close(self) -> None:
        delete(gl.glDeleteVertexArrays, self._vao)
        self._vertices.close()
        self._indices.close()

    def _bind_attributes(self) -> None:
        self._bound_bytes, offset = self.nbytes, 0
        gl.glBindVertexArray(self._vao)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._vertices.name)
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices.name)
        for location, (dtype, count) in enumerate(self._layout):
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, count, _TYPES[dtype], dtype[1] == "1", self._stride, offset)
            offset += np.dtype(dtype).itemsize * count


class RepeatedMesh:
    """Copies of a few triangles, drawn with no vertex buffer: the shader builds vertices from `gl_VertexID`.

    For shapes of a few triangles this is much quicker than instancing. Every copy has indices of its own,
    since some of Apple's drivers leave the base vertex out of `gl_VertexID`.
    """

    def __init__(self, triangles: Int32Array, tally: DrawStats) -> None:
        self._triangles, self.corners = triangles, int(triangles.max()) + 1
        self._pool, self._copies, self._mesh = MeshPool((), tally), 0, MeshRange(range(0), range(0))

    def draw(self, first: Int32Array, counts: Int32Array) -> None:
        """Draw one or more runs of copies."""
        if (end := max((first + counts).tolist())) > self._copies:
            self._copies = int(end * _GROWTH)
            self._pool.remove(self._mesh)
            starts = self.corners * np.arange(self._copies, dtype=np.int32)
            self._mesh = self._pool.add(None, self._triangles + starts[:, None, None])
        offsets = 4 * (self._mesh.indices.start + first.astype(np.int64) * self._triangles.size)
        self._pool.submit(counts * self._triangles.size, offsets, np.zeros_like(first))

    def close(self) -> None:
        self._pool.close()


class BufferTexture:
    """A buffer texture: an array that shaders fetch by index, 16 bytes at a time and unfiltered."""

    def __init__(self, sampler: str, layout: int = gl.GL_RGBA32F) -> None:
        self._sampler, self._layout = sampler, layout
        self._buffer, self._texture = generate(gl.glGenBuffers), generate(gl.glGenTextures)
        self.write(np.zeros(0))  # llvmpipe would compile each shader again when its sampler first gets data

    def write(self, data: NDArray[Any], usage: int = gl.GL_STREAM_DRAW) -> None:
        if data.nbytes.bit_count() <= 1:  # llvmpipe would compile each shader again for a power of two
            data = np.frombuffer(data.tobytes().ljust(max(data.nbytes, 32) + 16, b"\0"), np.uint8)
        gl.glBindBuffer(gl.GL_TEXTURE_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_TEXTURE_BUFFER, data.nbytes, data.ctypes.data, usage)
        self.bind()
        gl.glTexBuffer(gl.GL_TEXTURE_BUFFER, self._layout, self._buffer)

    def bind(self) -> None:
        bind_texture(self._sampler, gl.GL_TEXTURE_BUFFER, self._texture)

    def close(self) -> None:
        delete(gl.glDeleteTextures, self._texture)
        delete(gl.glDeleteBuffers, self._buffer)
