"""Heights from a RAW file. Keys that the recipe leaves out are guessed from which reading is smoothest."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import ByteArray
from headwater.errors import HeadwaterError
from headwater.world.importers.raster import CROP, MAX_SAMPLES, Raster, check_size, float_top, without_voids

_TYPES = {8: "u1", 16: "u2", 32: "f4", 64: "f8"}
# One reading beats another if it is only this share as rough.
_SMOOTHER, _MUCH_SMOOTHER, _FAR_SMOOTHER = 0.7, 0.5, 0.25
_MAX_ROUGHNESS = 1.0  # the roughness above which samples are not land; that of white noise is 2
_MIN_SAMPLES = 256  # samples, below which smoothness tells nothing
_RUNS, _RUN_BYTES = 64, 4096  # the stretches of the file by which a sample's type is judged
_BAND = 2**19  # the samples by which a width is judged
_TALLEST, _WIDEST = 8, 64  # the most extreme ratios of the sides that are tried
_HIGHEST_LAND = 9000  # metres
_FLOAT_HEIGHTS = 1e-20, 1e12  # floats whose largest lies outside these are other bytes, misread

Size = tuple[int, int]


def read_raw(data: bytes, size: Size | None, bits: int | None, byte_order: str | None) -> Raster:
    """Read a file of bare samples. Those of 32 or 64 bits are floats."""
    runs = _runs(data)
    if size:
        depths = [bits] if bits else list(_TYPES)
        depth = next((each for each in depths if size[0] * size[1] * each == len(data) * 8), None)
    else:
        depths = [depth := bits or _likely_depth(len(data), runs)]
    if not depth or len(data) * 8 % depth or not data:
        raise _size_error(len(data), size, depths)
    if (count := len(data) * 8 // depth) > MAX_SAMPLES:
        raise HeadwaterError(f"it has {count:,} samples, and the limit is {MAX_SAMPLES:,} samples: {CROP}")
    assumed = [f"bits = {depth}"] * (not bits and depth > 16)
    if not byte_order and _is_big_endian(runs, depth):
        byte_order = "big"
        assumed.append('byte_order = "big"')
    samples = np.frombuffer(data, "<>"[byte_order == "big"] + _TYPES[depth])
    values, top = _decoded(samples, may_be_signed=not bits)
    if depth > 16 and values.any() and (np.abs(values) < np.finfo(values.dtype).tiny).all():
        raise HeadwaterError(
            "its samples are whole numbers, not floats: export it with 16 bits, or as floats"
        )
    if not size:
        if not (size := _likely_size(values)):
            raise _size_error(len(data), None, depths)
        if max(size) not in (min(size), 2 * min(size), 2 * min(size) - 1):
            raise HeadwaterError(
                f"it is not a square. It looks like size = {list(size)} and bits = {depth}: "
                "give its size and bits under [heightmap]."
            )
        assumed += [f"size = {list(size)}"] * (size[0] != size[1])
    check_size(*size)
    notes = (f"assuming {' and '.join(assumed)}",) if assumed else ()
    return Raster(values.reshape(size[::-1]), top, notes=notes)


def _size_error(length: int, size: Size | None, depths: list[int]) -> HeadwaterError:
    tried = []
    for depth in depths:
        width, height = size or (max(round(math.sqrt(length * 8 / depth)), 2),) * 2
        expected = width * height * depth // 8
        tried.append(f"{width} × {height} samples of {depth} bits would be {expected:,} bytes")
    advice = "Check size and bits" if size else "It is not a square: give size = [width, height]"
    return HeadwaterError(f"it has {length:,} bytes, but {', and '.join(tried)}. {advice} under [heightmap].")


def _square(count: int) -> Size | None:
    side = math.isqrt(count)
    return (side, side) if side * side == count else None


def _decoded(samples: NDArray[Any], may_be_signed: bool) -> tuple[NDArray[Any], float | None]:
    """Return the values and their `top`. 16 bits are signed metres if they look like a survey with voids."""
    if samples.dtype.kind == "f":
        values = without_voids(samples)
        return values, float_top(values)
    if may_be_signed and samples.itemsize == 2:
        values = without_voids(samples.view(samples.dtype.str.replace("u", "i")))
        land = values[~np.isnan(values)]
        if 0 < land.size < values.size and -_HIGHEST_LAND < land.min() < land.max() < _HIGHEST_LAND:
            return values, None
    return samples, 256**samples.itemsize - 1


def _runs(data: bytes) -> ByteArray:
    """Return stretches from all over a file, as rows. Each holds whole samples at any bit depth."""
    length = min(_RUN_BYTES, len(data) // 8 * 8)
    starts = np.linspace(0, len(data) - length, _RUNS).astype(np.int64) // 8 * 8
    return np.frombuffer(data, np.uint8)[starts[:, None] + np.arange(length)]  # type: ignore[no-any-return]


def _roughness(samples: NDArray[Any]) -> float:
    """Return the mean square of the step from a sample to the next, relative to their variance."""
    with warnings.catch_warnings(action="ignore"):
        values = _decoded(samples, may_be_signed=True)[0].astype(np.float64)
        largest = np.nanmax(np.abs(values), initial=0)
        rough = np.nanmean(np.diff(values) ** 2) / np.nanvar(values)
    is_plausible = np.isfinite(rough) and _FLOAT_HEIGHTS[0] < largest < _FLOAT_HEIGHTS[1]
    return float(rough) if is_plausible else math.inf


def _likely_depth(length: int, runs: ByteArray) -> int:
    """Guess the bit depth. Too few make the values alternate, and too many skip samples or give nonsense."""
    usual = 8 if length % 2 or _square(length) else 16
    if length < _MIN_SAMPLES:
        return usual
    roughness = {
        depth: min(_roughness(runs.view(order + kind)) for order in "<>")
        for depth, kind in _TYPES.items()
        if length * 8 % depth == 0
    }
    best = min(roughness, key=roughness.__getitem__)
    if best > usual:
        return best if roughness[best] < min(_FAR_SMOOTHER * roughness[usual], _MAX_ROUGHNESS) else usual
    # Sixteen bits whose two bytes are alike look smooth as eight too. But true bytes differ from the next
    # one often, though no more often than from the one after.
    to_next, to_second = (runs[:, :-2:2] != runs[:, 1:-1:2]).sum(), (runs[:, :-2:2] != runs[:, 2::2]).sum()
    is_even = 0.1 * to_second < to_next < 1.05 * to_second
    return best if is_even and roughness[best] < min(_SMOOTHER * roughness[usual], _MAX_ROUGHNESS) else usual


def _is_big_endian(runs: ByteArray, depth: int) -> bool:
    if depth == 8 or not runs.size:
        return False
    little, big = (runs.view(order + _TYPES[depth]) for order in "<>")
    rough_little, rough_big = _roughness(little), _roughness(big)
    if rough_big < _FAR_SMOOTHER * rough_little:
        return True
    if depth > 16 or rough_big >= _SMOOTHER * rough_little:
        return False
    # Whole metres use so few of sixteen bits that, swapped, they still look like land; but far steeper.
    steps = [np.abs(np.diff(each.astype(np.int32))).mean() for each in (little, big)]
    return bool(steps[1] < _FAR_SMOOTHER * steps[0])


def _likely_size(values: NDArray[Any]) -> Size | None:
    """Guess the size: square, unless another width is clearly smoother. Return None if none stands out."""
    count, square = values.size, _square(values.size)
    possible = range(math.isqrt(count // _TALLEST), min(math.isqrt(count * _WIDEST), count // 8) + 1)
    if count < _MIN_SAMPLES or len(widths := [width for width in possible if count % width == 0]) < 2:
        return square
    curvature = {width: _curvature(values.reshape(-1, width)) for width in widths}
    best, second, *_ = sorted(widths, key=curvature.__getitem__)
    limit = _MUCH_SMOOTHER * curvature[square[0]] if square else curvature[second]
    return (best, count // best) if curvature[best] < limit else square


def _curvature(grid: NDArray[Any]) -> float:
    """Return the mean square of the second differences on both axes, in a band of rows round the middle."""
    spare = max(len(grid) - _BAND // grid.shape[1], 0) // 2
    band = grid[spare : len(grid) - spare].astype(np.float64)
    with warnings.catch_warnings(action="ignore"):
        bend = sum(np.nanmean(np.diff(band, 2, axis) ** 2) for axis in (0, 1))
    return float(bend) if np.isfinite(bend) else math.inf
