"""Turn a chunk's ground and water into primitives, with the renderer's colours baked in."""

import functools
import io

import numpy as np

from headwater.arrays import BoolArray, Float32Array, Float64Array, Region
from headwater.components.surface import LAYER_COLORS, LAYERS, Surface
from headwater.world.export.scene_graph import Primitive
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.terrain.paint import textures
from headwater.world.terrain.paint.palette import linear_light

_EARTH, _ROCK, _SAND, _SNOW, _PATH = range(1, len(LAYERS))
_PALETTE, _SRGB_TO_LINEAR = linear_light(LAYER_COLORS), linear_light(np.arange(256) / 255)
_UP = np.array([0, 1, 0], np.float32)
_WALL = 0.1  # a normal whose y is under this is a wall's
_TEXTURE_MEAN = 0.72  # of the light that each texture lets through
_GROUND_TILE, _ROCK_TILE, _MEADOW_TILE = 8.0, (32.0, 12.0), 128.0  # metres
_SHALLOW, _DEEP = np.array([0.03, 0.24, 0.3]), np.array([0.012, 0.09, 0.2])
_ABSORPTION = np.array([1.3, 0.6, 0.45])  # how quickly a metre of water takes each colour from its bed


@functools.cache
def texture(name: str) -> bytes:
    """Return a tiling PNG, which multiplies the vertex colours."""
    from PIL import Image

    if name == "rock":
        beds = textures.strata()[::-1] / 255
        light = beds[..., 3:] * (0.75 + beds[..., 2:3] * np.array([0.62, 0.5, 0.3]))
    else:
        light = (0.72 + 0.56 * textures.mottle()[..., 1:2] / 255).repeat(3, axis=2)
    light, file = (light * _TEXTURE_MEAN / light.mean()).clip(0, 1), io.BytesIO()
    Image.fromarray(np.round(255 * light ** (1 / 2.2)).astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


def ground_of(surface: Surface, origin: Float64Array, clip: Region, sea_level: float) -> list[Primitive]:
    """Return a chunk's own triangles that touch `clip`, as one primitive of soil and one of rock."""
    positions, triangles = surface.positions + np.array(surface.origin), surface.triangles[: surface.own]
    kept = touching(positions, triangles, clip)
    is_wall = surface.normals[:, 1] < _WALL
    rock = np.maximum(smoothstep_array(surface.layers[:, _ROCK] / 255, 0.35, 0.65), is_wall)
    colors = np.minimum(_colors(surface, positions, rock, sea_level) / _TEXTURE_MEAN, 1)
    local = (positions - origin).astype(np.float32)
    whole = Primitive("ground", local, triangles, _normalised(surface.normals), colors)
    near = positions - np.floor(np.array(surface.origin) / 384) * 384  # a whole number of every tile
    stony = rock[triangles].sum(axis=1) > 1.5
    on_walls = np.column_stack([near[:, 0] + near[:, 2], -near[:, 1]]) / _ROCK_TILE
    parts = (
        whole._replace(uvs=(near[:, ::2] / _GROUND_TILE).astype(np.float32)).only(kept & ~stony),
        whole._replace(material="rock", uvs=on_walls.astype(np.float32)).only(kept & stony),
    )
    return [part for part in parts if len(part.triangles)]


def water_of(surface: Surface, origin: Float64Array, clip: Region) -> list[Primitive]:
    """Return a chunk's rivers and lakes that touch `clip`."""
    if not surface.water:
        return []
    vertices, triangles = surface.water.vertices, surface.water.triangles[: surface.water.own]
    positions = vertices[:, :3] + np.array(surface.origin)
    foam = smoothstep_array(vertices[:, 6:7].astype(np.float64), 0.3, 2.2)
    colors = np.hstack([_SHALLOW + (0.85 - _SHALLOW) * foam, 0.62 + 0.3 * foam])
    normals = np.where(vertices[:, 7:] == 1, np.insert(vertices[:, 4:6], 1, 0.3, axis=1), _UP)
    local = (positions - origin).astype(np.float32)
    water = Primitive("water", local, triangles, _normalised(normals), colors)
    water = water.only(touching(positions, triangles, clip))
    return [water] if len(water.triangles) else []


def sea_over(region: Region, origin: Float64Array, sea_level: float) -> Primitive:
    x0, z0, x1, z1 = region
    corners = np.array([(x, sea_level, z) for x, z in ((x0, z0), (x0, z1), (x1, z1), (x1, z0))]) - origin
    up, colors = np.tile(_UP, (4, 1)), np.tile([*_SHALLOW, 0.5], (4, 1))
    return Primitive("water", corners.astype(np.float32), np.int32([(0, 1, 2), (0, 2, 3)]), up, colors)  # type: ignore[arg-type]


def touching(positions: Float64Array, triangles: np.ndarray, clip: Region) -> BoolArray:
    x, z = positions[:, 0], positions[:, 2]
    outside = (x <= clip[0]) + 2 * (z <= clip[1]) + 4 * (x >= clip[2]) + 8 * (z >= clip[3])
    return (outside[triangles[:, 0]] & outside[triangles[:, 1]] & outside[triangles[:, 2]]) == 0  # type: ignore[no-any-return]


def _normalised(normals: Float32Array) -> Float32Array:
    sizes = np.sqrt((normals * normals).sum(axis=1, keepdims=True))
    return np.where(sizes > 1e-6, normals / np.maximum(sizes, 1e-6), _UP).astype(np.float32)


def _colors(surface: Surface, positions: Float64Array, rock: Float64Array, sea_level: float) -> Float64Array:
    """Return the vertex colours as `ground.glsl` shades them, without detail finer than a cell."""
    column, row = (positions[:, ::2] * (256 / _MEADOW_TILE)).astype(np.int64).T & 255
    broad, weights = textures.mottle()[row, column] / 255 - 0.5, surface.layers[:, : len(LAYERS)] / 255
    straw, lush = smoothstep_array(broad[:, :1], 0.02, 0.24), smoothstep_array(broad[:, 2:3], 0.0, 0.26)
    meadow = 1 + straw * (0.38, 0.16, -0.08) - lush * (0.26, 0.14, 0.02)
    colors = _SRGB_TO_LINEAR[surface.tints[:, :3]] * meadow
    sand = weights[:, _SAND] / np.maximum(1 - weights[:, _ROCK], 0.02)
    for color, weight in (
        (2.3 * _PALETTE[_EARTH], 0.8 * smoothstep_array(weights[:, _EARTH], 0.3, 0.7)),
        (_PALETTE[_SAND], smoothstep_array(sand, 0.3, 0.7)),
        (0.9 * _PALETTE[_PATH], smoothstep_array(weights[:, _PATH], 0.25, 0.65)),
        (_PALETTE[_SNOW], smoothstep_array(weights[:, _SNOW], 0.3, 0.7)),
        (0.85 * _PALETTE[_ROCK], rock),
    ):
        colors += (color - colors) * weight[:, None]
    depth = np.maximum(np.maximum(sea_level - positions[:, 1], surface.depths), 0)[:, None]
    colors += (_DEEP - colors) * (1 - 1 / (1 + depth * _ABSORPTION) ** 2)
    return colors * (0.55 + 0.45 * surface.tints[:, 3:] / 255)
