"""The pass that draws spray under the nearest waterfalls."""

from collections.abc import Iterable

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.water import River
from headwater.render.backdrop import FlatPass
from headwater.render.buffers import DrawStats
from headwater.render.program import Program
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.territory import Key

_FALLS, _PUFFS = 6, 12
_LEAST_DROP, _REACH = 2.5, 400.0  # metres


class SprayPass:
    def __init__(self, terrain: Terrain, fine: bool, tally: DrawStats) -> None:
        self._terrain, self._keys = terrain, list[Key]()
        self._falls = _feet([] if terrain.provider.provinces else terrain.marks(River))
        self._program = Program("spray", FINE=fine, FALLS=_FALLS, PUFFS=_PUFFS)
        puffs = np.arange(_FALLS * _PUFFS)[:, None]
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) + puffs[..., None] * (2, 0)
        self._pass = FlatPass(self._program, corners.reshape(-1, 2), 4 * puffs + (0, 1, 2, 0, 2, 3), tally)

    def draw(self, eye: Float64Array) -> None:
        near = self._terrain.loaded_provinces(eye)
        if (keys := [each.key for each in near]) != self._keys:
            self._keys, self._falls = keys, _feet(river for each in near for river in each.of_kind(River))
        gaps = np.linalg.norm(self._falls[:, 0] - eye, axis=1)
        if (nearest := np.argsort(gaps)[: min(_FALLS, (gaps < _REACH).sum())]).size:
            feet, sizes = np.full((_FALLS, 3), _REACH), np.zeros((_FALLS, 3))
            feet[: len(nearest)], sizes[: len(nearest)] = (
                self._falls[nearest, 0] - eye,
                self._falls[nearest, 1],
            )
            self._program.set_vectors("feet", feet)
            self._program.set_vectors("sizes", sizes)
            self._pass.draw()

    def close(self) -> None:
        self._pass.close()


def _feet(rivers: Iterable[River]) -> Float64Array:
    rows = [_foot(river, fall) for river in rivers for fall in river.falls if fall[3] > _LEAST_DROP]
    return np.reshape(rows, (-1, 2, 3))


def _foot(river: River, fall: Float64Array) -> list[float]:
    """Return the x, y and z where a fall lands, and then half its width, its drop and 0."""
    x, top, z, drop = fall.tolist()
    width = river.width[np.linalg.norm(river.course[:, ::2] - (x, z), axis=1).argmin()]
    return [x, top - drop, z, width / 2, drop, 0.0]
