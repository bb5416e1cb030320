"""Heights from a picture. Gamma and colour profiles are ignored, and so is alpha, except in a mask."""

import contextlib
import io
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from headwater.errors import HeadwaterError
from headwater.world.importers.raster import MAX_BYTES, MAX_SAMPLES, Raster, check_size, without_voids
from headwater.world.runtime.input_files import open_binary, read_bytes

TERRARIUM = "terrarium"
LUMA = 299, 587, 114  # the thousandths of red, green and blue in brightness
_NAMES = {"terrain-rgb": "Terrain-RGB", TERRARIUM: "Terrarium"}
_TERRARIUM_REDS = 84, 162  # from the deepest trench to the highest peak
_DEPTH, _COLOR_TYPE = 24, 25  # bytes of a PNG file
_GREY, _RGB, _GREY_AND_ALPHA = 0, 2, 4
_HIGHEST_RED = 2  # of Terrain-RGB, on Earth


def picture_size(path: Path) -> tuple[int, int]:
    """Return a picture's width and height, however large. Nothing is decoded."""
    with open_binary(path) as file:
        header = file.read(_DEPTH)
    if header.startswith(b"\x89PNG") and len(header) == _DEPTH:
        return struct.unpack(">II", header[-8:])
    with _errors():
        return _opened(read_bytes(path, MAX_BYTES)).size


def picture_channels(data: bytes) -> tuple[NDArray[Any], int]:
    """Return grey or RGB pixels, with alpha if it has any, as [row, column, channel]; and their top value."""
    with _errors():
        image = _opened(data)
        check_size(*image.size)
        depth, color_type = (data[_DEPTH], data[_COLOR_TYPE]) if image.format == "PNG" else (8, None)
        if depth == 16:
            pixels = _sixteen_bits(data, color_type)
        else:
            mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
            pixels = np.asarray(image.convert(mode + "A" * image.has_transparency_data))
    top = 2**depth - 1 if depth == 16 or color_type == _GREY else 255
    return np.atleast_3d(pixels // (255 // top) if top < 255 else pixels), top


def read_picture(data: bytes, encoding: str | None) -> Raster:
    pixels, top = picture_channels(data)
    return raster_of_pixels(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0], top, encoding)


@contextlib.contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except HeadwaterError:
        raise
    except Image.DecompressionBombError:
        raise HeadwaterError(
            f"it is over the limit of {MAX_SAMPLES:,} samples: export it as a TIFF"
        ) from None
    except UnidentifiedImageError:
        raise HeadwaterError("it is not a PNG, JPEG or WebP picture") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise HeadwaterError(f"the picture is damaged: {error}") from None


def raster_of_pixels(
    pixels: NDArray[Any], top: float | None, encoding: str | None, colors_are_heights: bool = True
) -> Raster:
    """Decode grey or RGB pixels. Without `colors_are_heights`, colour is refused unless `encoding` is set."""
    red, others = pixels[..., :1], pixels[..., 1:]
    colored = pixels.ndim == 3 and ((others < red) | (others > red)).any()
    found = _likely_encoding(pixels) if not encoding and colored and top == 255 else encoding
    if found in _NAMES:
        if pixels.ndim != 3 or top != 255:
            raise HeadwaterError(f"{_NAMES[found]} has 8 bits each of red, green and blue, and this does not")
        code = pixels.astype(np.int32) @ np.array([65536, 256, 1], np.int32)
        metres = code / 256 - 32_768 if found == TERRARIUM else (code - 100_000) / 10
        said = () if encoding else (f"it is read as {_NAMES[found]}",)
        return Raster(without_voids(metres), None, height_unit=1.0, notes=said, encoding=found)
    if not colored:
        return Raster(pixels[..., 0] if pixels.ndim == 3 else pixels, top)
    if not (encoding or colors_are_heights):
        raise HeadwaterError(
            "it is a map or a photograph in colour, which holds no heights: use the elevation data, "
            'or give encoding = "grey" under [heightmap] to take its brightness'
        )
    brightness = sum(pixels[..., n] * np.int32(share) for n, share in enumerate(LUMA)) / 1000
    notes = () if encoding else ("it is in colour, so its brightness is used",)
    values = np.asarray(brightness if pixels.dtype.kind == "f" else np.round(brightness))
    return Raster(values, top, notes=notes)


def _likely_encoding(pixels: NDArray[Any]) -> str | None:
    """Return how a picture in colour holds heights, if it does. In Terrarium, green carries into red."""
    red = pixels[..., 0]
    if red.max() <= _HIGHEST_RED:
        return "terrain-rgb"
    if not _TERRARIUM_REDS[0] <= red.min() <= red.max() <= _TERRARIUM_REDS[1]:
        return None
    part = pixels[:1024, :1024, :2].astype(np.int16)
    steps = np.concatenate([np.diff(part, axis=axis).reshape(-1, 2) for axis in (0, 1)])
    if not len(carries := steps[steps[:, 0] != 0]):
        return TERRARIUM if red.min() >= 127 and np.ptp(part[..., 1]) else None
    return TERRARIUM if (np.sign(carries[:, 0]) * carries[:, 1] < -32).mean() > 0.75 else None


def _opened(data: bytes) -> Image.Image:
    with warnings.catch_warnings(action="ignore"):
        return Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))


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
        return parts[..., ::2] << 8 | parts[..., 1::2]
    mode = "RGB" if color_type == _RGB else "RGBA"
    return unpacked(f"{mode};16B") << 8 | unpacked(f"{mode};16L")
