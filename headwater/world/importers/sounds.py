"""Read sound files, through libsndfile."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwater.arrays import Float32Array
from headwater.errors import HeadwaterError

MAX_SOUND_BYTES = 256 * 2**20
MAX_SECONDS = 600
MAX_SAMPLES = 2 * 48_000 * MAX_SECONDS


def seconds_of(data: bytes) -> float:
    """Return a sound's length, and check it against the limits. Nothing is decoded."""
    with _opened(data) as file:
        return float(file.frames / file.samplerate)


def decoded(data: bytes, rate: int) -> Float32Array:
    """Return a sound at `rate` samples a second, as (channels, samples), with one channel or two."""
    with _opened(data) as file:
        channels, own = file.read(dtype="float32", always_2d=True).T, file.samplerate
    if not channels.size or not np.isfinite(channels).all():
        raise HeadwaterError("it is damaged: its samples are missing, or are not numbers")
    channels = channels if len(channels) <= 2 else channels.mean(axis=0, keepdims=True)
    if own != rate:
        places = np.arange(max(channels.shape[1] * rate // own, 1)) * (own / rate)
        channels = [np.interp(places, np.arange(len(each)), each) for each in channels]
    return np.ascontiguousarray(channels, np.float32)


@contextlib.contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            if not file.frames:
                raise HeadwaterError("it has no samples")
            if file.frames > MAX_SECONDS * file.samplerate or file.frames * file.channels > MAX_SAMPLES:
                raise HeadwaterError(
                    f"it is over the limit of {MAX_SECONDS} seconds, or of {MAX_SAMPLES:,} samples"
                )
            yield file
    except soundfile.LibsndfileError as error:
        raise HeadwaterError(
            f"it is damaged, or is not WAV, Ogg, FLAC or MP3 ({error.error_string})"
        ) from None
