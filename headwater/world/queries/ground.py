"""What `Terrain.sample` returns."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array
from headwater.world.land.source import GroundSource
from headwater.world.queries.sampling import drop_points


class Ground:
    """The ground at some points. Each attribute has the points' shape, and is NaN where there is no ground.

    `height` is in metres. `normal` is that of the triangle there, with a last axis of three.
    The others are computed when first read.
    """

    def __init__(self, source: GroundSource, points: Float64Array, shape: tuple[int, ...]) -> None:
        self._land, self._points, self._shape = source.land, points, shape
        found = drop_points(source, points)
        self.height: Float64Array = self._shaped(found[:, 0])
        self.normal: Float64Array = found[:, 1:].reshape(*shape, 3)

    def __repr__(self) -> str:
        return f"Ground(height={self.height}, normal={self.normal})"

    @cached_property
    def slope(self) -> Float64Array:
        """Degrees from level."""
        return np.degrees(np.arccos(np.clip(self.normal[..., 1], -1, 1)))

    @cached_property
    def water_depth(self) -> Float64Array:
        """Metres of water over the ground; 0 on dry land."""
        return np.maximum(self._land.settings.sea_level - self.height, 0.0)

    def _shaped(self, values: NDArray[Any]) -> Any:
        return values.reshape(self._shape)[()]
