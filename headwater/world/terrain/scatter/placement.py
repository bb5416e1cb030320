"""Decide which candidates are taken, and stand them on a surface's triangles."""

import math
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array
from headwater.components.plants import Placements
from headwater.components.surface import LAYERS, TriangleIndex
from headwater.world.fields.grids import Samples, bilinear, bilinear_cell
from headwater.world.geometry.hash_noise import hash64, hash_fraction, patch_share, u64
from headwater.world.geometry.interpolation import smoothstep
from headwater.world.geometry.point_patterns import Candidates
from headwater.world.geometry.triangles import Vector, barycentric, corners, dot, floor_under, unit_normal
from headwater.world.runtime.kernels import inline, kernel, routine
from headwater.world.terrain.scatter.tables import Rules

LARGEST_SIZE = 2.0
"""The most that a rule's `size` field counts as."""

_PATH = LAYERS.index("path")
_DRY = 0.03  # metres above any water
_EDGE = (0.45 * 255, 0.53 * 255)  # a layer's weight on each side of where the shader begins to show it
_PATH_EDGE = 0.42 * 255  # a path's weight where the shader shows trodden earth
_WALL_GRADIENT = 1.0  # a rise or drop steeper than this, within a rule's clearance, is a wall
_HEXAGON = ((1.0, 0.0), (0.5, 0.87), (-0.5, 0.87), (-1.0, 0.0), (-0.5, -0.87), (0.5, -0.87))


class Soil(NamedTuple):
    """The arrays of a surface that decide what can take root on it."""

    triangles: TriangleIndex
    normals: Float32Array
    layers: ByteArray
    tints: ByteArray
    depths: Float32Array
    sea_level: float


class Conditions(NamedTuple):
    """The recipe's fields, biomes and patch noise at the candidates."""

    fields: Float64Array  # [row, candidate]: each rule's density, then each one's size, then water's distance
    biomes: Float64Array  # [row, column, rule]: the chance that the biomes give
    nodes: Samples  # where those are
    patches: Float32Array


class _Root(NamedTuple):
    height: float
    triangle: int  # −1 where there is no ground
    vertices: tuple[int, int, int]
    weights: Vector


@inline
def _root_at(index: TriangleIndex, x: float, z: float) -> _Root:
    height, found = floor_under(index, x, z, math.inf)
    n = max(found, 0)
    vertices = index.triangles[n, 0], index.triangles[n, 1], index.triangles[n, 2]
    return _Root(height, found, vertices, barycentric(corners(index, n), x, z))


@inline
def _interpolate(values: Any, root: _Root, column: int) -> float:
    a, b, c = root.vertices
    return dot(root.weights, (values[a, column], values[b, column], values[c, column]))


@inline
def _is_free(soil: Soil, root: _Root, deepest: float) -> bool:
    """Return whether a root is off any path, and in less water than `deepest`."""
    a, b, c = root.vertices
    fresh_depth = dot(root.weights, (soil.depths[a], soil.depths[b], soil.depths[c]))
    depth = max(fresh_depth, soil.sea_level - root.height)
    path, most = _interpolate(soil.layers, root, _PATH), 0.0
    for layer in range(soil.layers.shape[1] if path > 0 else 0):  # among several, less can be the main layer
        most = max(most, _interpolate(soil.layers, root, layer))
    return depth < deepest and path < _PATH_EDGE and not 0 < most <= path


@inline
def _layer_chance(soil: Soil, root: _Root, rule: Any) -> float:
    """Return a rule's chance on the layers at a root. Each covers those before it, as in the shader."""
    chance = rule.layers[0]
    for layer in range(1, soil.layers.shape[1]):
        if layer == _PATH:
            continue
        chance += (rule.layers[layer] - chance) * smoothstep(_interpolate(soil.layers, root, layer), *_EDGE)
    return chance  # type: ignore[no-any-return]


@routine
def _has_room(soil: Soil, x: float, y: float, z: float, radius: float) -> bool:
    for dx, dz in _HEXAGON:
        beside = _root_at(soil.triangles, x + dx * radius, z + dz * radius)
        if beside.triangle >= 0 and not (
            _is_free(soil, beside, -_DRY) and abs(beside.height - y) < _WALL_GRADIENT * radius
        ):
            return False
    return True


@inline
def _rotation(turn: float, normal: Vector, lean: float) -> tuple[float, float, float, float]:
    """Return the quaternion of a yaw of 0 to 1 turns, then a tilt. It avoids sine, which varies by CPU."""
    a = 2 * turn - 1
    sine, cosine = a * (1.5 - 0.5 * a * a), 1 - a * a * (1.224 - 0.224 * a * a)
    x, y, z = normal[0] * lean, 1 + (normal[1] - 1) * lean, normal[2] * lean
    w = y + math.sqrt(x * x + y * y + z * z)
    scale = 1 / math.sqrt((x * x + z * z + w * w) * (sine * sine + cosine * cosine))
    sine, cosine = sine * scale, cosine * scale
    return z * cosine + x * sine, w * sine, z * sine - x * cosine, w * cosine


@inline
def _write_instance(out: Placements, row: int, rule: Any, bits: int, scale: float, normal: Vector) -> None:
    """Write an instance's random rotation, scale, tint and variant, and its rule and id."""
    more = hash64(bits, 1)
    rotation = _rotation(hash_fraction(more, 0), normal, rule.lean)
    for axis in range(4):
        out.rotations[row, axis] = rotation[axis]
    out.scales[row, 0] = out.scales[row, 2] = scale
    out.scales[row, 1] = scale * (1 + rule.stretch * (2 * hash_fraction(more, 1) - 1))
    for channel in range(3):
        low, high = rule.tint[0, channel], rule.tint[1, channel]
        out.looks[row, channel] = min(int(128 * (low + (high - low) * hash_fraction(more, 2)) + 0.5), 255)
    out.looks[row, 3] = int(hash_fraction(more, 3) * rule.variants)
    out.rules[row], out.ids[row] = rule.index, u64(bits) >> u64(1)


@inline
def _suits(rule: Any, height: float, upward: float, to_water: float) -> bool:
    return bool(
        rule.upward[0] <= upward <= rule.upward[1]
        and rule.height[0] <= height <= rule.height[1]
        and rule.water_distance[0] <= to_water <= rule.water_distance[1]
    )


@routine
def _place(soil: Soil, found: Candidates, rules: Rules, given: Conditions, out: Placements) -> int:
    count = 0
    for n in range(found.keys.size):
        x, z = found.points[0, n], found.points[1, n]
        cell = bilinear_cell(given.nodes, x, z)
        for which in range(len(rules)):  # the first rule that wants a candidate has it
            rule, density = rules[which], min(given.fields[which, n], 1.0)
            bits = hash64(found.keys[n], rule.seed)
            roll, chance = hash_fraction(bits, 0), density * bilinear(given.biomes, cell, which)
            if roll < chance:
                chance *= patch_share(given.patches, rule.seed, x, z, rule.patch_size, rule.patch_cover)
            if not roll < chance:
                continue
            root = _root_at(soil.triangles, x, z)
            if root.triangle < 0 or not _is_free(soil, root, rule.wade if rule.wade else -_DRY):
                break
            normal = unit_normal(corners(soil.triangles, root.triangle))
            scale = rule.scale[0] + (rule.scale[1] - rule.scale[0]) * hash_fraction(bits, 1)
            scale *= min(given.fields[len(rules) + which, n], LARGEST_SIZE)
            if not (scale > 0 and _suits(rule, root.height, normal[1], given.fields[-1, n])):
                continue
            if roll >= chance * _layer_chance(soil, root, rule):
                continue
            if rule.clearance > 0 and not _has_room(soil, x, root.height, z, rule.clearance * scale):
                continue
            _write_instance(out, count, rule, bits, scale, normal)
            out.positions[count, 0], out.positions[count, 1], out.positions[count, 2] = x, root.height, z
            out.ranks[count] = found.ranks[n]
            for channel in range(4):
                out.grounds[count, channel] = int(_interpolate(soil.tints, root, channel) + 0.5)
            for axis in range(3):
                out.normals[count, axis] = _interpolate(soil.normals, root, axis)
            count += 1
            break
    return count


@kernel
def _place_kernel(soil: Soil, found: Candidates, rules: Rules, given: Conditions, out: Placements) -> int:
    return _place(soil, found, rules, given, out)


def new_placements(count: int) -> Placements:
    """Return uninitialised placements with `count` rows."""
    return Placements(
        np.empty(count, np.int32),
        np.empty(count, np.int64),
        np.empty((count, 3)),
        np.empty((count, 4), np.float32),
        np.empty((count, 3), np.float32),
        np.empty((count, 4), np.uint8),
        np.empty(count, np.float32),
        np.empty((count, 4), np.uint8),
        np.empty((count, 3), np.float32),
    )


def place_candidates(soil: Soil, found: Candidates, rules: Rules, given: Conditions) -> Placements:
    out = new_placements(found.keys.size)
    count = _place_kernel(soil, found, rules, given, out)
    return Placements(*(column[:count] for column in out))  # type: ignore[arg-type]
