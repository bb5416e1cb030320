"""The `surroundings` system. It reads walkers, and emits `WaterEntered`, `WaterLeft` and `BiomeChanged`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.events import BiomeChanged, WaterEntered, WaterLeft
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.gameplay.walking.strides import due, realigned
from headwater.world.gameplay.walking.tiles import WalkingGround
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.queries.ground import biomes_at, water_kinds
from headwater.world.world import World

_WATER_STRIDE, _BIOME_STRIDE = 0.2, 2.0  # metres that a walker moves before each is checked again
_HYSTERESIS = 0.02  # metres from the water's surface within which nothing changes


@dataclass(eq=False)
class Surroundings:
    """The resource that holds the water and the biome that each walker was last in, and where it was then."""

    ids: Int64Array = field(default_factory=lambda: np.zeros(0, np.int64))
    names: list[str] = field(default_factory=list)
    water: Int64Array = field(default_factory=lambda: np.zeros(0, np.int64))  # of `names`; −1 for none
    biome: Int64Array = field(default_factory=lambda: np.zeros(0, np.int64))
    water_seen_at: Float64Array = field(default_factory=lambda: np.zeros((0, 3)))
    biome_seen_at: Float64Array = field(default_factory=lambda: np.zeros((0, 3)))

    def number_of(self, name: str | None) -> int:
        if name is not None and name not in self.names:
            self.names.append(name)
        return -1 if name is None else self.names.index(name)


def into_arrays(saved: dict[str, Any]) -> dict[str, Any]:
    """Migrate `Surroundings` from version 1, which had a record for each walker."""
    new, rows = Surroundings(), [row for _, row in sorted(saved["walkers"].items())]
    new.ids = np.array(sorted(saved["walkers"]), np.int64)
    for name in ("water", "biome"):
        setattr(new, name, np.array([new.number_of(row[name]) for row in rows], np.int64))
        setattr(
            new, f"{name}_seen_at", np.array([row[f"{name}_seen_at"] for row in rows], float).reshape(-1, 3)
        )
    return vars(new)


def surroundings(world: World, dt: float) -> None:
    memory, join = world.resource(Surroundings), world.state.entities.join(Transform, Walker, local=False)
    if memory.ids is not join.ids and not np.array_equal(memory.ids, join.ids):
        for name, fill in (
            ("water", -1),
            ("biome", -1),
            ("water_seen_at", np.inf),
            ("biome_seen_at", np.inf),
        ):
            setattr(memory, name, realigned(getattr(memory, name), memory.ids, join.ids, fill))
    memory.ids = join.ids
    if join.ids.size:
        positions = join.read(0, "position")
        events = [*_water_events(world, memory, positions), *_biome_events(world, memory, positions)]
        for event in sorted(events, key=lambda each: each.entity):
            world.emit(event)


def _water_events(world: World, memory: Surroundings, positions: Float64Array) -> list[Any]:
    if not (rows := due(positions, memory.water_seen_at, _WATER_STRIDE)).size:
        return []
    (ground := world.resource(WalkingGround)).begin(world.terrain)
    heights = ground.heights(positions[rows])
    depths, was_wet = heights[1] - positions[rows, 1], memory.water[rows] >= 0
    left, entered = rows[was_wet & (depths < -_HYSTERESIS)], ~was_wet & (depths > _HYSTERESIS)
    events: list[Any] = [WaterLeft(int(memory.ids[n]), memory.names[memory.water[n]]) for n in left]
    memory.water[left] = -1
    if entered.any():
        kinds = water_kinds(world.terrain.provider, positions[rows[entered], ::2].T, *heights[:, entered])
        for n, kind in zip(rows[entered].tolist(), kinds.tolist(), strict=True):
            if kind != "none":
                memory.water[n] = memory.number_of(kind)
                events.append(WaterEntered(int(memory.ids[n]), kind))
    return events


def _biome_events(world: World, memory: Surroundings, positions: Float64Array) -> list[Any]:
    if not (rows := due(positions, memory.biome_seen_at, _BIOME_STRIDE)).size:
        return []
    provider, points = world.terrain.provider, positions[rows, ::2].T.copy()
    biomes = biomes_at(provider, points, provider.parts[Climate].read(points))
    names, found = np.unique(biomes, return_inverse=True)
    now, before = np.array([memory.number_of(name) for name in names.tolist()])[found], memory.biome[rows]
    memory.biome[rows], named = now, [*memory.names, None]
    changes = np.column_stack([memory.ids[rows], now, before])[now != before].tolist()
    return [BiomeChanged(entity, memory.names[new], named[old]) for entity, new, old in changes]
