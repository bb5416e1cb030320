"""The `movement` system. It reads each `Walker` and the colliders, and writes its `Transform` and state."""

import math

import numpy as np

from headwater.arrays import vector
from headwater.components.model import Collider
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, number
from headwater.world.gameplay.walking import stepping
from headwater.world.gameplay.walking.gathering import Scratch
from headwater.world.gameplay.walking.riding import Riders
from headwater.world.gameplay.walking.stepping import MAX_SPEED, RANGES, Roster, Walkers, step_walkers
from headwater.world.gameplay.walking.tiles import WalkingGround
from headwater.world.world import World

_WRITTEN = "position", "velocity", "jump", "grounded", "swimming"
_ROOM = 1024  # triangles, at first


def movement(world: World, dt: float) -> None:
    entities, riders, ground = world.state.entities, world.resource(Riders), world.resource(WalkingGround)
    join, colliders = entities.join(Transform, Walker, local=False), world.terrain.colliders()
    supports = np.full(join.ids.size, -1)
    if not join.ids.size:
        return riders.note(join, colliders, supports)
    if len(riders.pairs):
        riders.carry(join, colliders)
        colliders = world.terrain.colliders()
    own, bodies = supports.copy(), entities.join(Transform, Collider)
    if (walking := entities.join(Transform, Walker, Collider, local=False).ids).size:
        own[join.ids.searchsorted(walking)] = colliders.ids.searchsorted(walking)
    ground.begin(world.terrain)
    done, scratch, (transforms, table) = 0, Scratch.of(_ROOM, colliders.ids.size), join.tables
    with join.in_place(*_WRITTEN):
        walkers = Walkers(*(table.columns[name].data for name in Walkers._fields))
        rows = (each.numbers for each in join.rows)
        roster = Roster(transforms.columns["position"].data, *rows, own, bodies.rows[0].numbers, supports)  # type: ignore[call-arg]
        while done < join.ids.size:
            done, why, a, b = step_walkers(ground.tiles, colliders, walkers, roster, done, dt, scratch)
            if why == stepping.NEEDS_TILE:
                ground.load(a, b)
            elif why == stepping.NEEDS_ROOM:
                scratch = Scratch.of(2 * a, colliders.ids.size)
            elif why == stepping.INVALID:
                break
    if done < join.ids.size:
        entity = int(join.ids[done])
        raise HeadwaterError(
            f"entity {entity}: {_fault(world.get(entity, Transform), world.get(entity, Walker))}"
        )
    return riders.note(join, colliders, supports)


def _fault(transform: Transform, walker: Walker) -> str:
    try:
        for name, (low, high) in RANGES.items():
            number(f"Walker.{name}", getattr(walker, name), low, high)
        vector("position", transform.position, 3)
        vector("Walker.velocity", walker.velocity, 3)
        speed = math.hypot(*vector("Walker.move", walker.move, 2))
    except HeadwaterError as error:
        return str(error)
    speed *= (walker.sprint_factor if walker.sprint else 1) * (walker.swim_factor if walker.swimming else 1)
    return f"a walker's speed must be from 0 to {MAX_SPEED:g}, not {speed}"
