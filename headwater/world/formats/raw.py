"""Heights from a file of bare samples."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.errors import HeadwaterError
from headwater.world.formats.raster import Raster, check_size

_TYPES = {8: "u1", 16: "u2", 32: "f4"}
_CLEARLY_SMOOTHER = 0.25


def read_raw(data: bytes, size: tuple[int, int] | None, bits: int | None, byte_order: str | None) -> Raster:
    (width, height), bits = _layout(len(data), size, bits)
    check_size(width, height)
    little, big = (np.frombuffer(data, order + _TYPES[bits]).reshape(height, width) for order in "<>")
    notes = []
    if not byte_order and bits > 8 and _roughness(big) < _CLEARLY_SMOOTHER * _roughness(little):
        byte_order = "big"
        notes.append('assuming byte_order = "big"')
    values = big if byte_order == "big" else little
    top = 2**bits - 1 if bits < 32 else 1 if 0 <= values.min() <= values.max() <= 1 else None
    return Raster(values, top, notes=tuple(notes))


def _layout(length: int, size: tuple[int, int] | None, bits: int | None) -> tuple[tuple[int, int], int]:
    """A square of 16 bits never has the length of a square of 8."""
    tried = []
    for depth in [bits] if bits else [16, 8]:
        side = max(round(math.sqrt(length * 8 / depth)), 2)
        width, height = size or (side, side)
        if (expected := width * height * depth // 8) == length:
            return (width, height), depth
        tried.append(f"{width} × {height} samples of {depth} bits would be {expected:,} bytes")
    advice = "Check size and bits" if size else "It is not a square: give size = [width, height]"
    raise HeadwaterError(f"it has {length:,} bytes, but {', and '.join(tried)}. {advice} under [heightmap].")


def _roughness(values: NDArray[Any]) -> float:
    with np.errstate(all="ignore"):
        some = values[:: max(len(values) // 64, 1)].astype(np.float64)
        rough = np.abs(np.diff(some, axis=1)).mean() / np.abs(some - np.median(some)).mean()
    return float(rough) if np.isfinite(rough) else math.inf
