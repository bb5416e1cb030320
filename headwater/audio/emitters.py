"""The cues of entities' `Sound`s."""

from collections.abc import Hashable

import numpy as np

from headwater.arrays import Float32Array
from headwater.audio.synthesis import RATE
from headwater.audio.voices import Cue, Ears
from headwater.components.sound import Sound
from headwater.components.transform import Transform
from headwater.world.ecs.derived import Derived
from headwater.world.importers.sounds import decoded
from headwater.world.runtime.input_files import error_context
from headwater.world.world import World

MOST_VOICES = 32
_LATE = 0.6  # seconds; a sound that began longer ago is joined part of the way through


class Emitters:
    """The sounds of one state of a world. Each file is decoded when it is first heard."""

    def __init__(self, world: World) -> None:
        self.state, self._assets = world.state, world.registry.assets
        self._lengths = Derived(lambda sound: self._assets.sound(sound.file)[1:], 1, np.float64)
        self._samples: dict[tuple[str, bool], Float32Array] = {}
        self._playing: dict[
            int, tuple[Sound, str, float, object]
        ] = {}  # with its file and time, and its voice's key

    def cues(self, ears: Ears) -> dict[Hashable, Cue]:
        join, placed = self.state.entities.join(Sound), self.state.entities.join(Transform, Sound)
        before, self._playing, cues = self._playing, {}, dict[Hashable, Cue]()
        if not join.ids.size:
            return cues
        lengths, rows = self._lengths.update(join)[:, 0], join.ids.searchsorted(placed.ids)
        times, loops, gains = join.read(0, "time"), join.read(0, "loop"), np.ones((join.ids.size, 2))
        gaps, shares = ears.powers(placed.read(0, "position"))
        near = np.clip(1 - gaps / np.maximum(placed.read(1, "range"), 1e-9), 0, 1)
        gains[rows] = np.sqrt(2 * shares) * (near * near)[:, None]
        gains *= (join.read(0, "volume") * (lengths > 0) * (loops | (times < lengths + _LATE)))[:, None]
        loudness, is_placed = gains.max(axis=1), np.isin(join.ids, placed.ids)
        for n in np.argsort(-loudness, kind="stable")[
            : min(MOST_VOICES, np.count_nonzero(loudness > 0))
        ].tolist():
            sound: Sound = join.tables[0].components[entity := int(join.ids[n])]
            was, file, then, key = before.get(entity, (None, "", 0.0, None))
            key = key if was is sound and file == sound.file and then <= times[n] else object()
            self._playing[entity] = sound, sound.file, times[n], key
            start = int(times[n] * RATE) if times[n] > _LATE else 0
            cues[key] = Cue(self._decoded(sound.file, bool(is_placed[n])), gains[n], bool(loops[n]), start)
        return cues

    def _decoded(self, file: str, is_placed: bool) -> Float32Array:
        """A sound that has a place is one channel, so that it comes from there."""
        if (file, is_placed) not in self._samples:
            with error_context(self._assets.path_of(file)):
                samples = decoded(self._assets.sound(file)[0], RATE)
            self._samples[file, is_placed] = samples.mean(axis=0, keepdims=True) if is_placed else samples
        return self._samples[file, is_placed]
