"""Array types, and the conversion of users' coordinates to them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headwater.errors import HeadwaterError

BoolArray: TypeAlias = NDArray[np.bool_]
ByteArray: TypeAlias = NDArray[np.uint8]
Int32Array: TypeAlias = NDArray[np.int32]
Int64Array: TypeAlias = NDArray[np.int64]
UInt32Array: TypeAlias = NDArray[np.uint32]
Float32Array: TypeAlias = NDArray[np.float32]
Float64Array: TypeAlias = NDArray[np.float64]

Region: TypeAlias = tuple[float, float, float, float]
"""A rectangle of ground: (x0, z0, x1, z1) in metres."""

MAX_COORDINATE = 1e9
"""The largest coordinate, in metres. Beyond it float64 no longer resolves a tenth of a micrometre."""


def coordinates(name: str, values: ArrayLike) -> Float64Array:
    """Return `values` as float64, checked to be finite and within `MAX_COORDINATE`."""
    try:
        given = np.asarray(values)
        if given.dtype.kind not in "iuf":
            raise TypeError
    except (TypeError, ValueError):
        raise HeadwaterError(f"{name} must be numbers, not {values!r:.80}") from None
    array = given.astype(np.float64, copy=False)
    if not (array.min(initial=0) >= -MAX_COORDINATE and array.max(initial=0) <= MAX_COORDINATE):
        index = np.argwhere(~(np.abs(array) <= MAX_COORDINATE))[0].tolist()
        bad = array[tuple(index)]
        raise HeadwaterError(
            f"{name}{index or ''} is {'NaN' if np.isnan(bad) else bad}: "
            f"coordinates must be finite and within {MAX_COORDINATE:g} of the origin"
        )
    return array


def vector(name: str, values: ArrayLike, size: int) -> Float64Array:
    """Return a new array of exactly `size` finite numbers."""
    array = coordinates(name, values)
    if array.shape != (size,):
        raise HeadwaterError(f"{name} must be {size} numbers, not {values!r:.80}")
    return array.copy()


def as_xz_rows(name: str, values: ArrayLike) -> Float64Array:
    """Return rows of (x, z), from one or more (x, z) or (x, y, z)."""
    array = np.atleast_2d(coordinates(name, values))
    if array.ndim != 2 or not len(array) or array.shape[1] not in (2, 3):
        raise HeadwaterError(f"{name} must be one or more of (x, z) or (x, y, z), not {values!r:.80}")
    return array[:, [0, -1]].copy(order="C")


def as_xz(name: str, values: ArrayLike) -> Float64Array:
    """Return (x, z), from either (x, z) or (x, y, z)."""
    array = coordinates(name, values)
    if array.shape not in ((2,), (3,)):
        raise HeadwaterError(f"{name} must be (x, z) or (x, y, z), not {values!r:.80}")
    return array[[0, -1]]


def broadcast_args(**named: ArrayLike) -> tuple[list[Float64Array], tuple[int, ...]]:
    """Return the arguments as checked coordinates, and the shape that they broadcast to."""
    arrays = [coordinates(name, values) for name, values in named.items()]
    try:
        return arrays, np.broadcast(*arrays).shape
    except ValueError:
        shapes = ", ".join(f"{name} is {array.shape}" for name, array in zip(named, arrays, strict=True))
        raise HeadwaterError(f"the shapes do not match: {shapes}") from None


def stack_args(**named: ArrayLike) -> tuple[Float64Array, tuple[int, ...]]:
    """Return the checked arguments, broadcast and flattened into a row each, and their common shape."""
    arrays, shape = broadcast_args(**named)
    rows = np.empty((len(arrays), *shape))
    for row, array in enumerate(arrays):
        rows[row] = array
    return rows.reshape(len(arrays), -1), shape


def as_region(values: ArrayLike) -> Region:
    """Return `values` as a region, checked to have some area."""
    x0, z0, x1, z1 = vector("region", values, 4).tolist()
    if x1 <= x0 or z1 <= z0:
        raise HeadwaterError(
            f"the region ({x0:g}, {z0:g}, {x1:g}, {z1:g}) is empty or reversed: "
            "write it as (x0, z0, x1, z1) with x0 < x1 and z0 < z1"
        )
    return x0, z0, x1, z1
