"""Give each vertex its blend of ground layers, and its tint.

Each step is a short loop over all the vertices, which vectorises.
"""

import math
from typing import Any, NamedTuple

import numpy as np

import headwater.world.terrain.climate.climate as biome
from headwater.arrays import ByteArray, Float64Array, Int32Array
from headwater.components.surface import LAYERS
from headwater.world.fields.grids import Samples
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import allocating, i32, routine, u32
from headwater.world.terrain.meshing.builder import BASE, RIM, TOP, Geometry
from headwater.world.terrain.water.carving import PATH as TO_PATH
from headwater.world.terrain.water.carving import SHORE as TO_WATER

GRASS, EARTH, ROCK, SAND, SNOW, PATH = range(len(LAYERS))
_BUILT_IN = len(LAYERS)
_BANK_SAND = 0.5  # metres from fresh water's edge to where sand and grass are even


class PaintRules(NamedTuple):
    """The world-wide thresholds for painting the ground."""

    shore: float  # the height where the sea's sand gives way to grass
    snow: float
    rock_gradient: float
    sea: float
    layers: int  # how many there are


class PaintSources(NamedTuple):
    """A block's biome and valley planes, each with the lattice that it is sampled on."""

    looks: Float64Array
    nodes: Samples
    valley: Float64Array  # empty away from rivers and lakes
    cells: Samples


class _Cells(NamedTuple):
    """Where each vertex lies on a lattice: the node before it, and its fractions of the way to the next."""

    first: Int32Array
    across: Float64Array
    down: Float64Array


@routine
def _occurs(looks: Float64Array, plane: int) -> bool:
    most = 0.0
    for row in range(looks.shape[0]):
        for column in range(looks.shape[1]):
            most = max(most, looks[row, column, plane])
    return most > 0


@routine
def _locate(mesh: Geometry, origin: tuple[float, float], lattice: Samples, at: _Cells) -> None:
    scale = 1 / lattice.spacing
    positions = mesh.positions.reshape(-1)
    for n in range(at.first.size):
        across = (positions[3 * n] + origin[0] - lattice.x) * scale - lattice.shift
        down = (positions[3 * n + 2] + origin[1] - lattice.z) * scale - lattice.shift
        column, row = np.floor(across), np.floor(down)
        at.across[n], at.down[n] = across - column, down - row
        column = min(max(column - lattice.i, 0.0), lattice.columns - 2.0)
        at.first[n] = i32(min(max(row - lattice.j, 0.0), lattice.rows - 2.0) * lattice.columns + column)


@routine
def _read(values: Float64Array, plane: int, at: _Cells, out: Float64Array) -> None:
    """Interpolate one plane of a [row, column, plane] array bilinearly."""
    planes, row = values.shape[2], values.shape[1] * values.shape[2]
    north_west = values.reshape(-1)[plane:]
    north_east, south_west, south_east = north_west[planes:], north_west[row:], north_west[row + planes :]
    for n in range(out.size):
        node = u32(at.first[n] * planes)
        north = north_west[node] + (north_east[node] - north_west[node]) * at.across[n]
        south = south_west[node] + (south_east[node] - south_west[node]) * at.across[n]
        out[n] = north + (south - north) * at.down[n]


@routine
def _read_share(looks: Float64Array, plane: int, at: _Cells, out: Float64Array) -> None:
    if _occurs(looks, plane):
        _read(looks, plane, at, out)
    else:
        out[:] = 0.0


@routine
def _take(amounts: Float64Array, layer: int, shares: Float64Array) -> None:
    """Give a layer its share of what grass still has."""
    grass, taken = amounts[GRASS], amounts[layer]
    for n in range(shares.size):
        amount = np.floor(grass[n] * shares[n] + 0.5) if shares[n] > 0 else 0.0
        grass[n], taken[n] = grass[n] - amount, taken[n] + amount


@routine
def _raise_by_height(shares: Float64Array, mesh: Geometry, level: float, none: float, full: float) -> None:
    positions = mesh.positions.reshape(-1)
    for n in range(shares.size):
        shares[n] = max(shares[n], smoothstep(positions[3 * n + 1] - level, none, full))


@routine
def _steepness(mesh: Geometry, rock_gradient: float, out: Float64Array) -> None:
    normals = mesh.normals.reshape(-1)
    for n in range(out.size):
        up = normals[3 * n + 1]
        out[n] = smoothstep(math.sqrt(1 / (up * up) - 1) / rock_gradient, 0.7, 1.3) if up < 0.99 else 0.0


@routine
def _banks(valley: Float64Array, at: _Cells, sand: Float64Array, path: Float64Array, to_water: Any) -> None:
    """Raise the share of `sand` beside fresh water, and write that of `path`."""
    _read(valley, TO_WATER, at, to_water)
    _read(valley, TO_PATH, at, path)
    for n in range(sand.size):
        sand[n] = max(sand[n], min(max(0.5 + (_BANK_SAND - to_water[n]) / 4, 0.0), 1.0))
        path[n] = min(max(0.5 - path[n] / 2.5, 0.0), 1.0) * smoothstep(to_water[n], 0.0, 3.0)


@routine
def _tint(mesh: Geometry, looks: Float64Array, at: _Cells, work: Float64Array, tints: ByteArray) -> None:
    red, green, blue, bytes_ = work[0], work[1], work[2], tints.reshape(-1)
    for channel in range(3):
        _read(looks, biome.RED + channel, at, work[channel])
    for n in range(red.size):
        wall, part = mesh.beneath[n], mesh.part[n]
        at_foot = (wall > 0) & ((part == TOP) | (part == BASE))
        bytes_[4 * n], bytes_[4 * n + 1] = i32(red[n] + 0.5), i32(green[n] + 0.5)
        bytes_[4 * n + 2] = i32(blue[n] + 0.5)
        bytes_[4 * n + 3] = i32(255 * (1 - 0.45 * smoothstep(wall, 0.0, 2.0)) if at_foot else 255.0)


@routine
def _write_layers(mesh: Geometry, amounts: Float64Array, layers: ByteArray) -> None:
    for vertex in range(len(layers)):
        if mesh.part[vertex] == TOP:
            for layer in range(_BUILT_IN):
                layers[vertex, layer] = i32(amounts[layer, vertex])
        else:
            layers[vertex, EARTH if mesh.part[vertex] == RIM else ROCK] = 255


@allocating
def paint_vertices(
    mesh: Geometry, origin: tuple[float, float], sources: PaintSources, paint: PaintRules
) -> tuple[ByteArray, ByteArray]:
    """Return a surface's `layers` and `tints`."""
    count, looks = len(mesh.positions), sources.looks
    layers, tints = np.zeros((count, paint.layers), np.uint8), np.empty((count, 4), np.uint8)
    amounts, work = np.zeros((_BUILT_IN, count)), np.empty((3, count))
    at = _Cells(np.empty(count, np.int32), np.empty(count), np.empty(count))
    _locate(mesh, origin, sources.nodes, at)
    _tint(mesh, looks, at, work, tints)
    sand, shares = work[0], work[1]
    amounts[GRASS][:] = 255.0
    _read_share(looks, biome.SAND, at, sand)
    _raise_by_height(sand, mesh, paint.shore, 0.7, -0.7)
    if sources.valley.size:
        in_valley = _Cells(np.empty(count, np.int32), np.empty(count), np.empty(count))
        _locate(mesh, origin, sources.cells, in_valley)
        _banks(sources.valley, in_valley, sand, shares, work[2])
        _take(amounts, PATH, shares)
    _steepness(mesh, paint.rock_gradient, shares)
    _take(amounts, ROCK, shares)
    _take(amounts, SAND, sand)
    _read_share(looks, biome.SNOW, at, shares)
    _raise_by_height(shares, mesh, paint.snow, -25.0, 25.0)
    _take(amounts, SNOW, shares)
    for layer, plane in ((ROCK, biome.ROCK), (EARTH, biome.EARTH)):
        if _occurs(looks, plane):
            _read(looks, plane, at, shares)
            _take(amounts, layer, shares)
    _write_layers(mesh, amounts, layers)
    return layers, tints
