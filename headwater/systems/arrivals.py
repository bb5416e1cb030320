"""The `arrivals` system. It reads walkers and places, and emits `PlaceReached`."""

from dataclasses import dataclass, field

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.events import PlaceReached
from headwater.components.places import Place
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.gameplay.walking.strides import due, realigned
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.world import World

_STRIDE = 2.0  # metres that a walker moves before the places are checked again
_LEAVING = 1.5  # times its radius: how far to go from a place before it can be reached anew


@dataclass(eq=False)
class Visits:
    """The resource that holds the places that each walker is at, and where that was checked."""

    ids: Int64Array = field(default_factory=lambda: np.zeros(0, np.int64))
    seen_at: Float64Array = field(default_factory=lambda: np.zeros((0, 3)))
    places: dict[int, list[int]] = field(default_factory=dict)  # only for walkers that are at any


def arrivals(world: World, dt: float) -> None:
    memory, entities = world.resource(Visits), world.state.entities
    join = entities.join(Transform, Walker, local=False)
    if not (memory.places or any(entities.shared(Place))):
        return
    if memory.ids is not join.ids and not np.array_equal(memory.ids, join.ids):
        memory.seen_at = realigned(memory.seen_at, memory.ids, join.ids, np.inf)
        for gone in np.setdiff1d(memory.ids, join.ids, assume_unique=True).tolist():
            memory.places.pop(gone, None)
    memory.ids = join.ids
    if not (rows := due(positions := join.read(0, "position"), memory.seen_at, _STRIDE)).size:
        return
    places, walkers = list(entities.shared(Place)), join.ids[rows].tolist()
    before = {entity: memory.places.pop(entity) for entity in walkers if entity in memory.places}
    spheres = np.array([(*place.position, place.radius) for _, place in places], float).reshape(-1, 4)
    for walker, place, is_inside in _near(positions[rows], spheres):
        entity, number = walkers[walker], places[place][0]
        if (was_there := number in before.get(entity, ())) or is_inside:
            memory.places.setdefault(entity, []).append(number)
            if not was_there:
                world.emit(PlaceReached(entity, number))


@brief_kernel
def _near(points: Float64Array, spheres: Float64Array) -> list[tuple[int, int, bool]]:
    """Return each point and sphere that are near enough not to have parted, and whether it is inside."""
    pairs = []
    for n in range(len(points)):
        for sphere in range(len(spheres)):
            square = 0.0
            for axis in range(3):
                square += (points[n, axis] - spheres[sphere, axis]) ** 2
            if square < (_LEAVING * spheres[sphere, 3]) ** 2:
                pairs.append((n, sphere, square < spheres[sphere, 3] ** 2))
    return pairs
