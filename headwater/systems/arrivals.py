"""The `arrivals` system. It reads walkers and places, and emits `PlaceReached`."""

import math
from dataclasses import dataclass, field

from headwater.components.events import PlaceReached
from headwater.components.places import Place
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.world import World

_STRIDE = 2.0  # metres that a walker moves before the places are checked again
_LEAVING = 1.5  # times its radius: how far to go from a place before it can be reached anew


@dataclass(slots=True)
class Visit:
    """The places that a walker is at, and where that was checked."""

    places: list[int] = field(default_factory=list)
    seen_at: tuple[float, ...] = (math.inf,) * 3


@dataclass
class Visits:
    """The resource that holds each walker's `Visit`."""

    walkers: dict[int, Visit] = field(default_factory=dict)


def arrivals(world: World, dt: float) -> None:
    memory, current, places = world.resource(Visits), {}, list(world.query(Place))
    for entity, transform, _ in world.query(Transform, Walker) if places else ():
        visit = current[entity] = memory.walkers.get(entity) or Visit()
        here = tuple(transform.position.tolist())
        if math.dist(here, visit.seen_at) > _STRIDE:
            before, visit.places, visit.seen_at = visit.places, [], here
            for number, place in places:
                if math.dist(here, place.position) < place.radius * (_LEAVING if number in before else 1):
                    visit.places.append(number)
                    if number not in before:
                        world.emit(PlaceReached(entity, number))
    memory.walkers = current
