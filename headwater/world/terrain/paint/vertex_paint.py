"""Give each vertex its blend of ground layers, and its tint."""

import math
from typing import NamedTuple

import numpy as np

import headwater.world.terrain.climate.climate as biome
from headwater.arrays import ByteArray, Float64Array
from headwater.components.surface import LAYERS
from headwater.world.fields.grids import Samples, bilinear, bilinear_cell
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.runtime.kernels import allocating, inline, routine
from headwater.world.terrain.meshing.builder import BASE, RIM, TOP, Geometry
from headwater.world.terrain.water.carving import PATH as TO_PATH
from headwater.world.terrain.water.carving import SHORE as TO_WATER

GRASS, EARTH, ROCK, SAND, SNOW, PATH = range(len(LAYERS))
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


@inline
def _take(layers: ByteArray, vertex: int, layer: int, share: float) -> None:
    """Give a layer its share of what grass still has."""
    if share > 0:
        taken = int(layers[vertex, GRASS] * share + 0.5)
        layers[vertex, layer] += taken
        layers[vertex, GRASS] -= taken


@routine
def _occurs(looks: Float64Array, plane: int) -> bool:
    most = 0.0
    for row in range(looks.shape[0]):
        for column in range(looks.shape[1]):
            most = max(most, looks[row, column, plane])
    return most > 0


@routine
def _paint(
    mesh: Geometry,
    origin: tuple[float, float],
    sources: PaintSources,
    paint: PaintRules,
    layers: ByteArray,
    tints: ByteArray,
) -> None:
    looks = sources.looks
    has_earth, has_rock = _occurs(looks, biome.EARTH), _occurs(looks, biome.ROCK)
    has_sand, has_snow = _occurs(looks, biome.SAND), _occurs(looks, biome.SNOW)
    for vertex in range(len(layers)):
        x, z = mesh.positions[vertex, 0] + origin[0], mesh.positions[vertex, 2] + origin[1]
        at, y, part = bilinear_cell(sources.nodes, x, z), mesh.positions[vertex, 1], mesh.part[vertex]
        for channel in range(3):
            tints[vertex, channel] = int(bilinear(looks, at, biome.RED + channel) + 0.5)
        wall = mesh.beneath[vertex]
        at_foot = wall > 0 and part in (TOP, BASE)
        tints[vertex, 3] = int(255 * (1 - 0.45 * smoothstep(wall, 0.0, 2.0))) if at_foot else 255
        if part != TOP:
            layers[vertex, EARTH if part == RIM else ROCK] = 255
            continue
        layers[vertex, GRASS] = 255
        sand = max(
            bilinear(looks, at, biome.SAND) if has_sand else 0.0, smoothstep(y - paint.shore, 0.7, -0.7)
        )
        if sources.valley.size:
            cell = bilinear_cell(sources.cells, x, z)
            to_water = bilinear(sources.valley, cell, TO_WATER)
            sand = max(sand, min(max(0.5 + (_BANK_SAND - to_water) / 4, 0.0), 1.0))
            path = min(max(0.5 - bilinear(sources.valley, cell, TO_PATH) / 2.5, 0.0), 1.0)
            _take(layers, vertex, PATH, path * smoothstep(to_water, 0.0, 3.0))
        up = mesh.normals[vertex, 1]
        steep = smoothstep(math.sqrt(1 / (up * up) - 1) / paint.rock_gradient, 0.7, 1.3) if up < 0.99 else 0.0
        _take(layers, vertex, ROCK, steep)
        _take(layers, vertex, SAND, sand)
        snow = smoothstep(y - paint.snow, -25.0, 25.0)
        _take(layers, vertex, SNOW, max(bilinear(looks, at, biome.SNOW), snow) if has_snow else snow)
        _take(layers, vertex, ROCK, bilinear(looks, at, biome.ROCK) if has_rock else 0.0)
        _take(layers, vertex, EARTH, bilinear(looks, at, biome.EARTH) if has_earth else 0.0)


@allocating
def paint_vertices(
    mesh: Geometry, origin: tuple[float, float], sources: PaintSources, paint: PaintRules
) -> tuple[ByteArray, ByteArray]:
    """Return a surface's `layers` and `tints`."""
    count = len(mesh.positions)
    layers, tints = np.zeros((count, paint.layers), np.uint8), np.empty((count, 4), np.uint8)
    _paint(mesh, origin, sources, paint, layers, tints)
    return layers, tints
