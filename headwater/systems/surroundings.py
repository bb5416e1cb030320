"""The `surroundings` system. It reads walkers, and emits `WaterEntered`, `WaterLeft` and `BiomeChanged`."""

import math
from dataclasses import dataclass, field

from headwater.components.events import BiomeChanged, WaterEntered, WaterLeft
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.terrain.queries.sampling import water_level_at
from headwater.world.world import World

_WATER_STRIDE, _BIOME_STRIDE = 0.2, 2.0  # metres that a walker moves before each is checked again
_HYSTERESIS = 0.02  # metres from the water's surface within which nothing changes


@dataclass(slots=True)
class Whereabouts:
    """The water and the biome that a walker was last in, and where each was checked."""

    water: str | None = None
    water_seen_at: tuple[float, ...] = (math.inf,) * 3
    biome: str | None = None
    biome_seen_at: tuple[float, ...] = (math.inf,) * 3


@dataclass
class Surroundings:
    """The resource that holds each walker's `Whereabouts`."""

    walkers: dict[int, Whereabouts] = field(default_factory=dict)


def surroundings(world: World, dt: float) -> None:
    memory, current = world.resource(Surroundings), {}
    for entity, transform, _ in world.query(Transform, Walker):
        last = current[entity] = memory.walkers.get(entity) or Whereabouts()
        here = x, y, z = tuple(transform.position.tolist())
        if math.dist(here, last.water_seen_at) > _WATER_STRIDE:
            depth, last.water_seen_at = water_level_at(world.terrain.provider, x, z) - y, here
            if last.water and depth < -_HYSTERESIS:
                world.emit(WaterLeft(entity, last.water))
                last.water = None
            elif not last.water and depth > _HYSTERESIS:
                kind = world.terrain.sample(x, z).water_kind
                if kind != "none":
                    last.water = str(kind)
                    world.emit(WaterEntered(entity, last.water))
        if math.dist(here, last.biome_seen_at) > _BIOME_STRIDE:
            biome, last.biome_seen_at = str(world.terrain.sample(x, z).biome), here
            if biome != last.biome:
                world.emit(BiomeChanged(entity, biome, last.biome))
                last.biome = biome
    memory.walkers = current
