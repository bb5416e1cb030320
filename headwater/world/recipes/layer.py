"""A plugin's own layer of ground."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from annotated_types import MinLen

from headwater.arrays import ByteArray, Float64Array
from headwater.components.surface import LAYERS
from headwater.world.fields.graph import as_field
from headwater.world.recipes.settings import Color, Formula, Table, validating

MOST_LAYERS = 24  # including the built-in ones


class Layer(Table):
    """Ground of a plain colour. It takes the share `weight`, a field from 0 to 1, of what would be grass.

    With no weight it lies only where it is painted.
    """

    name: Annotated[str, MinLen(1)]
    color: Color
    weight: Formula = as_field(0.0)

    def __init__(self, name: str, **settings: Any) -> None:
        with validating(Layer, f"layer {name!r}"):
            super().__init__(**{"name": name, **settings})


def apply_layers(layers: Sequence[Layer], weights: Float64Array, mix: ByteArray, tints: ByteArray) -> None:
    """Fill a column of `mix` for each of `layers`. They are drawn as grass is, so they colour `tints`."""
    color = tints[:, :3] * 1.0
    remaining = np.ones(len(mix))
    for column, (layer, weight) in enumerate(zip(layers, np.clip(weights, 0, 1), strict=True), len(LAYERS)):
        mix[:, column] = np.floor(mix[:, 0] * weight + 0.5)
        mix[:, 0] -= mix[:, column]
        color += (layer.color - tints[:, :3] * 1.0) * (remaining * weight)[:, None]
        remaining *= 1 - weight
    tints[:, :3] = np.floor(color + 0.5)
