"""Validate a `Crowd`, which a game may have changed, and cache its `CrowdArea`."""

from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from headwater.arrays import MAX_COORDINATE, Float64Array, Region, as_xz_rows, coordinates, vector
from headwater.components.crowd import Crowd
from headwater.errors import HeadwaterError, number, whole_number
from headwater.world.gameplay.crowds.area import CrowdArea, build_crowd_area
from headwater.world.gameplay.crowds.step import Agents, SteeringParams, place_agents, step
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.geometry.aabb import grown
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.runtime.workers import Workers
from headwater.world.terrain.terrain import Terrain

_MAX_AGENTS = 1_000_000
_MAX_SPEED = 8.0  # metres a second: a step must not pass over a square of the floor
_SHAPES = {"positions": (3,), "velocities": (2,), "headings": (2,)}


class CrowdCache:
    """The `CrowdArea` for one crowd's places and margin. It is rebuilt when the land changes."""

    def __init__(self, crowd: Crowd) -> None:
        self._key, self.places = _key(crowd), as_xz_rows("places", crowd.places)
        margin = number("margin", crowd.margin, 0, 5000)
        box = *self.places.min(axis=0).tolist(), *self.places.max(axis=0).tolist()
        self.region: Region = grown(box, margin + 1)
        self._entry: _Entry | None = None
        self._signed = -1, b""

    def is_for(self, crowd: Crowd) -> bool:
        return self._key == _key(crowd)  # type: ignore[no-any-return]

    def distance(self, points: Float64Array) -> float:
        """Return the distance along x or z from the region to the nearest of some rows of (x, y, z)."""
        return _distance_to(self.region, points)

    def forget(self) -> None:
        self._entry = None

    def prepare(self, terrain: Terrain, workers: Workers) -> None:
        """Have a worker build the area, unless it is built or on its way."""
        if self._entry is None:
            self._entry = self._new_entry(terrain)
            land = Obstructed(terrain, terrain.colliders().frozen())
            self._entry.job = workers.submit(partial(_build_and_warm_up, land, self.places, self.region))

    def grounds(self, terrain: Terrain) -> CrowdArea:
        """Return the area, building it now if no worker has begun. The result is the same either way."""
        entry = self._entry
        if entry is None or not self._is_current(entry, terrain):
            entry = self._entry = self._new_entry(terrain)
        if entry.area is None:
            job, entry.job = entry.job, None
            if job and (job.running() or job.done()) and not job.cancelled() and not job.exception():
                entry.area = job.result()
            else:
                entry.area = build_crowd_area(
                    Obstructed(terrain, terrain.colliders()), self.places, self.region
                )
        return entry.area

    def _new_entry(self, terrain: Terrain) -> "_Entry":
        return _Entry(
            terrain, self._edit_stamps(terrain), terrain.planter.removed.ids, self._colliders(terrain)
        )

    def _colliders(self, terrain: Terrain) -> bytes:
        """Return the signature of the colliders in the region's chunks."""
        colliders = terrain.colliders()
        if self._signed[0] != terrain.colliders.version:
            rows = colliders.fixtures(grown(self.region, 35 * terrain.cell_size))
            self._signed = terrain.colliders.version, colliders.signature(rows)
        return self._signed[1]

    def _edit_stamps(self, terrain: Terrain) -> list[int]:
        return [terrain.provider.edits.at(block).stamp for block in terrain.provider.grid.blocks(self.region)]

    def _is_current(self, entry: "_Entry", terrain: Terrain) -> bool:
        if entry.colliders != self._colliders(terrain):
            return False
        if entry.terrain is not terrain and entry.stamps != self._edit_stamps(terrain):
            return False
        if entry.removed is not (removed := terrain.planter.removed.ids):
            near = terrain.planter.solid_ids_near(grown(self.region, 34 * terrain.cell_size))
            changed = np.setxor1d(entry.removed, removed)
            if entry.area is None or np.isin(changed, np.hstack([[-1], *near])).any():
                return False
        entry.terrain, entry.removed = terrain, removed
        return True


@brief_kernel
def _distance_to(region: Region, points: Float64Array) -> float:
    least = np.inf
    for n in range(len(points)):
        x, z = points[n, 0], points[n, 2]
        least = min(least, max(max(region[0] - x, x - region[2]), max(region[1] - z, z - region[3])))
    return least


@brief_kernel
def within(region: Region, points: Float64Array) -> Float64Array:
    """Return the rows of (x, y, z) that lie in a region."""
    found, count = np.empty((len(points), 3)), 0
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        if max(region[0] - x, x - region[2], region[1] - z, z - region[3]) <= 0:
            found[count, 0], found[count, 1], found[count, 2], count = x, y, z, count + 1
    return found[:count]


@dataclass
class _Entry:
    terrain: Terrain
    stamps: list[int]
    removed: Any
    colliders: bytes
    job: Future[CrowdArea] | None = None
    area: CrowdArea | None = None


def _build_and_warm_up(land: Obstructed, places: Any, region: Region) -> CrowdArea:
    """Build an area and step an empty crowd, so that kernels load here and not in the tick that wakes it."""
    area, nobody = build_crowd_area(land, places, region), Crowd(places, 0)
    agents = agents_of(nobody, area, params := steering_params_of(nobody, 0, 0, 1.0))
    place_agents(area, agents, params, 0)
    step(area, agents, params, within(region, np.zeros((1, 3))))
    return area


def _key(crowd: Crowd) -> Any:
    places = crowd.places
    return (places.tobytes() if isinstance(places, np.ndarray) else repr(places)), crowd.margin


def steering_params_of(crowd: Crowd, seed: int, step: int, dt: float) -> SteeringParams:
    shortest, longest = vector("rest", crowd.rest, 2).tolist()
    if not 0 <= shortest <= longest:
        raise HeadwaterError(f"rest is the shortest and the longest stay in seconds, not {crowd.rest!r}")
    speed = number("speed", crowd.speed, 0, _MAX_SPEED)
    return SteeringParams(seed, step, dt, speed, shortest, longest, bool(crowd.wander))


def agents_of(crowd: Crowd, area: CrowdArea, params: SteeringParams) -> Agents:
    """Validate a crowd's arrays, resize them to its `count`, and return them."""
    count, present, arrays = whole_number("count", crowd.count, 0, _MAX_AGENTS), len(crowd.positions), {}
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
    if count and not 0 <= agents.goals.min() <= agents.goals.max() < len(area.spent):
        agents.goals[:] %= len(area.spent)
    if count > present and not place_agents(area, agents, params, present):
        arrays = {name: array[:present] for name, array in arrays.items()}
    vars(crowd).update(arrays)
    return Agents(**arrays)
