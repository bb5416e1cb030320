"""The `areas` system. It reads viewers' positions, not chunks, and emits `AreaEntered` and `AreaLeft`."""

from dataclasses import dataclass, field

import numpy as np

from headwater.arrays import Int64Array, Region, coordinates
from headwater.components.events import AreaEntered, AreaLeft
from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.errors import whole_number
from headwater.world.ecs.derived import Derived
from headwater.world.world import World

AREA_SIZE = 128.0
"""The side of an area in metres. Area (0, 0) has its north-west corner at the origin."""

Coverage = tuple[int, int, int]
"""The (i, j) of a viewer's area, and the number of rings of areas round it."""


@dataclass
class Areas:
    """The resource that remembers which areas each viewer covered when the system last ran."""

    viewers: dict[int, Coverage] = field(default_factory=dict)


class AreaSystem:
    def __init__(self) -> None:
        self._rings = Derived(lambda it: [whole_number("area_rings", it.area_rings, 0, 32)], 1, np.int64)
        self._ids: Int64Array | None = None  # the viewers when it last ran, and what they covered
        self._coverage = np.zeros((0, 3), np.int64)

    def __call__(self, world: World, dt: float) -> None:
        memory, join = (
            world.resource(Areas).viewers,
            world.state.entities.join(Transform, Viewer, local=False),
        )
        if not (memory or join.ids.size):
            return
        positions = coordinates("a viewer's position", join.read(0, "position"))
        coverage = np.column_stack([positions[:, ::2] // AREA_SIZE, self._rings.update(join)]).astype(
            np.int64
        )
        now: dict[int, Coverage | None] = {}
        if self._ids is not None and np.array_equal(self._ids, join.ids):
            changed = (coverage != self._coverage).any(axis=1)
        else:
            now, changed = dict.fromkeys(memory), np.ones(join.ids.size, np.bool_)
        now.update(zip(join.ids[changed].tolist(), map(tuple, coverage[changed].tolist()), strict=True))
        self._ids, self._coverage = join.ids, coverage
        for entity, new in sorted(each for each in now.items() if each[1] != memory.get(each[0])):
            before, after = _covered(memory.pop(entity, None)), _covered(new)
            memory.update({entity: new} if new else {})
            for area in sorted(before - after):
                world.emit(AreaLeft(entity, area, _region(*area)))
            for area in sorted(after - before):
                world.emit(AreaEntered(entity, area, _region(*area)))


def _covered(coverage: Coverage | None) -> set[tuple[int, int]]:
    if coverage is None:
        return set()
    x, z, rings = coverage
    steps = range(-rings, rings + 1)
    return {(x + i, z + j) for i in steps for j in steps}


def _region(i: int, j: int) -> Region:
    return i * AREA_SIZE, j * AREA_SIZE, (i + 1) * AREA_SIZE, (j + 1) * AREA_SIZE
