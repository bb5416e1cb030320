"""A painted picture, as a field from 0 to 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array, Region
from headwater.errors import HeadwaterError
from headwater.world.runtime.kernels import kernel

IMAGE = "(image)"
"""The name of the node that an `image` field calls."""
CHANNELS = "r", "g", "b", "a"
FULL = 65_535


@dataclass(frozen=True, eq=False)
class Mask:
    levels: NDArray[np.uint16]  # [row, column], from the north-west, up to FULL; at least 2 × 2
    region: Region  # where its outermost samples lie. Half a sample beyond, it is 0.

    def __call__(self, x: Float64Array, z: Float64Array, bounds: Region | None = None) -> Float64Array:
        """Return the value at each point. Beyond `bounds`, it goes on as it is at their edge."""
        if bounds:
            x, z = x.clip(bounds[0], bounds[2]), z.clip(bounds[1], bounds[3])
        return _bilinear(self.levels, np.array(self.region, np.float64), x, z)


def key_of(options: Mapping[str, Any]) -> str:
    """Return the name under which a blueprint keeps the mask of an `image` field."""
    return " ".join(f"{options[key]}" for key in ("file", "channel", "region"))


def read_mask(masks: Mapping[str, Mask], bounds: Region, x: Any, z: Any, **options: Any) -> Float64Array:
    if not (mask := masks.get(key_of(options))):
        raise HeadwaterError(f"{options['file']} was not read when the world was made")
    return mask(x, z, bounds)


@kernel
def _bilinear(
    levels: NDArray[np.uint16], box: Float64Array, x: Float64Array, z: Float64Array
) -> Float64Array:
    out, last_row, last = np.zeros(x.size), levels.shape[0] - 1, levels.shape[1] - 1
    for n in range(out.size):
        u, v = (x[n] - box[0]) / (box[2] - box[0]) * last, (z[n] - box[1]) / (box[3] - box[1]) * last_row
        if -0.5 <= u <= last + 0.5 and -0.5 <= v <= last_row + 0.5:
            u, v = min(max(u, 0.0), last), min(max(v, 0.0), last_row)
            i, j = min(int(u), last - 1), min(int(v), last_row - 1)
            north = levels[j, i] * (1 - u + i) + levels[j, i + 1] * (u - i)
            south = levels[j + 1, i] * (1 - u + i) + levels[j + 1, i + 1] * (u - i)
            out[n] = (north * (1 - v + j) + south * (v - j)) / FULL
    return out
