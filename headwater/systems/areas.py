"""Areas. Reads viewers' positions, and nothing of streaming; emits `AreaEntered` and `AreaLeft`."""

from dataclasses import dataclass, field

from headwater.arrays import Region, vector
from headwater.components.events import AreaEntered, AreaLeft
from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.errors import whole_number
from headwater.world.world import World

AREA = 128.0
"""Metres along a side. Area (0, 0) has its north-west corner at the origin."""

Spot = tuple[int, int, int]
"""An area, and how many rings round it."""


@dataclass
class Areas:
    """A resource: where each viewer was last known to be."""

    viewers: dict[int, Spot] = field(default_factory=dict)


def areas(world: World, dt: float) -> None:
    memory, now = world.resource(Areas), {}
    for entity, transform, viewer in world.query(Transform, Viewer):
        x, _, z = vector("a viewer's position", transform.position, 3).tolist()
        now[entity] = (
            int(x // AREA),
            int(z // AREA),
            whole_number("Viewer.area_rings", viewer.area_rings, 0, 32),
        )
    for entity in sorted({*now, *memory.viewers}) if now != memory.viewers else ():
        before, after = _covered(memory.viewers.get(entity)), _covered(now.get(entity))
        for area in sorted(before - after):
            world.emit(AreaLeft(entity, area, _region(*area)))
        for area in sorted(after - before):
            world.emit(AreaEntered(entity, area, _region(*area)))
    memory.viewers = now


def _covered(spot: Spot | None) -> set[tuple[int, int]]:
    if spot is None:
        return set()
    steps = range(-spot[2], spot[2] + 1)
    return {(spot[0] + i, spot[1] + j) for i in steps for j in steps}


def _region(i: int, j: int) -> Region:
    return i * AREA, j * AREA, (i + 1) * AREA, (j + 1) * AREA
