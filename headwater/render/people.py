"""Keep the agents of crowds in the prop store, rewriting them in each frame."""

from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.asset import Asset, Rig
from headwater.components.crowd import Crowd
from headwater.render.palette import Palette
from headwater.render.prop_store import AT_REST, PropStore
from headwater.world.ecs.schedule import STEP, Clock
from headwater.world.geometry.posing import rest_states
from headwater.world.runtime.input_files import error_context
from headwater.world.terrain.scatter.catalogue import Catalogue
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
    def __init__(self, store: PropStore, catalogue: Catalogue) -> None:
        self._store, self._catalogue, self.rows, self._time = store, catalogue, range(0), -1.0

    def update(self, world: World, eye: Float64Array, reach: float, palette: Palette) -> bool:
        """Rewrite the agents. Return whether any within `reach` of the eye may have moved."""
        clock, crowds = world.resource(Clock), [each for _, each in world.query(Crowd) if len(each.positions)]
        ahead, had_rows = clock.owed * STEP, bool(self.rows)
        if not (crowds or had_rows):
            return False
        self._store.remove(self.rows)
        tables = (self._instances(crowd, eye, world.time, ahead, palette) for crowd in crowds)
        table = np.concatenate([np.zeros((0, 16)), *tables])
        self.rows = self._store.add_models(table[:, :14], table[:, 14]) if len(table) else range(0)
        self._store.set_poses(np.arange(self.rows.start, self.rows.stop), table[:, 15])
        moved, self._time = self._time != world.time + ahead or not had_rows, world.time + ahead
        return moved and bool((np.abs(table[:, :3] - eye).max(axis=1) < reach).any())

    def _instances(
        self, crowd: Crowd, eye: Float64Array, now: float, ahead: float, palette: Palette
    ) -> Float64Array:
        with error_context("a Crowd"):
            maker = self._catalogue.maker_of(crowd.mesh)
        seen = np.flatnonzero(np.abs(np.subtract(crowd.positions, eye)).max(axis=1) < _SEEN_WITHIN)
        table = np.zeros((seen.size, 16))
        if not seen.size:
            return table
        kinds = np.array([self._store.kind_of(crowd.mesh, n) for n in range(maker.variants)])
        asset = maker.make(0) if maker.is_asset else None
        velocities, walked = np.take(crowd.velocities, seen, 0), np.take(crowd.walked, seen)
        half_yaw = (np.arctan2(*-np.take(crowd.headings, seen, 0).T) + np.pi * maker.is_asset) / 2
        table[:, :3] = np.take(crowd.positions, seen, 0)
        table[:, 4], table[:, 6] = np.sin(half_yaw), np.cos(half_yaw)
        table[:, 0:3:2] += velocities * ahead
        table[:, 7:10] = (0.9 + 0.14 * (seen * 0.618 % 1))[:, None]
        table[:, 10:13], table[:, 13] = (
            1 if asset else _CLOTHES[seen % len(_CLOTHES)],
            kinds[seen % kinds.size],
        )
        swing = np.minimum(np.hypot(*velocities.T) / _FULL_SWING, 1)
        table[:, 14], table[:, 15] = swing * np.sin(walked * (2 * np.pi / _STRIDE) + seen), AT_REST
        if isinstance(asset, Asset):
            self._store.urgent.update(kinds.tolist())
            if asset.skin:
                table[:, 15] = palette.add(
                    asset.rig, _gaits(asset.rig, walked / _STRIDE + seen * 0.37, now + seen, swing)
                )
        return table


def _gaits(rig: Rig, strides: Float64Array, seconds: Any, swing: Float64Array) -> Float64Array:
    """Return states that blend a rig's clips for walking and for standing, which are found by their names."""
    states = rest_states(len(swing))
    for column, word in ((0, "walk"), (2, "idle")):
        if names := [name for name in rig.clips if word in name.lower()]:
            states[:, column] = clip = rig.clips[min(names, key=len)]
            duration = max(rig.durations[clip], 1e-9)
            states[:, column + 1] = (seconds if column else strides * duration) % duration
    states[:, 4] = 1 - np.minimum(2 * swing, 1)
    return states
