"""How loud water and wind are at a listener. It reads only the land's plan, so it never waits for ground."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.audio.voices import Ears
from headwater.components.water import River
from headwater.world.terrain.stages.shapes import BroadHeight
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.territory import Key

_RIVER_REACH, _FALL_REACH, _RESORT_AFTER = 160.0, 600.0, 80.0  # metres
_TURNS = np.arange(16) * np.pi / 8
_RADII = np.array([0.0, 8, 20, 40, 75, 130, 210, 320])
_SPOKES = _RADII[:, None, None] * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_LOUDEST = 1.2


class Soundscape:
    def __init__(self, terrain: Terrain) -> None:
        self.terrain, self._keys = terrain, list[Key]()
        self._hear([] if terrain.provider.provinces else terrain.marks(River))

    def _hear(self, rivers: list[River]) -> None:
        self._reaches = np.vstack([np.zeros((0, 4)), *map(_reaches_of, rivers)])
        self._falls = np.vstack([np.zeros((0, 4)), *map(_falls_of, rivers)])
        self._near, self._sorted_at = self._reaches, np.full(3, np.inf)

    def gains(self, ears: Ears) -> dict[str, Float64Array]:
        """Return the left and right gains of each of the loops."""
        near = self.terrain.loaded_provinces(ears.position)
        if (keys := [each.key for each in near]) != self._keys:
            self._keys = keys
            self._hear([river for each in near for river in each.of_kind(River)])
        if np.abs(ears.position - self._sorted_at).max() > _RESORT_AFTER:
            gaps = np.abs(self._reaches[:, :3] - ears.position).max(axis=1)
            self._near, self._sorted_at = self._reaches[gaps < _RIVER_REACH + _RESORT_AFTER], ears.position
        places, sea = ears.position[::2] + _SPOKES, self.terrain.sea_level
        heights = self.terrain.parts[BroadHeight].at(places.reshape(-1, 2).T.copy()).reshape(places.shape[:2])
        aloft, exposed = max(ears.position[1] - sea, 0.0), max(ears.position[1] - heights[-3:].mean(), 0.0)
        return {
            "rivers": _heard(ears, self._near, 5.0, _RIVER_REACH),
            "falls": _heard(ears, self._falls, 10.0, _FALL_REACH),
            "surf": _heard(ears, _breakers(places, heights < sea, sea), 12.0, _RADII[-1]),
            "wind": np.full(2, 0.035 + 0.4 * aloft / (aloft + 700) + 0.25 * exposed / (exposed + 120)),
        }


def _heard(ears: Ears, sources: Float64Array, size: float, reach: float) -> Float64Array:
    """Return the gains of some rows of (x, y, z, power), which fall with distance and end at `reach`."""
    gaps, shares = ears.powers(sources[:, :3], size / 2)
    powers = sources[:, 3] / (gaps * gaps + size * size) * np.maximum(1 - gaps / reach, 0)
    gains = np.sqrt((powers[:, None] * shares).sum(axis=0))
    return gains / (1 + gains.max() / _LOUDEST)  # type: ignore[no-any-return]


def _reaches_of(river: River) -> Float64Array:
    """Return a source for each piece of a river. Steep water is louder, and so is wide water."""
    steps = np.diff(river.course, axis=0)
    lengths = np.maximum(np.hypot(steps[:, 0], steps[:, 2]), 1e-3)
    churn = 0.25 + 12 * np.clip(-steps[:, 1] / lengths, 0, 0.2)
    return np.column_stack([river.course[1:], 0.3 * lengths * churn * np.sqrt(river.width[1:])])


def _falls_of(river: River) -> Float64Array:
    (x, top, z, drop), gaps = river.falls.T, river.course[None, :, ::2] - river.falls[:, None, ::2]
    width = river.width[(gaps * gaps).sum(axis=2).argmin(axis=1)]
    return np.column_stack(
        [x, top - drop / 2, z, 9 * np.maximum(drop, 0) * np.sqrt(width) * np.clip(drop / 3, 0, 2)]
    )


def _breakers(places: Float64Array, is_sea: np.ndarray, sea: float) -> Float64Array:
    """Return a source wherever a spoke from the listener crosses the shore."""
    ring, spoke = np.nonzero(is_sea[1:] != is_sea[:-1])
    x, z = ((places[ring, spoke] + places[ring + 1, spoke]) / 2).T
    return np.column_stack([x, np.full(x.size, sea), z, 1.6 * _RADII[ring + 1] + 12])
