"""Keep arrays compressed in memory."""

import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Deflated(NamedTuple):
    """An array that changes little from row to row. Its rows are delta-coded, and its bytes shuffled."""

    data: bytes
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Deflated":
        bits = array.view(f"u{array.itemsize}").reshape(len(array), -1)
        deltas = bits.copy()
        deltas[1:] -= bits[:-1]
        return cls(zlib.compress(deltas.view(np.uint8).T.tobytes(), 1), array.dtype, array.shape)

    def inflated(self) -> NDArray[Any]:
        planes = np.frombuffer(zlib.decompress(self.data), np.uint8).reshape(-1, self.shape[0])
        deltas = planes.T.copy().view(f"u{self.dtype.itemsize}")
        return np.cumsum(deltas, axis=0, out=deltas).view(self.dtype).reshape(self.shape)
