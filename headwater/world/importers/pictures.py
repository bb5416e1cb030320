"""Heights from a picture. Gamma, colour profiles and alpha are ignored."""

import io
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from headwater.errors import HeadwaterError
from headwater.world.importers.raster import MAX_SAMPLES, Raster, check_size, without_voids

_DEPTH, _COLOR_TYPE = 24, 25  # bytes of a PNG file
_GREY, _RGB, _GREY_AND_ALPHA = 0, 2, 4
_HIGHEST_RED = 2  # of Terrain-RGB, on Earth


def read_picture(data: bytes, encoding: str | None) -> Raster:
    try:
        image = _opened(data)
        check_size(*image.size)
        depth, color_type = (data[_DEPTH], data[_COLOR_TYPE]) if image.format == "PNG" else (8, None)
        if depth == 16:
            pixels = _sixteen_bits(data, color_type)
        else:
            pixels = np.asarray(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB"))
    except HeadwaterError:
        raise
    except Image.DecompressionBombError:
        raise HeadwaterError(f"it is over the limit of {MAX_SAMPLES:,} samples") from None
    except UnidentifiedImageError:
        raise HeadwaterError("it is not a PNG or JPEG picture") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise HeadwaterError(f"the picture is damaged: {error}") from None
    top = 2**depth - 1 if depth == 16 or color_type == _GREY else 255
    return raster_of_pixels(pixels // (255 // top) if top < 255 else pixels, top, encoding)


def raster_of_pixels(
    pixels: NDArray[Any], top: float | None, encoding: str | None, colors_are_heights: bool = True
) -> Raster:
    """Decode grey or RGB pixels. Without `colors_are_heights`, colour is refused unless `encoding` is set."""
    red, others = pixels[..., :1], pixels[..., 1:]
    colored = pixels.ndim == 3 and ((others < red) | (others > red)).any()
    looks_encoded = not encoding and colored and top == 255 and red.max() <= _HIGHEST_RED
    if encoding == "terrain-rgb" or looks_encoded:
        if pixels.ndim != 3 or top != 255:
            raise HeadwaterError("Terrain-RGB has 8 bits each of red, green and blue, and this does not")
        tenths = pixels.astype(np.int32) @ np.array([65536, 256, 1], np.int32) - 100_000
        notes = () if encoding else ("it is read as Terrain-RGB",)
        return Raster(without_voids(tenths / 10), None, height_unit=1.0, notes=notes)
    if not colored:
        return Raster(pixels[..., 0] if pixels.ndim == 3 else pixels, top)
    if not (encoding or colors_are_heights):
        raise HeadwaterError(
            "it is a map or a photograph in colour, which holds no heights: use the elevation data, "
            'or give encoding = "grey" under [heightmap] to take its brightness'
        )
    brightness = sum(pixels[..., n] * np.int32(share) for n, share in enumerate((299, 587, 114))) / 1000
    notes = () if encoding else ("it is in colour, so its brightness is used",)
    values = np.asarray(brightness if pixels.dtype.kind == "f" else np.round(brightness))
    return Raster(values, top, notes=notes)


def _opened(data: bytes) -> Image.Image:
    with warnings.catch_warnings(action="ignore"):
        return Image.open(io.BytesIO(data), formats=("PNG", "JPEG"))


def _sixteen_bits(data: bytes, color_type: int | None) -> Any:
    """Decode a 16-bit PNG. Pillow keeps 16 bits only of plain grey, so others are read a byte at a time."""

    def unpacked(layout: str) -> NDArray[Any]:
        image: Any = _opened(data)
        image.tile = [tile._replace(args=layout) for tile in image.tile]
        return np.asarray(image).astype(np.uint16)

    if color_type == _GREY:
        return np.asarray(_opened(data))
    if color_type == _GREY_AND_ALPHA:
        parts = unpacked("RGBA")
        return parts[..., 0] << 8 | parts[..., 1]
    mode = "RGB" if color_type == _RGB else "RGBA"
    return (unpacked(f"{mode};16B") << 8 | unpacked(f"{mode};16L"))[..., :3]
