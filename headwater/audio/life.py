"""The sounds that come now and then: birds, and the listener's own footsteps."""

import math

import numpy as np

from headwater.arrays import Float64Array
from headwater.audio import synthesis
from headwater.audio.voices import Cue
from headwater.components.daylight import TimeOfDay
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.queries.ground import biomes_at
from headwater.world.terrain.stages.shapes import BroadHeight
from headwater.world.world import World

_WOODLAND = 0.5, ("blackbird", "wren", "tit", "dove")
_BIRDS = {  # songs a second by day, and who sings them
    "meadow": (0.3, ("lark", "blackbird", "tit")),
    "forest": _WOODLAND,
    "autumn": _WOODLAND,
    "conifer": (0.3, ("tit", "wren")),
    "wetland": (0.45, ("warbler", "gull")),
    "beach": (0.2, ("gull",)),
    "dunes": (0.2, ("gull",)),
    "steppe": (0.12, ("lark",)),
    "alpine": (0.05, ("chough",)),
    "tundra": (0.03, ("chough",)),
    "scree": (0.03, ("chough",)),
    "desert": (0.0, ()),
    "snowfield": (0.0, ()),
}
_ELSEWHERE = 0.2, ("warbler", "lark", "tit")
_OWLS, _MOST_SONGS = 0.06, 0.75  # the share of songs that are left at night; songs a second
_ABOVE_BIRDS = 90.0  # metres over the land
_VARIANTS = 5


class Life:
    def __init__(self) -> None:
        self._random, self._walked, self._was_aloft = np.random.default_rng(0), 0.0, False

    def birds(self, world: World, place: Float64Array, dt: float) -> list[Cue]:
        cues, random = [], self._random
        for _ in range(random.poisson(_MOST_SONGS * dt)):  # each is then kept with the biome's own chance
            provider, point, hour = (
                world.terrain.provider,
                place[::2, None].copy(),
                world.resource(TimeOfDay).hour % 24,
            )
            rate, names = _BIRDS.get(
                biomes_at(provider, point, provider.parts[Climate].read(point))[0], _ELSEWHERE
            )
            rate, names = (
                (rate * (1.5 if hour < 8 else 1), names) if 5 < hour < 19 else (rate * _OWLS, ("owl",))
            )
            land = provider.parts[BroadHeight].at(point)[0]
            if (
                random.random() < rate / _MOST_SONGS
                and land > provider.sea_level - 5
                and abs(place[1] - land) < _ABOVE_BIRDS
            ):
                side, song = (
                    random.uniform(0.05, 0.95),
                    synthesis.birdsong(random.choice(names), random.integers(_VARIANTS)),
                )
                cues.append(Cue(song, np.sqrt([side, 1 - side]) * random.uniform(0.05, 0.22)))
        return cues

    def footsteps(self, world: World, entity: int, dt: float) -> list[Cue]:
        if (walker := world.try_get(entity, Walker)) is None or walker.fly:
            return []
        speed, is_down = math.hypot(*walker.velocity[::2]), walker.grounded or walker.swimming
        has_landed, self._was_aloft = self._was_aloft and is_down, not is_down and walker.velocity[1] < -3
        self._walked += speed * dt * is_down
        if not has_landed and self._walked < 0.6 + 0.22 * speed + walker.swimming:
            return []
        self._walked, (x, y, z) = 0.0, world.get(entity, Transform).position.tolist()
        ground = world.terrain.sample(x, z, y + 0.1)
        kind = (
            "water" if ground.water_level > y else str(ground.layer) if y - ground.height < 0.1 else "floor"
        )
        loudness = 0.4 if has_landed else min(0.1 + 0.025 * speed, 0.3)
        return [Cue(synthesis.footstep(kind, self._random.integers(_VARIANTS)), np.full(2, loudness))]
