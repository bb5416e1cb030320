"""Marching cubes. Each vertex is made once, and shared by all of its triangles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array, Int32Array, UInt32Array
from headwater.world.runtime.kernels import allocating, i64, inline, kernel, routine, u32
from headwater.world.terrain.density.cases import CENTRE, EDGES, FACES, Cases, cases

_EDGES, _FACES = np.array(EDGES), np.array(FACES)
_MARGIN = 1 / 256  # of an edge: no vertex is nearer to its ends, so no two coincide and every face has area

Corner = tuple[int, int, int]


class Isosurface(NamedTuple):
    """An isosurface. Vertices are sorted by layer, so those of the top and bottom faces are together."""

    places: Float64Array  # (n, 3): x, y and z in cells
    triangles: Int32Array  # counter-clockwise from the air


def march(values: Float32Array, first: Corner = (0, 0, 0), steps: int = 0) -> Isosurface:
    """Return the isosurface round the positive `values`, which are [y, z, x] from the (x, y, z) `first`.

    With `steps`, a vertex on a horizontal edge lies at a multiple of 1 / `steps` of it.
    """
    return _march(values, first, steps, cases())


def stacked(parts: Sequence[Isosurface]) -> Isosurface:
    """Weld the surfaces of some volumes, from the lowest up. Each may begin at the top face of the last."""
    if len(parts) == 1:
        return parts[0]
    places, triangles, count = [], [], 0
    for part, above in zip(parts, [*parts[1:], None], strict=True):
        shared = int((part.places[:, 1] >= np.floor(above.places[0, 1])).sum()) if above else 0
        places.append(part.places[: len(part.places) - shared])
        triangles.append(part.triangles + count)
        count += len(places[-1])
    return Isosurface(np.concatenate(places), np.concatenate(triangles))


class _Active(NamedTuple):
    """The points whose cubes the surface crosses, in order. Past the grid's edge, the last value repeats."""

    x: UInt32Array
    z: UInt32Array
    codes: ByteArray  # the cube's rock corners
    tilings: UInt32Array  # 0, which has no triangles, where the cube is not whole
    starts: UInt32Array  # layer y has those from starts[y] to starts[y + 1]


@allocating
def _classify(values: Float32Array) -> tuple[ByteArray, UInt32Array]:
    """Return the rock corners of the cube at each point, and how many cubes in each row are mixed."""
    layers, rows, columns = values.shape
    rock = np.empty((layers, rows, columns + 1), np.uint8)
    for y in range(layers):
        for z in range(rows):
            line, signs = values[y, z], rock[y, z]
            for x in range(columns):
                signs[x] = line[x] > 0
            signs[columns] = signs[columns - 1]
    codes, mixed = np.empty(values.shape, np.uint8), np.empty((layers, rows), np.uint32)
    for y in range(layers):
        for z in range(rows):
            up, on, out, count = min(y + 1, layers - 1), min(z + 1, rows - 1), codes[y, z], 0
            a, b, c, d = rock[y, z], rock[y, on], rock[up, z], rock[up, on]
            for x in range(u32(columns)):
                near, beside = a[x] | b[x] << 2 | c[x] << 4 | d[x] << 6, u32(x + 1)
                out[x] = near | (a[beside] | b[beside] << 2 | c[beside] << 4 | d[beside] << 6) << 1
            for x in range(columns):
                count = u32(count + _is_mixed(out[x]))
            mixed[y, z] = count
    return codes, mixed


@inline
def _is_mixed(code: int) -> bool:
    return (code != 0) & (code != 255)


@allocating
def _list_active(codes: ByteArray, mixed: UInt32Array) -> _Active:
    capacity, count = np.int64(mixed.sum()) + 1, u32(0)
    numbers = np.empty((3, capacity), np.uint32)
    starts = np.zeros(len(codes) + 1, np.uint32)
    active = _Active(numbers[0], numbers[1], np.empty(capacity, np.uint8), numbers[2], starts)
    for y in range(len(codes)):
        for z in range(codes.shape[1]):
            row = codes[y, z]
            for x in range(row.size if mixed[y, z] else 0):  # written even if not kept, to spare a branch
                active.x[count], active.z[count], active.codes[count] = x, z, row[x]
                count = u32(count + _is_mixed(row[x]))
        active.starts[y + 1] = count
    return active


@inline
def _value_at(values: Float32Array, at: Corner, corner: int) -> float:
    x, y, z = at[0] + (corner & 1), at[1] + (corner >> 2), at[2] + (corner >> 1 & 1)
    return np.float64(values[u32(y), u32(z), u32(x)])


@routine
def _joined_faces(values: Float32Array, at: Corner, code: int, ambiguous: int) -> int:
    """Return a bit for each ambiguous face: whether the saddle of its bilinear interpolant is in rock."""
    joins, bit = 0, 1
    for face in range(len(_FACES)):
        if ambiguous >> face & 1:
            a, b, c, d = _FACES[face, 0], _FACES[face, 1], _FACES[face, 2], _FACES[face, 3]
            one = _value_at(values, at, a) * _value_at(values, at, c)
            other = _value_at(values, at, b) * _value_at(values, at, d)
            joins, bit = joins + bit * (one > other if code >> a & 1 else other > one), 2 * bit
    return joins


@routine
def _choose_tilings(values: Float32Array, active: _Active, table: Cases, y: int) -> tuple[int, int, int]:
    """Tile a layer's cubes. Return its counts of edge vertices, centre vertices and triangles."""
    layers, rows, columns = values.shape
    on_edges = centres = triangles = 0
    for n in range(active.starts[y], active.starts[y + 1]):
        at, code = (i64(active.x[n]), y, i64(active.z[n])), active.codes[n]
        tiling = 0
        if at[0] + 1 < columns and y + 1 < layers and at[2] + 1 < rows:
            ambiguous = table.ambiguous[code]
            tiling = table.first[code] + (_joined_faces(values, at, code, ambiguous) if ambiguous else 0)
        active.tilings[n] = tiling
        on_edges += ((code ^ code >> 1) & 1) + ((code ^ code >> 2) & 1) + ((code ^ code >> 4) & 1)
        centres += table.centred[u32(tiling)] != 0
        triangles += table.starts[u32(tiling + 1)] - table.starts[u32(tiling)]
    return on_edges, centres, triangles


class _Sweep(NamedTuple):
    values: Float32Array
    active: _Active
    numbers: Int32Array  # [y & 1, z, x, axis], flat: the vertex on the edge that starts at each point
    crossed: UInt32Array  # scratch space for one layer
    first: Corner
    steps: int
    out: Isosurface


@inline
def _slot(sweep: _Sweep, x: int, y: int, z: int) -> int:
    return 3 * (((y & 1) * sweep.values.shape[1] + z) * sweep.values.shape[2] + x)  # type: ignore[no-any-return]


@inline
def _add_vertices(sweep: _Sweep, y: int, axis: int, count: int) -> int:
    """Add the vertices on a layer's edges along one axis. Crossed edges are listed first, branch-free."""
    active, places, first, found = sweep.active, sweep.out.places, sweep.first, u32(0)
    for n in range(active.starts[y], active.starts[y + 1]):
        sweep.crossed[found] = n
        found = u32(found + ((active.codes[n] ^ active.codes[n] >> (1 << axis)) & 1))
    for k in range(found):
        at = i64(active.x[sweep.crossed[k]]), y, i64(active.z[sweep.crossed[k]])
        vertex = u32(count + k)
        here, there = _value_at(sweep.values, at, 0), _value_at(sweep.values, at, 1 << axis)
        t = min(max(here / (here - there), _MARGIN), 1 - _MARGIN)
        if sweep.steps and axis < 2:
            t = min(max(np.floor(t * sweep.steps + 0.5), 1.0), sweep.steps - 1.0) / sweep.steps
        places[vertex, 0] = (first[0] + at[0]) + t * (axis == 0)
        places[vertex, 1] = (first[1] + y) + t * (axis == 2)
        places[vertex, 2] = (first[2] + at[2]) + t * (axis == 1)
        sweep.numbers[u32(_slot(sweep, *at) + axis)] = vertex
    return count + found


@routine
def _add_centre(places: Float64Array, on_edge: Int32Array, edges: int) -> None:
    for axis in range(3):
        total, count = 0.0, 0
        for edge in range(CENTRE):
            if edges >> edge & 1:
                total, count = total + places[on_edge[edge], axis], count + 1
        places[on_edge[CENTRE], axis] = total / count


@allocating
def _add_faces(sweep: _Sweep, table: Cases, y: int, centre: int, count: int) -> int:
    """Add a layer's triangles. The vertices in the middle of cubes are numbered from `centre`."""
    active, corners, edges = sweep.active, sweep.out.triangles.ravel(), table.triangles.ravel()
    offsets, on_edge = np.empty(CENTRE, np.int64), np.full(CENTRE + 1, centre, np.int32)
    for edge in range(CENTRE):
        corner, axis = _EDGES[edge, 0], _EDGES[edge, 1]
        offsets[edge] = _slot(sweep, corner & 1, y + (corner >> 2), corner >> 1 & 1) + axis
    for n in range(active.starts[y], active.starts[y + 1]):
        tiling, slot = active.tilings[n], _slot(sweep, i64(active.x[n]), 0, i64(active.z[n]))
        for edge in range(CENTRE if tiling else 0):
            on_edge[edge] = sweep.numbers[u32(slot + offsets[edge])]
        for k in range(3 * table.starts[tiling], 3 * table.starts[u32(tiling + 1)]):
            corners[np.uint64(count)], count = on_edge[edges[u32(k)]], count + 1
        if table.centred[tiling]:
            _add_centre(sweep.out.places, on_edge, table.centred[tiling])
            on_edge[CENTRE] += 1
    return count


@kernel
def _march(values: Float32Array, first: Corner, steps: int, table: Cases) -> Isosurface:
    layers, rows, columns = values.shape
    active, centres, vertices, faces = _list_active(*_classify(values)), np.empty(layers, np.int64), 0, 0
    for y in range(layers):
        on_edges, centres[y], triangles = _choose_tilings(values, active, table, y)
        vertices, faces = vertices + on_edges + centres[y], faces + triangles
    out = Isosurface(np.empty((vertices, 3)), np.empty((faces, 3), np.int32))
    numbers, crossed = np.empty(6 * rows * columns, np.int32), np.empty(rows * columns + 1, np.uint32)
    sweep, vertices, corners, centre = _Sweep(values, active, numbers, crossed, first, steps, out), 0, 0, 0
    for y in range(layers):
        vertices = _add_vertices(sweep, y, 1, _add_vertices(sweep, y, 0, vertices))
        if y:
            corners = _add_faces(sweep, table, y - 1, centre, corners)
        centre = _add_vertices(sweep, y, 2, vertices)
        vertices = centre + centres[y]
    return out
