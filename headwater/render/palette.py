"""Gather the bones of all that is animated in a frame."""

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Int64Array
from headwater.components.asset import Rig
from headwater.world.geometry.posing import bone_matrices


class Palette:
    """The bone matrices of one frame, as `model.glsl` reads them."""

    def __init__(self) -> None:
        self._parts, self.size = list[Float32Array](), 0

    def add(self, rig: Rig, states: Float64Array) -> Int64Array:
        """Pose a rig in each of some states, and return the first bone of each."""
        self._parts.append(bone_matrices(rig.skeleton, states).reshape(-1, 3, 4))
        first, self.size = self.size, self.size + len(self._parts[-1])
        return first + rig.skeleton.bones.size * np.arange(len(states))

    def matrices(self) -> Float32Array:
        return self._parts[0] if len(self._parts) == 1 else np.concatenate(self._parts)
