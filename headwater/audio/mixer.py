"""`hw.Mixer`, which gives what a listener hears."""

import math
from collections.abc import Hashable

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.audio import synthesis
from headwater.audio.emitters import Emitters
from headwater.audio.life import Life
from headwater.audio.soundscape import Soundscape
from headwater.audio.voices import Cue, Ears, Voices
from headwater.components.sound import Ambience
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import HeadwaterError, number
from headwater.world.geometry.view import View
from headwater.world.world import World

_LISTEN_EVERY = 0.08  # seconds, for water and wind
_FAINTEST = 1e-3


class Mixer:
    """Mixes a world's sounds for one listener: an entity, which hears the way that its camera looks."""

    rate = synthesis.RATE
    """Samples a second."""

    def __init__(self, world: World, listener: int) -> None:
        if not isinstance(world, World):
            raise HeadwaterError(f"a Mixer takes a World, not {world!r:.80}")
        self.listener, self.volume = listener, 1.0
        self._world, self._voices, self._life = world, Voices(), Life()
        self._emitters, self._soundscape = Emitters(world), Soundscape(world.terrain)
        self._gains, self._waited = dict[str, Float64Array](), math.inf

    def mix(self, seconds: float) -> Float32Array:
        """Return the next `seconds` as the world now stands, as rows of left and right from −1 to 1."""
        self._waited = math.inf
        self.listen(number("seconds", seconds, 0, 600))
        return self.render(round(seconds * self.rate))

    def listen(self, dt: float) -> None:
        """Catch up with the world, on its own thread."""
        world, transform = self._world, self._world.get(self.listener, Transform)
        camera, ambience = (
            world.try_get(self.listener, Camera) or Camera(height=0.0),
            world.resource(Ambience),
        )
        ears = Ears(np.add(transform.position, (0, camera.height, 0)), View.of(transform, camera).axes[0])
        if self._emitters.state is not world.state:
            self._emitters = Emitters(world)
        if self._soundscape.terrain.provider.waters != world.terrain.provider.waters:
            self._soundscape = Soundscape(world.terrain)
        self._waited += dt
        if self._waited >= _LISTEN_EVERY:
            self._gains, self._waited = self._soundscape.gains(ears), 0.0
        held: dict[Hashable, Cue] = self._emitters.cues(ears)
        for name, gains in self._gains.items():
            if (scaled := gains * _volume(ambience, name)).max() > _FAINTEST:
                held[name] = Cue(synthesis.loop(name), scaled, True, 1)
        self._voices.held = held
        birds = self._life.birds(world, ears.position, dt)
        steps = [] if world.paused else self._life.footsteps(world, self.listener, dt)
        for name, cues in (("birds", birds), ("footsteps", steps)):
            self._voices.fired.extend(cue._replace(gains=cue.gains * _volume(ambience, name)) for cue in cues)

    def render(self, count: int) -> Float32Array:
        """Return the next `count` samples. Any one thread may call it."""
        return self._voices.render(count, self.volume)


def _volume(ambience: Ambience, name: str) -> float:
    return number(f"Ambience.{name}", getattr(ambience, name), 0, 100)
