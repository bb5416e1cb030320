"""Serialise NumPy arrays as a dtype, a shape and bytes."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError

_SIMPLE_DTYPE = re.compile(r"[<>|](?:[biufcSU][0-9]{1,7}|[mM]8(?:\[[0-9]*[A-Za-z]{1,2}\])?)")


def pack_array(array: NDArray[Any]) -> list[Any]:
    spec = _dtype_spec(array.dtype)
    return [spec, list(array.shape), array.astype(_parse_dtype(spec)).tobytes()]


def unpack_array(packed: Any) -> NDArray[Any]:
    """Return a new array from `pack_array`'s output. Its shape must agree with its number of bytes."""
    spec, shape, data = packed
    dtype, shape = _parse_dtype(spec), [expect(side, int) for side in expect(shape, list)]
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != len(expect(data, bytes)):
        raise ValueError(f"an array of the shape {shape!r:.60} has {len(data)} bytes")
    return np.frombuffer(data, dtype).reshape(shape).copy()


def _dtype_spec(dtype: np.dtype[Any]) -> Any:
    if dtype.names and dtype.fields:
        fields = ((name, dtype[name], dtype.fields[name][2:]) for name in dtype.names)
        return [[name, _dtype_spec(f.base), list(f.shape), *map(str, title)] for name, f, title in fields]
    if not _SIMPLE_DTYPE.fullmatch(dtype.str):
        raise HeadwaterError(f"an array of {dtype} cannot be saved")
    return dtype.str


def _parse_dtype(spec: Any) -> np.dtype[Any]:
    if isinstance(spec, list):
        fields = [(expect(name, str), part, shape, title) for name, part, shape, *title in spec]
        keyed = [((*title, name) if title else name, part, shape) for name, part, shape, title in fields]
        return np.dtype([(key, _parse_dtype(part), tuple(shape)) for key, part, shape in keyed])
    if not _SIMPLE_DTYPE.fullmatch(spec):
        raise ValueError(f"an array has the type {spec!r:.60}")
    return np.dtype(str(spec))


def pack_smooth(values: Float64Array) -> bytes:
    """Encode slowly changing floats to compress well: delta-coded bits, split into byte planes."""
    deltas = np.diff(np.ascontiguousarray(values, "<f8").view("<i8"), prepend=np.int64(0))
    return deltas.astype("<i8").view(np.uint8).reshape(-1, 8).T.tobytes()


def unpack_smooth(data: bytes) -> Float64Array:
    planes = np.frombuffer(expect(data, bytes), np.uint8).reshape(8, -1)
    return np.cumsum(planes.T.copy().view("<i8").ravel(), dtype=np.int64).view(np.float64)


def expect(value: Any, *kinds: type) -> Any:
    """Return a value from a document, or raise a `ValueError` unless its exact type is one of `kinds`."""
    if type(value) not in kinds:
        raise ValueError(f"a {kinds[0].__name__} was expected, not {value!r:.60}")
    return value
