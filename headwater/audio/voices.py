"""Sum the voices that are playing. One thread may say what plays while another renders it."""

import collections
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Float64Array

_RAMP = 2048  # samples over which a voice's gains change


class Ears(NamedTuple):
    """Where a listener is, and the unit vector towards its right."""

    position: Float64Array
    right: Float64Array

    def powers(self, places: Float64Array, size: float = 1.0) -> tuple[Float64Array, Float64Array]:
        """Return the distance to each place, and the shares of its power that go left and right."""
        away = places - self.position
        gaps = np.sqrt((away * away).sum(axis=1))
        side = 0.45 * (away * self.right).sum(axis=1) / np.maximum(gaps, size)
        return gaps, np.column_stack([0.5 - side, 0.5 + side])


class Cue(NamedTuple):
    """What a voice should play."""

    samples: Float32Array  # (channels, n)
    gains: Float64Array  # left and right
    loop: bool = False
    start: int = 0


@dataclass(slots=True)
class _Voice:
    cue: Cue
    cursor: int
    gains: Float64Array
    is_held: bool  # it plays only while `Voices.held` has it


class Voices:
    def __init__(self) -> None:
        self.held: dict[Hashable, Cue] = {}  # replace it whole
        self.fired = collections.deque[Cue](maxlen=16)  # each plays once, to its end
        self._playing: dict[Hashable, _Voice] = {}

    def render(self, count: int, volume: float) -> Float32Array:
        """Return the next samples, as rows of left and right, from −1 to 1."""
        held, out = self.held, np.zeros((2, count), np.float32)
        while self.fired:
            cue = self.fired.popleft()
            self._playing[object()] = _Voice(cue, 0, cue.gains, False)
        for key in held.keys() - self._playing.keys():
            cue = held[key]
            self._playing[key] = _Voice(cue, cue.start, cue.gains * (not cue.start), True)
        ramp = np.minimum(np.arange(1, count + 1, dtype=np.float32) / min(_RAMP, count), 1)
        for key, voice in list(self._playing.items()):
            is_wanted, (samples, gains, loop, _) = key in held or not voice.is_held, held.get(key, voice.cue)
            if loop:
                part = samples.take(np.arange(count) + voice.cursor % samples.shape[1], axis=1, mode="wrap")
            else:
                part = samples[:, voice.cursor : voice.cursor + count]
            change = (gains * is_wanted - voice.gains).astype(np.float32)[:, None]
            out[:, : part.shape[1]] += part * (
                voice.gains.astype(np.float32)[:, None] + change * ramp[: part.shape[1]]
            )
            voice.cursor, voice.gains = voice.cursor + count, gains
            if not is_wanted or (not voice.is_held and voice.cursor >= samples.shape[1]):
                del self._playing[key]
        out *= volume
        over = np.maximum(np.abs(out) - 0.8, 0)  # a soft limiter, which leaves all that is quieter alone
        return np.ascontiguousarray((out.clip(-0.8, 0.8) + np.sign(out) * 0.199 * np.tanh(over / 0.2)).T)
