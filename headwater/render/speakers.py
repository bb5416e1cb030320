"""Play a `Mixer` through pyglet. With no audio device, nothing is mixed."""

from typing import Any

import numpy as np
from pyglet import media
from pyglet.media.codecs.base import AudioData, AudioFormat
from pyglet.media.drivers.base import AbstractAudioPlayer

from headwater.audio.mixer import Mixer
from headwater.world.world import World

_BUFFER_SECONDS = 0.17  # pyglet's own 0.9 would make every sound late


class _Stream(media.StreamingSource):  # type: ignore[misc]
    def __init__(self, mixer: Mixer) -> None:
        self.audio_format, self._mixer = AudioFormat(2, 16, mixer.rate), mixer

    def is_precise(self) -> bool:
        return True

    def get_audio_data(self, num_bytes: int, compensation_time: float = 0.0) -> Any:
        data = (32767 * self._mixer.render(max(num_bytes // 4, 1))).astype(np.int16).tobytes()
        return AudioData(data, len(data), 0.0, len(data) / 4 / self._mixer.rate, [])


class Speakers:
    def __init__(self, world: World) -> None:
        self._world = world
        self._mixer: Mixer | None = None
        self._player: Any = None
        driver = media.get_audio_driver()
        self._is_silent = driver is None or type(driver).__name__ == "SilentDriver"

    def update(self, listener: int, volume: float, dt: float) -> None:
        if self._is_silent:
            return
        mixer = self._mixer = self._mixer or Mixer(self._world, listener)
        mixer.listener, mixer.volume = listener, volume
        mixer.listen(dt)
        if self._player is None:
            self._player = player = media.Player()
            player.queue(_Stream(mixer))
            usual, AbstractAudioPlayer.audio_buffer_length = (
                AbstractAudioPlayer.audio_buffer_length,
                _BUFFER_SECONDS,
            )
            try:
                player.play()
            except Exception:  # each driver has errors of its own, for a device that has gone or is busy
                self._is_silent = True
            finally:
                AbstractAudioPlayer.audio_buffer_length = usual

    def close(self) -> None:
        if self._player:
            self._player.delete()
