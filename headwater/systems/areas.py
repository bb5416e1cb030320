"""The `areas` system. It reads viewers' positions, not chunks, and emits `AreaEntered` and `AreaLeft`."""

from dataclasses import dataclass, field

from headwater.arrays import Region, vector
from headwater.components.events import AreaEntered, AreaLeft
from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.errors import whole_number
from headwater.world.world import World

AREA_SIZE = 128.0
"""The side of an area in metres. Area (0, 0) has its north-west corner at the origin."""

Coverage = tuple[int, int, int]
"""The (i, j) of a viewer's area, and the number of rings of areas round it."""


@dataclass
class Areas:
    """The resource that remembers which areas each viewer covered when the system last ran."""

    viewers: dict[int, Coverage] = field(default_factory=dict)


def areas(world: World, dt: float) -> None:
    memory, now = world.resource(Areas), {}
    for entity, transform, viewer in world.query(Transform, Viewer):
        x, _, z = vector("a viewer's position", transform.position, 3).tolist()
        rings = whole_number("Viewer.area_rings", viewer.area_rings, 0, 32)
        now[entity] = int(x // AREA_SIZE), int(z // AREA_SIZE), rings
    for entity in sorted({*now, *memory.viewers}) if now != memory.viewers else ():
        before, after = _covered(memory.viewers.get(entity)), _covered(now.get(entity))
        for area in sorted(before - after):
            world.emit(AreaLeft(entity, area, _region(*area)))
        for area in sorted(after - before):
            world.emit(AreaEntered(entity, area, _region(*area)))
    memory.viewers = now


def _covered(coverage: Coverage | None) -> set[tuple[int, int]]:
    if coverage is None:
        return set()
    x, z, rings = coverage
    steps = range(-rings, rings + 1)
    return {(x + i, z + j) for i in steps for j in steps}


def _region(i: int, j: int) -> Region:
    return i * AREA_SIZE, j * AREA_SIZE, (i + 1) * AREA_SIZE, (j + 1) * AREA_SIZE
