"""Check a `Crowd`, which a game may have changed, and keep its grounds up to date."""

from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from headwater.arrays import MAX_COORDINATE, Region, coordinates, places_of, vector
from headwater.components.crowd import Crowd
from headwater.errors import HeadwaterError, number, whole_number
from headwater.world.gameplay.crowds.area import CrowdArea, grounds_for
from headwater.world.gameplay.crowds.step import Agents, SteeringParams, scatter, step
from headwater.world.geometry.aabb import grown
from headwater.world.runtime.workers import Workers
from headwater.world.terrain.terrain import Terrain

_MOST = 1_000_000
_FASTEST = 8.0  # metres a second: a step must not pass over a square of the floor
_SHAPES = {"positions": (3,), "velocities": (2,), "headings": (2,)}


class CrowdCache:
    """What is derived from one crowd's places and margin."""

    def __init__(self, crowd: Crowd) -> None:
        self._given, self.places = _given(crowd), places_of("places", crowd.places)
        margin = number("margin", crowd.margin, 0, 5000)
        self.region: Region = grown(
            (*self.places.min(axis=0).tolist(), *self.places.max(axis=0).tolist()), margin + 1
        )
        self._held: _Held | None = None

    def suits(self, crowd: Crowd) -> bool:
        return self._given == _given(crowd)  # type: ignore[no-any-return]

    def distance(self, points: list[list[float]]) -> float:
        """From its region to the nearest (x, y, z), along x or z."""
        x0, z0, x1, z1 = self.region
        return min((max(x0 - x, x - x1, z0 - z, z - z1) for x, _, z in points), default=np.inf)

    def forget(self) -> None:
        self._held = None

    def prepare(self, terrain: Terrain, workers: Workers) -> None:
        if self._held is None:
            self._held = self._hold(terrain)
            self._held.job = workers.submit(partial(_rehearsed, terrain, self.places, self.region))

    def grounds(self, terrain: Terrain) -> CrowdArea:
        """They are the same whether a worker has made them or not."""
        held = self._held
        if held is None or not self._is_current(held, terrain):
            held = self._held = self._hold(terrain)
        if held.grounds is None:
            job, held.job = held.job, None
            if job and (job.running() or job.done()) and not job.cancelled() and not job.exception():
                held.grounds = job.result()
            else:
                held.grounds = grounds_for(terrain, self.places, self.region)
        return held.grounds

    def _hold(self, terrain: Terrain) -> "_Held":
        return _Held(terrain, self._stamp(terrain), terrain.planter.removed.ids)

    def _stamp(self, terrain: Terrain) -> list[int]:
        return [terrain.provider.edits.at(block).stamp for block in terrain.provider.grid.blocks(self.region)]

    def _is_current(self, held: "_Held", terrain: Terrain) -> bool:
        if held.terrain is not terrain and held.stamps != self._stamp(terrain):
            return False
        if held.removed is not (removed := terrain.planter.removed.ids):
            near = terrain.planter.solid_ids_near(grown(self.region, 34 * terrain.cell_size))
            if (
                held.grounds is None
                or np.isin(np.setxor1d(held.removed, removed), np.hstack([[-1], *near])).any()
            ):
                return False
        held.terrain, held.removed = terrain, removed
        return True


@dataclass
class _Held:
    terrain: Terrain
    stamps: list[int]
    removed: Any
    job: Future[CrowdArea] | None = None
    grounds: CrowdArea | None = None


def _rehearsed(terrain: Terrain, places: Any, region: Region) -> CrowdArea:
    """A step with nobody in it loads or compiles the kernels here, and not in the tick that wakes a crowd."""
    grounds, nobody = grounds_for(terrain, places, region), Crowd(places, 0)
    agents = agents_of(nobody, grounds, habits := habits_of(nobody, 0, 0, 1.0))
    scatter(grounds, agents, habits, 0)
    step(grounds, agents, habits, np.zeros((1, 3)))
    return grounds


def _given(crowd: Crowd) -> Any:
    places = crowd.places
    return (places.tobytes() if isinstance(places, np.ndarray) else repr(places)), crowd.margin


def habits_of(crowd: Crowd, seed: int, step: int, dt: float) -> SteeringParams:
    shortest, longest = vector("rest", crowd.rest, 2).tolist()
    if not 0 <= shortest <= longest:
        raise HeadwaterError(f"rest is the shortest and the longest stay in seconds, not {crowd.rest!r}")
    return SteeringParams(
        seed, step, dt, number("speed", crowd.speed, 0, _FASTEST), shortest, longest, bool(crowd.wander)
    )


def agents_of(crowd: Crowd, grounds: CrowdArea, habits: SteeringParams) -> Agents:
    """Its arrays, made `count` long."""
    count, present, arrays = whole_number("count", crowd.count, 0, _MOST), len(crowd.positions), {}
    for name in Agents._fields:
        array, shape = getattr(crowd, name), (present, *_SHAPES.get(name, ()))
        kind = np.int64 if name == "goals" else np.float64
        if not isinstance(array, np.ndarray) or array.dtype != kind or not array.flags.carray:
            array = np.array(coordinates(name, array), kind, order="C")
        if array.shape != shape:
            raise HeadwaterError(
                f"{name} must have the shape {shape}, not {array.shape}: to add agents, raise count"
            )
        if not np.abs(array).max(initial=0) <= MAX_COORDINATE:
            coordinates(name, array)
        if count != present:
            array = np.concatenate([array[:count], np.zeros((max(count - present, 0), *shape[1:]), kind)])
        arrays[name] = array
    agents = Agents(**arrays)
    if count and not 0 <= agents.goals.min() <= agents.goals.max() < len(grounds.spent):
        agents.goals[:] %= len(grounds.spent)
    if count > present and not scatter(grounds, agents, habits, present):
        arrays = {name: array[:present] for name, array in arrays.items()}
    vars(crowd).update(arrays)
    return Agents(**arrays)
