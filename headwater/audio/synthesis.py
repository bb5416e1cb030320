"""The world's own sounds, made from noise and sine waves. The noises are periodic, so that they loop."""

import functools
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.world.runtime.seeds import derive

RATE = 48_000
_LOOP = 2**19  # samples, which is 11 seconds
_LEVEL = 0.2  # the root mean square of a loop


class Song(NamedTuple):
    """A kind of bird."""

    pitch: float  # Hz
    notes: int
    note_seconds: float
    sweep: float  # octaves that a note glides
    wander: float  # octaves between notes
    trill: float = 0.0  # Hz


SONGS = {
    "lark": Song(4300, 14, 0.07, 0.35, 0.3),
    "blackbird": Song(2200, 6, 0.17, 0.25, 0.4),
    "wren": Song(5200, 18, 0.045, -0.4, 0.12),
    "tit": Song(4000, 6, 0.13, -0.3, 0.02),
    "dove": Song(520, 4, 0.36, -0.08, 0.06),
    "warbler": Song(3200, 10, 0.09, -0.2, 0.25, 60),
    "gull": Song(1300, 4, 0.3, -0.45, 0.05, 32),
    "chough": Song(2600, 2, 0.28, -0.7, 0.05, 45),
    "owl": Song(420, 3, 0.45, -0.05, 0.03),
}
_STEPS = {  # the band of the crunch in Hz, its length in seconds, how grainy it is, and the thud's share
    "grass": ((900, 5000), 0.09, 0.5, 0.5),
    "earth": ((250, 1500), 0.05, 0.4, 1.0),
    "path": ((700, 4500), 0.06, 0.9, 0.8),
    "rock": ((1200, 6000), 0.022, 0.3, 0.9),
    "sand": ((1500, 7000), 0.12, 0.2, 0.25),
    "snow": ((400, 2600), 0.13, 1.0, 0.3),
    "floor": ((180, 900), 0.03, 0.0, 1.6),
    "water": ((500, 4000), 0.17, 0.7, 0.1),
}


def _noise(random: np.random.Generator, low: float, high: float, count: int = _LOOP) -> Float64Array:
    """Return pink noise between two frequencies, with a root mean square of 1."""
    hertz = np.maximum(np.fft.rfftfreq(count, 1 / RATE), 1e-3)
    gains = 1 / np.sqrt(hertz * (1 + (low / hertz) ** 4) * (1 + (hertz / high) ** 4))
    noise = np.fft.irfft(
        gains * (random.normal(size=hertz.size) + 1j * random.normal(size=hertz.size)), count
    )
    return noise / noise.std()  # type: ignore[no-any-return]


def _wavering(random: np.random.Generator, turns: int, count: int = _LOOP) -> Float64Array:
    """Return a loop of values round 0 that takes about so many turns."""
    knots = np.linspace(0, count, turns, endpoint=False)
    return np.interp(np.arange(count), knots, random.normal(size=turns), period=count)


def _bubbles(random: np.random.Generator, count: int) -> Float64Array:
    """Return a loop of bubbles. Each rings at its own pitch, which rises as it dies away (Minnaert)."""
    out, times = np.zeros(_LOOP + 2400), np.arange(2400) / RATE
    for start, octave, size in zip(
        random.integers(0, _LOOP, count), random.uniform(0, 2.6, count), random.random(count), strict=True
    ):
        pitch = 420 * 2**octave
        ring = np.sin(2 * np.pi * pitch * times * (1 + 6 * times)) * np.exp(-times * (70 + pitch / 14))
        out[start : start + times.size] += ring * size**3 * np.minimum(times * 2000, 1)
    out[: times.size] += out[_LOOP:]
    return out[:_LOOP] / out.std()  # type: ignore[no-any-return]


@functools.cache
def loop(name: str) -> Float32Array:
    """Return "rivers", "falls", "surf" or "wind", as two channels."""
    random, phase = np.random.default_rng(derive(0, name)), np.arange(_LOOP) / _LOOP
    if name == "rivers":
        sound = _noise(random, 400, 3500) * (1 + 0.25 * _wavering(random, 120)) + 0.9 * _bubbles(random, 1400)
    elif name == "falls":
        sound = _noise(random, 45, 1100) + 0.45 * _noise(random, 900, 7000) * (
            1 + 0.12 * _wavering(random, 200)
        )
    elif name == "surf":
        swell, wash = (np.maximum(np.sin(np.pi * (2 * phase - lag)) ** 2, 0) for lag in (0, 0.14))
        swell *= 0.8 + 0.2 * np.cos(2 * np.pi * phase)
        sound = _noise(random, 50, 600) * (0.25 + swell**3) + 0.6 * _noise(random, 900, 6000) * (
            0.08 + wash**2
        )
    else:
        gust = np.exp(0.45 * _wavering(random, 7))
        sound = _noise(random, 70, 380) * gust + 0.3 * _noise(random, 550, 900) * gust**2
    sound *= _LEVEL / sound.std()
    # The two ears hear it a little apart, so that it is wide. Surf and gusts still come at once.
    return np.array([sound, np.roll(sound, 1500)], np.float32)


@functools.lru_cache(64)
def birdsong(name: str, variant: int) -> Float32Array:
    song, random, notes = SONGS[name], np.random.default_rng(derive(variant, name)), []
    for _ in range(max(round(song.notes * random.uniform(0.6, 1.2)), 1)):
        along = np.linspace(0, 1, int(song.note_seconds * random.uniform(0.7, 1.3) * RATE))
        octaves = random.normal(0, song.wander) + song.sweep * random.uniform(0.3, 1.5) * (along - 0.5)
        octaves += 0.05 * np.sin(2 * np.pi * song.trill * song.note_seconds * along)
        angle = np.cumsum(2 * np.pi * song.pitch * 2**octaves / RATE)
        notes += [
            (np.sin(angle) + 0.15 * np.sin(2 * angle)) * np.sin(np.pi * along) ** 2,
            np.zeros(along.size // 3),
        ]
    return (0.5 * np.concatenate(notes)[None]).astype(np.float32)


@functools.lru_cache(64)
def footstep(ground: str, variant: int) -> Float32Array:
    """Return a step on a ground layer, a "floor" or "water". A plugin's layer sounds like earth."""
    (band, seconds, grain, thud), times = _STEPS.get(ground, _STEPS["earth"]), np.arange(2**14) / RATE
    random = np.random.default_rng(derive(variant, ground))
    grains = np.exp(grain * _wavering(random, 160, times.size))
    crunch = (
        _noise(random, *band, times.size)
        * grains
        / grains.mean()
        * times
        / seconds
        * np.exp(1 - 3 * times / seconds)
    )
    beat = thud * np.sin(2 * np.pi * random.uniform(75, 95) * times) * np.exp(-45 * times)
    sound = (0.8 * crunch + beat) * np.linspace(1, 0, times.size)
    return np.array([0.5 / np.abs(sound).max() * sound], np.float32)
