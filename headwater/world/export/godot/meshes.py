"""Godot's meshes, collision shapes and textures, from arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from headwater.arrays import ByteArray, Float32Array, Int32Array
from headwater.world.export.godot.resources import Resource, Struct

_VERTEX, _NORMAL, _TANGENT, _INDEX, _VERSION = 1, 2, 4, 1 << 12, 1 << 35
_FOUR_FLOATS = 7  # the Compatibility renderer reads only the first of four bytes
_ATTRIBUTES = {
    "colors": (8, "u1"),
    "uv": (16, "<f4"),
    "uv2": (32, "<f4"),
    "custom0": (64 | _FOUR_FLOATS << 13, "<f4"),
    "custom1": (128 | _FOUR_FLOATS << 16, "<f4"),
}
_TRIANGLES = 3


class MeshSurface(NamedTuple):
    """Triangles of one material, counter-clockwise. `lods` are coarser, each with its error in metres."""

    material: Any
    positions: Float32Array
    normals: Float32Array
    triangles: Int32Array
    attributes: dict[str, Any]  # by the names in _ATTRIBUTES
    lods: Sequence[tuple[float, Int32Array]] = ()


def array_mesh(surfaces: Sequence[MeshSurface]) -> Resource:
    return Resource("ArrayMesh", {"_surfaces": list(map(_packed, surfaces))})


def concave_shape(corners: Any) -> Resource:
    """Return a collision shape of counter-clockwise triangles, given as (n, 3, 3)."""
    return Resource("ConcavePolygonShape3D", {"data": corners[:, ::-1].reshape(-1, 3).astype("<f4")})


def image_texture(pixels: ByteArray) -> Resource:
    """Return a texture with mipmaps. Each RGBA channel is reduced alone, since alpha may be data."""
    levels, bands = [pixels.tobytes()], Image.fromarray(pixels).split()
    while max(bands[0].size) > 1:
        size = max(bands[0].width // 2, 1), max(bands[0].height // 2, 1)
        bands = tuple(band.resize(size, Image.Resampling.BOX) for band in bands)
        levels.append(np.dstack([np.asarray(band) for band in bands]).tobytes())
    data = {"width": pixels.shape[1], "height": len(pixels), "format": "RGBA8", "mipmaps": True}
    return Resource("ImageTexture", {"image": Resource("Image", {"data": data | {"data": b"".join(levels)}})})


def as_bytes(shares: Any) -> ByteArray:
    return np.round(np.clip(shares, 0, 1) * 255).astype(np.uint8)  # type: ignore[no-any-return]


def _packed(surface: MeshSurface) -> dict[str, Any]:
    positions, count = surface.positions.astype("<f4"), len(surface.positions)
    given = [
        (*_ATTRIBUTES[name], surface.attributes[name]) for name in _ATTRIBUTES if name in surface.attributes
    ]
    columns = [np.ascontiguousarray(values, kind).view(np.uint8) for _, kind, values in given]
    frames = np.full((count, 4), 65535, "<u2")
    frames[:, :2], frames[:, 3] = _octahedral(surface.normals), 49151  # no shader reads the tangent

    def indices(triangles: Int32Array) -> bytes:
        return triangles[:, ::-1].astype("<u2" if count <= 65536 else "<u4").tobytes()

    return {
        "format": _VERTEX | _NORMAL | _TANGENT | _INDEX | _VERSION | sum(bit for bit, _, _ in given),
        "primitive": _TRIANGLES,
        "vertex_data": positions.tobytes() + frames.tobytes(),
        "vertex_count": count,
        "attribute_data": np.hstack(columns).tobytes(),
        "aabb": Struct("AABB", (*positions.min(axis=0).tolist(), *np.ptp(positions, axis=0).tolist())),
        "index_data": indices(surface.triangles),
        "index_count": surface.triangles.size,
        "lods": [part for error, triangles in surface.lods for part in (float(error), indices(triangles))],
        "material": surface.material,
    }


def _octahedral(normals: Float32Array) -> Any:
    unit = normals / np.maximum(np.abs(normals).sum(axis=1, keepdims=True), 1e-9)
    folded = (1 - np.abs(unit[:, 1::-1])) * np.where(unit[:, :2] >= 0, 1, -1)
    return np.round((np.where(unit[:, 2:] >= 0, unit[:, :2], folded) * 0.5 + 0.5) * 65535)
