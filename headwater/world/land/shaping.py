"""Let a recipe's shapes change the terraced height."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, as_region
from headwater.errors import HeadwaterError, cause_of
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.water.segments import overlapping


class Shaper:
    def __init__(self, shapes: Sequence[Any]) -> None:
        self._shapes, self._bounds = shapes, np.zeros((len(shapes), 4))
        for index, shape in enumerate(shapes):
            try:
                self._bounds[index] = as_region(shape.bounds)
            except Exception as error:
                raise HeadwaterError(f"the bounds of {self._name(index)}: {cause_of(error)}") from error

    def apply(self, samples: Samples, height: Float64Array) -> None:
        """Each shape is given only the points within its bounds."""
        for index in overlapping(self._bounds, samples.region(0.0)).tolist() if self._shapes else ():
            (x, z), (x0, z0, x1, z1) = (
                sample_points(samples, 0).reshape(2, *height.shape),
                self._bounds[index],
            )
            inside = (x >= x0) & (x <= x1) & (z >= z0) & (z <= z1)
            try:
                if inside.any():
                    height[inside] = self._shapes[index].apply(x[inside], z[inside], height[inside])
            except Exception as error:
                raise HeadwaterError(f"{self._name(index)}: {cause_of(error)}") from error
            if not (np.abs(height) <= MAX_HEIGHT).all():
                raise HeadwaterError(f"{self._name(index)} gave a height that is not within ±{MAX_HEIGHT:g}")

    def _name(self, index: int) -> str:
        kind = type(self._shapes[index])
        return f"shapes[{index}] ({kind.__module__}.{kind.__name__})"
