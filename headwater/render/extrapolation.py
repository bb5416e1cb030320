"""Frames fall between steps, so walkers, and what they carry, are drawn a little ahead."""

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.ecs.schedule import STEP, Clock
from headwater.world.gameplay.animation.attachments import Attachments
from headwater.world.world import World


def leads_of(world: World, entities: Int64Array) -> tuple[Int64Array, Float64Array]:
    """Return the places among some entities of those that move with a walker, and how far ahead each is."""
    if not (entities.size and (walkers := world.state.entities.join(Transform, Walker)).ids.size):
        return entities[:0], np.zeros((0, 3))
    if (roots := world.resource(Attachments).roots_of(entities)) is entities:  # look the few up in the many
        at = entities.searchsorted(walkers.ids).clip(max=entities.size - 1)
        rows = at[which := np.flatnonzero(entities[at] == walkers.ids)]
    else:
        at = walkers.ids.searchsorted(roots).clip(max=walkers.ids.size - 1)
        which = at[rows := np.flatnonzero(walkers.ids[at] == roots)]
    return rows, walkers.read(1, "velocity")[which] * (world.resource(Clock).owed * STEP)
