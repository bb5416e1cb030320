"""The `animation` and `attachments` systems. They advance each `Animation`, and place what has a `Parent`."""

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.components.animation import Animation
from headwater.errors import HeadwaterError
from headwater.world.gameplay.animation.attachments import Attachments
from headwater.world.gameplay.animation.playback import Playback
from headwater.world.world import World


def animation(world: World, dt: float) -> None:
    if not world.state.entities.join(Animation).ids.size:
        return
    playing = world.resource(Playback).playing()
    if not (playing.rigs >= 0).any():
        return
    (now, before), known = playing.durations.T, playing.rigs >= 0
    with playing.join._replace(tables=playing.join.tables[1:], rows=playing.join.rows[1:]).arrays() as (
        ids,
        clock,
    ):
        step = clock.speed * dt
        if not (is_sound := np.isfinite(step + clock.time + clock.previous_time) & (clock.fade >= 0)).all():
            fault = "its speed and time must be finite, and its fade at least 0"
            raise HeadwaterError(f"the Animation of entity {ids[is_sound.argmin()]}: {fault}")
        clock.time = np.where(known, _advanced(clock.time + step, now, clock.loop), clock.time)
        clock.finished = ~clock.loop & np.where(step < 0, clock.time <= 0, clock.time >= now)
        if clock.previous_share.any():
            later = _advanced(clock.previous_time + step, before, clock.previous_loops)
            clock.previous_time = np.where(clock.previous_share > 0, later, clock.previous_time)
            clock.previous_share = np.maximum(clock.previous_share - dt / np.maximum(clock.fade, dt), 0)


def attachments(world: World, dt: float) -> None:
    world.resource(Attachments).update()


def _advanced(times: Float64Array, durations: Float64Array, loops: BoolArray) -> Float64Array:
    return np.where(loops, times % np.maximum(durations, 1e-9), times.clip(0, durations))
