"""The `crowds` system. It reads the positions of walkers and viewers, and writes each `Crowd`'s arrays."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.crowd import Crowd
from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, number
from headwater.world.ecs.schedule import Clock
from headwater.world.gameplay.crowds.cache import CrowdCache, agents_of, steering_params_of, within
from headwater.world.gameplay.crowds.step import step
from headwater.world.geometry.aabb import grown, overlap
from headwater.world.runtime.seeds import derive
from headwater.world.runtime.workers import Workers
from headwater.world.world import World

_AVOIDED = 20.0  # metres outside its region, within which a crowd heeds walkers
_PREFETCH_MARGIN, _EVICT_MARGIN = 200.0, 400.0  # metres beyond a crowd's wake distance


class CrowdSystem:
    def __init__(self) -> None:
        self._caches: dict[int, CrowdCache] = {}

    def __call__(self, world: World, dt: float) -> None:
        before, self._caches = self._caches, {}
        if not (crowds := list(world.state.entities.shared(Crowd))):
            return
        joins = (world.state.entities.join(Transform, kind, local=False) for kind in (Walker, Viewer))
        walkers, viewers = (join.read(0, "position") for join in joins)
        watchers, awake = np.vstack([walkers, viewers]), []
        for entity, crowd in crowds:
            try:
                cache = before.get(entity)
                cache = self._caches[entity] = cache if cache and cache.is_for(crowd) else CrowdCache(crowd)
                if _is_awake(world, crowd, cache, watchers):
                    area = cache.grounds(world.terrain)
                    seed = derive(world.seed, "crowd", entity)
                    params = steering_params_of(crowd, seed, world.resource(Clock).steps, dt)
                    awake.append((cache.region, area, agents_of(crowd, area, params), params))
            except HeadwaterError as error:
                raise HeadwaterError(f"the Crowd of entity {entity}: {error}") from error
        for region, area, agents, params in awake:
            others = [each for box, _, each, _ in awake if each is not agents and overlap(box, region)]
            positions = [each.positions for each in (agents, *others)]
            step(area, agents, params, np.concatenate([*positions, within(grown(region, _AVOIDED), walkers)]))


def _is_awake(world: World, crowd: Crowd, cache: CrowdCache, watchers: Float64Array) -> bool:
    """Return whether a crowd is simulated. If it soon may be, have a worker prepare its `CrowdArea`."""
    if (reach := crowd.wake_distance) is None:
        return True
    if type(reach) is not float or not reach >= 0:
        reach = number("wake_distance", reach, 0)
    beyond = cache.distance(watchers) - reach
    if beyond > _EVICT_MARGIN:
        cache.forget()
    elif 0 < beyond < _PREFETCH_MARGIN:
        cache.prepare(world.terrain, world.resource(Workers))
    return beyond <= 0
