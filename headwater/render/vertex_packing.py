"""Pack a surface into the vertices that `ground_vertex.glsl` reads, and add its skirts."""

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Int32Array
from headwater.components.surface import LAYERS, Surface, WaterSurface
from headwater.world.runtime.kernels import brief_kernel

LAYOUT = (("f4", 4), ("i1", 4), ("u1", 4), ("u1", 4), ("u1", 2), ("u2", 1), ("u1", 4))
"""The ground's attributes: position and water depth; normal and skirt flag; tint; layers; slot; wash."""
WATER_LAYOUT = (("f4", 4), ("f4", 4), ("f4", 1))
_STRIDE, _NORMAL, _SKIRT_FOOT, _TINT, _LAYERS, _SLOT, _WASH = 36, 16, 19, 20, 24, 30, 32  # bytes
_BUILT_IN_LAYERS = len(LAYERS)  # plugins' layers are drawn by their tint
_SNOW = LAYERS.index("snow")  # rock shows through it
_ROCK, _TRACE_OF_ROCK = LAYERS.index("rock"), 24  # out of 255; less never shows


def pack(surface: Surface, wash: ByteArray, slot: int) -> tuple[ByteArray, Int32Array, int]:
    """Return the vertices, the triangles, and how many leading triangles have no rock. Skirts come last."""
    attributes = surface.positions, surface.depths, surface.normals, surface.tints, surface.layers
    count, outline = len(surface.positions), surface.outline
    if surface.hems is None:
        vertices = _pack_vertices(*attributes, wash, outline.ravel(), slot)
    else:
        vertices = _pack_vertices(*attributes, wash, np.tile(outline.ravel(), 2), slot)
        _fit_skirts(vertices[count:], surface.hems)
        outline = np.arange(count + outline.size, len(vertices), dtype=np.int32).reshape(-1, 2)
    return vertices, *_pack_triangles(surface.triangles, surface.layers, outline)


def pack_water(water: WaterSurface, slot: int) -> tuple[ByteArray, Int32Array]:
    vertices = np.full((len(water.vertices), 9), slot, np.float32)
    vertices[:, :8] = water.vertices
    return vertices.view(np.uint8), water.triangles[: water.own]


@brief_kernel
def _pack_vertices(
    positions: Float32Array,
    depths: Float32Array,
    normals: Float32Array,
    tints: ByteArray,
    layers: ByteArray,
    wash: ByteArray,
    skirts: Int32Array,
    slot: int,
) -> ByteArray:
    """Interleave the attributes, and append a copy of each vertex in `skirts` as the foot of a skirt."""
    count = len(positions)
    vertices = np.zeros((count + skirts.size, _STRIDE), np.uint8)
    floats = vertices.view(np.float32)
    for vertex in range(len(vertices)):
        source = vertex if vertex < count else skirts[vertex - count]
        for axis in range(3):
            floats[vertex, axis] = positions[source, axis]
            vertices[vertex, _NORMAL + axis] = (int(normals[source, axis] * 127 + 128.5) - 128) & 255
        floats[vertex, 3], vertices[vertex, _SKIRT_FOOT] = depths[source], 0 if vertex < count else 127
        for channel in range(4):
            vertices[vertex, _TINT + channel] = tints[source, channel]
            vertices[vertex, _WASH + channel] = wash[source, channel]
        vertices[vertex, _SLOT], vertices[vertex, _SLOT + 1] = slot & 255, slot >> 8
        for layer in range(_BUILT_IN_LAYERS):
            vertices[vertex, _LAYERS + layer] = layers[source, layer]
    return vertices


@brief_kernel
def _fit_skirts(vertices: ByteArray, hems: Float32Array) -> None:
    """End skirts at cave roofs. `vertices` has each edge's ends twice: as the skirt's foot, then its top."""
    floats, count = vertices.view(np.float32), 2 * len(hems)
    for foot in range(count):
        top, first = count + foot, foot & ~1
        along, roof = hems[foot // 2, foot % 2 * 2], hems[foot // 2, foot % 2 * 2 + 1]
        for axis in range(3):
            floats[top, axis] = floats[first, axis] * (1 - along) + floats[first + 1, axis] * along
        vertices[top, _SKIRT_FOOT], vertices[foot, _SKIRT_FOOT] = 0, 127 * (roof == -np.inf)
    for foot in range(count):
        roof = hems[foot // 2, foot % 2 * 2 + 1]
        for axis in range(3):
            floats[foot, axis] = roof if axis == 1 and roof > -np.inf else floats[count + foot, axis]


@brief_kernel
def _pack_triangles(triangles: Int32Array, layers: ByteArray, outline: Int32Array) -> tuple[Int32Array, int]:
    faces, rockless, rocky = np.empty((len(triangles) + outline.size, 3), np.int32), 0, len(triangles)
    for a, b, c in triangles:
        if max(layers[a, _ROCK], layers[b, _ROCK], layers[c, _ROCK], layers[a, _SNOW]) < _TRACE_OF_ROCK:
            face, rockless = rockless, rockless + 1
        else:
            face = rocky = rocky - 1
        faces[face, 0], faces[face, 1], faces[face, 2] = a, b, c
    for edge in range(len(outline)):
        face, foot = len(triangles) + 2 * edge, len(layers) + 2 * edge
        faces[face, 0], faces[face, 1], faces[face, 2] = outline[edge, 1], outline[edge, 0], foot
        faces[face + 1, 0], faces[face + 1, 1], faces[face + 1, 2] = outline[edge, 1], foot, foot + 1
    return faces, rockless
