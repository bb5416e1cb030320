"""NumPy arrays as a type, a shape and bytes."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError

_PLAIN = re.compile(r"[<>|](?:[biufcSU][0-9]{1,7}|[mM]8(?:\[[0-9]*[A-Za-z]{1,2}\])?)")


def pack_array(array: NDArray[Any]) -> list[Any]:
    return [
        _described(array.dtype),
        list(array.shape),
        array.astype(_dtype(_described(array.dtype))).tobytes(),
    ]


def unpack_array(packed: Any) -> NDArray[Any]:
    """A new array. Its size is that of its bytes, whatever its shape claims."""
    described, shape, data = packed
    dtype, shape = _dtype(described), [expect(side, int) for side in expect(shape, list)]
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != len(expect(data, bytes)):
        raise ValueError(f"an array of the shape {shape!r:.60} has {len(data)} bytes")
    return np.frombuffer(data, dtype).reshape(shape).copy()


def _described(dtype: np.dtype[Any]) -> Any:
    if dtype.names and dtype.fields:
        return [
            [name, _described(dtype[name].base), list(dtype[name].shape), *map(str, dtype.fields[name][2:])]
            for name in dtype.names
        ]
    if not _PLAIN.fullmatch(dtype.str):
        raise HeadwaterError(f"an array of {dtype} cannot be saved")
    return dtype.str


def _dtype(described: Any) -> np.dtype[Any]:
    if isinstance(described, list):
        fields = [(expect(name, str), part, shape, title) for name, part, shape, *title in described]
        return np.dtype(
            [((*title, name) if title else name, _dtype(p), tuple(s)) for name, p, s, title in fields]
        )
    if not _PLAIN.fullmatch(described):
        raise ValueError(f"an array has the type {described!r:.60}")
    return np.dtype(str(described))


def pack_smooth(values: Float64Array) -> bytes:
    """For numbers that change slowly: the differences of their bits, byte plane by byte plane."""
    steps = np.diff(np.ascontiguousarray(values, "<f8").view("<i8"), prepend=np.int64(0))
    return steps.astype("<i8").view(np.uint8).reshape(-1, 8).T.tobytes()


def unpack_smooth(data: bytes) -> Float64Array:
    planes = np.frombuffer(expect(data, bytes), np.uint8).reshape(8, -1)
    return np.cumsum(planes.T.copy().view("<i8").ravel(), dtype=np.int64).view(np.float64)


def expect(value: Any, *kinds: type) -> Any:
    """A part of a document, which is malformed unless that is exactly of one of `kinds`."""
    if type(value) not in kinds:
        raise ValueError(f"a {kinds[0].__name__} was expected, not {value!r:.60}")
    return value
