"""A province's eroded grids as they are kept in memory. The atlas reads only a tile of them at a time."""

import numpy as np

from headwater.arrays import Float32Array
from headwater.components.deflation import Deflated
from headwater.world.terrain.erosion.land import ErodedLand

_STRIP = 32  # rows


class CompressedLand:
    """The height, flow and sediment of an `ErodedLand`, exactly, in compressed strips."""

    def __init__(self, land: ErodedLand) -> None:
        self._spacing, self._centre, self._rows = land.spacing, land.centre, len(land.height)
        self._grids = [
            [Deflated.of(grid[row : row + _STRIP]) for row in range(0, self._rows, _STRIP)]
            for grid in map(np.ascontiguousarray, (land.height, land.flow, land.sediment))
        ]
        self.nbytes = sum(len(strip.data) for grid in self._grids for strip in grid)

    def window(self, rows: slice, columns: slice) -> list[Float32Array]:
        """Return a part of the height, the flow and the sediment."""
        start, stop, _ = rows.indices(self._rows)
        first, last = min(start, self._rows - 1) // _STRIP, max(stop - 1, start) // _STRIP
        within = slice(start - first * _STRIP, max(stop, start) - first * _STRIP)
        return [
            np.vstack([strip.inflated()[:, columns] for strip in grid[first : last + 1]])[within]
            for grid in self._grids
        ]

    def whole(self) -> ErodedLand:
        return ErodedLand(self._spacing, *self.window(slice(None), slice(None)), centre=self._centre)
