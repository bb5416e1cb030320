"""A model from a file: a `Mesh` with its materials, and the rig that animates it."""

import functools
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from headwater.arrays import Float32Array, Float64Array, Int64Array
from headwater.components.mesh import Mesh

if TYPE_CHECKING:
    from PIL import Image

STEP, LINEAR, CUBIC = range(3)
"""How a channel of a clip interpolates."""
TRANSLATION, ROTATION, SCALE, POSE = 0, 3, 7, 10
"""Where each part begins in a node's pose, and the length of that."""


@dataclass(frozen=True, eq=False)
class Texture:
    """A picture, and how it is sampled. `wraps` are along u and v, as glTF and GL number them."""

    image: "Image.Image"  # RGBA
    wraps: tuple[int, int]
    is_sharp: bool  # its texels are not blended when they are magnified

    @functools.cached_property
    def has_holes(self) -> bool:
        return bool(self.image.getchannel("A").histogram()[0])

    @functools.cached_property
    def png(self) -> bytes:
        self.image.save(file := io.BytesIO(), "PNG", compress_level=3)
        return file.getvalue()


@dataclass(frozen=True, eq=False)
class Material:
    """What is drawn of a glTF material. Its base colour factor is in the vertices' `shades`."""

    name: str = ""
    base: Texture | None = None
    glow: Texture | None = None
    emission: tuple[float, float, float] = (0.0, 0.0, 0.0)  # linear
    alpha_mode: str = "OPAQUE"  # or "MASK" or "BLEND"
    cutoff: float = 0.5
    two_sided: bool = False
    unlit: bool = False


class Skeleton(NamedTuple):
    """A model's nodes, parents first, and the keys of all of its clips, as arrays for kernels."""

    parents: Int64Array  # −1 for a root
    rest: Float64Array  # (nodes, POSE)
    fixed: Float64Array  # (nodes, 3, 4): the matrix of a node that has one, which no clip moves
    has_matrix: Int64Array
    bones: Int64Array  # the node that moves each bone
    inverse_binds: Float64Array  # (bones, 3, 4)
    clips: Int64Array  # clip n has the channels clips[n] to clips[n + 1]
    channels: Int64Array  # rows of a node, a part of its pose, an interpolation, and a range of keys
    times: Float64Array
    values: Float64Array  # (keys, 3, 4): the tangent before, the value, and the tangent after


@dataclass(frozen=True, eq=False)
class Rig:
    """A skeleton with the names of its nodes and clips."""

    skeleton: Skeleton
    joints: Mapping[str, int]
    clips: Mapping[str, int]
    durations: Float64Array  # seconds


class Skin(NamedTuple):
    """The vertices as their bones take them."""

    positions: Float32Array
    normals: Float32Array
    bones: Int64Array  # (n, 4)
    weights: Float32Array


class Part(NamedTuple):
    """The triangles that have one material."""

    material: Material
    triangles: slice


class Asset(Mesh):
    """A model in its rest pose. Its `colors` are read from its textures, for uses that have none."""

    parts: tuple[Part, ...]
    shades: Float32Array  # (n, 4): each vertex's linear colour and alpha, which the texture multiplies
    uvs: Float32Array  # (n, 4): for the base texture, and for the emissive one
    rig: Rig
    skin: Skin | None  # None if it has no clips
    files: Mapping[str, bytes]  # what it was read from; the first is the glTF itself

    @property
    def is_opaque(self) -> bool:
        return all(part.material.alpha_mode == "OPAQUE" for part in self.parts)
