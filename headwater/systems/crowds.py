"""Crowds. Reads walkers' and viewers' places; writes each `Crowd`'s arrays."""

import numpy as np

from headwater.components.crowd import Crowd
from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, number
from headwater.world.ecs.schedule import Clock
from headwater.world.gameplay.crowds.cache import CrowdCache, agents_of, habits_of
from headwater.world.gameplay.crowds.step import step
from headwater.world.geometry.aabb import overlap
from headwater.world.runtime.seeds import derive
from headwater.world.runtime.workers import Workers
from headwater.world.world import World

_PREPARED, _FORGOTTEN = 200.0, 400.0  # metres beyond its wake distance


class CrowdSystem:
    def __init__(self) -> None:
        self._upkeep: dict[int, CrowdCache] = {}

    def __call__(self, world: World, dt: float) -> None:
        before, self._upkeep = self._upkeep, {}
        if not (crowds := list(world.query(Crowd))):
            return
        walkers = [row[1].position.tolist() for row in world.query(Transform, Walker)]
        watchers, awake = walkers + [row[1].position.tolist() for row in world.query(Transform, Viewer)], []
        for entity, crowd in crowds:
            try:
                upkeep = before.get(entity)
                upkeep = self._upkeep[entity] = (
                    upkeep if upkeep and upkeep.suits(crowd) else CrowdCache(crowd)
                )
                if _is_awake(world, crowd, upkeep, watchers):
                    grounds = upkeep.grounds(world.terrain)
                    habits = habits_of(
                        crowd, derive(world.seed, "crowd", entity), world.resource(Clock).steps, dt
                    )
                    awake.append((upkeep.region, grounds, agents_of(crowd, grounds, habits), habits))
            except HeadwaterError as error:
                raise HeadwaterError(f"the Crowd of entity {entity}: {error}") from error
        for region, grounds, agents, habits in awake:
            others = [
                each.positions for near, _, each, _ in awake if each is not agents and overlap(near, region)
            ]
            step(
                grounds,
                agents,
                habits,
                np.concatenate([agents.positions, *others, np.reshape(walkers, (-1, 3))]),
            )


def _is_awake(world: World, crowd: Crowd, upkeep: CrowdCache, watchers: list[list[float]]) -> bool:
    """One that soon may be has a worker prepare its grounds."""
    if (reach := crowd.wake_distance) is None:
        return True
    if type(reach) is not float or not reach >= 0:
        reach = number("wake_distance", reach, 0)
    beyond = upkeep.distance(watchers) - reach
    if beyond > _FORGOTTEN:
        upkeep.forget()
    elif 0 < beyond < _PREPARED:
        upkeep.prepare(world.terrain, world.resource(Workers))
    return beyond <= 0
