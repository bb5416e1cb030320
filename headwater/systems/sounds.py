"""The `sounds` system. It checks each `Sound`'s file, and advances its `time`. It plays nothing."""

import numpy as np

from headwater.components.sound import Sound
from headwater.errors import HeadwaterError
from headwater.world.ecs.derived import Derived
from headwater.world.world import World


class SoundSystem:
    def __init__(self) -> None:
        self._lengths: Derived | None = None

    def __call__(self, world: World, dt: float) -> None:
        if not (join := world.state.entities.join(Sound)).ids.size:
            return
        assets = world.registry.assets
        self._lengths = self._lengths or Derived(lambda sound: assets.sound(sound.file)[1:], 1, np.float64)
        self._lengths.update(join)
        with join.arrays() as (ids, sounds):
            least = np.minimum(np.minimum(sounds.volume, sounds.range), sounds.time)
            if not (is_sound := (least >= 0) & np.isfinite(sounds.volume + sounds.time)).all():
                fault = "its volume, range and time must be finite and at least 0"
                raise HeadwaterError(f"the Sound of entity {ids[is_sound.argmin()]}: {fault}")
            sounds.time += dt
