"""A glTF's materials and textures, and the colours that they give vertices."""

import io
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from headwater.arrays import Float64Array
from headwater.components.asset import Material, Texture
from headwater.errors import HeadwaterError
from headwater.world.importers.gltf.document import Document, extension
from headwater.world.importers.gltf.limits import MAX_TEXELS, MAX_TEXTURE_SIDE, Budget
from headwater.world.terrain.paint.palette import linear_light, srgb_of

_NEAREST, _REPEAT, _CLAMP_TO_EDGE, _MIRRORED_REPEAT = 9728, 10497, 33071, 33648
_PLAIN = Material(two_sided=True)
_PLAIN_GREY = 0.45

Attributes = Callable[[str], Any]


class Materials:
    """Reads each material and picture once, when a primitive first uses it."""

    def __init__(self, document: Document) -> None:
        self._document, self._texels = document, Budget(MAX_TEXELS, "texels in all of its textures")
        self._materials, self._images = dict[int, Material](), dict[int, Image.Image | None]()
        self._textures: dict[int, Texture | None] = {}

    def apply(self, primitive: Any, attribute: Attributes) -> tuple[Material, Float64Array, Float64Array]:
        """Return a primitive's material, and its vertices' `shades` and `uvs`."""
        count, colors = len(attribute("POSITION")), attribute("COLOR_0")
        shades, uvs = np.ones((count, 4)), np.zeros((count, 4))
        if colors is not None:
            shades[:, : colors.shape[1]] = colors
        if (index := primitive.get("material")) is None:
            shades[:, :3] *= _PLAIN_GREY if colors is None else 1.0
            return _PLAIN, shades.clip(0, 1), uvs
        given = self._document.item("materials", index)
        old, new = (
            extension(given, "KHR_materials_pbrSpecularGlossiness"),
            given.get("pbrMetallicRoughness", {}),
        )
        maps = old.get("diffuseTexture") or new.get("baseColorTexture"), given.get("emissiveTexture")
        shades *= old.get("diffuseFactor") or new.get("baseColorFactor", 1)
        for column, each in zip((0, 2), maps, strict=True):
            if each:
                uvs[:, column : column + 2] = _transformed_uvs(each, attribute)
        if index not in self._materials:
            self._materials[index] = self._material(
                given, *(each and self._texture(each["index"]) for each in maps)
            )
        return self._materials[index], shades.clip(0, 1), uvs

    def _material(self, given: Any, base: Texture | None, glow: Texture | None) -> Material:
        strength = extension(given, "KHR_materials_emissive_strength").get("emissiveStrength", 1)
        red, green, blue = (
            min(max(0.0, part * strength), 100.0) for part in given.get("emissiveFactor", (0, 0, 0))
        )
        if (mode := given.get("alphaMode", "OPAQUE")) not in ("OPAQUE", "MASK", "BLEND"):
            raise ValueError(f"a material's alphaMode is {mode!r}")
        cutoff, unlit = (
            min(max(0.0, given.get("alphaCutoff", 0.5)), 2.0),
            "KHR_materials_unlit" in given.get("extensions", ()),
        )
        name, two_sided = str(given.get("name", "")), bool(given.get("doubleSided"))
        return Material(name, base, glow, (red, green, blue), mode, cutoff, two_sided, unlit)

    def _texture(self, index: int) -> Texture | None:
        if index not in self._textures:
            given = self._document.item("textures", index)
            sampler = self._document.item("samplers", given["sampler"]) if "sampler" in given else {}
            wraps = sampler.get("wrapS", _REPEAT), sampler.get("wrapT", _REPEAT)
            if not {*wraps} <= {_REPEAT, _CLAMP_TO_EDGE, _MIRRORED_REPEAT}:
                raise ValueError(f"a sampler wraps by {wraps}")
            source = extension(given, "EXT_texture_webp").get("source", given.get("source"))
            if source not in self._images:
                self._images[source] = self._image(source)
            image = self._images[source]
            self._textures[index] = (
                Texture(image, wraps, sampler.get("magFilter") == _NEAREST) if image else None
            )
        return self._textures[index]

    def _image(self, index: int | None) -> Image.Image | None:
        """Decode a picture. One whose file is not there is skipped, since models often travel without."""
        if index is None:
            self._document.skipped.add("a texture that is not PNG, JPEG or WebP")
            return None
        given = self._document.item("images", index)
        data = None if "uri" in given else self._document.view(given["bufferView"])
        try:
            file = io.BytesIO(self._document.fetch(given["uri"]) if data is None else data)
        except HeadwaterError as error:
            self._document.skipped.add(f"a texture ({error!s:.120})")
            return None
        too_large = HeadwaterError(
            f"its image {index} is over the limit of {MAX_TEXTURE_SIDE:,} texels a side"
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                picture = Image.open(file, formats=("PNG", "JPEG", "WEBP"))
            if max(picture.size) > MAX_TEXTURE_SIDE:
                raise too_large
            self._texels.spend(math.prod(picture.size))
            return (picture.point(lambda n: n / 257) if picture.mode == "I;16" else picture).convert("RGBA")
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, SyntaxError):
            raise HeadwaterError(f"its image {index} is damaged, or is not PNG, JPEG or WebP") from None


def vertex_colors(material: Material, shades: Float64Array, uvs: Float64Array) -> Float64Array:
    """Return each vertex's sRGB colour, with that of the base texture under it."""
    linear = shades[:, :3]
    if texture := material.base:
        small = (
            texture.image.reduce(max(max(texture.image.size) // 512, 1))
            if material.alpha_mode != "OPAQUE"
            else texture.image
        )
        pixels, size = np.asarray(small), np.array(small.size)
        wrapped = np.column_stack([_wrapped(uvs[:, axis], texture.wraps[axis]) for axis in range(2)])
        column, row = np.minimum((wrapped * size).astype(int), size - 1).T
        texels = pixels[row, column] / 255
        if material.alpha_mode != "OPAQUE" and (solid := pixels[pixels[..., 3] > 127]).size:
            texels[texels[:, 3] < 0.5] = solid.mean(axis=0) / 255  # a leaf card's corners are clear
        linear = linear * linear_light(texels[:, :3])
    return srgb_of(linear)  # type: ignore[no-any-return]


def _transformed_uvs(texture: Any, attribute: Attributes) -> Any:
    transform = extension(texture, "KHR_texture_transform")
    if (uvs := attribute(f"TEXCOORD_{transform.get('texCoord', texture.get('texCoord', 0))}")) is None:
        return 0.0
    (u, v), angle = (uvs * transform.get("scale", 1)).T, transform.get("rotation", 0)
    sin, cos = round(math.sin(angle), 9), round(math.cos(angle), 9)  # their last bits differ by CPU
    moved = np.column_stack([u * cos + v * sin, v * cos - u * sin]) + transform.get("offset", 0)
    if not (np.abs(moved) < 1e9).all():
        raise ValueError("a texture's coordinates are out of range")
    return moved


def _wrapped(uvs: Float64Array, mode: int) -> Float64Array:
    if mode == _CLAMP_TO_EDGE:
        return np.clip(uvs, 0, 1)
    repeated = 1 - np.abs(uvs % 2 - 1) if mode == _MIRRORED_REPEAT else uvs % 1
    return np.where((uvs >= 0) & (uvs <= 1), uvs, repeated)
