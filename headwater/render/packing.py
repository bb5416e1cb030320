"""Pack a surface into the vertices that `ground.glsl` reads, and add its skirts."""

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Int32Array
from headwater.components.surface import Surface
from headwater.world.kernels import brief_kernel

LAYOUT = (("f4", 3), ("i1", 4), ("u1", 4), ("u1", 4), ("u1", 4))
"""Position; normal and a flag for the hem of a skirt; tint; eight layers."""
_STRIDE, _NORMAL, _HEM, _TINT, _LAYERS = 28, 12, 15, 16, 20


def pack(surface: Surface) -> tuple[ByteArray, Int32Array]:
    """The vertices and triangles. Skirts come last, so that a draw can leave them out."""
    return _pack(
        surface.positions, surface.normals, surface.tints, surface.layers, surface.triangles, surface.outline
    )


@brief_kernel
def _pack(
    positions: Float32Array,
    normals: Float32Array,
    tints: ByteArray,
    layers: ByteArray,
    triangles: Int32Array,
    outline: Int32Array,
) -> tuple[ByteArray, Int32Array]:
    count = len(positions)
    vertices = np.zeros((count + outline.size, _STRIDE), np.uint8)
    floats = vertices.view(np.float32)
    for vertex in range(len(vertices)):
        source = vertex if vertex < count else outline[(vertex - count) // 2, (vertex - count) % 2]
        for axis in range(3):
            floats[vertex, axis] = positions[source, axis]
            vertices[vertex, _NORMAL + axis] = (int(normals[source, axis] * 127 + 128.5) - 128) & 255
        vertices[vertex, _HEM] = 0 if vertex < count else 127
        for channel in range(4):
            vertices[vertex, _TINT + channel] = tints[source, channel]
        for layer in range(layers.shape[1]):
            vertices[vertex, _LAYERS + layer] = layers[source, layer]
    faces = np.empty((len(triangles) + outline.size, 3), np.int32)
    for face in range(len(triangles)):
        for corner in range(3):
            faces[face, corner] = triangles[face, corner]
    for edge in range(len(outline)):
        face, hem = len(triangles) + 2 * edge, count + 2 * edge
        faces[face, 0], faces[face, 1], faces[face, 2] = outline[edge, 1], outline[edge, 0], hem
        faces[face + 1, 0], faces[face + 1, 1], faces[face + 1, 2] = outline[edge, 1], hem, hem + 1
    return vertices, faces
