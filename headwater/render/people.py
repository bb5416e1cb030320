"""Keep the agents of crowds in the prop store, rewriting them in each frame."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.crowd import Crowd
from headwater.errors import HeadwaterError, unknown
from headwater.render.prop_store import PropStore
from headwater.world.ecs.schedule import STEP, Clock
from headwater.world.world import World

_SEEN_WITHIN = 400.0  # metres
_STRIDE, _FULL_SWING = 1.45, 1.2  # metres for two steps; the speed at which limbs swing all the way
_CLOTHES = np.array(
    [
        (1.25, 0.5, 0.42),
        (0.45, 0.7, 1.15),
        (1.3, 1.1, 0.5),
        (0.55, 0.9, 0.6),
        (1.35, 1.3, 1.2),
        (0.9, 0.6, 1.0),
        (0.9, 0.68, 0.5),
    ]
)


class People:
    def __init__(self, store: PropStore) -> None:
        self._store, self.rows, self._time = store, range(0), -1.0
        self._kinds: dict[str, list[int]] = {}
        for kind, (name, _) in enumerate(store.kinds):
            self._kinds.setdefault(name, []).append(kind)

    def update(self, world: World, eye: Float64Array, reach: float) -> bool:
        """Rewrite the agents. Return whether any within `reach` of the eye may have moved."""
        clock, crowds = world.resource(Clock), [each for _, each in world.query(Crowd) if len(each.positions)]
        ahead, had_rows = clock.owed * STEP, bool(self.rows)
        self._store.remove(self.rows)
        table = np.concatenate([np.zeros((0, 15)), *(self._instances(crowd, eye, ahead) for crowd in crowds)])
        self.rows = self._store.add_models(table[:, :14], table[:, 14]) if len(table) else range(0)
        moved, self._time = self._time != world.time + ahead or not had_rows, world.time + ahead
        return moved and bool((np.abs(table[:, :3] - eye).max(axis=1) < reach).any())

    def _instances(self, crowd: Crowd, eye: Float64Array, ahead: float) -> Float64Array:
        if not isinstance(crowd.mesh, str) or crowd.mesh not in self._kinds:
            raise HeadwaterError(f"a Crowd: {unknown('mesh', crowd.mesh, self._kinds)}")
        seen = np.flatnonzero(np.abs(np.subtract(crowd.positions, eye)).max(axis=1) < _SEEN_WITHIN)
        table, kinds = np.zeros((seen.size, 15)), np.array(self._kinds[crowd.mesh])
        if not seen.size:
            return table
        velocities = np.take(crowd.velocities, seen, 0)
        half_yaw = np.arctan2(*-np.take(crowd.headings, seen, 0).T) / 2
        table[:, :3] = np.take(crowd.positions, seen, 0)
        table[:, 4], table[:, 6] = np.sin(half_yaw), np.cos(half_yaw)
        table[:, 0:3:2] += velocities * ahead
        table[:, 7:10] = (0.9 + 0.14 * (seen * 0.618 % 1))[:, None]
        table[:, 10:13], table[:, 13] = _CLOTHES[seen % len(_CLOTHES)], kinds[seen % kinds.size]
        swing = np.minimum(np.hypot(*velocities.T) / _FULL_SWING, 1)
        table[:, 14] = swing * np.sin(np.take(crowd.walked, seen) * (2 * np.pi / _STRIDE) + seen)
        return table
